//! Windows in which each channel stays by itself: depthwise convolutions and pooling.

#[cfg(target_arch = "aarch64")]
mod neon;

use super::{
    gemm::{Rows, Target},
    vector::{read, splat},
};
use crate::simd::*;

/// How the values of a window become one.
#[derive(Clone, Copy)]
pub(super) enum Combine<'a> {
    /// `[taps, channels]`
    Weighted(&'a [f32]),
    Sum,
    Max,
}

/// Combines the taps of each row, for each of `target.step` channels.
pub(super) fn run(rows: Rows, combine: Combine, mut target: Target) {
    #[cfg(target_arch = "aarch64")]
    if let (Combine::Weighted(weights), neon::FEWEST_CHANNELS..) = (combine, target.step) {
        return neon::run(&rows, weights, &mut target);
    }
    // Pooling over a whole map is one window.
    match rows.count() {
        1 => dispatch!(simd => run_on::<_, 1>(simd, &rows, combine, &mut target)),
        _ => dispatch!(simd => run_on::<_, 8>(simd, &rows, combine, &mut target)),
    }
}

#[inline(always)]
fn run_on<S: Isa, const ROWS: usize>(simd: S, rows: &Rows, combine: Combine, target: &mut Target) {
    let Target { values: ref mut to, step: channels, bias, clamp } = *target;
    let (count, reach) = (rows.count(), rows.reach(channels));
    let start = if let Combine::Max = combine { f32::NEG_INFINITY } else { 0.0 };
    if channels < S::LANES {
        for (row, to) in to.chunks_exact_mut(channels).enumerate() {
            let [from] = rows.pointers(row, reach);
            for (channel, slot) in to.iter_mut().enumerate() {
                let mut total = bias.map_or(start, |bias| bias[channel]);
                for (index, &tap) in rows.taps.iter().enumerate() {
                    // SAFETY: below the reach, which `pointers` has checked.
                    let value = unsafe { *from.add(tap as usize + channel) };
                    total = match combine {
                        Combine::Weighted(weights) => total + value * weights[index * channels + channel],
                        Combine::Sum => total + value,
                        Combine::Max => total.max(value),
                    };
                }
                *slot = clamp.apply(simd, splat(simd, total))[0];
            }
        }
        return;
    }
    for first in (0..count).step_by(ROWS) {
        let from = rows.pointers::<ROWS>(first, reach);
        for channel in (0..channels).step_by(S::LANES) {
            // The last vector goes back over channels that are done.
            let channel = channel.min(channels - S::LANES);
            let mut totals = [splat(simd, start); ROWS];
            if let Some(bias) = bias {
                totals = [read(simd, bias, channel); ROWS];
            }
            macro_rules! each_tap {
                (|$index:pat_param, $total:ident, $value:ident| $body:expr) => {
                    for ($index, &tap) in rows.taps.iter().enumerate() {
                        for ($total, from) in totals.iter_mut().zip(from) {
                            // SAFETY: the vector ends within the channels of a tap, and so within the checked reach.
                            let $value = unsafe { load(simd, from.add(tap as usize + channel)) };
                            *$total = $body;
                        }
                    }
                };
            }
            match combine {
                Combine::Weighted(weights) => {
                    each_tap!(
                        |index, total, value| value.mul_add(read(simd, weights, index * channels + channel), *total)
                    )
                }
                Combine::Sum => each_tap!(|_, total, value| *total + value),
                Combine::Max => each_tap!(|_, total, value| value.max(*total)),
            }
            for (index, total) in totals.into_iter().enumerate() {
                let row = (first + index).min(count - 1);
                super::vector::write::<S>(to, row * channels + channel, clamp.apply(simd, total));
            }
        }
    }
}
