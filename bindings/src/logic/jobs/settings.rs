//! Settings as the JSON text that another language holds.

use melwright::PipelineSettings;
use serde_json::Value;

use crate::logic::{Failure, Result};

pub fn read_settings(text: &str, labels: Option<&str>) -> Result<PipelineSettings> {
    let mut settings = PipelineSettings::from_json(text)?;
    if let Some(labels) = labels {
        settings.set_labels_from_text(labels)?;
    }
    Ok(settings)
}

/// Each member of `changes` replaces that of `base`, but for those that a builder fills piece by piece.
pub fn change_settings(base: &str, changes: &str) -> Result<PipelineSettings> {
    let parse = |text| serde_json::from_str(text).map_err(|error| Failure::Invalid(error.to_string()));
    let mut settings = parse(base)?;
    merge("", &mut settings, parse(changes)?);
    Ok(PipelineSettings::from_json(&settings.to_string())?)
}

fn merge(name: &str, base: &mut Value, change: Value) {
    match (name, base, change) {
        ("" | "detection" | "thresholds" | "segments" | "constants", Value::Object(base), Value::Object(change)) => {
            for (name, value) in change {
                merge(&name, base.entry(&name).or_insert(Value::Null), value);
            }
        }
        ("state", Value::Array(base), Value::Array(more)) => base.extend(more),
        (_, base, change) => *base = change,
    }
}
