//! Audio features equal to the training framework's, and a small executor for audio models.

// A build with fewer features leaves shared helpers unused, and the linker drops them.
#![cfg_attr(not(feature = "cli"), allow(dead_code))]

mod audio;
#[cfg(feature = "bench")]
pub mod bench;
mod dsp;
mod error;
#[cfg(feature = "executor")]
mod executor;
mod fft;
mod frontend;
#[cfg(feature = "executor")]
mod graph;
#[cfg(feature = "executor")]
mod import;
mod json;
mod limits;
#[cfg(feature = "executor")]
mod model;
#[cfg(feature = "executor")]
mod ops;
#[cfg(feature = "executor")]
mod pipeline;
mod recipe;
#[cfg(feature = "executor")]
mod rewrite;
mod simd;
mod spectrogram;
#[cfg(feature = "verify")]
mod verify;

pub use audio::{Audio, AudioReader};
pub use dsp::FeatureKind;
pub use error::{Error, ErrorKind, Result};
pub use frontend::Sample;
#[cfg(feature = "executor")]
pub use model::*;
#[cfg(feature = "executor")]
pub use pipeline::{
    Activation, ContextStart, Detection, LastWindow, Pipeline, PipelineSettings, Pooling, Prediction, Score, StateLink,
};
pub use recipe::{Recipe, RecipeBuilder, Step, calls};
pub use simd::simd_path;
pub use spectrogram::{
    AxisOrder, Features, InverseStft, InverseStftStream, Layout, LayoutValue, Spectrogram, SpectrogramStream,
};
#[cfg(feature = "verify")]
pub use verify::{Expected, Verification};
