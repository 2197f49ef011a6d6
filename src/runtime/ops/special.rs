//! Functions of a double that the standard library lacks.

use std::f64::consts::FRAC_2_SQRT_PI;

/// Below this the series is quick and `1 - erf` keeps its digits; above it the continued fraction is quick.
const TAIL_START: f64 = 1.5;

pub(super) fn erf(x: f64) -> f64 {
    if x.abs() >= TAIL_START {
        return (1.0 - upper_tail(x.abs())).copysign(x);
    }
    // The series whose terms all have one sign.
    let (mut term, mut sum) = (x, x);
    for index in 1..28 {
        term *= 2.0 * x * x / f64::from(2 * index + 1);
        sum += term;
    }
    FRAC_2_SQRT_PI * (-x * x).exp() * sum
}

pub(super) fn erfc(x: f64) -> f64 {
    if x >= TAIL_START { upper_tail(x) } else { 1.0 - erf(x) }
}

/// `erfc` by Laplace's continued fraction.
fn upper_tail(x: f64) -> f64 {
    let denominator = (1..100).rev().fold(x, |rest, index| x + 0.5 * f64::from(index) / rest);
    0.5 * FRAC_2_SQRT_PI * (-x * x).exp() / denominator
}

/// `ln(1 + e^x)`, which does not overflow.
pub(super) fn softplus(x: f64) -> f64 {
    (-x.abs()).exp().ln_1p() + x.max(0.0)
}
