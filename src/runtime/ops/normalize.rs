//! Softmax, and normalising to zero mean and unit variance.

use super::{
    matmul::floats,
    vector::{self, map_vectors, read_clipped, write_clipped},
};
use crate::{
    error::Result,
    runtime::graph::{DataType, Inputs, Operator, Outputs, PIECE, Prepared, elements_mut, resolve_axis, volume},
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
        let (input, log) = (floats(inputs)?, self.log);
        let (_, count, inner) = input.around(resolve_axis(self.axis, input.rank())?);
        if input.dtype == DataType::F64 {
            return each_block_of_doubles(
                inputs,
                count * inner,
                Box::new(move |block| softmax_of_doubles(block, inner, log)),
            );
        }
        if inner == 1 {
            return Prepared::new(input.clone(), move |inputs, Outputs { tensors, context, .. }| {
                let from = inputs.get::<f32>(0);
                context.run_in_pieces(
                    elements_mut(tensors[0].bytes_mut()),
                    PIECE.next_multiple_of(count),
                    &|start, to| {
                        let rows = from[start..].chunks_exact(count).zip(to.chunks_exact_mut(count));
                        rows.for_each(|(from, to)| softmax(from, to, log));
                    },
                )
            });
        }
        let prepared = Prepared::new(input.clone(), move |inputs, outputs| {
            let (to, scratch) = outputs.with_scratch::<f32, f32>(0);
            let (line, result) = scratch.split_at_mut(count);
            for (from, to) in inputs.get::<f32>(0).chunks_exact(count * inner).zip(to.chunks_exact_mut(count * inner)) {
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

type InPlace = Box<dyn Fn(&mut [f64]) + Send>;

/// The output is input 0, with each block of `len` elements changed by a function.
fn each_block_of_doubles(inputs: &Inputs, len: usize, change: InPlace) -> Result<Prepared> {
    Prepared::new(inputs.ty(0)?.clone(), move |inputs, outputs| {
        let to = outputs.get::<f64>(0);
        to.copy_from_slice(inputs.get(0));
        to.chunks_exact_mut(len).for_each(&change);
        Ok(())
    })
}

/// Along each of the `inner` lines that are interleaved in a block.
fn softmax_of_doubles(block: &mut [f64], inner: usize, log: bool) {
    for first in 0..inner {
        let line = || block[first..].iter().step_by(inner);
        let largest = line().fold(f64::NEG_INFINITY, |largest, &x| largest.max(x));
        let total: f64 = line().map(|x| (x - largest).exp()).sum();
        for x in block[first..].iter_mut().step_by(inner) {
            *x = if log { *x - largest - total.ln() } else { (*x - largest).exp() / total };
        }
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
        let (input, epsilon) = (floats(inputs)?, self.epsilon);
        let count = volume(&input.shape[resolve_axis(self.axis, input.rank())?..]);
        if input.dtype == DataType::F64 {
            return each_block_of_doubles(
                inputs,
                count,
                Box::new(move |block| standardize_doubles(block, epsilon.into())),
            );
        }
        Prepared::new(input.clone(), move |inputs, outputs| {
            for (from, to) in inputs.get(0).chunks_exact(count).zip(outputs.get(0).chunks_exact_mut(count)) {
                dispatch!(simd => standardize(simd, from, to, epsilon));
            }
            Ok(())
        })
    }
}

fn standardize_doubles(values: &mut [f64], epsilon: f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let variance = values.iter().map(|x| (x - mean) * (x - mean)).sum::<f64>() / count;
    let deviation = (variance + epsilon).sqrt();
    values.iter_mut().for_each(|x| *x = (*x - mean) / deviation);
}

#[inline(always)]
fn standardize<S: Isa>(simd: S, from: &[f32], to: &mut [f32], epsilon: f32) {
    let mean = vector::sum(simd, from) / from.len() as f32;
    map_vectors!(simd, to, |x = from| (x - mean) * (x - mean));
    let factor = (vector::sum(simd, to) / from.len() as f32 + epsilon).sqrt().recip();
    map_vectors!(simd, to, |x = from| (x - mean) * factor);
}
