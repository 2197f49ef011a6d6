//! Features of audio that arrives in chunks.

use std::sync::{Arc, Mutex};

use melwright::{Spectrogram, SpectrogramStream};

use crate::{
    kotlin::{
        handle::{Handle, exclusively, find},
        numbers::{FEATURE_KINDS, int, ordinal, unsigned},
    },
    logic::Result,
};

#[derive(uniffi::Record)]
pub struct StreamFacts {
    handle: Arc<Handle>,
    kind: i32,
    bins: i32,
}

fn with_stream<R>(id: i64, call: impl FnOnce(&mut SpectrogramStream) -> Result<R>) -> Result<R> {
    exclusively(id, call)
}

#[uniffi::export]
fn open_stream(spectrogram: i64, partial: bool) -> Result<StreamFacts> {
    let spectrogram = find::<Spectrogram>(spectrogram)?;
    let stream = if partial { spectrogram.partial_stream() } else { spectrogram.stream() }?;
    Ok(StreamFacts {
        kind: ordinal(&FEATURE_KINDS, stream.kind())?,
        bins: int(stream.bins())?,
        handle: Handle::open(Mutex::new(stream)),
    })
}

#[uniffi::export]
fn stream_reset(id: i64) -> Result<()> {
    with_stream(id, |stream| {
        stream.reset();
        Ok(())
    })
}

#[uniffi::export]
fn stream_max_frames(id: i64, samples: i32) -> Result<i32> {
    with_stream(id, |stream| int(stream.max_frames(unsigned("samples", samples)?)))
}

#[uniffi::export]
fn stream_samples_for(id: i64, frames: i32) -> Result<Option<i32>> {
    with_stream(id, |stream| stream.samples_for(unsigned("frames", frames)?).map(int).transpose())
}
