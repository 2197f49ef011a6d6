//! Recipes of well-known models. Users store these names, so a preset's steps never change.

pub(super) struct Preset {
    pub name: &'static str,
    pub summary: &'static str,
    pub json: &'static str,
}

macro_rules! presets {
    ($($name:literal: $summary:literal,)*) => {
        &[$(Preset { name: $name, summary: $summary, json: include_str!(concat!("presets/", $name, ".json")) }),*]
    };
}

pub(super) static ALL: &[Preset] = presets! {
    "whisper-80": "Whisper up to large-v2: 80 bands, padded or cut to 30 s",
    "whisper-128": "Whisper large-v3 and turbo: 128 bands, padded or cut to 30 s",
    "yamnet": "YAMNet: 64 log-mel bands, before they are cut into patches of 96 frames",
    "vggish": "VGGish: 64 log-mel bands, before they are cut into patches of 96 frames",
    "kaldi-fbank-80": "Kaldi filter banks as WeNet and WeSpeaker take them: 80 bands of int16-scaled audio, no dither",
    "speech-commands-mfcc": "TensorFlow's speech_commands example: 40 MFCCs of 30 ms windows, 10 ms apart",
};
