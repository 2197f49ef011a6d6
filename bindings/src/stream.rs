//! Features of audio that arrives in chunks.

use std::sync::{Arc, Mutex};

use melwright::{Spectrogram, SpectrogramStream};

use crate::{
    failure::Result,
    handle::{Handle, exclusively, find},
    jni::{Array, with_samples},
    numbers::{FEATURE_KINDS, int, ordinal, unsigned},
    scratch::{Buffer, with_buffers},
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

pub fn frames_for_push(id: i64, samples: i32) -> Result<usize> {
    with_stream(id, |stream| Ok(stream.frames_for_push(unsigned("samples", samples)?)))
}

pub fn frames_for_finish(id: i64) -> Result<usize> {
    with_stream(id, |stream| Ok(stream.frames_for_finish()?))
}

pub fn push(id: i64, samples: &Array, out: &Array) -> Result<usize> {
    with_stream(id, |stream| {
        with_buffers(|input, output| {
            with_samples!(samples, input, |samples| {
                let values = room(stream, stream.frames_for_push(samples.len()), output, out)?;
                let frames = stream.push(samples, values)?;
                out.write(values).map(|()| frames)
            })
        })
    })
}

pub fn finish(id: i64, out: &Array) -> Result<usize> {
    with_stream(id, |stream| {
        with_buffers(|_, output| {
            // A signal that is too short fails in `finish`, which also starts afresh.
            let values = room(stream, stream.frames_for_finish().unwrap_or(0), output, out)?;
            let frames = stream.finish(values)?;
            out.write(values).map(|()| frames)
        })
    })
}

/// If the caller's array is too short for the frames, so is this, and the stream refuses it.
fn room<'a>(stream: &SpectrogramStream, frames: usize, buffer: &'a mut Buffer, out: &Array) -> Result<&'a mut [f32]> {
    buffer.room(frames.saturating_mul(stream.values_per_frame()).min(out.capacity::<f32>()))
}
