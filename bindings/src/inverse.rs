//! Samples from complex frames.

use std::sync::{Arc, Mutex};

use melwright::{InverseStft, InverseStftStream, Recipe};

use crate::{
    failure::Result,
    handle::{Handle, exclusively, find},
    jni::Array,
    numbers::{bytes, floats, int, unsigned},
    scratch::with_buffers,
};

#[derive(uniffi::Record)]
pub struct InverseFacts {
    handle: Arc<Handle>,
    values_per_frame: i32,
}

#[uniffi::export]
fn open_inverse(recipe: &str, normalized: bool) -> Result<InverseFacts> {
    let plan = if normalized { InverseStft::new } else { InverseStft::unnormalized };
    let inverse = plan(&Recipe::from_json(recipe)?)?;
    Ok(InverseFacts { values_per_frame: int(inverse.values_per_frame())?, handle: Handle::open(inverse) })
}

#[uniffi::export]
fn inverse_compute(id: i64, frames: Vec<u8>, length: Option<i32>) -> Result<Vec<u8>> {
    Ok(bytes(&find::<InverseStft>(id)?.compute(&floats(&frames), total(length)?)?))
}

#[uniffi::export]
fn open_inverse_stream(inverse: i64) -> Result<Arc<Handle>> {
    Ok(Handle::open(Mutex::new(find::<InverseStft>(inverse)?.stream())))
}

/// Returns all the last samples.
#[uniffi::export]
fn inverse_stream_finish(id: i64, length: Option<i32>) -> Result<Vec<u8>> {
    exclusively(id, |stream: &mut InverseStftStream| {
        with_buffers(|_, output| {
            let length = total(length)?;
            let samples = output.room(stream.samples_for_finish(length))?;
            stream.finish(length, samples)?;
            Ok(bytes(samples))
        })
    })
}

#[uniffi::export]
fn inverse_stream_reset(id: i64) -> Result<()> {
    exclusively(id, |stream: &mut InverseStftStream| {
        stream.reset();
        Ok(())
    })
}

#[uniffi::export]
fn inverse_stream_max_samples(id: i64, frames: i32) -> Result<i32> {
    exclusively(id, |stream: &mut InverseStftStream| int(stream.max_samples(unsigned("frames", frames)?)))
}

fn total(length: Option<i32>) -> Result<Option<usize>> {
    length.map(|length| unsigned("length", length)).transpose()
}

pub fn push(id: i64, frame_count: i32, frames: &Array, out: &Array) -> Result<usize> {
    exclusively(id, |stream: &mut InverseStftStream| {
        with_buffers(|input, output| {
            let needed = stream.samples_for_push(unsigned("frames", frame_count)?);
            let samples = output.room(needed.min(out.capacity::<f32>()))?;
            let count = stream.push(frames.read(input)?, samples)?;
            out.write(samples).map(|()| count)
        })
    })
}
