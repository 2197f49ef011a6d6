//! Between floats and the integers that stand for them: `x = scale * (q - zero_point)`.

use std::sync::Arc;

use crate::{
    error::{Result, ensure, unsupported},
    runtime::{
        graph::{DataType, Inputs, Operator, Prepared, Tensor, TensorType, numbers::Wide, resolve_axis},
        ops::{
            vector::{read, splat},
            weights::{Matrix, Scales},
        },
    },
    simd::*,
};

/// Where a half goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ties {
    Even,
    Away,
}

/// Which elements share a scale, where there are several.
#[derive(Clone, Copy, Default)]
pub(crate) struct Granularity {
    pub axis: i64,
    /// 0 for a vector along the axis. Else the scales have the tensor's shape, with one for so many along the axis.
    pub block: usize,
}

impl Granularity {
    /// Checks inputs 1 and 2. Gives the index of each element's scale, unless there is only one.
    fn indexer(self, inputs: &Inputs) -> Result<Option<impl Fn(usize) -> usize + use<>>> {
        let (input, scales, block) = (inputs.ty(0)?, inputs.f32(1)?, self.block);
        ensure!(!inputs.has(2) || inputs.integer(2)?.len() == scales.len(), "each scale needs one zero point");
        if scales.len() == 1 {
            return Ok(None);
        }
        let axis = resolve_axis(self.axis, input.rank())?;
        let (_, count, inner) = input.around(axis);
        let blocks = count.div_ceil(block.max(1));
        let fits = if block == 0 { scales.len() == count } else { scales.shape == input.resized(axis, blocks)?.shape };
        ensure!(fits, "scales of shape {:?} do not fit axis {axis} of {input}", scales.shape);
        Ok(Some(move |at: usize| match at / inner % count {
            along if block == 0 => along,
            along => (at / inner / count * blocks + along / block) * inner + at % inner,
        }))
    }
}

fn scale_and_zero(inputs: &Inputs, index: usize) -> (f32, i64) {
    (inputs.get(1)[index], if inputs.has(2) { inputs.element(2, index) } else { 0 })
}

#[inline(always)]
fn round(x: f32, ties: Ties) -> f32 {
    if ties == Ties::Even { x.round_ties_even() } else { x.round() }
}

/// The byte of a whole number from -128 to 255.
#[inline(always)]
pub(super) fn low_byte(whole: f32) -> u8 {
    // With this added, a small whole number stands in the low bits of a float.
    const SHIFT: f32 = 12_582_912.0;
    (whole + SHIFT).to_bits() as u8
}

/// `lowest` is -128 for signed bytes, and 0 for unsigned ones.
fn to_bytes(from: &[f32], to: &mut [u8], scale: f32, zero: f32, lowest: f32, ties: Ties) {
    dispatch!(_simd => for (to, &x) in to.iter_mut().zip(from) {
        *to = low_byte((round(x / scale, ties) + zero).max(lowest).min(lowest + 255.0));
    });
}

/// The least and the greatest of the values and 0.
pub(super) fn range_of(values: &[f32]) -> (f32, f32) {
    dispatch!(simd => range_in_vectors(simd, values))
}

#[inline(always)]
fn range_in_vectors<S: Isa>(simd: S, values: &[f32]) -> (f32, f32) {
    const VECTORS: usize = 4;
    let [mut lows, mut highs] = [[splat(simd, 0.0); VECTORS]; 2];
    let mut chunks = values.chunks_exact(VECTORS * S::LANES);
    for chunk in &mut chunks {
        for index in 0..VECTORS {
            let vector = read(simd, chunk, index * S::LANES);
            (lows[index], highs[index]) = (lows[index].min_precise(vector), highs[index].max_precise(vector));
        }
    }
    let (mut low, mut high) = (lows[0], highs[0]);
    for index in 1..VECTORS {
        (low, high) = (low.min_precise(lows[index]), high.max_precise(highs[index]));
    }
    let widen = |(low, high): (f32, f32), &x: &f32| (if x < low { x } else { low }, if x > high { x } else { high });
    low.as_slice().iter().chain(high.as_slice()).chain(chunks.remainder()).fold((0.0, 0.0), widen)
}

/// Inputs: floats, the scales, the zero points?, whose type the output takes.
#[derive(Clone, Copy)]
pub(crate) struct Quantize {
    pub granularity: Granularity,
    pub ties: Ties,
    /// The output's type where there are no zero points.
    pub dtype: DataType,
}

impl Operator for Quantize {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, indexer, ties) = (inputs.f32(0)?, self.granularity.indexer(inputs)?, self.ties);
        let dtype = if inputs.has(2) { inputs.ty(2)?.dtype } else { self.dtype };
        let (low, high) = match dtype {
            DataType::U8 => (0, 255),
            DataType::I8 | DataType::I16 | DataType::I32 => {
                (i64::MIN >> (64 - 8 * dtype.size()), i64::MAX >> (64 - 8 * dtype.size()))
            }
            _ => return Err(unsupported!("it cannot give {dtype}")),
        };
        Prepared::new(TensorType::new(dtype, &input.shape)?, move |inputs, outputs| {
            let (from, to) = (inputs.get::<f32>(0), outputs.bytes(0));
            if indexer.is_none() && dtype.size() == 1 {
                let (scale, zero) = scale_and_zero(inputs, 0);
                to_bytes(from, to, scale, zero as f32, low as f32, ties);
                return Ok(());
            }
            for (at, x) in from.iter().enumerate() {
                let (scale, zero) = scale_and_zero(inputs, indexer.as_ref().map_or(0, |indexer| indexer(at)));
                i64::write(dtype, to, at, &[(round(x / scale, ties) as i64).saturating_add(zero).clamp(low, high)]);
            }
            Ok(())
        })
    }
}

/// Inputs: integers, the scales, the zero points?.
pub(crate) struct Dequantize(pub Granularity);

impl Dequantize {
    /// The floats of constant weights, as the integers that they are. `None` leaves it to the kernel.
    pub(crate) fn view(&self, weights: &Tensor, factors: &Tensor, zeros: Option<&Tensor>) -> Option<Tensor> {
        let (ty, block, count) = (&weights.ty, self.0.block, factors.ty.len());
        let axis = if count == 1 { 0 } else { resolve_axis(self.0.axis, ty.rank()).ok()? };
        (ty.rank() >= 2 && factors.ty.dtype == DataType::F32).then_some(())?;
        let ((outer, along, inner), blocks) = (ty.around(axis), ty.shape[axis].div_ceil(block.max(1)));
        let fits = if block == 0 { count == along } else { factors.ty.shape == ty.resized(axis, blocks).ok()?.shape };
        // The rows of the matrix, and the lines, the step and the shift of its scales.
        let (rows, lines, step, shift) = match (block, outer, inner) {
            _ if count == 1 => (along, 1, 0, Scales::WHOLE_LINES),
            _ if !fits => return None,
            (0, 1, _) => (along, 1, 1, Scales::WHOLE_LINES),
            (0, _, 1) => (outer, 1, 0, 0),
            (1.., _, 1) => (outer, 1, blocks, Scales::shift_for(block)?),
            (1.., 1, _) => (along, block, inner, 0),
            _ => return None,
        };
        let matrix = Matrix::of(weights, rows).filter(|matrix| !matrix.transposed && !matrix.is_real())?;
        let zeros = zeros.map_or_else(|| Some(vec![0; count]), |zeros| zeros.decoded().ok()?.ints())?;
        let biased = |zero: &i64| u8::try_from(zero.checked_add(matrix.format.bias().into())?).ok();
        let zeros = zeros.iter().map(biased).collect::<Option<Arc<_>>>().filter(|zeros| zeros.len() == count)?;
        let scales = Some(Scales { factors: factors.decoded().ok()?, zeros, lines, step, shift });
        Some(Tensor::from_encoded(TensorType::new(DataType::F32, &ty.shape).ok()?, Matrix { scales, ..matrix }))
    }
}

impl Operator for Dequantize {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, indexer) = (inputs.integer(0)?, self.0.indexer(inputs)?);
        let flip = super::product::flip_of(input.dtype).ok().filter(|_| indexer.is_none());
        Prepared::new(TensorType::new(DataType::F32, &input.shape)?, move |inputs, outputs| {
            let to = outputs.get::<f32>(0);
            if let Some(flip) = flip {
                let (scale, zero) = scale_and_zero(inputs, 0);
                let zero = zero as f32 - f32::from(flip);
                dispatch!(_simd => for (to, &byte) in to.iter_mut().zip(inputs.bytes(0)) {
                    *to = (f32::from((byte ^ flip) as i8) - zero) * scale;
                });
                return Ok(());
            }
            for (at, to) in to.iter_mut().enumerate() {
                let (scale, zero) = scale_and_zero(inputs, indexer.as_ref().map_or(0, |indexer| indexer(at)));
                *to = inputs.element::<i64>(0, at).wrapping_sub(zero) as f32 * scale;
            }
            Ok(())
        })
    }
}

/// Gives the scale and the `U8` zero point with which bytes cover a tensor and 0. Inputs: floats.
pub(crate) struct DynamicRange;

impl DynamicRange {
    fn scale_and_zero(values: &[f32]) -> (f32, u8) {
        let (low, high) = range_of(values);
        let scale = if low == high { 1.0 } else { (high - low) / 255.0 };
        (scale, (-low / scale).round_ties_even() as u8)
    }

    /// Rounds floats to what such bytes would stand for, within another kernel.
    pub(crate) fn round(from: &[f32], to: &mut [f32]) {
        let (scale, zero) = Self::scale_and_zero(from);
        let (low, high) = (-f32::from(zero), f32::from(u8::MAX - zero));
        dispatch!(_simd => for (to, x) in to.iter_mut().zip(from) {
            *to = (x / scale).round_ties_even().clamp(low, high) * scale;
        });
    }
}

impl Operator for DynamicRange {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        inputs.f32(0)?;
        let types = vec![TensorType::new(DataType::F32, &[])?, TensorType::new(DataType::U8, &[])?];
        Prepared::many(types, |inputs, outputs| {
            (outputs.get(0)[0], outputs.bytes(1)[0]) = Self::scale_and_zero(inputs.get(0));
            Ok(())
        })
    }
}
