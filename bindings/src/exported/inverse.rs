//! Samples from complex frames.

use std::sync::{Arc, Mutex};

use melwright::{InverseStft, InverseStftStream, Recipe};

use crate::{
    kotlin::{
        handle::{Handle, exclusively, find},
        numbers::{bytes, floats, int, unsigned},
    },
    logic::{Result, features},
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
    exclusively(id, |stream| Ok(bytes(&features::finish_inverse(stream, total(length)?)?)))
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
