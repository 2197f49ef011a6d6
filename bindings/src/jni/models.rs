//! Tensors and predictions through Kotlin's arrays.

use melwright::Session;

use super::{array::Array, scratch::with_buffers};
use crate::{
    kotlin::{handle::exclusively, numbers::sizes},
    logic::{Result, pipeline::Pipeline, session},
};

pub fn set_input(id: i64, name: &str, shape: &Array, values: &Array) -> Result<usize> {
    exclusively(id, |session| {
        with_buffers(|input, spare| {
            session::set_input(session, name, &sizes(shape.read(spare)?)?, values.storage, values.read(input)?)?;
            Ok(0)
        })
    })
}

pub fn run(id: i64) -> Result<usize> {
    exclusively(id, |session: &mut Session| Ok(session.run().map(|()| 0)?))
}

/// Returns the bytes that were written.
pub fn output_into(id: i64, name: &str, out: &Array) -> Result<usize> {
    exclusively(id, |session| {
        let bytes = session::output_for(session, name, out.storage, out.capacity::<u8>())?;
        out.write(bytes).map(|()| bytes.len())
    })
}

/// Returns how many predictions then wait to be taken.
pub fn push(id: i64, samples: &Array, with_tensors: bool) -> Result<usize> {
    exclusively(id, |pipeline: &mut Pipeline| {
        with_buffers(|input, _| pipeline.advance(Some(samples.read_samples(input)?), with_tensors))
    })
}

/// Returns how many predictions then wait to be taken.
pub fn finish(id: i64, with_tensors: bool) -> Result<usize> {
    exclusively(id, |pipeline: &mut Pipeline| pipeline.advance(None, with_tensors))
}

/// Returns the number of the next prediction's scores, and takes that prediction only if `scores` is just that long.
/// `header` gets three `f64`: the start, the end, and the class that fired or -1.
pub fn take_scores(id: i64, header: &Array, scores: &Array) -> Result<usize> {
    exclusively(id, |pipeline: &mut Pipeline| {
        let next = pipeline.waiting.front().expect("Kotlin takes only as many as are waiting");
        let count = next.scores.len();
        if count == scores.capacity::<f32>() {
            let fired = next.detection.as_ref().map_or(-1.0, |fired| fired.index as f64);
            header.write(&[next.start, next.end, fired])?;
            scores.write(&next.scores)?;
            pipeline.waiting.pop_front();
        }
        Ok(count)
    })
}
