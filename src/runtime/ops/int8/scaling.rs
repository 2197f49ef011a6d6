//! From 32-bit sums back to bytes.

use super::kernel::PANEL;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Rounding {
    /// Once, in `f32`, with halves to the even neighbour.
    Float,
    /// As TFLite's convolutions: after a 31-bit multiplier, and again after a shift.
    FixedPoint,
}

/// The factors of one panel of channels, in both forms.
#[derive(Clone, Default)]
#[repr(align(32))]
pub(super) struct Factors {
    pub float: [f32; PANEL],
    pub left_shift: [i32; PANEL],
    pub multiplier: [i32; PANEL],
    pub right_shift: [i32; PANEL],
}

impl Factors {
    /// `factor` is finite and not negative.
    pub(super) fn set(&mut self, lane: usize, factor: f64) {
        self.float[lane] = factor as f32;
        let mut exponent = (factor.to_bits() >> 52 & 0x7ff) as i32 - 1022;
        if exponent < -31 {
            return;
        }
        let mut multiplier = (factor * 2f64.powi(31 - exponent)).round() as i64;
        if multiplier == 1 << 31 {
            (multiplier, exponent) = (1 << 30, exponent + 1);
        }
        self.multiplier[lane] = multiplier as i32;
        (self.left_shift[lane], self.right_shift[lane]) = (exponent.clamp(0, 30), (-exponent).max(0));
    }
}

/// What is the same for all channels. The numbers are those of signed bytes.
#[derive(Clone, Copy)]
pub(super) struct Bytes {
    pub rounding: Rounding,
    pub zero: i8,
    pub min: i8,
    pub max: i8,
    /// `0x80` to give unsigned bytes.
    pub flip: u8,
}
