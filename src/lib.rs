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
//! a `Session`, and a job goes from PCM to an answer: `Pipeline`, `Segmenter`, `Enhancer`, `Embedder` or
//! `Transcriber`.
//!
//! Samples are mono: `f32` in [-1, 1), or `i16`. Features are `[frames, bins]`, row-major. The forward FFT is unscaled.

// A build with fewer features leaves shared helpers unused, and the linker drops them.
#![cfg_attr(not(feature = "cli"), allow(dead_code))]

#[cfg(feature = "bench")]
pub mod bench;
mod error;
#[cfg(feature = "executor")]
mod jobs;
mod json;
mod limits;
#[cfg(feature = "executor")]
mod runtime;
mod signal;
mod simd;

pub use error::{Error, ErrorKind, Result};
#[cfg(feature = "executor")]
pub use jobs::{
    Activation, ChainLink, ContextStart, Detection, Embedder, Embedding, Enhancer, Event, Gives, LastWindow,
    ModelRecipe, Overlap, Pipeline, PipelineSettings, Pooling, Prediction, Score, Segment, Segmentation, Segmenter,
    Source, StateLink,
};
#[cfg(feature = "transcriber")]
pub use jobs::{SpeechModel, TimedText, Transcriber, TranscriberSettings, Word};
#[cfg(feature = "executor")]
pub use runtime::{
    Cancellation, DataType, Element, FrontEndInfo, Inspection, Model, ModelOptions, OperatorTime, Quantization,
    Session, TensorInfo, TensorView, UnsupportedOperator,
};
pub use signal::{
    Audio, AudioReader, AxisOrder, FeatureKind, Features, InverseStft, InverseStftStream, Layout, LayoutValue, Palette,
    PcmType, Recipe, RecipeBuilder, Resampler, Sample, Spectrogram, SpectrogramStream, Step, WavFormat, WavWriter,
    calls,
};
#[cfg(feature = "verify")]
pub use signal::{Expected, Verification};
pub use simd::simd_path;
