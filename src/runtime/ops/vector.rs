//! Activation functions on whole vectors, and loops over slices.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use crate::simd::{math::exp, *};

/// The vector that starts at `at`.
#[inline(always)]
pub(crate) fn read<S: Isa>(simd: S, from: &[f32], at: usize) -> Vector<S> {
    Vector::<S>::from_slice(simd, &from[at..at + S::LANES])
}

#[inline(always)]
pub(crate) fn write<S: Isa>(to: &mut [f32], at: usize, vector: Vector<S>) {
    vector.store_slice(&mut to[at..at + S::LANES]);
}

/// As [`read`], with zeros past the end of the slice.
#[inline(always)]
pub(crate) fn read_clipped<S: Isa>(simd: S, from: &[f32], at: usize) -> Vector<S> {
    if at + S::LANES <= from.len() { read(simd, from, at) } else { load_partial(simd, &from[at..]) }
}

/// As [`write`], up to the end of the slice.
#[inline(always)]
pub(crate) fn write_clipped<S: Isa>(to: &mut [f32], at: usize, vector: Vector<S>) {
    if at + S::LANES <= to.len() { write::<S>(to, at, vector) } else { store_partial::<S>(&mut to[at..], vector) }
}

/// `$to[i] = $body`, where each `$x` is the vector at `i` of its slice. The output overlaps no input, so the last
/// vector can go back over values that are done. A macro, because a closure may not be inlined.
macro_rules! map_vectors {
    ($simd:ident, $to:expr, |$($x:ident = $from:ident),*| $body:expr) => {{
        let to: &mut [f32] = $to;
        let (len, lanes) = (to.len(), $crate::runtime::ops::vector::lanes($simd));
        $(let $x: &[f32] = &$from[..len];)*
        let mut next = 0;
        while next < len {
            let at = next.min(len.saturating_sub(lanes));
            $(let $x = $crate::runtime::ops::vector::read_clipped($simd, $x, at);)*
            $crate::runtime::ops::vector::put($simd, to, at, $body);
            next += lanes;
        }
    }};
}
pub(crate) use map_vectors;

#[inline(always)]
pub(crate) fn lanes<S: Isa>(_: S) -> usize {
    S::LANES
}

#[inline(always)]
pub(crate) fn put<S: Isa>(_: S, to: &mut [f32], at: usize, vector: Vector<S>) {
    write_clipped::<S>(to, at, vector);
}

#[inline(always)]
pub(crate) fn splat<S: Isa>(simd: S, value: f32) -> Vector<S> {
    Vector::<S>::splat(simd, value)
}

/// The range that results are held to: an activation folded into the layer before it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Clamp {
    pub min: f32,
    pub max: f32,
}

impl Clamp {
    pub(crate) const RELU: Self = Self { min: 0.0, max: f32::INFINITY };

    /// NaN stays NaN: x86 gives the second operand then, and ARM the NaN.
    #[inline(always)]
    pub(crate) fn apply<S: Isa>(self, simd: S, x: Vector<S>) -> Vector<S> {
        if cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) {
            return splat(simd, self.max).min(splat(simd, self.min).max(x));
        }
        let raised = x.simd_lt(self.min).select(splat(simd, self.min), x);
        raised.simd_gt(self.max).select(splat(simd, self.max), raised)
    }

    pub(crate) fn apply_to_all(self, values: &mut [f32]) {
        if self != Self::default() {
            values.iter_mut().filter(|x| !x.is_nan()).for_each(|x| *x = x.max(self.min).min(self.max));
        }
    }

    pub(crate) fn of_double(self, x: f64) -> f64 {
        if x.is_nan() { x } else { x.max(self.min.into()).min(self.max.into()) }
    }

    pub(crate) fn of_integer(self, x: i64) -> i64 {
        x.max(self.min as i64).min(self.max as i64)
    }
}

impl Default for Clamp {
    fn default() -> Self {
        Self { min: f32::NEG_INFINITY, max: f32::INFINITY }
    }
}

#[inline(always)]
fn polynomial<S: Isa, const N: usize>(simd: S, x: Vector<S>, highest_first: [f32; N]) -> Vector<S> {
    let mut sum = splat(simd, highest_first[0]);
    for coefficient in &highest_first[1..] {
        sum = sum.mul_add(x, *coefficient);
    }
    sum
}

/// `e^x` for activations, which do not mind that `x` is held within ±87.
#[inline(always)]
fn bounded_exp<S: Isa>(simd: S, x: Vector<S>) -> Vector<S> {
    // Adding 1.5 × 2^23 rounds to a whole number, and leaves it in the low bits.
    const ROUND: f32 = 12_582_912.0;
    let x = Clamp { min: -87.0, max: 87.0 }.apply(simd, x);
    let shifted = x.mul_add(std::f32::consts::LOG2_E, ROUND);
    let whole = shifted - ROUND;
    let r = whole.mul_add(2.121_944_4e-4, whole.mul_add(-355.0 / 512.0, x));
    let power = ((shifted.bitcast::<S::i32s>() + 127) << 23u32).bitcast::<Vector<S>>();
    polynomial(simd, r, [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0]) * power
}

#[inline(always)]
pub(crate) fn sigmoid<S: Isa>(simd: S, x: Vector<S>) -> Vector<S> {
    splat(simd, 1.0) / (bounded_exp(simd, -x) + 1.0)
}

#[inline(always)]
pub(crate) fn tanh<S: Isa>(simd: S, x: Vector<S>) -> Vector<S> {
    // Near zero the exponential form cancels, so the Taylor series takes over.
    let near = polynomial(simd, x * x, [62.0 / 2835.0, -17.0 / 315.0, 2.0 / 15.0, -1.0 / 3.0, 1.0]) * x;
    let far = splat(simd, 1.0) - splat(simd, 2.0) / (bounded_exp(simd, x + x) + 1.0);
    x.abs().simd_lt(0.3).select(near, far)
}

#[inline(always)]
pub(crate) fn erf<S: Isa>(simd: S, x: Vector<S>) -> Vector<S> {
    let near = polynomial(simd, x * x, [1.0 / 216.0, -1.0 / 42.0, 0.1, -1.0 / 3.0, 1.0]) * x * FRAC_2_SQRT_PI;
    // Abramowitz and Stegun, 7.1.26.
    let t = splat(simd, 1.0) / x.abs().mul_add(0.327_591_1, 1.0);
    let tail = polynomial(simd, t, [1.061_405_4, -1.453_152, 1.421_413_7, -0.284_496_74, 0.254_829_6]) * t;
    x.abs().simd_lt(0.4).select(near, (splat(simd, 1.0) - tail * bounded_exp(simd, -(x * x))).copysign(x))
}

/// `1 - erf(x)`, exact in the upper tail too, where that difference cancels.
#[inline(always)]
pub(crate) fn erfc<S: Isa>(simd: S, x: Vector<S>) -> Vector<S> {
    // A least-squares fit of `erfc(x) e^(x²) / t` from 0 to 10, within 4e-7 of its size.
    const SCALED_TAIL: [f32; 9] = [
        0.047_025_56,
        -0.166_568_22,
        0.134_461_34,
        0.034_513_39,
        0.113_753_23,
        0.180_130_06,
        0.204_980_13,
        0.226_049_65,
        0.225_655_14,
    ];
    let t = splat(simd, 1.0) / x.abs().mul_add(0.4, 1.0);
    let tail = polynomial(simd, t, SCALED_TAIL) * t * exp(simd, -(x * x));
    x.simd_lt(0.0).select(splat(simd, 2.0) - tail, tail)
}

#[inline(always)]
pub(crate) fn gelu<S: Isa>(simd: S, x: Vector<S>) -> Vector<S> {
    x * erf(simd, x * FRAC_1_SQRT_2).mul_add(0.5, 0.5)
}

/// `e^x - 1`, exact near zero too.
#[inline(always)]
pub(crate) fn exp_m1<S: Isa>(simd: S, x: Vector<S>) -> Vector<S> {
    let near = polynomial(simd, x, [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0]) * x;
    x.abs().simd_lt(0.25).select(near, exp(simd, x) - 1.0)
}

/// `ln(1 + x)`, exact near zero too.
#[inline(always)]
pub(crate) fn ln_1p<S: Isa>(simd: S, x: Vector<S>) -> Vector<S> {
    let sum = x + 1.0;
    let plain = math::ln(simd, sum);
    // What rounding took from the sum, times the slope of the logarithm there.
    (x.abs().simd_lt(0.5)).select(plain + (x - (sum - 1.0)) / sum, plain)
}

/// The sum of a slice.
#[inline(always)]
pub(crate) fn sum<S: Isa>(simd: S, values: &[f32]) -> f32 {
    // Summing in blocks keeps the rounding error of a long slice small.
    let mut total = 0.0;
    for block in values.chunks(512) {
        let vectors = block.chunks_exact(S::LANES);
        let (mut partial, rest) = (splat(simd, 0.0), vectors.remainder());
        for vector in vectors {
            partial += read(simd, vector, 0);
        }
        total += f64::from(rest.iter().fold(partial.reduce_sum(), |sum, value| sum + value));
    }
    total as f32
}
