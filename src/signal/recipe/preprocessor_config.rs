//! Hugging Face's `preprocessor_config.json` as a recipe of one step.

use serde_json::Value;

use super::{
    Argument, RecipeBuilder, Step,
    argument::{Object, unknown},
};
use crate::error::{Result, invalid, unsupported};

const TYPE: &str = "feature_extractor_type";
/// Every extractor's default.
const SAMPLING_RATE: u32 = 16_000;
/// Keys that any extractor may save, and that its features do not depend on.
const LABELS: &[&str] = &[TYPE, "processor_class", "transformers_version", "return_attention_mask"];
/// Arguments of every extractor's constructor.
const COMMON: &[&str] = &["feature_size", "sampling_rate", "padding_value", "padding_side"];

struct Extractor {
    name: &'static str,
    /// The other arguments of its constructor. Those of calling it have no effect in a file.
    arguments: &'static [&'static str],
    /// What its constructor computes afresh, whatever the file holds.
    derived: &'static [&'static str],
}

const WAV2VEC2: Extractor =
    Extractor { name: "Wav2Vec2FeatureExtractor", arguments: &["do_normalize", "return_attention_mask"], derived: &[] };

const EXTRACTORS: &[Extractor] = &[
    Extractor {
        name: "WhisperFeatureExtractor",
        arguments: &["hop_length", "chunk_length", "n_fft", "dither"],
        derived: &["mel_filters", "n_samples", "nb_max_frames"],
    },
    WAV2VEC2,
    Extractor {
        name: "ASTFeatureExtractor",
        arguments: &["num_mel_bins", "max_length", "do_normalize", "mean", "std"],
        derived: &[],
    },
    Extractor { name: "SeamlessM4TFeatureExtractor", arguments: &["num_mel_bins", "stride"], derived: &[] },
    Extractor {
        name: "ParakeetFeatureExtractor",
        arguments: &["hop_length", "n_fft", "win_length", "preemphasis"],
        derived: &[],
    },
];

/// The extractor's settings, if `file` is a `preprocessor_config.json`, or a `processor_config.json` that holds them.
pub(super) fn find(file: &Value) -> Option<&Object> {
    let nested = ["feature_extractor", "audio_processor"].into_iter().find_map(|key| file.get(key));
    let config = nested.unwrap_or(file).as_object()?;
    let names_an_extractor = config.contains_key(TYPE) || config.contains_key("sampling_rate");
    (names_an_extractor && file.get("steps").is_none()).then_some(config)
}

pub(super) fn read(config: &Object) -> Result<RecipeBuilder> {
    let extractor = extractor(config)?;
    let mut step = Object::from_iter([("call".to_owned(), format!("transformers.{}", extractor.name).into())]);
    for (key, value) in config {
        if extractor.takes(key) {
            step.insert(key.clone(), value.clone());
        } else if !LABELS.contains(&key.as_str()) && !extractor.derived.contains(&key.as_str()) {
            return Err(unknown("key", key, &[COMMON, extractor.arguments].concat()).within(extractor.name));
        }
    }
    let rate = config.get("sampling_rate").map_or(Ok(SAMPLING_RATE), u32::read);
    let sample_rate = rate.map_err(|error| error.within("sampling_rate"))?;
    Ok(RecipeBuilder { sample_rate, steps: vec![Step::read(&step.into())?] })
}

fn extractor(config: &Object) -> Result<&'static Extractor> {
    let names = || EXTRACTORS.iter().map(|extractor| extractor.name).collect::<Vec<_>>().join(", ");
    let Some(name) = config.get(TYPE) else {
        // The first wav2vec2 models were saved before files named their extractor. It takes samples, one to a row.
        let has_its_keys = config.keys().all(|key| WAV2VEC2.takes(key) || LABELS.contains(&key.as_str()));
        let gives_samples = config.get("feature_size").and_then(Value::as_f64) == Some(1.0);
        let is_wav2vec2 = has_its_keys && gives_samples && config.contains_key("do_normalize");
        return is_wav2vec2.then_some(&WAV2VEC2).ok_or_else(|| {
            invalid!("there are no \"steps\", as in a recipe, and no \"{TYPE}\", which could be one of {}", names())
        });
    };
    let name = String::read(name).map_err(|error| error.within(TYPE))?;
    let found = EXTRACTORS.iter().find(|extractor| extractor.name == name);
    found.ok_or_else(|| unsupported!("{TYPE}: {name:.60} is not supported, only {}", names()))
}

impl Extractor {
    fn takes(&self, key: &str) -> bool {
        COMMON.contains(&key) || self.arguments.contains(&key)
    }
}
