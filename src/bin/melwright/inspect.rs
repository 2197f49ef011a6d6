//! `melwright inspect`.

use std::{
    collections::BTreeSet,
    fmt::Display,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Result, bail, ensure};
use melwright::{AxisOrder, Inspection, ModelOptions, ModelRecipe, TensorInfo};
use serde_json::{Value, json};

use crate::{
    output::{Staged, note},
    places::Places,
    run::one_line,
};

/// Describe a model: its inputs, outputs, operators and front ends, and whatever is unsupported
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  melwright inspect model.pb\n  melwright inspect model.pb --write-recipe recipe.json\n  melwright inspect wake.tflite vad.onnx --cargo-features"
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
    /// Which signature of a TFLite file to describe [default: the first]
    #[arg(long, value_name = "NAME")]
    signature: Option<String>,
    /// The threads that the app will ask for; more than one needs a cargo feature
    #[arg(long, value_name = "COUNT", default_value_t = 1)]
    threads: usize,
    /// Print one line of JSON for each model
    #[arg(long)]
    json: bool,
    /// Print only the cargo features that a build needs to run all these models
    #[arg(long, conflicts_with = "json")]
    cargo_features: bool,
    /// Write the model's front end as a recipe, and name the tensor that takes its features
    #[arg(long, value_name = "FILE", conflicts_with = "cargo_features")]
    write_recipe: Option<PathBuf>,
    /// The sample rate for that recipe, where the model states none
    #[arg(long, value_name = "HERTZ", requires = "write_recipe")]
    sample_rate: Option<u32>,
}

pub fn run(args: Args) -> Result<()> {
    let mut options = ModelOptions::new().inputs(args.inputs).outputs(args.outputs).threads(args.threads);
    if let Some(name) = args.signature {
        options = options.signature(name);
    }
    if let Some(destination) = &args.write_recipe {
        let [model] = &args.models[..] else { bail!("--write-recipe takes one model, not {}", args.models.len()) };
        return write_recipe(model, &options, args.sample_rate, destination, args.json);
    }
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

fn write_recipe(model: &Path, options: &ModelOptions, rate: Option<u32>, destination: &Path, json: bool) -> Result<()> {
    Places::of_inputs([&model.to_owned()]).claim(destination)?;
    let ModelRecipe { recipe, audio, features, axis_order, notes, .. } = ModelRecipe::from_file(model, options, rate)?;
    Staged::write(destination, |file| Ok(writeln!(file, "{}", recipe.to_json().trim_end())?))?.publish()?;
    notes.iter().for_each(note);
    let axis_order = if axis_order == AxisOrder::FramesFirst { "frames_first" } else { "bins_first" };
    let mut out = io::stdout().lock();
    if json {
        let [audio, features] = [&audio, &features].map(tensor_json);
        writeln!(out, "{}", json!({"audio": audio, "features": features, "axis_order": axis_order, "notes": notes}))?;
    } else {
        writeln!(out, "Wrote {}, which takes the place of {}", one_line(destination.display()), one_line(audio))?;
        writeln!(out, "Feed its features, {}, to {}", axis_order.replace('_', " "), one_line(features))?;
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
        model.lost_labels.as_ref().map(|file| format!(", its labels `{}` cut off", one_line(file))).unwrap_or_default(),
        if model.signatures.len() > 1 { section("Signatures", &model.signatures) } else { String::new() },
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

fn tensor_json(tensor: &TensorInfo) -> Value {
    let quantization = tensor.quantization.map(|it| json!({"scale": it.scale, "zero_point": it.zero_point}));
    json!({"name": tensor.name, "type": tensor.data_type.to_string(), "shape": tensor.shape, "quantization": quantization})
}

fn to_json(model: &Inspection) -> Value {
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
        "inputs": Value::from_iter(model.inputs.iter().map(tensor_json)),
        "outputs": Value::from_iter(model.outputs.iter().map(tensor_json)),
        "front_ends": Value::from_iter(front_ends),
        "unsupported": Value::from_iter(unsupported),
        "operators": Value::from_iter(model.operators.iter().cloned()),
        "weight_bytes": model.weight_bytes,
        "cargo_features": model.cargo_features,
        "sample_rate": model.sample_rate,
        "signatures": model.signatures,
        "labels": model.labels,
        "lost_labels": model.lost_labels,
    })
}
