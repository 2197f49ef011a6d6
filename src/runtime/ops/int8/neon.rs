//! The steps of integer layers for every 64-bit ARM core.

use std::arch::aarch64::*;

use bytemuck::cast;

use super::{
    kernel::{DEPTHWISE_ROWS, PANEL, Unit},
    scaling::{Bytes, Factors, Rounding},
};

pub(super) type Sums = [int32x4_t; 4];

/// What every core has, such as a Cortex-A53.
pub(super) struct Neon;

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
    const RECTIFIES: bool = true;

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
    unsafe fn depthwise(
        bias: &[i32; PANEL],
        rows: [*const i16; DEPTHWISE_ROWS],
        offsets: &[[u32; 2]],
        weights: &[[i16; 2 * PANEL]],
    ) -> [Sums; DEPTHWISE_ROWS] {
        let mut all = [cast::<_, Sums>(*bias); DEPTHWISE_ROWS];
        for (pair, weights) in offsets.iter().zip(weights) {
            for (&offset, weights) in pair.iter().zip(cast::<_, [[int16x8_t; 2]; 2]>(*weights)) {
                for (sums, row) in all.iter_mut().zip(rows) {
                    for (half, weights) in weights.into_iter().enumerate() {
                        // SAFETY: the caller's promise.
                        unsafe {
                            let values = vld1q_s16(row.add(offset as usize + 8 * half));
                            sums[2 * half] = vmlal_s16(sums[2 * half], vget_low_s16(values), vget_low_s16(weights));
                            sums[2 * half + 1] = vmlal_high_s16(sums[2 * half + 1], values, weights);
                        }
                    }
                }
            }
        }
        all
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
            to_bytes(sums, bytes)
        }
    }

    /// How a negative half is rounded no longer shows.
    #[inline(always)]
    unsafe fn narrow_rectified(mut sums: Sums, factors: &Factors, bytes: Bytes) -> [u8; PANEL] {
        let [multipliers, shifts] = [factors.multiplier, factors.right_shift].map(cast::<_, Sums>);
        // SAFETY: NEON is part of the target.
        unsafe {
            for ((sums, multiplier), shift) in sums.iter_mut().zip(multipliers).zip(shifts) {
                *sums = vrshlq_s32(vqrdmulhq_s32(*sums, multiplier), vnegq_s32(shift));
            }
            to_bytes(sums, bytes)
        }
    }
}

#[inline]
#[target_feature(enable = "neon")]
fn to_bytes(sums: Sums, bytes: Bytes) -> [u8; PANEL] {
    let zero = vdupq_n_s16(bytes.zero.into());
    let low = vqaddq_s16(vqmovn_high_s32(vqmovn_s32(sums[0]), sums[1]), zero);
    let high = vqaddq_s16(vqmovn_high_s32(vqmovn_s32(sums[2]), sums[3]), zero);
    let raised = vmaxq_s8(vqmovn_high_s16(vqmovn_s16(low), high), vdupq_n_s8(bytes.min));
    cast(veorq_s8(vminq_s8(raised, vdupq_n_s8(bytes.max)), vdupq_n_s8(bytes.flip as i8)))
}
