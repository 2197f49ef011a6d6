//! Softmax, and normalising to zero mean and unit variance.

use super::vector::{self, map_vectors, read_clipped, write_clipped};
use crate::{
    error::Result,
    runtime::graph::{Inputs, Operator, Prepared, resolve_axis, volume},
    simd::{math::exp, *},
};

/// Inputs: floats.
pub(crate) struct Softmax {
    pub axis: i64,
    /// Whether to give the logarithm.
    pub log: bool,
}

impl Operator for Softmax {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, log) = (inputs.f32(0)?, self.log);
        let (_, count, inner) = input.around(resolve_axis(self.axis, input.rank())?);
        let prepared = Prepared::new(input.clone(), move |inputs, outputs| {
            let (to, scratch) = outputs.with_scratch::<f32, f32>(0);
            let (line, result) = scratch.split_at_mut(count);
            for (from, to) in inputs.get::<f32>(0).chunks_exact(count * inner).zip(to.chunks_exact_mut(count * inner)) {
                if inner == 1 {
                    softmax(from, to, log);
                    continue;
                }
                for first in 0..inner {
                    line.iter_mut().zip(from[first..].iter().step_by(inner)).for_each(|(slot, x)| *slot = *x);
                    softmax(line, result, log);
                    to[first..].iter_mut().step_by(inner).zip(&*result).for_each(|(slot, x)| *slot = *x);
                }
            }
            Ok(())
        })?;
        Ok(prepared.scratch::<[f32; 2]>(count))
    }
}

pub(crate) fn softmax(from: &[f32], to: &mut [f32], log: bool) {
    dispatch!(simd => softmax_on(simd, from, to, log));
}

#[inline(always)]
fn softmax_on<S: Isa>(simd: S, from: &[f32], to: &mut [f32], log: bool) {
    let largest = from.iter().fold(f32::NEG_INFINITY, |largest, &x| if x > largest { x } else { largest });
    map_vectors!(simd, to, |x = from| exp(simd, x - largest));
    let total = vector::sum(simd, to);
    if log {
        let shift = total.ln();
        map_vectors!(simd, to, |x = from| x - largest - shift);
    } else {
        scale(simd, to, total.recip());
    }
}

#[inline(always)]
fn scale<S: Isa>(simd: S, values: &mut [f32], factor: f32) {
    for at in (0..values.len()).step_by(S::LANES) {
        let scaled = read_clipped(simd, values, at) * factor;
        write_clipped::<S>(values, at, scaled);
    }
}

/// `(x - mean) / sqrt(variance + epsilon)` over all the axes from `axis` on. Inputs: floats.
pub(crate) struct Standardize {
    pub axis: i64,
    pub epsilon: f32,
}

impl Operator for Standardize {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, epsilon) = (inputs.f32(0)?, self.epsilon);
        let count = volume(&input.shape[resolve_axis(self.axis, input.rank())?..]);
        Prepared::new(input.clone(), move |inputs, outputs| {
            for (from, to) in inputs.get(0).chunks_exact(count).zip(outputs.get(0).chunks_exact_mut(count)) {
                dispatch!(simd => standardize(simd, from, to, epsilon));
            }
            Ok(())
        })
    }
}

#[inline(always)]
fn standardize<S: Isa>(simd: S, from: &[f32], to: &mut [f32], epsilon: f32) {
    let mean = vector::sum(simd, from) / from.len() as f32;
    map_vectors!(simd, to, |x = from| (x - mean) * (x - mean));
    let factor = (vector::sum(simd, to) / from.len() as f32 + epsilon).sqrt().recip();
    map_vectors!(simd, to, |x = from| (x - mean) * factor);
}
