//! A model's description, as text and as JSON.

use std::fmt::Display;

use melwright::{Inspection, TensorInfo};
use serde_json::{Value, json};

use crate::run::one_line;

pub fn to_text(model: &Inspection) -> String {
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

pub fn tensor_json(tensor: &TensorInfo) -> Value {
    let quantization = tensor.quantization.map(|it| json!({"scale": it.scale, "zero_point": it.zero_point}));
    json!({"name": tensor.name, "type": tensor.data_type.to_string(), "shape": tensor.shape, "quantization": quantization})
}

pub fn to_json(model: &Inspection) -> Value {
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
