//! The steps of integer layers for 64-bit ARM, with and without the dot-product instructions.

use std::arch::{aarch64::*, asm};

use bytemuck::cast;

use super::{
    kernel::{self, Job, PANEL, Unit},
    scaling::{Bytes, Factors, Rounding},
};

type Sums = [int32x4_t; 4];

/// What every core has, such as a Cortex-A53.
pub(super) struct Neon;
pub(super) struct NeonDot;

/// # Safety
/// As for [`kernel::run`], with the dot-product instructions.
#[target_feature(enable = "dotprod")]
pub(super) unsafe fn run_with_dot(job: Job) {
    // SAFETY: the caller's promise.
    unsafe { kernel::run::<NeonDot, 6>(job) }
}

/// Adds to each sum its four weights times the first four values. The intrinsic is not stable.
#[inline]
#[target_feature(enable = "dotprod")]
fn dot(mut sums: int32x4_t, weights: int8x16_t, values: f32) -> int32x4_t {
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

/// Adds the products of one value of each row with its weights.
#[inline]
#[target_feature(enable = "neon")]
fn add_products<const K: i32, const ROWS: usize>(
    all: &mut [Sums; ROWS],
    values: &[int16x4_t; ROWS],
    weights: int8x16_t,
) {
    let (low, high) = (vmovl_s8(vget_low_s8(weights)), vmovl_high_s8(weights));
    for (sums, &values) in all.iter_mut().zip(values) {
        sums[0] = vmlal_lane_s16::<K>(sums[0], vget_low_s16(low), values);
        sums[1] = vmlal_high_lane_s16::<K>(sums[1], low, values);
        sums[2] = vmlal_lane_s16::<K>(sums[2], vget_low_s16(high), values);
        sums[3] = vmlal_high_lane_s16::<K>(sums[3], high, values);
    }
}

impl Unit for Neon {
    type Value = i16;
    type Sums = Sums;
    const GROUP: usize = 4;

    fn place(k: usize, channel: usize) -> usize {
        k * PANEL + channel
    }

    #[inline(always)]
    unsafe fn product<const ROWS: usize>(
        bias: &[i32; PANEL],
        rows: [*const i16; ROWS],
        offsets: &[u32],
        mut weights: *const i8,
    ) -> [Sums; ROWS] {
        let mut all = [cast::<_, Sums>(*bias); ROWS];
        // SAFETY: the caller's promise.
        unsafe {
            for &offset in offsets {
                let values = rows.map(|row| vld1_s16(row.add(offset as usize)));
                add_products::<0, ROWS>(&mut all, &values, vld1q_s8(weights));
                add_products::<1, ROWS>(&mut all, &values, vld1q_s8(weights.add(PANEL)));
                add_products::<2, ROWS>(&mut all, &values, vld1q_s8(weights.add(2 * PANEL)));
                add_products::<3, ROWS>(&mut all, &values, vld1q_s8(weights.add(3 * PANEL)));
                weights = weights.add(4 * PANEL);
            }
        }
        all
    }

    #[inline(always)]
    unsafe fn depthwise(bias: &[i32; PANEL], row: *const i16, offsets: &[[u32; 2]], weights: &[[i16; 32]]) -> Sums {
        let mut sums: Sums = cast(*bias);
        for (pair, weights) in offsets.iter().zip(weights) {
            for (part, weights) in cast::<_, [int16x8_t; 4]>(*weights).into_iter().enumerate() {
                let (offset, half) = (pair[part / 2] as usize, part % 2);
                // SAFETY: the caller's promise.
                unsafe {
                    let values = vld1q_s16(row.add(offset + 8 * half));
                    sums[2 * half] = vmlal_s16(sums[2 * half], vget_low_s16(values), vget_low_s16(weights));
                    sums[2 * half + 1] = vmlal_high_s16(sums[2 * half + 1], values, weights);
                }
            }
        }
        sums
    }

    #[inline(always)]
    unsafe fn to_array(sums: Sums) -> [i32; PANEL] {
        cast(sums)
    }

    #[inline(always)]
    unsafe fn narrow(mut sums: Sums, factors: &Factors, bytes: Bytes) -> [u8; PANEL] {
        // SAFETY: NEON is part of the target.
        unsafe {
            if bytes.rounding == Rounding::Float {
                for (sums, factor) in sums.iter_mut().zip(cast::<_, [float32x4_t; 4]>(factors.float)) {
                    *sums = vcvtnq_s32_f32(vmulq_f32(vcvtq_f32_s32(*sums), factor));
                }
            } else {
                for (quarter, sums) in sums.iter_mut().enumerate() {
                    let lanes = |values: [i32; PANEL]| cast::<_, Sums>(values)[quarter];
                    let high = vqrdmulhq_s32(vshlq_s32(*sums, lanes(factors.left_shift)), lanes(factors.multiplier));
                    // The shift rounds halves up. One less before it sends the negative ones away from zero.
                    let shift = vnegq_s32(lanes(factors.right_shift));
                    *sums = vrshlq_s32(vsraq_n_s32::<31>(high, vandq_s32(high, shift)), shift);
                }
            }
            let zero = vdupq_n_s16(bytes.zero.into());
            let low = vqaddq_s16(vqmovn_high_s32(vqmovn_s32(sums[0]), sums[1]), zero);
            let high = vqaddq_s16(vqmovn_high_s32(vqmovn_s32(sums[2]), sums[3]), zero);
            let raised = vmaxq_s8(vqmovn_high_s16(vqmovn_s16(low), high), vdupq_n_s8(bytes.min));
            cast(veorq_s8(vminq_s8(raised, vdupq_n_s8(bytes.max)), vdupq_n_s8(bytes.flip as i8)))
        }
    }
}

impl Unit for NeonDot {
    type Value = i8;
    type Sums = Sums;
    const GROUP: usize = 4;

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
                    // As a float, the four bytes load straight into a vector register.
                    let values = row.add(offset as usize).cast::<f32>().read_unaligned();
                    for quarter in 0..4 {
                        sums[quarter] = dot(sums[quarter], weights[quarter], values);
                    }
                }
            }
        }
        all
    }

    #[inline(always)]
    unsafe fn depthwise(bias: &[i32; PANEL], row: *const i16, offsets: &[[u32; 2]], weights: &[[i16; 32]]) -> Sums {
        // SAFETY: the caller's promise.
        unsafe { Neon::depthwise(bias, row, offsets, weights) }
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
}
