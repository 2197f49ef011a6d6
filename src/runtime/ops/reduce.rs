//! Sums, means and extremes over axes.

use super::{
    binary::Binary,
    broadcast::Broadcasting,
    vector::{self, read, read_clipped, splat, write_clipped},
};
use crate::{
    error::Result,
    runtime::graph::{DataType, Inputs, Operator, Prepared, TensorType, elements_mut, numbers::Wide},
    simd::*,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reduction {
    Sum,
    Mean,
    Product,
    /// On booleans, "any".
    Max,
    /// On booleans, "all".
    Min,
    /// The square root of the sum of squares.
    Norm,
}

/// Inputs: a tensor, axes? (all). With an empty list of axes, each element is reduced alone.
#[derive(Clone, Copy)]
pub(crate) struct Reduce {
    pub kind: Reduction,
    pub keep_axes: bool,
}

impl Operator for Reduce {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, kind) = (inputs.ty(0)?, self.kind);
        let axes = if inputs.has(1) { inputs.axes(1, input.rank())? } else { (0..input.rank()).collect() };
        let sizes = || input.shape.iter().enumerate().map(|(axis, &size)| (!axes.contains(&axis)).then_some(size));
        let mut kept: Vec<_> = sizes().map(|size| size.unwrap_or(1)).collect();
        let output = input.with_shape(&if self.keep_axes { kept.clone() } else { sizes().flatten().collect() })?;
        if kept == input.shape && kind != Reduction::Norm {
            return Prepared::view(output);
        }
        let (count, mut shape) = (input.len() / output.len().max(1), input.shape.clone());
        let pairs = input.dtype == DataType::Complex64 && matches!(kind, Reduction::Sum | Reduction::Mean);
        if pairs {
            shape.push(2);
            kept.push(2);
        }
        // A reduction is a broadcast backwards: the walk gives the place in the output of each input element.
        let walk = Broadcasting::new([&kept], &shape);
        if pairs || (input.dtype == DataType::F32 && kind != Reduction::Product) {
            return Prepared::new(output, move |inputs, outputs| {
                kind.of_floats(&walk, count, inputs.get(0), outputs.get(0));
                Ok(())
            });
        }
        let step = kind.step();
        if inputs.real(0)?.dtype.is_float() {
            let add =
                move |total, x: f64| step.of_floats(total, if kind == Reduction::Norm { x * x } else { x }, false);
            return widened(output, walk, kind.start(), add, move |total| kind.finish(total, count));
        }
        let (lowest, highest) = match input.dtype {
            DataType::Bool => (0, 1),
            DataType::U8 => (0, 255),
            dtype => (i64::MIN >> (64 - 8 * dtype.size()), i64::MAX >> (64 - 8 * dtype.size())),
        };
        let add = move |total, x: i64| {
            step.of_integers(total, if kind == Reduction::Norm { x.wrapping_mul(x) } else { x }).unwrap_or(total)
        };
        widened(output, walk, (kind.start() as i64).clamp(lowest, highest), add, move |total| match kind {
            Reduction::Mean => total / count.max(1) as i64,
            Reduction::Norm => total.max(0).isqrt(),
            _ => total,
        })
    }
}

impl Reduction {
    fn start(self) -> f64 {
        match self {
            Self::Sum | Self::Mean | Self::Norm => 0.0,
            Self::Product => 1.0,
            Self::Max => f64::NEG_INFINITY,
            Self::Min => f64::INFINITY,
        }
    }

    fn step(self) -> Binary {
        match self {
            Self::Sum | Self::Mean | Self::Norm => Binary::Add,
            Self::Product => Binary::Mul,
            Self::Max => Binary::Max,
            Self::Min => Binary::Min,
        }
    }

    fn finish(self, total: f64, count: usize) -> f64 {
        match self {
            Self::Mean => total / count as f64,
            Self::Norm => total.sqrt(),
            _ => total,
        }
    }

    fn of_floats(self, walk: &Broadcasting<1>, count: usize, from: &[f32], to: &mut [f32]) {
        to.fill(self.start() as f32);
        if !from.is_empty() {
            walk.for_each_block(|[i], k| dispatch!(simd => self.block(simd, walk, &from[k..], &mut to[i..])));
        }
        if matches!(self, Self::Mean | Self::Norm) {
            to.iter_mut().for_each(|total| *total = self.finish(f64::from(*total), count) as f32);
        }
    }

    /// NaN wins over any number.
    #[inline(always)]
    fn join<S: Isa>(self, total: Vector<S>, x: Vector<S>) -> Vector<S> {
        match self {
            Self::Max => (x.simd_gt(total) | x.is_nan()).select(x, total),
            Self::Min => (x.simd_lt(total) | x.is_nan()).select(x, total),
            Self::Norm => x.mul_add(x, total),
            _ => total + x,
        }
    }

    #[inline(always)]
    fn join_scalar(self, total: f32, x: f32) -> f32 {
        match self {
            Self::Max if x > total || x.is_nan() => x,
            Self::Min if x < total || x.is_nan() => x,
            Self::Max | Self::Min => total,
            Self::Norm => total + x * x,
            _ => total + x,
        }
    }

    #[inline(always)]
    fn block<S: Isa>(self, simd: S, walk: &Broadcasting<1>, from: &[f32], to: &mut [f32]) {
        let (rows, columns) = (walk.rows, walk.columns.count);
        let from = &from[..rows.count * columns];
        if walk.columns.steps == [1] {
            // Neighbouring axes that are both kept are one axis, so the rows all go into one. A few at a time stay
            // in the cache, and are summed apart for accuracy.
            let to = &mut to[..columns];
            for some in from.chunks(64 * columns) {
                for at in (0..columns).step_by(S::LANES) {
                    let mut total = splat(simd, self.start() as f32);
                    for row in 0..some.len() / columns {
                        total = self.join::<S>(total, read_clipped(simd, some, row * columns + at));
                    }
                    let merge = if self == Self::Norm { Self::Sum } else { self };
                    let total = merge.join::<S>(read_clipped(simd, to, at), total);
                    write_clipped::<S>(to, at, total);
                }
            }
            return;
        }
        for (index, mut row) in from.chunks_exact(columns).enumerate() {
            let total = &mut to[index * rows.steps[0]];
            if columns >= S::LANES && matches!(self, Self::Sum | Self::Mean) {
                *total += vector::sum(simd, row);
                continue;
            }
            if columns >= 2 * S::LANES {
                let mut partial = splat(simd, self.start() as f32);
                while row.len() >= S::LANES {
                    (partial, row) = (self.join::<S>(partial, read(simd, row, 0)), &row[S::LANES..]);
                }
                let merge = if self == Self::Norm { Self::Sum } else { self };
                *total = partial.as_slice().iter().fold(*total, |total, &x| merge.join_scalar(total, x));
            }
            *total = row.iter().fold(*total, |total, &x| self.join_scalar(total, x));
        }
    }
}

fn widened<W: Wide + Send>(
    output: TensorType,
    walk: Broadcasting<1>,
    start: W,
    add: impl Fn(W, W) -> W + Send + 'static,
    finish: impl Fn(W) -> W + Send + 'static,
) -> Result<Prepared> {
    let (dtype, len) = (output.dtype, output.len());
    let prepared = Prepared::new(output, move |inputs, outputs| {
        let totals = elements_mut::<W>(outputs.scratch);
        totals.fill(start);
        walk.for_each_piece(1, |[to], from, _| totals[to] = add(totals[to], inputs.element(0, from)));
        totals.iter_mut().for_each(|total| *total = finish(*total));
        W::write(dtype, outputs.tensors[0].bytes_mut(), 0, totals);
        Ok(())
    })?;
    Ok(prepared.scratch::<W>(len))
}
