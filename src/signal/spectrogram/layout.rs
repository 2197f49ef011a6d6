//! Features in the axis order and number type that a model takes.

use crate::{
    error::{Result, ensure},
    signal::{dsp::Shape, recipe::choices},
};

choices! {
    /// Which axis of a model's input comes first. PyTorch models mostly take `[bins, frames]`.
    AxisOrder {
        FramesFirst = "frames_first",
        BinsFirst = "bins_first",
    }
}

/// How features are written for a model. Complex parts stay side by side, as a last axis.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Layout {
    order: AxisOrder,
    quantization: Option<(f32, i32)>,
}

/// A number type that features are written as: `f32`, or `i8`, `u8` and `i16` with a scale and zero point.
pub trait LayoutValue: Copy + sealed::Encode {}

mod sealed {
    pub trait Encode {
        const IS_INTEGER: bool;
        fn encode(value: f32, scale: f32, zero_point: f32) -> Self;
    }
}

impl LayoutValue for f32 {}

impl sealed::Encode for f32 {
    const IS_INTEGER: bool = false;

    fn encode(value: f32, _: f32, _: f32) -> f32 {
        value
    }
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl LayoutValue for $type {}

        impl sealed::Encode for $type {
            const IS_INTEGER: bool = true;

            fn encode(value: f32, scale: f32, zero_point: f32) -> Self {
                ((value / scale).round() + zero_point) as Self
            }
        }
    )*};
}

integers!(i8, u8, i16);

impl Layout {
    /// Floating-point values in this order.
    pub fn new(order: AxisOrder) -> Self {
        Self { order, quantization: None }
    }

    /// Integers: `round(value / scale) + zero_point`, clamped to the type's range.
    pub fn quantized(self, scale: f32, zero_point: i32) -> Self {
        Self { quantization: Some((scale, zero_point)), ..self }
    }

    pub(crate) fn write<V: LayoutValue>(self, values: &[f32], shape: Shape, out: &mut [V]) -> Result<()> {
        ensure!(V::IS_INTEGER || self.quantization.is_none(), "a quantized layout needs an integer output");
        ensure!(!V::IS_INTEGER || self.quantization.is_some(), "an integer output needs a scale and a zero point");
        let (scale, zero_point) = self.quantization.unwrap_or((1.0, 0));
        ensure!(scale > 0.0 && scale.is_finite(), "the scale must be positive, not {scale}");
        ensure!(out.len() >= values.len(), "the output holds {} values, but {} are needed", out.len(), values.len());
        let encode = |value: &f32| V::encode(*value, scale, zero_point as f32);
        if self.order == AxisOrder::FramesFirst {
            out.iter_mut().zip(values).for_each(|(slot, value)| *slot = encode(value));
            return Ok(());
        }
        let (frames, parts) = (values.len() / shape.width(), shape.width() / shape.bins);
        for (frame, row) in values.chunks_exact(shape.width()).enumerate() {
            for (bin, value) in row.chunks_exact(parts).enumerate() {
                out[(bin * frames + frame) * parts..]
                    .iter_mut()
                    .zip(value)
                    .for_each(|(slot, part)| *slot = encode(part));
            }
        }
        Ok(())
    }
}
