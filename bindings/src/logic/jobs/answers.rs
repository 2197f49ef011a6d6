//! The jobs whose answers need only to be kept: segments, sound and vectors.

use melwright::{Embedding, Segment};

use super::{Job, as_the_inner_job};
use crate::logic::{Result, Samples, samples::typed};

pub struct Segmenter {
    pub inner: melwright::Segmenter,
    pub waiting: Vec<Segment<'static>>,
}

impl Job for Segmenter {
    as_the_inner_job!();

    fn advance(&mut self, samples: Option<Samples>) -> Result<usize> {
        let Self { inner, waiting } = self;
        waiting.clear();
        let keep: &mut dyn FnMut(Segment) = &mut |segment| waiting.push(segment.into_owned());
        match samples {
            Some(samples) => typed!(samples => inner.push(samples, keep))?,
            None => inner.finish(keep)?,
        }
        Ok(waiting.len())
    }
}

pub struct Enhancer {
    pub inner: melwright::Enhancer,
    pub waiting: Vec<f32>,
}

impl Job for Enhancer {
    as_the_inner_job!();

    fn advance(&mut self, samples: Option<Samples>) -> Result<usize> {
        let Self { inner, waiting } = self;
        waiting.clear();
        let keep: &mut dyn FnMut(&[f32]) = &mut |sound| waiting.extend_from_slice(sound);
        match samples {
            Some(samples) => typed!(samples => inner.push(samples, keep))?,
            None => inner.finish(keep)?,
        }
        Ok(waiting.len())
    }
}

pub struct Embedder {
    pub inner: melwright::Embedder,
    pub waiting: Vec<Embedding<'static>>,
    /// Of the last recording that was finished.
    pub mean: Option<Embedding<'static>>,
}

impl Job for Embedder {
    as_the_inner_job!();

    fn advance(&mut self, samples: Option<Samples>) -> Result<usize> {
        let Self { inner, waiting, mean } = self;
        waiting.clear();
        *mean = None;
        let keep: &mut dyn FnMut(Embedding) = &mut |embedding| waiting.push(embedding.into_owned());
        match samples {
            Some(samples) => typed!(samples => inner.push(samples, keep))?,
            None => *mean = inner.finish(keep)?,
        }
        Ok(waiting.len())
    }
}
