//! The edge through uniffi. `bindings/generate` writes its Kotlin side.

mod audio;
mod bench;
mod cancellation;
mod files;
mod inverse;
mod jobs;
mod model;
mod pcm;
mod recipe;
mod spectrogram;
mod speech;
mod stream;
mod verify;
mod wav_writer;

use crate::{
    kotlin::guard,
    logic::{Failure, Result},
};

#[uniffi::remote(Error)]
#[uniffi(flat_error)]
enum Failure {
    Invalid(String),
    Unsupported(String),
    Limit(String),
    Io(String),
    Cancelled(String),
    State(String),
    Panic(String),
}

#[uniffi::export]
fn throw_last_failure() -> Result<()> {
    guard::take_last().map_or(Ok(()), Err)
}

#[uniffi::export]
fn simd_path() -> String {
    melwright::simd_path().into()
}
