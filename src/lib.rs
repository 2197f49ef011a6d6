//! Audio features equal to the training framework's, and a small executor for audio models.

mod dsp;
mod error;
#[cfg(feature = "executor")]
mod executor;
#[cfg(feature = "executor")]
mod graph;
#[cfg(feature = "executor")]
mod import;
#[cfg(feature = "executor")]
mod model;
#[cfg(feature = "executor")]
mod ops;
#[cfg(feature = "executor")]
mod rewrite;
mod simd;

pub use error::{Error, ErrorKind, Result};
#[cfg(feature = "executor")]
pub use model::*;
pub use simd::simd_path;
