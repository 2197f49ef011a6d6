//! Stages that run over a whole recording, with the buffer that they write.

use std::sync::Arc;

use super::source::PIECE;
use crate::{
    error::Result,
    limits,
    signal::{Plan, Shape, SpectrogramStream, Stage},
};

static SILENCE: [f32; PIECE] = [0.0; PIECE];

pub(in crate::jobs) type Rows<'a> = dyn FnMut(&[f32]) -> Result<()> + 'a;

#[derive(Debug)]
pub(in crate::jobs) struct Stream {
    stream: SpectrogramStream,
    rows: Vec<f32>,
    pub row: Shape,
    /// Samples for each row.
    pub pace: f64,
}

impl Stream {
    pub fn new(stages: &[Stage]) -> Result<Self> {
        let plan = Plan::new(stages)?;
        let (row, pace, stream) = (plan.output(), plan.pace(), SpectrogramStream::new(Arc::new(plan)));
        let mut rows = Vec::new();
        limits::resize(&mut rows, stream.max_frames(PIECE).saturating_mul(row.width()))?;
        Ok(Self { stream, rows, row, pace })
    }

    pub fn resampling(from: u32, to: u32) -> Result<Self> {
        Self::new(Stage::resampling(from, to).as_slice())
    }

    /// The samples that it takes until its first row comes out.
    pub fn delay(&self) -> Option<usize> {
        self.stream.delay()
    }

    pub fn push(&mut self, samples: &[f32], each: &mut Rows) -> Result<()> {
        samples.chunks(PIECE).try_for_each(|piece| {
            let count = self.stream.push(piece, &mut self.rows)?;
            each(&self.rows[..count * self.row.width()])
        })
    }

    pub fn rows_for_finish(&self) -> usize {
        self.stream.frames_for_finish().unwrap_or(0)
    }

    /// A recording that is too short for the stages is filled up with zeros.
    pub fn finish(&mut self, each: &mut Rows) -> Result<()> {
        while self.stream.frames_for_finish().is_err() {
            self.push(&SILENCE[..64], each)?;
        }
        let count = self.stream.finish(&mut self.rows)?;
        each(&self.rows[..count * self.row.width()])
    }

    pub fn reset(&mut self) {
        self.stream.reset();
    }
}

/// Calls `each` with so many zeros in all.
pub(in crate::jobs) fn silence(count: usize, each: &mut Rows) -> Result<()> {
    (0..count).step_by(PIECE).try_for_each(|done| each(&SILENCE[..PIECE.min(count - done)]))
}
