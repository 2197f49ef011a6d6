//! Audio features equal to the training framework's, and a small executor for audio models.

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
mod recipe;
#[cfg(feature = "executor")]
mod rewrite;
mod simd;
mod spectrogram;

pub use audio::{Audio, AudioReader};
pub use dsp::FeatureKind;
pub use error::{Error, ErrorKind, Result};
pub use frontend::Sample;
#[cfg(feature = "executor")]
pub use model::*;
pub use recipe::{Recipe, RecipeBuilder, Step, calls};
pub use simd::simd_path;
pub use spectrogram::{AxisOrder, Features, Layout, LayoutValue, Spectrogram, SpectrogramStream};
