//! Depthwise convolutions for 64-bit ARM, whose 32 registers hold 16 channels of five windows.

use std::arch::aarch64::*;

use crate::runtime::ops::gemm::{Rows, Target};

const ROWS: usize = 5;
const VECTORS: usize = 4;
const LANES: usize = 4;
pub(super) const FEWEST_CHANNELS: usize = VECTORS * LANES;

/// `weights` is `[taps, channels]`.
#[inline(never)]
pub(super) fn run(rows: &Rows, weights: &[f32], target: &mut Target) {
    let Target { values: ref mut to, step: channels, bias, clamp } = *target;
    let (count, reach, last_channel) = (rows.count(), rows.reach(channels), channels.strict_sub(FEWEST_CHANNELS));
    let (to, weights) = (to[..count * channels].as_mut_ptr(), weights[..rows.taps.len() * channels].as_ptr());
    let bias = bias.map(|bias| bias[..channels].as_ptr());
    for first in (0..count).step_by(ROWS) {
        // Past the end the last window repeats, and is stored again.
        let from = rows.pointers::<ROWS>(first, reach);
        let places: [_; ROWS] = std::array::from_fn(|index| (first + index).min(count - 1) * channels);
        for channel in (0..channels).step_by(FEWEST_CHANNELS) {
            // The last vectors go back over channels that are done.
            let channel = channel.min(last_channel);
            // SAFETY: NEON is part of the target. All vectors end within the channels, and so within the slices above
            // and the reach that `pointers` has checked.
            unsafe {
                let read = |at: *const f32| -> [_; VECTORS] { std::array::from_fn(|it| vld1q_f32(at.add(it * LANES))) };
                let mut sums = [bias.map_or([vdupq_n_f32(0.0); VECTORS], |bias| read(bias.add(channel))); ROWS];
                let (from, mut of_tap) = (from.map(|row| row.add(channel)), weights.add(channel));
                for &tap in rows.taps {
                    let weights = read(of_tap);
                    for (sums, row) in sums.iter_mut().zip(from) {
                        for ((sum, value), weight) in sums.iter_mut().zip(read(row.add(tap as usize))).zip(weights) {
                            *sum = vfmaq_f32(*sum, value, weight);
                        }
                    }
                    of_tap = of_tap.wrapping_add(channels);
                }
                let (min, max) = (vdupq_n_f32(clamp.min), vdupq_n_f32(clamp.max));
                for (sums, place) in sums.into_iter().zip(places) {
                    for (vector, sum) in sums.into_iter().enumerate() {
                        vst1q_f32(to.add(place + channel + vector * LANES), vminq_f32(max, vmaxq_f32(min, sum)));
                    }
                }
            }
        }
    }
}
