//! What every build exports of models and sessions. A build with no executor refuses each call.

#[cfg(feature = "executor")]
pub mod load;
#[cfg(feature = "executor")]
mod session;

use std::sync::Arc;

use super::files::Folder;
use crate::{kotlin::handle::Handle, logic::Result};

#[derive(uniffi::Record)]
pub struct LoadOptions {
    /// The JSON of pipeline settings, whose tensors are taken where none are named here.
    settings: Option<String>,
    inputs: Option<Vec<String>>,
    outputs: Option<Vec<String>>,
    fuse: Option<bool>,
    memory_limit: Option<i64>,
    loop_limit: Option<i64>,
    threads: Option<i32>,
    keep_mapped: Option<bool>,
    signature: Option<String>,
}

#[derive(uniffi::Record)]
pub struct ModelFacts {
    handle: Arc<Handle>,
    inputs: Vec<TensorFacts>,
    outputs: Vec<TensorFacts>,
    front_ends: Vec<FrontEndFacts>,
    labels: Option<Vec<String>>,
    sample_rate: Option<i32>,
}

#[derive(uniffi::Record)]
pub struct TensorFacts {
    name: String,
    data_type: i32,
    shape: Option<Vec<Option<i32>>>,
    scale: Option<f32>,
    zero_point: i32,
    description: String,
}

#[derive(uniffi::Record)]
pub struct FrontEndFacts {
    node: String,
    frame_length: i32,
    hop_length: i32,
    fft_length: i32,
    window: String,
    mel_bands: Option<i32>,
    steps: Vec<String>,
    description: String,
}

#[derive(uniffi::Record)]
pub struct TensorData {
    data_type: i32,
    shape: Vec<i32>,
    bytes: Vec<u8>,
}

#[uniffi::export]
fn load_model_file(options: LoadOptions, path: &str) -> Result<ModelFacts> {
    needs!("executor", (options, path), load::open(load::options(options)?.load_file(path)?))
}

#[uniffi::export]
fn load_model_bytes(options: LoadOptions, bytes: Vec<u8>) -> Result<ModelFacts> {
    needs!("executor", (options, bytes), load::open(load::options(options)?.load_bytes(&bytes)?))
}

#[uniffi::export]
fn load_model_from(options: LoadOptions, name: &str, folder: Arc<dyn Folder>) -> Result<ModelFacts> {
    needs!(
        "executor",
        (options, name, folder),
        load::open(load::options(options)?.load_from(name, super::files::opener(folder))?)
    )
}

#[uniffi::export]
fn load_model_for(settings: &str, path: &str) -> Result<ModelFacts> {
    needs!(
        "executor",
        (settings, path),
        load::open(melwright::PipelineSettings::from_json(settings)?.load_model(path)?)
    )
}

#[uniffi::export]
fn open_session(model: i64) -> Result<Arc<Handle>> {
    needs!("executor", (model), session::open(model))
}

#[uniffi::export]
fn session_set_input_bytes(id: i64, name: &str, bytes: Vec<u8>) -> Result<()> {
    needs!("executor", (id, name, bytes), session::with(id, |session| Ok(session.set_input_bytes(name, &bytes)?)))
}

#[uniffi::export]
fn session_output(id: i64, name: &str) -> Result<TensorData> {
    needs!("executor", (id, name), session::with(id, |session| TensorData::new(session.output(name)?.into())))
}

#[uniffi::export]
fn session_reset(id: i64) -> Result<()> {
    needs!("executor", (id), session::reset(id))
}

/// Is told the share of a run that is done.
#[uniffi::export(with_foreign)]
pub trait RunWatcher: Send + Sync {
    fn reach(&self, share: f32);
}

#[uniffi::export]
fn session_run_until(id: i64, cancellation: i64, watcher: Option<Arc<dyn RunWatcher>>) -> Result<()> {
    needs!("executor", (id, cancellation, watcher), session::run_until(id, cancellation, watcher))
}

#[uniffi::export]
fn session_carry(id: i64, outputs: Vec<String>, inputs: Vec<String>) -> Result<()> {
    needs!("executor", (id, outputs, inputs), session::carry(id, &outputs, &inputs))
}
