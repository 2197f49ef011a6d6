//! Sums of long slices, in an order that does not depend on the width of a vector.

use fearless_simd::{f32x8, prelude::*};

use super::Isa;

const WIDTH: usize = 8;
/// So many sums hide each other's latency.
const SUMS: usize = 4;

/// Adds up terms in `0..count`. `eight(at, sum)` adds the terms from `at` on to the lanes of `sum`.
#[inline(always)]
pub(crate) fn add_up<S: Isa>(
    simd: S,
    count: usize,
    eight: impl Fn(usize, f32x8<S>) -> f32x8<S>,
    one: impl Fn(usize) -> f32,
) -> f32 {
    let (mut sums, mut at) = ([f32x8::splat(simd, 0.0); SUMS], 0);
    while at + SUMS * WIDTH <= count {
        for sum in &mut sums {
            *sum = eight(at, *sum);
            at += WIDTH;
        }
    }
    while at + WIDTH <= count {
        sums[0] = eight(at, sums[0]);
        at += WIDTH;
    }
    let (low, high) = ((sums[0] + sums[1]) + (sums[2] + sums[3])).split();
    let four = low + high;
    (at..count).fold((four[0] + four[2]) + (four[1] + four[3]), |sum, at| sum + one(at))
}

#[inline(always)]
pub(crate) fn eight_at<S: Isa>(simd: S, values: &[f32], at: usize) -> f32x8<S> {
    f32x8::from_slice(simd, &values[at..at + WIDTH])
}

#[inline(always)]
pub(crate) fn sum<S: Isa>(simd: S, values: &[f32]) -> f32 {
    add_up(
        simd,
        values.len(),
        #[inline(always)]
        |at, sum| sum + eight_at(simd, values, at),
        |at| values[at],
    )
}

/// `b` is at least as long as `a`.
#[inline(always)]
pub(crate) fn dot<S: Isa>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let b = &b[..a.len()];
    add_up(
        simd,
        a.len(),
        #[inline(always)]
        |at, sum| eight_at(simd, a, at).mul_add(eight_at(simd, b, at), sum),
        |at| a[at] * b[at],
    )
}
