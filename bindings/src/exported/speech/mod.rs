//! What every build exports of speech to text. A build without the feature `transcriber` refuses each call.

#[cfg(feature = "transcriber")]
mod running;

use std::sync::Arc;

use super::{files::Folder, model::LoadOptions, pcm::SourceData};
use crate::{kotlin::handle::Handle, logic::Result};

#[derive(uniffi::Record)]
pub struct SpeechFacts {
    handle: Arc<Handle>,
    sample_rate: i32,
    languages: Vec<String>,
}

#[derive(uniffi::Record)]
pub struct SpeechChoices {
    language: Option<String>,
    translate: bool,
    timestamps: bool,
    suppress_tokens: Vec<i32>,
    join_utterances: bool,
}

/// A model of voice activity, and the JSON of its settings.
#[derive(uniffi::Record)]
pub struct VoiceChoice {
    model: i64,
    settings: String,
}

#[derive(uniffi::Record)]
pub struct WordData {
    start: f64,
    end: f64,
    text: String,
}

#[derive(uniffi::Record)]
pub struct LineData {
    start: f64,
    end: f64,
    text: String,
    words: Vec<WordData>,
    language: Option<String>,
    tokens: Vec<i32>,
}

#[uniffi::export]
fn load_speech_folder(options: LoadOptions, path: &str, variant: Option<String>) -> Result<SpeechFacts> {
    needs!("transcriber", (options, path, variant), running::load_folder(options, path, variant.as_deref()))
}

#[uniffi::export]
fn load_speech_from(options: LoadOptions, folder: Arc<dyn Folder>, variant: Option<String>) -> Result<SpeechFacts> {
    needs!("transcriber", (options, folder, variant), running::load_from(options, folder, variant.as_deref()))
}

#[uniffi::export]
fn open_transcriber(
    model: i64,
    choices: SpeechChoices,
    source: SourceData,
    voice: Option<VoiceChoice>,
) -> Result<Arc<Handle>> {
    needs!("transcriber", (model, choices, source, voice), running::open(model, choices, source, voice))
}

#[uniffi::export]
fn take_lines(id: i64) -> Result<Vec<LineData>> {
    needs!("transcriber", (id), running::take_lines(id))
}

#[uniffi::export]
fn transcriber_seconds_done(id: i64) -> Result<f64> {
    needs!("transcriber", (id), running::seconds_done(id))
}
