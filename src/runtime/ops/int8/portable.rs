//! The steps of integer layers in plain Rust. The other instruction sets give the same bits.

use super::{
    kernel::{DEPTHWISE_ROWS, PANEL, Unit},
    scaling::{Bytes, Factors, Rounding},
};

pub(super) struct Portable;

impl Unit for Portable {
    type Value = i16;
    type Sums = [i32; PANEL];
    const GROUP: usize = 1;

    #[inline(always)]
    unsafe fn product<const ROWS: usize>(
        bias: &[i32; PANEL],
        rows: [*const i16; ROWS],
        offsets: &[u32],
        weights: *const i8,
    ) -> [Self::Sums; ROWS] {
        let mut all = [*bias; ROWS];
        for (step, &offset) in offsets.iter().enumerate() {
            for (sums, row) in all.iter_mut().zip(rows) {
                // SAFETY: the caller's promise.
                let (value, weights) =
                    unsafe { (*row.add(offset as usize), &*weights.cast::<[i8; PANEL]>().add(step)) };
                for (sum, &weight) in sums.iter_mut().zip(weights) {
                    *sum = sum.wrapping_add(value.wrapping_mul(weight.into()).into());
                }
            }
        }
        all
    }

    #[inline(always)]
    unsafe fn depthwise(
        bias: &[i32; PANEL],
        rows: [*const i16; DEPTHWISE_ROWS],
        offsets: &[[u32; 2]],
        weights: &[[i16; 2 * PANEL]],
    ) -> [Self::Sums; DEPTHWISE_ROWS] {
        let mut all = [*bias; DEPTHWISE_ROWS];
        for (&offset, weights) in offsets.as_flattened().iter().zip(weights.as_flattened().as_chunks::<PANEL>().0) {
            for (sums, row) in all.iter_mut().zip(rows) {
                // SAFETY: the caller's promise.
                let values = unsafe { &*row.add(offset as usize).cast::<[i16; PANEL]>() };
                for lane in 0..PANEL {
                    sums[lane] = sums[lane].wrapping_add(i32::from(values[lane]) * i32::from(weights[lane]));
                }
            }
        }
        all
    }

    #[inline(always)]
    unsafe fn to_array(sums: Self::Sums) -> [i32; PANEL] {
        sums
    }

    unsafe fn narrow(sums: Self::Sums, factors: &Factors, bytes: Bytes) -> [u8; PANEL] {
        std::array::from_fn(|lane| {
            let scaled = match bytes.rounding {
                Rounding::Float => (sums[lane] as f32 * factors.float[lane]).round_ties_even() as i64,
                Rounding::FixedPoint => {
                    let product =
                        i64::from(sums[lane] << factors.left_shift[lane]) * i64::from(factors.multiplier[lane]);
                    let (high, shift) = ((product + (1 << 30)) >> 31, factors.right_shift[lane]);
                    high.signum() * ((high.abs() + (1 << shift >> 1)) >> shift)
                }
            };
            scaled.saturating_add(bytes.zero.into()).max(bytes.min.into()).min(bytes.max.into()) as u8 ^ bytes.flip
        })
    }
}
