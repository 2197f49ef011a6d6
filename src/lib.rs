//! Audio features equal to the training framework's, and a small executor for audio models.
//!
//! ```
//! use melwright::{Recipe, Spectrogram};
//!
//! let spectrogram = Spectrogram::new(&Recipe::preset("whisper-80")?)?;
//! let features = spectrogram.compute(&[0.0; 16_000])?;
//! assert_eq!((features.frames(), features.bins()), (3000, 80));
//! # Ok::<(), melwright::Error>(())
//! ```
//!
//! A [`Recipe`] lists the calls of the training code. A [`Spectrogram`] plans it, and computes [`Features`] of a clip
//! or opens a [`SpectrogramStream`]. With the cargo feature `models`, a `Model` runs a GraphDef, TFLite or ONNX file in
//! a `Session`, and a `Pipeline` goes from PCM to timed predictions.
//!
//! Samples are mono: `f32` in [-1, 1), or `i16`. Features are `[frames, bins]`, row-major. The forward FFT is unscaled.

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
pub use model::{
    DataType, Element, FrontEndInfo, Inspection, Model, ModelOptions, OperatorTime, Quantization, Session, TensorInfo,
    TensorView, UnsupportedOperator,
};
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
