//! The products of integer layers for ARM cores with `sdot`, as from the Cortex-A55 on, and with `smmla`.
//!
//! Their intrinsics are not stable, so each is a line of assembly.

use std::arch::{aarch64::*, asm};

use bytemuck::cast;

use super::{
    kernel::{self, DEPTHWISE_ROWS, Job, PANEL, Unit},
    neon::{Neon, Sums},
    scaling::{Bytes, Factors},
};

pub(super) struct NeonDot;
pub(super) struct NeonMatrix;

/// # Safety
/// As for [`kernel::run`], with `sdot`.
#[target_feature(enable = "dotprod")]
pub(super) unsafe fn run_with_dot(job: Job) {
    // SAFETY: the caller's promise.
    unsafe { kernel::run::<NeonDot, 5>(job) }
}

/// # Safety
/// As for [`kernel::run`], with `smmla`.
#[target_feature(enable = "i8mm")]
pub(super) unsafe fn run_with_matrices(job: Job) {
    // SAFETY: the caller's promise.
    unsafe { kernel::run::<NeonMatrix, 6>(job) }
}

/// Adds to each sum its four weights times the four values in one lane.
#[inline]
#[target_feature(enable = "dotprod")]
fn dot<const LANE: usize>(mut sums: int32x4_t, weights: int8x16_t, values: int8x16_t) -> int32x4_t {
    // SAFETY: the instruction is enabled, and touches these registers alone.
    unsafe {
        asm!(
            "sdot {0:v}.4s, {1:v}.16b, {2:v}.4b[{3}]",
            inout(vreg) sums,
            in(vreg) weights,
            in(vreg) values,
            const LANE,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sums
}

/// The same for four values that were loaded as a float, which puts them straight into a vector register.
#[inline]
#[target_feature(enable = "dotprod")]
fn dot_with_word(mut sums: int32x4_t, weights: int8x16_t, values: f32) -> int32x4_t {
    // SAFETY: the instruction is enabled, and touches these registers alone.
    unsafe {
        asm!(
            "sdot {0:v}.4s, {1:v}.16b, {2:v}.4b[0]",
            inout(vreg) sums,
            in(vreg) weights,
            in(vreg) values,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sums
}

/// Adds the products of two rows of eight values with two channels' weights: the first row's two, then the second's.
#[inline]
#[target_feature(enable = "i8mm")]
fn two_by_two(mut sums: int32x4_t, rows: int8x16_t, weights: int8x16_t) -> int32x4_t {
    // SAFETY: the instruction is enabled, and touches these registers alone.
    unsafe {
        asm!(
            "smmla {0:v}.4s, {1:v}.16b, {2:v}.16b",
            inout(vreg) sums,
            in(vreg) rows,
            in(vreg) weights,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sums
}

/// The steps that neither instruction helps with.
macro_rules! as_on_every_core {
    () => {
        const RECTIFIES: bool = true;

        #[inline(always)]
        unsafe fn depthwise(
            bias: &[i32; PANEL],
            rows: [*const i16; DEPTHWISE_ROWS],
            offsets: &[[u32; 2]],
            weights: &[[i16; 2 * PANEL]],
        ) -> [Sums; DEPTHWISE_ROWS] {
            // SAFETY: the caller's promise.
            unsafe { Neon::depthwise(bias, rows, offsets, weights) }
        }

        #[inline(always)]
        unsafe fn to_array(sums: Sums) -> [i32; PANEL] {
            cast(sums)
        }

        #[inline(always)]
        unsafe fn narrow(sums: Sums, factors: &Factors, bytes: Bytes) -> [u8; PANEL] {
            // SAFETY: NEON is part of the target.
            unsafe { Neon::narrow(sums, factors, bytes) }
        }

        #[inline(always)]
        unsafe fn narrow_rectified(sums: Sums, factors: &Factors, bytes: Bytes) -> [u8; PANEL] {
            // SAFETY: NEON is part of the target.
            unsafe { Neon::narrow_rectified(sums, factors, bytes) }
        }
    };
}

impl Unit for NeonDot {
    type Value = i8;
    type Sums = Sums;
    const GROUP: usize = 4;
    const TAKES_FOURS: bool = true;

    #[inline(always)]
    unsafe fn product<const ROWS: usize>(
        bias: &[i32; PANEL],
        rows: [*const i8; ROWS],
        offsets: &[u32],
        weights: *const i8,
    ) -> [Sums; ROWS] {
        let mut all = [cast::<_, Sums>(*bias); ROWS];
        for (step, &offset) in offsets.iter().enumerate() {
            // SAFETY: the caller's promise.
            unsafe {
                let weights = weights.cast::<[int8x16_t; 4]>().add(step).read_unaligned();
                for (sums, row) in all.iter_mut().zip(rows) {
                    let values = row.add(offset as usize).cast::<f32>().read_unaligned();
                    for quarter in 0..4 {
                        sums[quarter] = dot_with_word(sums[quarter], weights[quarter], values);
                    }
                }
            }
        }
        all
    }

    #[inline(always)]
    unsafe fn product_in_fours<const ROWS: usize>(
        bias: &[i32; PANEL],
        rows: [*const i8; ROWS],
        offsets: &[u32],
        mut weights: *const i8,
    ) -> [Sums; ROWS] {
        let mut all = [cast::<_, Sums>(*bias); ROWS];
        for &[offset, ..] in offsets.as_chunks::<4>().0 {
            // SAFETY: the caller's promise.
            unsafe {
                let values = rows.map(|row| vld1q_s8(row.add(offset as usize)));
                macro_rules! add_lanes {
                    ($($lane:literal),*) => {$(
                        for quarter in 0..4 {
                            let of_quarter = vld1q_s8(weights.add(16 * quarter));
                            for (sums, values) in all.iter_mut().zip(values) {
                                sums[quarter] = dot::<$lane>(sums[quarter], of_quarter, values);
                            }
                        }
                        weights = weights.add(Self::GROUP * PANEL);
                    )*};
                }
                add_lanes!(0, 1, 2, 3);
            }
        }
        all
    }

    as_on_every_core!();
}

impl Unit for NeonMatrix {
    type Value = i8;
    type Sums = Sums;
    const GROUP: usize = 8;

    #[inline(always)]
    unsafe fn product<const ROWS: usize>(
        bias: &[i32; PANEL],
        rows: [*const i8; ROWS],
        offsets: &[u32],
        mut weights: *const i8,
    ) -> [Sums; ROWS] {
        // SAFETY: the caller's promise.
        unsafe {
            // For each pair of rows and of channels. A last row with no partner is paired with itself.
            let mut squares = [[vdupq_n_s32(0); PANEL / 2]; ROWS];
            for &offset in offsets {
                let values = rows.map(|row| vld1_s8(row.add(offset as usize)));
                for channels in 0..PANEL / 2 {
                    let of_channels = vld1q_s8(weights.add(2 * Self::GROUP * channels));
                    for pair in 0..ROWS.div_ceil(2) {
                        let both = vcombine_s8(values[2 * pair], values[(2 * pair + 1).min(ROWS - 1)]);
                        squares[pair][channels] = two_by_two(squares[pair][channels], both, of_channels);
                    }
                }
                weights = weights.add(Self::GROUP * PANEL);
            }
            let mut all = [cast::<_, Sums>(*bias); ROWS];
            for (row, sums) in all.iter_mut().enumerate() {
                for (quarter, sum) in sums.iter_mut().enumerate() {
                    let [low, high] = [0, 1].map(|half| vreinterpretq_s64_s32(squares[row / 2][2 * quarter + half]));
                    let own = if row % 2 == 0 { vzip1q_s64(low, high) } else { vzip2q_s64(low, high) };
                    *sum = vaddq_s32(*sum, vreinterpretq_s32_s64(own));
                }
            }
            all
        }
    }

    as_on_every_core!();
}
