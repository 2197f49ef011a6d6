//! Layer, RMS, group and instance normalisation, each with its scale and bias in one kernel.

use crate::{
    error::{Result, ensure},
    runtime::{
        graph::{Cancellation, Inputs, Operator, Outputs, PIECE, Prepared, elements_mut, resolve_axis},
        ops::vector::{self, map_vectors},
    },
    simd::*,
};

/// `(x - mean) / sqrt(variance + epsilon) * scale + bias`. Inputs: floats, and a scale? and a bias? along the last axis.
#[derive(Clone, Copy)]
pub(crate) struct Normalize {
    pub over: Over,
    /// Without it the mean is taken as 0, which is RMS normalisation.
    pub centres: bool,
    pub epsilon: f32,
}

/// Which elements share a mean and a variance.
#[derive(Clone, Copy)]
pub(crate) enum Over {
    Axis(i64),
    /// In `[batch, spatial…, channels]`, each batch entry's channels fall into so many groups. `None` for one each.
    Groups(Option<usize>),
}

impl Operator for Normalize {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, op) = (inputs.f32(0)?, *self);
        let channels = input.last()?;
        ensure!(input.len() > 0, "{input} is empty");
        for index in [1, 2].into_iter().filter(|&index| inputs.has(index)) {
            let ty = inputs.f32(index)?;
            ensure!(
                ty.len() == channels && ty.last()? == channels && ty.rank() <= input.rank(),
                "{ty} does not fit {input}"
            );
        }
        let (rows, columns, groups) = match op.over {
            Over::Axis(axis) => match resolve_axis(axis, input.rank())? {
                axis if axis + 1 == input.rank() => return op.along_rows(inputs, channels),
                axis => (input.shape[axis], input.around(axis).2, input.around(axis).2),
            },
            Over::Groups(groups) => (input.len() / input.shape[0] / channels, channels, groups.unwrap_or(channels)),
        };
        ensure!(groups > 0 && columns.is_multiple_of(groups), "{input} does not have {groups} groups");
        let prepared = Prepared::updating(input.clone(), move |inputs, Outputs { tensors, scratch, context }| {
            let affine = [1, 2].map(|index| inputs.optional::<f32>(index));
            let mut blocks = elements_mut::<f32>(tensors[0].bytes_mut()).chunks_exact_mut(rows * columns);
            blocks.try_for_each(|block| op.down_columns(block, groups, affine, scratch, &context.cancellation))
        });
        Ok(prepared?.scratch::<Column>(columns))
    }
}

/// The working memory of a column: a sum, and four floats.
type Column = (f64, [f32; 4]);

impl Normalize {
    fn along_rows(self, inputs: &Inputs, width: usize) -> Result<Prepared> {
        Prepared::new(inputs.ty(0)?.clone(), move |inputs, Outputs { tensors, context, .. }| {
            let (from, affine) = (inputs.get::<f32>(0), [1, 2].map(|index| inputs.optional::<f32>(index)));
            context.run_in_pieces(elements_mut(tensors[0].bytes_mut()), PIECE.next_multiple_of(width), &|start, to| {
                dispatch!(simd => for (from, to) in from[start..].chunks_exact(width).zip(to.chunks_exact_mut(width)) {
                    self.row(simd, from, affine, to);
                });
            })
        })
    }

    #[inline(always)]
    fn row<S: Isa>(self, simd: S, from: &[f32], affine: [Option<&[f32]>; 2], to: &mut [f32]) {
        let mean = if self.centres { vector::sum(simd, from) / from.len() as f32 } else { 0.0 };
        map_vectors!(simd, to, |x = from| (x - mean) * (x - mean));
        let factor = (vector::sum(simd, to) / from.len() as f32 + self.epsilon).sqrt().recip();
        match affine {
            [Some(scale), Some(bias)] => {
                map_vectors!(simd, to, |x = from, a = scale, b = bias| ((x - mean) * factor).mul_add(a, b))
            }
            [Some(scale), None] => map_vectors!(simd, to, |x = from, a = scale| (x - mean) * factor * a),
            [None, Some(bias)] => map_vectors!(simd, to, |x = from, b = bias| (x - mean) * factor + b),
            [None, None] => map_vectors!(simd, to, |x = from| (x - mean) * factor),
        }
    }

    /// Normalises a matrix in place, with one mean and variance for each group of neighbouring columns.
    fn down_columns(
        self,
        block: &mut [f32],
        groups: usize,
        [scale, bias]: [Option<&[f32]>; 2],
        scratch: &mut [u8],
        cancellation: &Cancellation,
    ) -> Result<()> {
        let columns = scratch.len() / size_of::<Column>();
        let (totals, rest) = scratch.split_at_mut(columns * size_of::<f64>());
        let (totals, (means, rest)) = (elements_mut::<f64>(totals), elements_mut::<f32>(rest).split_at_mut(columns));
        let (partial, rest) = rest.split_at_mut(columns);
        let (factors, offsets) = rest.split_at_mut(columns);
        let (members, count) = (columns / groups, (block.len() / groups) as f64);
        means.fill(0.0);
        for squares in [false, true].into_iter().filter(|&squares| squares || self.centres) {
            totals.fill(0.0);
            // Summing in blocks keeps the rounding error of a long column small.
            for rows in block.chunks(64 * columns) {
                cancellation.check()?;
                partial.fill(0.0);
                dispatch!(_simd => for row in rows.chunks_exact(columns) {
                    for ((sum, &x), &mean) in partial.iter_mut().zip(row).zip(&*means) {
                        *sum += if squares { (x - mean) * (x - mean) } else { x };
                    }
                });
                totals.iter_mut().zip(&*partial).for_each(|(total, &sum)| *total += f64::from(sum));
            }
            let results = if squares { &mut *factors } else { &mut *means };
            for (results, totals) in results.chunks_exact_mut(members).zip(totals.chunks_exact(members)) {
                let mean = (totals.iter().sum::<f64>() / count) as f32;
                results.fill(if squares { (mean + self.epsilon).sqrt().recip() } else { mean });
            }
        }
        for (column, (factor, offset)) in factors.iter_mut().zip(&mut *offsets).enumerate() {
            *factor *= scale.map_or(1.0, |scale| scale[column % scale.len()]);
            *offset = bias.map_or(0.0, |bias| bias[column % bias.len()]);
        }
        for rows in block.chunks_mut(64 * columns) {
            cancellation.check()?;
            dispatch!(_simd => for row in rows.chunks_exact_mut(columns) {
                for (((x, mean), factor), offset) in row.iter_mut().zip(&*means).zip(&*factors).zip(&*offsets) {
                    *x = (*x - mean) * factor + offset;
                }
            });
        }
        Ok(())
    }
}
