//! Samples into a job, and the answers that an audio loop takes with no garbage.

use super::{array::Array, scratch::with_buffers};
use crate::{
    kotlin::job::{with, with_any},
    logic::{
        Result,
        jobs::{Enhancer, Pipeline, Segmenter},
    },
};

/// Returns how many answers then wait to be taken.
pub fn push(id: i64, samples: &Array) -> Result<usize> {
    with_any(id, |job| with_buffers(|input, _| job.advance(Some(samples.read_samples(input)?))))
}

/// Returns how many answers then wait to be taken.
pub fn finish(id: i64) -> Result<usize> {
    with_any(id, |job| job.advance(None))
}

pub fn keep_tensors(id: i64, keep: bool) -> Result<usize> {
    with(id, |pipeline: &mut Pipeline| {
        pipeline.with_tensors = keep;
        Ok(0)
    })
}

/// Returns the number of the next prediction's scores, and takes that prediction only if `scores` is just that long.
/// `header` gets three `f64`: the start, the end, and the class that fired or -1.
pub fn take_scores(id: i64, header: &Array, scores: &Array) -> Result<usize> {
    with(id, |pipeline: &mut Pipeline| {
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

pub fn is_speaking(id: i64) -> Result<usize> {
    with(id, |segmenter: &mut Segmenter| Ok(segmenter.inner.is_speaking().into()))
}

pub fn take_sound(id: i64, out: &Array) -> Result<usize> {
    with(id, |enhancer: &mut Enhancer| out.write(&enhancer.waiting).map(|()| enhancer.waiting.len()))
}
