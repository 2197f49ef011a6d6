//! What every build exports of pipelines. A build with no executor refuses each call.

#[cfg(feature = "executor")]
mod running;

use std::sync::Arc;

use super::model::TensorData;
use crate::{kotlin::handle::Handle, logic::Result};

#[derive(uniffi::Record)]
pub struct SettingsFacts {
    json: String,
    sample_rate: Option<i32>,
    window: Option<i32>,
    hop: Option<i32>,
    labels: Option<Vec<String>>,
}

#[derive(uniffi::Record)]
pub struct PipelineFacts {
    handle: Arc<Handle>,
    settings: SettingsFacts,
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

#[uniffi::export]
fn settings_from_json(text: &str, labels: Option<String>) -> Result<SettingsFacts> {
    needs!("executor", (text, labels), running::read_settings(text, labels.as_deref()))
}

#[uniffi::export]
fn open_pipeline(model: i64, settings: &str, source_rate: i32) -> Result<PipelineFacts> {
    needs!("executor", (model, settings, source_rate), running::open(model, settings, source_rate))
}

#[uniffi::export]
fn pipeline_take_predictions(id: i64) -> Result<Vec<PredictionData>> {
    needs!("executor", (id), running::take_all(id))
}

#[uniffi::export]
fn pipeline_notes(id: i64) -> Result<Vec<String>> {
    needs!("executor", (id), running::notes(id))
}

#[uniffi::export]
fn pipeline_reset(id: i64) -> Result<()> {
    needs!("executor", (id), running::reset(id))
}
