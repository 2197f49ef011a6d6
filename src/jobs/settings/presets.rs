//! Settings of well-known models. Users store these names, so a preset never changes its meaning.

use super::PipelineSettings;
use crate::{error::Result, signal::argument::unknown};

struct Preset {
    name: &'static str,
    summary: &'static str,
    json: &'static str,
}

macro_rules! presets {
    ($($name:literal: $summary:literal,)*) => {
        &[$(Preset { name: $name, summary: $summary, json: include_str!(concat!("presets/", $name, ".json")) }),*]
    };
}

static ALL: &[Preset] = presets! {
    "silero-vad": "Silero VAD 5 and 6 at 16 kHz: stretches of speech",
    "gtcrn": "GTCRN's streaming model: speech without its noise",
    "openwakeword": "an openWakeWord head, beside melspectrogram.onnx and embedding_model.onnx",
    "micro-wake-word": "a microWakeWord model, beside its JSON manifest",
    "yamnet": "YAMNet from a waveform: 521 kinds of sound",
    "birdnet": "BirdNET 2.4: the species in each 3 s",
};

impl PipelineSettings {
    /// The settings of a well-known model.
    pub fn preset(name: &str) -> Result<Self> {
        let preset = ALL.iter().find(|preset| preset.name == name);
        let names = || ALL.iter().map(|preset| preset.name).collect::<Vec<_>>();
        Self::from_json(preset.ok_or_else(|| unknown("preset", name, &names()))?.json)
    }

    /// The name of each preset, and a line about it.
    pub fn presets() -> impl Iterator<Item = (&'static str, &'static str)> {
        ALL.iter().map(|preset| (preset.name, preset.summary))
    }
}
