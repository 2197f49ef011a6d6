//! Joining frames of samples that follow each other by a hop.

use crate::{
    error::Result,
    jobs::{chain::Rows, settings::Overlap},
};

#[derive(Debug)]
pub(super) struct Joiner {
    hop: usize,
    /// Each sample's weight in a crossfade. There are none where frames are added as they are.
    fade: Vec<f32>,
    /// The samples under the latest frame, and the weights that they have had.
    sums: Vec<f32>,
    weights: Vec<f32>,
}

impl Joiner {
    pub fn new(length: usize, hop: usize, overlap: Overlap) -> Self {
        let fades = overlap == Overlap::Crossfade && length > hop;
        // A triangle, since a model knows least about a window's edges.
        let fade: Vec<_> = (0..length).filter(|_| fades).map(|at| (at + 1).min(length - at) as f32).collect();
        Self { hop, weights: vec![0.0; fade.len()], fade, sums: vec![0.0; length] }
    }

    pub fn length(&self) -> usize {
        self.sums.len()
    }

    /// Adds a frame, and gives the hop of samples that no later one reaches.
    pub fn add(&mut self, frame: &[f32], each: &mut Rows) -> Result<()> {
        if self.fade.is_empty() {
            self.sums.iter_mut().zip(frame).for_each(|(sum, sample)| *sum += sample);
        }
        for (((sum, weight), fade), sample) in self.sums.iter_mut().zip(&mut self.weights).zip(&self.fade).zip(frame) {
            *sum += sample * fade;
            *weight += fade;
        }
        self.give(self.hop, each)
    }

    /// Gives the rest of the last frame.
    pub fn finish(&mut self, each: &mut Rows) -> Result<()> {
        self.give(self.length() - self.hop, each)
    }

    pub fn reset(&mut self) {
        self.sums.fill(0.0);
        self.weights.fill(0.0);
    }

    fn give(&mut self, count: usize, each: &mut Rows) -> Result<()> {
        let faded = self.sums[..count].iter_mut().zip(&self.weights).filter(|(_, weight)| **weight > 0.0);
        faded.for_each(|(sum, weight)| *sum /= weight);
        each(&self.sums[..count])?;
        for values in [&mut self.sums, &mut self.weights].into_iter().filter(|values| !values.is_empty()) {
            values[..count].fill(0.0);
            values.rotate_left(count);
        }
        Ok(())
    }
}
