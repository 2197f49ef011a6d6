//! What every language needs on top of melwright, as functions of slices and of melwright's own objects.

#[cfg(feature = "bench")]
pub mod bench;
mod failure;
pub mod features;
#[cfg(feature = "executor")]
pub mod jobs;
pub mod pcm;
mod samples;
#[cfg(feature = "executor")]
pub mod session;
mod storage;
mod wav_writer;

pub use failure::{Failure, Result};
pub use samples::Samples;
pub use storage::Storage;
pub use wav_writer::WavWriter;
