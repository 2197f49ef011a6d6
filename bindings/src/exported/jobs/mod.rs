//! What every build exports of jobs. A build with no executor refuses each call.

#[cfg(feature = "executor")]
mod answers;
#[cfg(feature = "executor")]
mod running;

use std::sync::Arc;

use super::{model::TensorData, pcm::SourceData};
use crate::{kotlin::handle::Handle, logic::Result};

#[derive(uniffi::Record)]
pub struct SettingsFacts {
    json: String,
    sample_rate: Option<i32>,
    window: Option<i32>,
    hop: Option<i32>,
    labels: Option<Vec<String>>,
    detects: bool,
}

#[derive(uniffi::Enum)]
pub enum JobKind {
    Pipeline,
    Segmenter,
    Enhancer,
    Embedder,
}

#[derive(uniffi::Record)]
pub struct JobFacts {
    handle: Arc<Handle>,
    settings: SettingsFacts,
    /// An enhancer's.
    delay: Option<i32>,
    /// Of an embedder's vectors.
    size: Option<i32>,
}

#[derive(uniffi::Record)]
pub struct ScoreData {
    index: i32,
    label: String,
    score: f32,
}

#[derive(uniffi::Record)]
pub struct PredictionData {
    start: f64,
    end: f64,
    scores: Vec<u8>,
    top: Vec<ScoreData>,
    detection: Option<ScoreData>,
    /// The scored tensor, then each of the model's outputs; or none, if only scores were asked for.
    tensors: Vec<TensorData>,
}

#[derive(uniffi::Record)]
pub struct EventData {
    index: i32,
    label: String,
    start: f64,
    end: f64,
    score: f32,
}

#[derive(uniffi::Record)]
pub struct SegmentData {
    first_sample: i64,
    samples: Vec<u8>,
}

#[derive(uniffi::Record)]
pub struct EmbeddingData {
    start: f64,
    end: f64,
    values: Vec<u8>,
}

#[uniffi::export]
fn settings_from_json(text: &str, labels: Option<String>) -> Result<SettingsFacts> {
    needs!("executor", (text, labels), running::describe(&crate::logic::jobs::read_settings(text, labels.as_deref())?))
}

#[uniffi::export]
fn settings_changed(base: &str, changes: &str) -> Result<SettingsFacts> {
    needs!("executor", (base, changes), running::describe(&crate::logic::jobs::change_settings(base, changes)?))
}

#[uniffi::export]
fn settings_preset(name: &str) -> Result<SettingsFacts> {
    needs!("executor", (name), running::describe(&melwright::PipelineSettings::preset(name)?))
}

/// Each name, followed by its summary.
#[uniffi::export]
fn settings_presets() -> Result<Vec<String>> {
    needs!(
        "executor",
        (),
        Ok(melwright::PipelineSettings::presets().flat_map(|(name, summary)| [name.into(), summary.into()]).collect())
    )
}

#[uniffi::export]
fn open_job(kind: JobKind, model: i64, settings: &str, source: SourceData) -> Result<JobFacts> {
    needs!("executor", (kind, model, settings, source), running::open(kind, model, settings, source))
}

#[uniffi::export]
fn job_notes(id: i64) -> Result<Vec<String>> {
    needs!("executor", (id), running::notes(id))
}

#[uniffi::export]
fn job_reset(id: i64) -> Result<()> {
    needs!("executor", (id), running::reset(id))
}

#[uniffi::export]
fn job_set_cancellation(id: i64, cancellation: Option<i64>) -> Result<()> {
    needs!("executor", (id, cancellation), running::set_cancellation(id, cancellation))
}

#[uniffi::export]
fn take_predictions(id: i64) -> Result<Vec<PredictionData>> {
    needs!("executor", (id), answers::take_predictions(id))
}

#[uniffi::export]
fn pipeline_events(id: i64) -> Result<Vec<EventData>> {
    needs!("executor", (id), answers::events(id))
}

#[uniffi::export]
fn take_segments(id: i64) -> Result<Vec<SegmentData>> {
    needs!("executor", (id), answers::take_segments(id))
}

#[uniffi::export]
fn take_embeddings(id: i64) -> Result<Vec<EmbeddingData>> {
    needs!("executor", (id), answers::take_embeddings(id))
}

#[uniffi::export]
fn embedder_mean(id: i64) -> Result<Option<EmbeddingData>> {
    needs!("executor", (id), answers::mean(id))
}

#[uniffi::export]
fn vector_similarity(own: Vec<u8>, other: Vec<u8>) -> Result<f32> {
    needs!("executor", (own, other), answers::similarity(&own, &other))
}
