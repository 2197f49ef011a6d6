//! The source's samples that a segment may still need.

use std::ops::Range;

use crate::{error::Result, limits};

/// Over an hour at 48 kHz.
const MOST_HELD: usize = 1 << 28;

#[derive(Debug)]
pub(super) struct History {
    samples: Vec<f32>,
    /// The place of the first of them in the recording.
    first: u64,
}

impl History {
    /// It does not allocate again while it has to hold no more than `usual` samples.
    pub fn new(usual: usize) -> Result<Self> {
        let mut samples = Vec::new();
        limits::resize(&mut samples, usual.min(MOST_HELD / 16) * 2)?;
        samples.clear();
        Ok(Self { samples, first: 0 })
    }

    pub fn reset(&mut self) {
        self.samples.clear();
        self.first = 0;
    }

    /// Adds samples. Those before `needed_from` may go.
    pub fn add(&mut self, samples: &[f32], needed_from: u64) -> Result<()> {
        let spare =
            usize::try_from(needed_from.saturating_sub(self.first)).unwrap_or(usize::MAX).min(self.samples.len());
        // Only when that moves fewer samples than it drops, so that the moves stay linear in time.
        if spare >= self.samples.len() - spare {
            self.samples.drain(..spare);
            self.first += spare as u64;
        }
        let held = self.samples.len();
        limits::check("segments: without a \"max_speech\", the samples to hold", held + samples.len(), MOST_HELD)?;
        limits::resize(&mut self.samples, held + samples.len())?;
        self.samples[held..].copy_from_slice(samples);
        Ok(())
    }

    /// The part of `range` that the recording has, and its samples.
    pub fn get(&self, range: Range<u64>) -> (Range<u64>, &[f32]) {
        let [start, end] =
            [range.start, range.end].map(|at| at.clamp(self.first, self.first + self.samples.len() as u64));
        (start..end, &self.samples[(start - self.first) as usize..(end - self.first) as usize])
    }
}
