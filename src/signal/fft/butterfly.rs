//! Small DFTs, one in each lane. All are of real numbers: a complex one is two of them.

use std::f32::consts::FRAC_1_SQRT_2;

use super::{
    factors::{BLOCK, LARGEST},
    tables::Pass,
};
use crate::simd::{Isa, SimdBase, SimdFloat, Vector, store};

/// In place of a radix that is known when compiling: room for any.
pub(super) const ANY: usize = LARGEST + 1;

/// Compiles `$kernel` for each radix in the list and for [`ANY`], as the constant `$R`, and runs the one for `$radix`.
macro_rules! for_radix {
    ($radix:expr, [$($own:literal),*] = $list:expr, $R:ident => $kernel:expr) => {{
        const { assert!(matches!($list, [$($own),*])) };
        match $radix {
            $($own => {
                const $R: usize = $own;
                $kernel
            })*
            _ => {
                const $R: usize = $crate::signal::fft::butterfly::ANY;
                $kernel
            }
        }
    }};
}
pub(super) use for_radix;

/// A loop up to `$count`, which is at most the constant `$most`. Where the radix `R` is known it is written out: one loop
/// that the compiler left rolled would move all the legs from registers to memory.
macro_rules! unrolled {
    ($index:ident in ..$count:expr, $most:expr => $body:block) => {
        if const { R == $crate::signal::fft::butterfly::ANY } {
            for $index in 0..$count $body
        } else {
            const { assert!(R == $crate::signal::fft::butterfly::ANY || R <= 10) };
            unrolled!([0, 1, 2, 3, 4, 5, 6, 7, 8, 9], $index, $count, $most, $body);
        }
    };
    ([$($value:literal),*], $index:ident, $count:expr, $most:expr, $body:block) => {$(
        if const { $value < $most } {
            let $index: usize = $value;
            if $index < $count $body
        }
    )*};
}
pub(super) use unrolled;

#[derive(Clone, Copy)]
pub(super) struct Complex<S: Isa> {
    pub re: Vector<S>,
    pub im: Vector<S>,
}

impl<S: Isa> Complex<S> {
    #[inline(always)]
    pub fn splat(simd: S, [re, im]: &[f32; 2]) -> Self {
        Self { re: Vector::<S>::splat(simd, *re), im: Vector::<S>::splat(simd, *im) }
    }

    #[inline(always)]
    fn plus(self, [with_cosine, with_sine]: [Vector<S>; 2], turn: Self) -> Self {
        Self { re: with_cosine.mul_add(turn.re, self.re), im: with_sine.mul_add(turn.im, self.im) }
    }

    #[inline(always)]
    pub fn power(self) -> Vector<S> {
        self.re.mul_add(self.re, self.im * self.im)
    }
}

/// The legs of a butterfly, and then its results. With a known radix they all stay in registers.
pub(super) struct Butterfly<'a, S: Isa, const R: usize> {
    simd: S,
    radix: usize,
    turns: &'a [[f32; 2]],
    pub re: [Vector<S>; R],
    pub im: [Vector<S>; R],
    spare: [Vector<S>; R],
}

impl<'a, S: Isa, const R: usize> Butterfly<'a, S, R> {
    #[inline(always)]
    pub fn new(simd: S, pass: &'a Pass) -> Self {
        let (radix, zeros) = (if R == ANY { pass.radix.min(LARGEST) } else { R }, [Vector::<S>::splat(simd, 0.0); R]);
        assert!(radix == pass.radix);
        Self { simd, radix, turns: &pass.turns[..(radix + 1) * ((radix - 1) / 2)], re: zeros, im: zeros, spare: zeros }
    }

    #[inline(always)]
    pub fn radix(&self) -> usize {
        if R == ANY { self.radix } else { R }
    }

    #[inline(always)]
    pub fn twiddle(&mut self, leg: usize, by: Complex<S>) {
        let (re, im) = (self.re[leg], self.im[leg]);
        self.re[leg] = self.simd.pinned(self.simd.neg_mul_add(im, by.im, re * by.re));
        self.im[leg] = self.simd.pinned(im.mul_add(by.re, re * by.im));
    }

    /// Transforms `re`. Bin `k` has its real part at `k`, and its imaginary part, if any, at `radix - k`.
    #[inline(always)]
    pub fn real(&mut self) {
        real(self.simd, (self.radix(), self.turns), &mut self.re, &mut self.spare);
    }

    /// Takes a leg of a whole block of columns. Where that is two vectors, `im` holds the second, so that they load and
    /// store as a pair.
    #[inline(always)]
    pub fn set_row(&mut self, leg: usize, from_lane: impl Fn(usize) -> Vector<S>) {
        self.re[leg] = from_lane(0);
        if const { S::LANES < BLOCK } {
            self.im[leg] = from_lane(S::LANES);
        }
    }

    /// [`Self::real`] for such legs.
    #[inline(always)]
    pub fn real_rows(&mut self) {
        if const { S::LANES < BLOCK } { self.complex() } else { self.real() }
    }

    /// # Safety
    /// `to` has room for a block.
    #[inline(always)]
    pub unsafe fn store_row(&self, leg: usize, to: *mut f32) {
        // SAFETY: the caller's promise.
        unsafe {
            store::<S>(to, self.re[leg]);
            if const { S::LANES < BLOCK } {
                store::<S>(to.add(S::LANES), self.im[leg]);
            }
        }
    }

    /// The same as `real` for the bins `k + ½`, whose imaginary parts lie at `radix - 1 - k`.
    #[inline(always)]
    pub fn between_bins(&mut self) {
        let radix = self.radix();
        if const { R == 8 } {
            eight_between_bins(self.simd, &mut self.re);
        } else {
            by_symmetry::<S, R, true>(self.simd, self.turns, &mut self.re[..radix], &mut self.spare);
        }
    }

    /// Transforms `re` and `im`, for [`Self::rising`] and [`Self::falling`].
    #[inline(always)]
    pub fn complex(&mut self) {
        real(self.simd, (self.radix(), self.turns), &mut self.re, &mut self.spare);
        real(self.simd, (self.radix(), self.turns), &mut self.im, &mut self.spare);
    }

    /// Bin `k`, below half the radix.
    #[inline(always)]
    pub fn rising(&self, k: usize) -> Complex<S> {
        let (Self { re, im, .. }, mirror) = (self, self.radix() - k);
        if k == 0 {
            Complex { re: re[0], im: im[0] }
        } else {
            Complex { re: re[k] - im[mirror], im: re[mirror] + im[k] }
        }
    }

    /// The conjugate of bin `-k`, for `k` from 1 to half the radix.
    #[inline(always)]
    pub fn falling(&self, k: usize) -> Complex<S> {
        let (Self { re, im, .. }, mirror) = (self, self.radix() - k);
        if k == mirror {
            return Complex { re: re[k], im: -im[k] };
        }
        Complex { re: re[k] + im[mirror], im: re[mirror] - im[k] }
    }
}

#[inline(always)]
fn real<S: Isa, const R: usize>(
    simd: S,
    (radix, turns): (usize, &[[f32; 2]]),
    x: &mut [Vector<S>; R],
    spare: &mut [Vector<S>; R],
) {
    if const { R == 4 } {
        let (even, odd) = (x[0] + x[2], x[1] + x[3]);
        (x[0], x[1], x[2], x[3]) = (even + odd, x[0] - x[2], even - odd, x[3] - x[1]);
    } else if const { R == 8 } {
        let (s0, d0, s2, d2) = (x[0] + x[4], x[0] - x[4], x[2] + x[6], x[6] - x[2]);
        let (s1, d1, s3, d3) = (x[1] + x[5], x[5] - x[1], x[3] + x[7], x[7] - x[3]);
        let (even, odd) = (s0 + s2, s1 + s3);
        (x[0], x[4], x[2], x[6]) = (even + odd, even - odd, s0 - s2, s3 - s1);
        // The eighth turns, with their factor √½ left to the fused multiply-adds.
        let (cosines, sines, root) = (d3 - d1, d3 + d1, Vector::<S>::splat(simd, FRAC_1_SQRT_2));
        (x[1], x[3]) = (cosines.mul_add(root, d0), simd.neg_mul_add(cosines, root, d0));
        (x[7], x[5]) = (sines.mul_add(root, d2), sines.mul_sub(root, d2));
    } else if const { R % 4 == 2 } {
        twice_odd(simd, turns, x, spare);
    } else {
        by_symmetry::<S, R, false>(simd, turns, &mut x[..radix], spare);
    }
}

#[inline(always)]
fn eight_between_bins<S: Isa>(simd: S, x: &mut [Vector<S>]) {
    // Of a sixteenth of a turn.
    const COSINE: f32 = 0.923_879_5;
    const TANGENT: f32 = 0.414_213_57;
    let (d1, s1, d2, s2, d3, s3) = (x[1] - x[7], x[1] + x[7], x[2] - x[6], x[2] + x[6], x[3] - x[5], x[3] + x[5]);
    let (outer_re, inner_re) = (d2.mul_add(FRAC_1_SQRT_2, x[0]), d2.mul_add(-FRAC_1_SQRT_2, x[0]));
    let (outer_im, inner_im) = (s2.mul_add(FRAC_1_SQRT_2, x[4]), s2.mul_add(-FRAC_1_SQRT_2, x[4]));
    let (outer_cosines, inner_cosines) = (d3.mul_add(TANGENT, d1), d1.mul_add(-TANGENT, d3));
    let (outer_sines, inner_sines) = (s1.mul_add(TANGENT, s3), s3.mul_add(-TANGENT, s1));
    let cosine = Vector::<S>::splat(simd, COSINE);
    (x[0], x[3]) = (outer_cosines.mul_add(cosine, outer_re), simd.neg_mul_add(outer_cosines, cosine, outer_re));
    (x[2], x[1]) = (inner_cosines.mul_add(cosine, inner_re), simd.neg_mul_add(inner_cosines, cosine, inner_re));
    (x[4], x[7]) = (simd.neg_mul_add(outer_sines, cosine, outer_im), simd.neg_mul_add(outer_sines, cosine, -outer_im));
    (x[6], x[5]) = (simd.neg_mul_add(inner_sines, cosine, inner_im), simd.neg_mul_add(inner_sines, cosine, -inner_im));
}

/// Two has no factor in common with an odd number, so their product needs no twiddles.
#[inline(always)]
fn twice_odd<S: Isa, const R: usize>(simd: S, turns: &[[f32; 2]], x: &mut [Vector<S>; R], spare: &mut [Vector<S>; R]) {
    let (half, mut parts) = (R / 2, *x);
    let (sums, differences) = parts.split_at_mut(half);
    for leg in 0..half {
        let (near, far) = (x[leg], x[leg + half]);
        (sums[leg], differences[leg]) = (near + far, if leg % 2 == 0 { far - near } else { near - far });
    }
    by_symmetry::<S, R, false>(simd, turns, sums, spare);
    by_symmetry::<S, R, false>(simd, turns, differences, spare);
    for k in 0..half.div_ceil(2) {
        (x[2 * k], x[half - 2 * k]) = (sums[k], -differences[k]);
        if k > 0 {
            (x[R - 2 * k], x[half + 2 * k]) = (sums[half - k], differences[half - k]);
        }
    }
}

/// The definition, at half its cost: opposite legs share their cosines and sines. `x` may be half of the radix.
#[inline(always)]
fn by_symmetry<S: Isa, const R: usize, const BETWEEN: bool>(
    simd: S,
    turns: &[[f32; 2]],
    x: &mut [Vector<S>],
    folded: &mut [Vector<S>; R],
) {
    let (radix, offset) = (x.len(), usize::from(BETWEEN));
    let (pairs, first, middle) = ((radix - 1) / 2, x[0], x[radix / 2]);
    let folded = &mut folded.as_chunks_mut::<2>().0[..pairs];
    for (pair, slot) in folded.iter_mut().enumerate() {
        let (sum, difference) = (x[pair + 1] + x[radix - 1 - pair], x[pair + 1] - x[radix - 1 - pair]);
        *slot = if BETWEEN { [difference, sum] } else { [sum, difference] };
    }
    unrolled!(k in ..(radix - offset) / 2 + 1, R / 2 + 1 => {
        let half_bins = 2 * k + offset;
        // The middle leg of an even radix is turned by a whole number of quarters. Adding -0 compiles to nothing.
        let nothing = Vector::<S>::splat(simd, -0.0);
        let middle = if radix % 2 == 1 { nothing } else if (k + offset).is_multiple_of(2) { middle } else { -middle };
        let mut bin = if BETWEEN { Complex::<S> { re: first, im: middle } } else { Complex { re: first + middle, im: nothing } };
        if const { R == ANY } {
            for (legs, turn) in folded.iter().zip(&turns[half_bins * pairs..]) {
                bin = bin.plus(*legs, Complex::splat(simd, turn));
            }
        } else {
            for (pair, legs) in folded.iter().enumerate() {
                bin = bin.plus(*legs, known_turn::<S, R>(simd, turns, (pair + 1) * half_bins * (R / radix)));
            }
        }
        x[k] = bin.re;
        if half_bins != 0 && half_bins != radix {
            x[radix - offset - k] = bin.im;
        }
    });
}

/// `e^(-iπ · steps / R)`. It reads only the first quadrant, so that few constants need registers.
#[inline(always)]
fn known_turn<S: Isa, const R: usize>(simd: S, turns: &[[f32; 2]], steps: usize) -> Complex<S> {
    let steps = steps % (2 * R);
    let from_zero = steps.min(2 * R - steps);
    let parts = match from_zero.min(R - from_zero) {
        0 => &[1.0, 0.0],
        from_axis => &turns[from_axis * ((R - 1) / 2)],
    };
    let Complex::<S> { re, im } = Complex::splat(simd, parts);
    Complex { re: if 2 * from_zero > R { -re } else { re }, im: if steps > R { -im } else { im } }
}
