//! What users stored with a release must open, whole, in every later one. Add to these files; never change them.

use std::fs;

use melwright::{PipelineSettings, Recipe};
use serde_json::Value;

use crate::fixture;

fn stored(name: &str) -> Value {
    serde_json::from_slice(&fs::read(fixture(&format!("released/{name}.json"))).unwrap()).unwrap()
}

#[test]
fn no_preset_has_changed() {
    for (name, steps) in stored("presets-v1").as_object().unwrap() {
        assert_eq!(Recipe::preset(name).unwrap(), Recipe::from_json(&steps.to_string()).unwrap(), "{name}");
    }
}

#[test]
fn version_1_settings_open_whole() {
    let file = stored("pipeline-v1");
    let written: Value =
        serde_json::from_str(&PipelineSettings::from_json(&file.to_string()).unwrap().to_json()).unwrap();
    assert_eq!(written, file);
    let defaults = r#"{"context": 0, "context_start": "zeros", "last_window": "pad", "activation": "none", "pooling": "mean", "top": 3,
        "detection": {"threshold": 0.5, "smoothing": 1, "quiet_time": 1, "ignore": []}}"#;
    assert_eq!(
        PipelineSettings::from_json(defaults).unwrap(),
        PipelineSettings::from_json(r#"{"detection": {}}"#).unwrap()
    );
}
