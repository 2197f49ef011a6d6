//! The native module of the Python package: a thin edge that moves arrays and lets go of the GIL.
//!
//! The package in `python/` checks what users pass, and gives these calls their public names and types.

mod audio;
mod edge;
mod features;
mod jobs;
mod model;
mod transcriber;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs the `melwright` command, and gives its exit code.
#[pyfunction]
fn command(py: Python, words: Vec<OsString>) -> PyResult<u8> {
    edge::detached(py, || Ok(melwright_command::exit_code(words)))
}

#[pyfunction]
fn simd_path() -> &'static str {
    melwright::simd_path()
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        audio::{AudioReader, audio_extensions, decode, resample, wav_bytes},
        command,
        features::{Recipe, Spectrogram, SpectrogramStream, verify},
        jobs::{Embedder, Enhancer, Pipeline, PipelineSettings, Segmenter},
        model::{Cancellation, Model, ModelOptions, Session},
        simd_path,
        transcriber::{SpeechModel, Transcriber},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
