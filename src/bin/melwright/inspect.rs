//! `melwright inspect`.

use std::{
    collections::BTreeSet,
    fmt::Display,
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Result, ensure};
use melwright::{Inspection, ModelOptions, TensorInfo};
use serde_json::{Value, json};

use crate::run::one_line;

/// Describe a model: its inputs, outputs, operators and front ends, and whatever is unsupported
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  melwright inspect model.pb\n  melwright inspect wake.tflite vad.onnx --cargo-features"
)]
pub struct Args {
    /// Frozen TensorFlow graphs, TFLite models or ONNX models
    #[arg(required = true, value_name = "MODEL")]
    models: Vec<PathBuf>,
    /// A tensor to feed in place of the model's own inputs
    #[arg(long = "input", value_name = "NAME")]
    inputs: Vec<String>,
    /// A tensor to fetch in place of the model's own outputs
    #[arg(long = "output", value_name = "NAME")]
    outputs: Vec<String>,
    /// Print one line of JSON for each model
    #[arg(long)]
    json: bool,
    /// Print only the cargo features that a build needs to run all these models
    #[arg(long, conflicts_with = "json")]
    cargo_features: bool,
}

pub fn run(args: Args) -> Result<()> {
    let options = ModelOptions::new().inputs(args.inputs).outputs(args.outputs);
    let (mut out, mut features) = (io::stdout().lock(), BTreeSet::new());
    for (index, path) in args.models.iter().enumerate() {
        let model = options.inspect_file(path)?;
        if args.cargo_features {
            let problems: Vec<_> =
                model.unsupported.iter().map(|problem| format!("\n  {}", one_line(problem))).collect();
            ensure!(problems.is_empty(), "no build can run {}:{}", path.display(), problems.concat());
            features.extend(model.cargo_features);
        } else if args.json {
            writeln!(out, "{}", to_json(&model))?;
        } else {
            let gap = if index > 0 { "\n" } else { "" };
            writeln!(out, "{gap}{}: {}", one_line(path.display()), to_text(&model))?;
        }
    }
    if args.cargo_features {
        writeln!(out, "{}", Vec::from_iter(features).join(","))?;
    }
    Ok(())
}

fn to_text(model: &Inspection) -> String {
    fn section(title: &str, lines: impl IntoIterator<Item = impl Display>) -> String {
        let lines: String = lines.into_iter().map(|line| format!("\n  {}", one_line(line))).collect();
        format!("\n{title}:{}", if lines.is_empty() { " none" } else { &lines })
    }
    let counts: Vec<_> = model.operators.iter().map(|(operator, count)| format!("{operator} ×{count}")).collect();
    let nodes: usize = model.operators.iter().map(|(_, count)| count).sum();
    [
        format!("{}, {nodes} nodes, {:.1} kB of weights", model.format, model.weight_bytes as f64 / 1e3),
        model.sample_rate.map(|rate| format!(", {rate} Hz")).unwrap_or_default(),
        model.labels.as_ref().map(|labels| format!(", {} labels", labels.len())).unwrap_or_default(),
        section("Inputs", &model.inputs),
        section("Outputs", &model.outputs),
        section(
            "Native front ends",
            model.front_ends.iter().map(|front_end| format!("{}: {front_end}", front_end.node)),
        ),
        section("Operators", counts.chunks(5).map(|line| line.join(", "))),
        format!("\nCargo features: {}", model.cargo_features.join(",")),
        section("Unsupported", &model.unsupported),
    ]
    .concat()
}

fn to_json(model: &Inspection) -> Value {
    let tensor = |tensor: &TensorInfo| {
        let quantization = tensor.quantization.map(|it| json!({"scale": it.scale, "zero_point": it.zero_point}));
        json!({"name": tensor.name, "type": tensor.data_type.to_string(), "shape": tensor.shape, "quantization": quantization})
    };
    let front_ends = model.front_ends.iter().map(|it| {
        json!({
            "node": it.node, "frame_length": it.frame_length, "hop_length": it.hop_length, "fft_length": it.fft_length,
            "window": it.window, "mel_bands": it.mel_bands, "steps": it.steps,
        })
    });
    let unsupported = model.unsupported.iter().map(|it| {
        json!({
            "operator": it.operator, "nodes": it.nodes, "reasons": it.reasons,
            "feed_instead": it.feed_instead, "fetch_instead": it.fetch_instead,
        })
    });
    json!({
        "format": model.format,
        "inputs": Value::from_iter(model.inputs.iter().map(tensor)),
        "outputs": Value::from_iter(model.outputs.iter().map(tensor)),
        "front_ends": Value::from_iter(front_ends),
        "unsupported": Value::from_iter(unsupported),
        "operators": Value::from_iter(model.operators.iter().cloned()),
        "weight_bytes": model.weight_bytes,
        "cargo_features": model.cargo_features,
        "sample_rate": model.sample_rate,
        "labels": model.labels,
    })
}
