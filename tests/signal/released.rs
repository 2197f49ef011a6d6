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
    for (name, settings) in stored("pipeline-presets-v1").as_object().unwrap() {
        let stored = PipelineSettings::from_json(&settings.to_string()).unwrap();
        assert_eq!(PipelineSettings::preset(name).unwrap(), stored, "{name}");
    }
}

#[test]
fn version_1_settings_open_whole() {
    for file in ["pipeline-v1", "jobs-v1"].map(stored) {
        let written = PipelineSettings::from_json(&file.to_string()).unwrap().to_json();
        assert_eq!(serde_json::from_str::<Value>(&written).unwrap(), file);
    }
}

#[test]
fn version_1_settings_keep_their_defaults() {
    let spelt_out = r#"{
        "context": 0, "context_start": "zeros", "last_window": "pad", "activation": "none", "pooling": "mean", "top": 3,
        "continuous": false, "scale": 1, "offset": 0, "silence_before": 0, "silence_after": 0, "manifest": false,
        "overlap": "crossfade", "latency": 0, "normalize": false,
        "before": [{"continuous": false, "scale": 1, "offset": 0, "context": 0, "context_start": "zeros"}],
        "detection": {"threshold": 0.5, "smoothing": 1, "quiet_time": 1, "ignore": [], "warm_up": 0, "max_gap": 0},
        "segments": {"threshold": 0.5, "min_speech": 0.25, "min_silence": 0.1, "padding": 0.03,
            "min_silence_at_max_speech": 0.098}}"#;
    let left_out = r#"{"before": [{}], "detection": {}}"#;
    assert_eq!(PipelineSettings::from_json(spelt_out).unwrap(), PipelineSettings::from_json(left_out).unwrap());
}
