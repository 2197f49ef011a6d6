//! The tables that define stages: windows, filter banks, DCTs, derivative filters and resamplers.

pub(crate) mod chroma;
pub(crate) mod dct;
pub(crate) mod mel;
pub(crate) mod resamplers;
pub(crate) mod savitzky_golay;
mod soxr;
pub(crate) mod wavelets;
pub(crate) mod window;

use super::Matrix;
use crate::{
    error::{Result, ensure},
    limits,
};

impl Matrix {
    /// Refuses a size before anything is allocated for it.
    pub(crate) fn check_size(inputs: usize, outputs: usize) -> Result<()> {
        ensure!(outputs > 0, "the number of bands or coefficients must be at least 1");
        limits::check("the number of bands or coefficients", outputs, limits::BANDS)?;
        limits::check("the number of matrix weights", inputs.saturating_mul(outputs), limits::MATRIX_WEIGHTS)
    }

    pub(crate) fn from_fn(inputs: usize, outputs: usize, weight: impl Fn(usize, usize) -> f32) -> Result<Self> {
        Self::check_size(inputs, outputs)?;
        let mut weights = Vec::with_capacity(inputs * outputs);
        for input in 0..inputs {
            weights.extend((0..outputs).map(|output| weight(input, output)));
        }
        Ok(Self { inputs, outputs, weights })
    }

    pub(crate) fn scale_outputs(&mut self, factor: impl Fn(usize) -> f64) {
        let factors: Vec<_> = (0..self.outputs).map(factor).collect();
        for row in self.weights.chunks_exact_mut(self.outputs) {
            row.iter_mut().zip(&factors).for_each(|(weight, factor)| *weight = (f64::from(*weight) * factor) as f32);
        }
    }
}
