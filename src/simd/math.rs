//! Logarithm and exponential on whole vectors, within two units in the last place.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::prelude::*;

use super::{Isa, Vector};

#[inline(always)]
fn polynomial<S: Isa, const N: usize>(simd: S, x: Vector<S>, highest_first: [f32; N]) -> Vector<S> {
    let mut sum = Vector::<S>::splat(simd, highest_first[0]);
    for coefficient in &highest_first[1..] {
        sum = sum.mul_add(x, *coefficient);
    }
    sum
}

/// The natural logarithm of each `x * 2^shift`, for positive, normal, finite `x`. Each step is taken on all the vectors
/// before the next, so that they hide each other's latency.
#[inline(always)]
pub(crate) fn ln_of_normal<S: Isa, const N: usize>(
    simd: S,
    mut x: [Vector<S>; N],
    shift: Option<Vector<S>>,
) -> [Vector<S>; N] {
    // A minimax fit of (ln(1 + f) - f) / f², weighted for the relative error of the logarithm.
    const TAIL: [f32; 8] = [
        0.087_348_446,
        -0.143_075_27,
        0.149_179_76,
        -0.165_705_07,
        0.199_620_72,
        -0.250_017_55,
        0.333_339_5,
        -0.499_999_9,
    ];
    // Split x into 2^exponent * (1 + f), with 1 + f between √½ and √2.
    // The exponent stays in its place, where a step is this large.
    const STEP: i32 = 1 << 23;
    let (lowest, mut f) = (FRAC_1_SQRT_2.to_bits() as i32, x);
    for at in 0..N {
        let bits = x[at].bitcast::<S::i32s>();
        let exponent = (bits - lowest) & -STEP;
        f[at] = (bits - exponent).bitcast::<Vector<S>>() - 1.0;
        x[at] = exponent.to_float();
    }
    let mut tail = [Vector::<S>::splat(simd, TAIL[0]); N];
    for coefficient in &TAIL[1..] {
        for at in 0..N {
            tail[at] = simd.pinned(tail[at].mul_add(f[at], *coefficient));
        }
    }
    for at in 0..N {
        let exponent = if let Some(shift) = shift { shift.mul_add(STEP as f32, x[at]) } else { x[at] };
        x[at] = exponent.mul_add(LN_2 / STEP as f32, tail[at].mul_add(f[at] * f[at], f[at]));
    }
    x
}

/// Whether [`ln_of_normal`] takes a value.
#[inline(always)]
pub(crate) fn is_positive_normal<S: Isa>(x: Vector<S>) -> S::mask32s {
    // Shifted so that the range starts at the least integer, one signed comparison tests both ends.
    (x.bitcast::<S::i32s>() + 0x7f80_0000).simd_lt(-0x0100_0000)
}

/// The natural logarithm. Zero gives -∞, and a negative number or NaN gives NaN.
#[inline(always)]
pub(crate) fn ln<S: Isa>(simd: S, x: Vector<S>) -> Vector<S> {
    if is_positive_normal::<S>(x).all_true() {
        return ln_of_normal(simd, [x], None)[0];
    }
    let zero = Vector::<S>::splat(simd, 0.0);
    let tiny = x.simd_lt(f32::MIN_POSITIVE);
    // A subnormal's bits, read as an integer, are its value times 2^149, without slow subnormal arithmetic.
    let raised = tiny.select(x.bitcast::<S::i32s>().to_float(), x);
    let [finite] = ln_of_normal(simd, [raised], Some(tiny.select(zero - 149.0, zero)));
    let positive = x.simd_le(f32::MAX).select(finite, x);
    x.simd_gt(0.0).select(positive, x.simd_eq(0.0).select(zero + f32::NEG_INFINITY, zero + f32::NAN))
}

/// `e^x`. Results below the smallest normal number are zero, and NaN stays NaN.
#[inline(always)]
pub(crate) fn exp<S: Isa>(simd: S, x: Vector<S>) -> Vector<S> {
    // ln 2 in two parts, the first short enough that its product with any exponent is exact.
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - 355.0 / 512.0) as f32;
    let zero = Vector::<S>::splat(simd, 0.0);
    let underflows = x.simd_lt(-87.3365);
    let x = x.simd_gt(89.0).select(zero + 89.0, underflows.select(zero, x));
    let whole = (x * LOG2_E).round_ties_even();
    let r = whole.mul_add(-LN_2_LOW, whole.mul_add(-LN_2_HIGH, x));
    let value = polynomial(simd, r, [1.0 / 5040.0, 1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0]);
    // Two factors, because 2^128 alone does not fit.
    let exponent: S::i32s = whole.to_int();
    let half = exponent >> 1u32;
    let first = ((half + 127) << 23u32).bitcast::<Vector<S>>();
    let second = ((exponent - half + 127) << 23u32).bitcast::<Vector<S>>();
    underflows.select(zero, value * first * second)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::{dispatch, load_partial, on_every_path};

    fn check(inputs: &[f32], ours: impl Fn(f32) -> f32, exact: impl Fn(f64) -> f64) {
        on_every_path(|| {
            for &x in inputs {
                let (got, want) = (ours(x), exact(f64::from(x)) as f32);
                let close = (got - want).abs() <= 2.4e-7 * want.abs() + f32::MIN_POSITIVE;
                assert!(close || got == want || (got.is_nan() && want.is_nan()), "{x}: {got}, not {want}");
            }
        });
    }

    const SPECIAL: [f32; 8] = [0.0, -0.0, -1.0, 1.0, f32::MAX, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];

    #[test]
    fn ln_holds_over_the_whole_range() {
        let inputs: Vec<_> = (1..0x7f80_0000).step_by(20_011).map(f32::from_bits).chain(SPECIAL).collect();
        check(&inputs, |x| dispatch!(simd => ln(simd, load_partial(simd, &[x; 8]))[0]), f64::ln);
    }

    #[test]
    fn exp_holds_over_the_whole_range() {
        let inputs: Vec<_> = (-50_000..50_000).map(|step| step as f32 * 0.00191).chain(SPECIAL).collect();
        check(&inputs, |x| dispatch!(simd => exp(simd, load_partial(simd, &[x; 8]))[0]), f64::exp);
    }
}
