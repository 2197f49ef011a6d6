//! Hugging Face's `preprocessor_config.json` as a recipe.

use std::fs;

use melwright::{ErrorKind, PipelineSettings, Recipe};

use crate::{assert_error, fixture, frameworks::error_against, recipe};

fn whisper_with(members: &str) -> melwright::Result<Recipe> {
    Recipe::from_json(&format!(r#"{{"feature_extractor_type": "WhisperFeatureExtractor", {members}}}"#))
}

#[test]
fn what_each_extractor_saves_gives_its_features() {
    let folders: Vec<_> = fs::read_dir(fixture("features/extractors")).unwrap().map(|it| it.unwrap().path()).collect();
    assert_eq!(folders.len(), 5);
    for folder in folders {
        let recipe = Recipe::from_file(folder.join("preprocessor_config.json")).unwrap();
        let error = error_against(&folder.join("features.npy"), &recipe);
        assert!(error < 1e-4, "{folder:?}: {error}");
        assert_eq!(Recipe::from_json(&recipe.to_json()).unwrap(), recipe);
    }
}

#[test]
fn older_and_newer_forms_are_read() {
    let derived = r#""mel_filters": [[0.0, 0.02]], "n_samples": 480000, "processor_class": "WhisperProcessor""#;
    let whisper = recipe(r#"{"call": "transformers.WhisperFeatureExtractor"}"#);
    assert_eq!(whisper_with(derived).unwrap(), whisper);
    assert_eq!(whisper_with(r#""sampling_rate": 24000"#).unwrap().sample_rate(), 24_000);

    let config = r#"{"feature_extractor_type": "WhisperFeatureExtractor"}"#;
    let of_processor = format!(r#"{{"feature_extractor": {config}, "processor_class": "WhisperProcessor"}}"#);
    assert_eq!(Recipe::from_json(&of_processor).unwrap(), whisper);
    let in_settings = |recipe: &str| PipelineSettings::from_json(&format!(r#"{{"recipe": {recipe}}}"#)).unwrap();
    assert_eq!(in_settings(config), in_settings(&whisper.to_json()));

    let unnamed = r#""do_normalize": false, "feature_size": 1, "sampling_rate": 16000"#;
    let named = recipe(&format!(r#"{{"call": "transformers.Wav2Vec2FeatureExtractor", {unnamed}}}"#));
    assert_eq!(Recipe::from_json(&format!("{{{unnamed}}}")).unwrap(), named);
}

#[test]
fn what_would_not_be_honoured_is_refused_by_name() {
    let (invalid, unsupported) = (ErrorKind::Invalid, ErrorKind::Unsupported);
    let clap = Recipe::from_json(r#"{"feature_extractor_type": "ClapFeatureExtractor"}"#);
    assert_error(clap, unsupported, &["ClapFeatureExtractor", "ParakeetFeatureExtractor"]);
    assert_error(whisper_with(r#""dither": 0.1"#), unsupported, &["dither"]);
    assert_error(whisper_with(r#""padding_side": "left""#), unsupported, &["padding_side"]);
    assert_error(whisper_with(r#""auto_map": {}"#), invalid, &["auto_map"]);
    // A recipe's step takes this one, but in a file transformers would pass over it.
    assert_error(whisper_with(r#""max_length": 800"#), invalid, &["max_length"]);
    for other_extractor in [r#""feature_size": 80"#, r#""feature_size": 1, "num_mel_bins": 128"#] {
        let unnamed = format!(r#"{{"do_normalize": true, "sampling_rate": 16000, {other_extractor}}}"#);
        assert_error(Recipe::from_json(&unnamed), invalid, &["feature_extractor_type"]);
    }
}
