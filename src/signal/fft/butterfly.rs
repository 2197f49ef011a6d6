//! Small DFTs on vectors of complex numbers, one DFT in each lane.

use std::ops::{Add, Sub};

use crate::simd::{Isa, SimdBase, SimdFloat, Vector};

#[derive(Clone, Copy)]
pub(super) struct Complex<S: Isa> {
    pub re: Vector<S>,
    pub im: Vector<S>,
}

impl<S: Isa> Add for Complex<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl<S: Isa> Sub for Complex<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

impl<S: Isa> Complex<S> {
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        let zero = Vector::<S>::splat(simd, 0.0);
        Self { re: zero, im: zero }
    }

    #[inline(always)]
    pub fn times(self, simd: S, other: Self) -> Self {
        Self {
            re: simd.neg_mul_add(self.im, other.im, self.re * other.re),
            im: self.im.mul_add(other.re, self.re * other.im),
        }
    }

    #[inline(always)]
    pub fn power(self) -> Vector<S> {
        self.re.mul_add(self.re, self.im * self.im)
    }

    #[inline(always)]
    fn pinned(simd: S, [a, b]: [Self; 2]) -> [Self; 2] {
        [Self { re: simd.pinned(a.re), im: simd.pinned(a.im) }, Self { re: simd.pinned(b.re), im: simd.pinned(b.im) }]
    }

    #[inline(always)]
    fn sum_and_difference(self, other: Self) -> [Self; 2] {
        [self + other, self - other]
    }

    /// `[self - i * other, self + i * other]`
    #[inline(always)]
    fn quarter_turns(self, other: Self) -> [Self; 2] {
        [
            Self { re: self.re + other.im, im: self.im - other.re },
            Self { re: self.re - other.im, im: self.im + other.re },
        ]
    }

    /// `[self - i * factor * other, self + i * factor * other]`
    #[inline(always)]
    fn scaled_quarter_turns(self, simd: S, factor: f32, other: Self) -> [Self; 2] {
        let factor = Vector::<S>::splat(simd, factor);
        [
            Self { re: other.im.mul_add(factor, self.re), im: simd.neg_mul_add(other.re, factor, self.im) },
            Self { re: simd.neg_mul_add(other.im, factor, self.re), im: other.re.mul_add(factor, self.im) },
        ]
    }

    /// `self + factor * other`
    #[inline(always)]
    fn plus_scaled(self, factor: f32, other: Self) -> Self {
        Self { re: other.re.mul_add(factor, self.re), im: other.im.mul_add(factor, self.im) }
    }

    /// `self - factor * other`
    #[inline(always)]
    fn minus_scaled(self, simd: S, factor: f32, other: Self) -> Self {
        let factor = Vector::<S>::splat(simd, factor);
        Self { re: simd.neg_mul_add(other.re, factor, self.re), im: simd.neg_mul_add(other.im, factor, self.im) }
    }
}

/// The forward DFT of `R` points, where `R` is 2, 3, 4, 5 or 8. Points come from `get` as they are needed, and results
/// go to `put` as soon as they are known, which keeps them in registers. Every `get` precedes the first `put`.
#[inline(always)]
pub(super) fn butterfly<S: Isa, const R: usize>(
    simd: S,
    get: impl Fn(usize) -> Complex<S>,
    mut put: impl FnMut(usize, Complex<S>),
) {
    macro_rules! put {
        ($($index:literal),* = $values:expr) => {{
            let (values, indices) = ($values, [$($index),*]);
            for at in 0..values.len() {
                put(indices[at], values[at]);
            }
        }};
    }
    match R {
        2 => put!(0, 1 = get(0).sum_and_difference(get(1))),
        3 => {
            const SIN_THIRD: f32 = 0.866_025_4;
            let ([sum, difference], first) = (get(1).sum_and_difference(get(2)), get(0));
            put(0, first + sum);
            put!(1, 2 = first.plus_scaled(-0.5, sum).scaled_quarter_turns(simd, SIN_THIRD, difference));
        }
        4 => put!(0, 1, 2, 3 = four([get(0), get(1), get(2), get(3)])),
        5 => {
            const COS_FIFTH: f32 = 0.309_017;
            const COS_TWO_FIFTHS: f32 = -0.809_017;
            const SIN_FIFTH: f32 = 0.951_056_54;
            const SINE_RATIO: f32 = 0.618_034; // sin(4π/5) / sin(2π/5)
            let [outer_sum, outer_difference] = get(1).sum_and_difference(get(4));
            let [inner_sum, inner_difference] = get(2).sum_and_difference(get(3));
            let first_sines = outer_difference.plus_scaled(SINE_RATIO, inner_difference);
            let second_sines = inner_difference.minus_scaled(simd, SINE_RATIO, outer_difference);
            let centre = get(0);
            put(0, centre + (outer_sum + inner_sum));
            let first = centre.plus_scaled(COS_FIFTH, outer_sum).plus_scaled(COS_TWO_FIFTHS, inner_sum);
            let second = centre.plus_scaled(COS_TWO_FIFTHS, outer_sum).plus_scaled(COS_FIFTH, inner_sum);
            put!(1, 4 = first.scaled_quarter_turns(simd, SIN_FIFTH, first_sines));
            put!(3, 2 = second.scaled_quarter_turns(simd, SIN_FIFTH, second_sines));
        }
        _ => {
            use std::f32::consts::FRAC_1_SQRT_2 as ROOT;
            let [s0, d0] = Complex::pinned(simd, get(0).sum_and_difference(get(4)));
            let [s2, d2] = Complex::pinned(simd, get(2).sum_and_difference(get(6)));
            let [near, far] = Complex::pinned(simd, d0.quarter_turns(d2));
            let [even_sum, even_difference] = Complex::pinned(simd, s0.sum_and_difference(s2));
            let [s1, d1] = Complex::pinned(simd, get(1).sum_and_difference(get(5)));
            let [s3, d3] = Complex::pinned(simd, get(3).sum_and_difference(get(7)));
            let [odd_sum, odd_difference] = s1.sum_and_difference(s3);
            put!(0, 4 = even_sum.sum_and_difference(odd_sum));
            put!(2, 6 = even_difference.quarter_turns(odd_difference));
            // The eighth turns, with their factor √½ left to the fused multiply-adds below.
            let [near_odd, far_odd] = (d1 - d3).quarter_turns(d1 + d3);
            put!(1, 5 = [near.plus_scaled(ROOT, near_odd), near.minus_scaled(simd, ROOT, near_odd)]);
            put!(7, 3 = [far.plus_scaled(ROOT, far_odd), far.minus_scaled(simd, ROOT, far_odd)]);
        }
    }
}

#[inline(always)]
fn four<S: Isa>([a, b, c, d]: [Complex<S>; 4]) -> [Complex<S>; 4] {
    let (even, odd) = (a + c, b + d);
    let [first, third] = (a - c).quarter_turns(b - d);
    [even + odd, first, even - odd, third]
}

/// Bins `k` and `half - k` of the real spectrum, from the same points of the half-length complex one.
/// `twiddle` is `-i * e^(-iπk / half)`. The second result is conjugated.
#[inline(always)]
pub(super) fn untangle<S: Isa>(simd: S, low: Complex<S>, high: Complex<S>, twiddle: Complex<S>) -> [Complex<S>; 2] {
    let even = Complex::<S> { re: low.re + high.re, im: low.im - high.im };
    let odd = Complex::<S> { re: low.re - high.re, im: low.im + high.im }.times(simd, twiddle);
    [even + odd, even - odd]
}
