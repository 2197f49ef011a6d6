//! Functions of complex numbers, in double precision so that the result is right in single.
//!
//! On a branch cut, the sign of the part that is zero chooses the side, as in C.
#![cfg_attr(not(feature = "graphdef"), allow(dead_code, reason = "only TensorFlow has the inverse functions"))]

use num_complex::{Complex32, Complex64};

use crate::{
    error::Result,
    runtime::graph::{Prepared, TensorType},
};

pub(super) fn widen(z: Complex32) -> Complex64 {
    Complex64::new(z.re.into(), z.im.into())
}

pub(super) fn narrow(z: Complex64) -> Complex32 {
    Complex32::new(z.re as f32, z.im as f32)
}

/// Applies a function to each element of input 0.
pub(super) fn map(output: TensorType, function: fn(Complex64) -> Complex64) -> Result<Prepared> {
    Prepared::new(output, move |inputs, outputs| {
        outputs.get(0).iter_mut().zip(inputs.get(0)).for_each(|(to, &z)| *to = narrow(function(widen(z))));
        Ok(())
    })
}

/// Turns a circular function into its hyperbolic twin and back, where both are odd.
fn with_parts_swapped(function: fn(Complex64) -> Complex64, z: Complex64) -> Complex64 {
    let result = function(Complex64::new(z.im, z.re));
    Complex64::new(result.im, result.re)
}

pub(super) fn sqrt(z: Complex64) -> Complex64 {
    let larger = (0.5 * (z.norm() + z.re.abs())).sqrt();
    let smaller = if larger == 0.0 { 0.0 } else { 0.5 * z.im.abs() / larger };
    let (re, im) = if z.re < 0.0 { (smaller, larger) } else { (larger, smaller) };
    Complex64::new(re, im.copysign(z.im))
}

pub(super) fn exp_m1(z: Complex64) -> Complex64 {
    let one_less_cosine = 2.0 * (0.5 * z.im).sin().powi(2);
    Complex64::new(z.re.exp_m1() * z.im.cos() - one_less_cosine, z.re.exp() * z.im.sin())
}

pub(super) fn ln_1p(z: Complex64) -> Complex64 {
    let sum = Complex64::new(1.0 + z.re, z.im);
    let is_small = z.norm_sqr() < 0.25;
    if is_small { Complex64::new(0.5 * (2.0 * z.re + z.norm_sqr()).ln_1p(), sum.arg()) } else { sum.ln() }
}

pub(super) fn pow(base: Complex64, exponent: Complex64) -> Complex64 {
    if exponent == Complex64::ZERO {
        Complex64::ONE
    } else if base == Complex64::ZERO && exponent.re > 0.0 {
        Complex64::ZERO
    } else {
        (exponent * base.ln()).exp()
    }
}

pub(super) fn sigmoid(z: Complex64) -> Complex64 {
    // Of the two forms, the one whose power cannot overflow.
    if z.re < 0.0 { z.exp() / (z.exp() + 1.0) } else { ((-z).exp() + 1.0).inv() }
}

pub(super) fn tanh(z: Complex64) -> Complex64 {
    // Further out, the result is ±1 in single precision, and the squares would overflow.
    const SATURATED: f64 = 100.0;
    let re = z.re.clamp(-SATURATED, SATURATED);
    let (sinh, cos) = (re.sinh(), z.im.cos());
    Complex64::new(sinh * re.cosh(), z.im.sin() * cos) / (sinh * sinh + cos * cos)
}

pub(crate) fn tan(z: Complex64) -> Complex64 {
    with_parts_swapped(tanh, z)
}

/// The roots of `1 - z` and `1 + z`, from which Kahan's forms of the inverse functions lose no digits.
fn roots_about_one(z: Complex64) -> (Complex64, Complex64) {
    (sqrt(Complex64::new(1.0 - z.re, -z.im)), sqrt(Complex64::new(1.0 + z.re, z.im)))
}

pub(crate) fn asin(z: Complex64) -> Complex64 {
    let (below, above) = roots_about_one(z);
    Complex64::new(z.re.atan2((below * above).re), (below.conj() * above).im.asinh())
}

pub(crate) fn acos(z: Complex64) -> Complex64 {
    let (below, above) = roots_about_one(z);
    Complex64::new(2.0 * below.re.atan2(above.re), (above.conj() * below).im.asinh())
}

pub(crate) fn atan(z: Complex64) -> Complex64 {
    with_parts_swapped(atanh, z)
}

pub(crate) fn asinh(z: Complex64) -> Complex64 {
    with_parts_swapped(asin, z)
}

pub(crate) fn acosh(z: Complex64) -> Complex64 {
    let angle = acos(z);
    Complex64::new(angle.im.abs(), angle.re.copysign(z.im))
}

pub(crate) fn atanh(z: Complex64) -> Complex64 {
    (ln_1p(z) - ln_1p(-z)) * 0.5
}
