//! Ranges of numbers, running sums, and random numbers.

use std::hash::{BuildHasher, RandomState};

use super::binary::Binary;
use crate::{
    error::{Result, ensure},
    runtime::graph::{DataType, Inputs, Operator, Prepared, Role, TensorType, numbers::Wide, to_size},
};

fn generate<W: Wide>(output: TensorType, value: impl Fn(usize) -> W + Send + 'static) -> Result<Prepared> {
    let (dtype, len) = (output.dtype, output.len());
    Prepared::new(output, move |_, outputs| {
        let mut piece = [W::default(); 256];
        for first in (0..len).step_by(piece.len()) {
            let piece = &mut piece[..(len - first).min(256)];
            piece.iter_mut().zip(first..).for_each(|(slot, index)| *slot = value(index));
            W::write(dtype, outputs.bytes(0), first, piece);
        }
        Ok(())
    })
}

/// Inputs: the start, the limit, the step.
pub(crate) struct Range;

impl Operator for Range {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let like = inputs.real(0)?;
        ensure!(inputs.float(2)? != 0.0, "the step is 0");
        if like.dtype.is_integer() {
            let (start, limit, step) = (inputs.int(0)?, inputs.int(1)?, inputs.int(2)?);
            let count =
                if (limit > start) == (step > 0) { limit.abs_diff(start).div_ceil(step.unsigned_abs()) } else { 0 };
            let output = like.with_shape(&[to_size(count.try_into().unwrap_or(i64::MAX))?])?;
            return generate(output, move |index| start.wrapping_add(step.wrapping_mul(index as i64)));
        }
        let (start, limit, step) = (inputs.float(0)?, inputs.float(1)?, inputs.float(2)?);
        // The count is rounded as the frameworks round it, in the type of the inputs.
        let single = f64::from((limit as f32 - start as f32) / step as f32);
        let count = if like.dtype.size() == 4 { single } else { (limit - start) / step };
        generate(like.with_shape(&[to_size(count.ceil().max(0.0) as i64)?])?, move |index| start + step * index as f64)
    }
}

/// Inputs: the first value, the last, the count.
pub(crate) struct LinSpace;

impl Operator for LinSpace {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (first, last, count) = (inputs.float(0)?, inputs.float(1)?, inputs.size(2)?);
        let step = (last - first) / count.saturating_sub(1).max(1) as f64;
        generate(inputs.ty(0)?.with_shape(&[count])?, move |index| first + step * index as f64)
    }
}

/// Inputs: a tensor, the axis.
#[derive(Clone, Copy)]
pub(crate) struct Cumulative {
    /// A running product, not a sum.
    pub product: bool,
    /// Whether each result leaves its own element out.
    pub exclusive: bool,
    pub reverse: bool,
}

impl Operator for Cumulative {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let input = inputs.real(0)?;
        let (axis, op) = (inputs.axis(1, input.rank())?, if self.product { Binary::Mul } else { Binary::Add });
        match input.dtype.is_float() {
            true => self.along(input, axis, f64::from(u8::from(self.product)), move |a, b| op.of_floats(a, b, false)),
            false => self.along(input, axis, i64::from(self.product), move |a, b| op.of_integers(a, b).unwrap_or(a)),
        }
    }
}

impl Cumulative {
    fn along<W: Wide + Send>(
        self,
        input: &TensorType,
        axis: usize,
        start: W,
        join: impl Fn(W, W) -> W + Send + 'static,
    ) -> Result<Prepared> {
        let ((outer, count, inner), dtype) = (input.around(axis), input.dtype);
        Prepared::new(input.clone(), move |inputs, outputs| {
            for line in 0..outer * inner {
                let mut total = start;
                for step in 0..count {
                    let at = (line / inner * count + if self.reverse { count - 1 - step } else { step }) * inner
                        + line % inner;
                    let next = join(total, inputs.element(0, at));
                    W::write(dtype, outputs.bytes(0), at, &[if self.exclusive { total } else { next }]);
                    total = next;
                }
            }
            Ok(())
        })
    }
}

/// Floats from 0 to below 1, or standard normal ones, as dropout and dither use. Inputs: the shape.
///
/// The numbers differ from run to run, and from those of any framework.
pub(crate) struct Random {
    pub normal: bool,
}

impl Operator for Random {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (normal, mut state) = (self.normal, RandomState::new().hash_one(0));
        // The upper bits of a linear congruential generator, with Knuth's constants.
        let mut uniform = move || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            // 23 bits, so that adding 1, as dropout does, cannot round up to 2.
            (state >> 41) as f32 / (1 << 23) as f32
        };
        Prepared::new(TensorType::new(DataType::F32, &inputs.sizes(0)?)?, move |_, outputs| {
            outputs.get(0).fill_with(|| match normal {
                true => (-2.0 * (1.0 - uniform()).ln()).sqrt() * (std::f32::consts::TAU * uniform()).cos(),
                false => uniform(),
            });
            Ok(())
        })
    }

    fn role(&self) -> Role {
        Role::ReadsState
    }
}
