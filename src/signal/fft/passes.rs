//! The twiddled passes, written once for both ways of filling a vector.

use super::{
    butterfly::{Complex, butterfly},
    tables::{BLOCK, Pass},
};
use crate::simd::Isa;

/// How points lie in memory. A point is named by the first point of its block, and its position in that block.
///
/// # Safety
/// For every method, the point is one of the transform's, `within` is a multiple of `STEP` below `BLOCK`, and a
/// twiddle pointer leads to the real part of a twiddle in a whole block.
pub(super) trait Points<S: Isa>: Copy {
    /// How many consecutive points one vector holds.
    const STEP: usize;
    /// Whether it serves only the first pass, which has a single group.
    const FIRST_PASS: bool = false;
    /// The same points, counted from this one. From there, only whole blocks may be skipped.
    unsafe fn skip(self, block: usize, within: usize) -> Self;
    unsafe fn load(self, block: usize, within: usize) -> Complex<S>;
    unsafe fn store(self, block: usize, within: usize, value: Complex<S>);
    unsafe fn twiddle(self, at: *const f32) -> Complex<S>;
}

/// # Safety
/// `points` holds `count` points, and `pass` belongs to a transform of that many.
#[inline(always)]
pub(super) unsafe fn run_pass<S: Isa>(simd: S, pass: &Pass, points: impl Points<S>, count: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        match pass.radix {
            2 => radix_pass::<S, _, 2>(simd, (pass, pass.stride), points, count),
            3 => radix_pass::<S, _, 3>(simd, (pass, pass.stride), points, count),
            4 => radix_pass::<S, _, 4>(simd, (pass, pass.stride), points, count),
            5 => radix_pass::<S, _, 5>(simd, (pass, pass.stride), points, count),
            _ => radix_pass::<S, _, 8>(simd, (pass, pass.stride), points, count),
        }
    }
}

/// As [`run_pass`], for a caller that knows the radix and the stride.
///
/// # Safety
/// The same, and `R` and `stride` are those of `pass`.
#[inline(always)]
pub(super) unsafe fn radix_pass<S: Isa, P: Points<S>, const R: usize>(
    simd: S,
    (pass, stride): (&Pass, usize),
    points: P,
    count: usize,
) {
    // SAFETY: groups of `R * stride` points tile the transform, and the table has `R - 1` blocks of twiddles for each
    // block of a stride.
    unsafe {
        let twiddles = |block: usize, within: usize| pass.twiddles.as_ptr().add(2 * (R - 1) * block + within);
        if R <= 4 && !P::FIRST_PASS {
            // So few twiddles stay in registers, for the same butterfly of every group.
            for block in 0..stride / BLOCK {
                for step in 0..BLOCK / P::STEP {
                    let (mut block, within) = (block * BLOCK, step * P::STEP);
                    let mut held = [Complex::zero(simd); R];
                    for (leg, held) in held.iter_mut().enumerate().skip(1) {
                        *held = points.twiddle(twiddles(block, within).add((leg - 1) * 2 * BLOCK));
                    }
                    while block < count {
                        twiddled::<S, P, R>(
                            simd,
                            points,
                            (block, within, stride),
                            #[inline(always)]
                            |leg| held[leg],
                        );
                        block += R * stride;
                    }
                }
            }
            return;
        }
        let mut group = 0;
        loop {
            for block in 0..stride / BLOCK {
                for step in 0..BLOCK / P::STEP {
                    let (block, within) = (block * BLOCK, step * P::STEP);
                    let first = twiddles(block, within);
                    twiddled::<S, P, R>(
                        simd,
                        points,
                        (group + block, within, stride),
                        #[inline(always)]
                        |leg| points.twiddle(first.add((leg - 1) * 2 * BLOCK)),
                    );
                }
            }
            group += R * stride;
            if P::FIRST_PASS || group >= count {
                break;
            }
        }
    }
}

#[inline(always)]
unsafe fn twiddled<S: Isa, P: Points<S>, const R: usize>(
    simd: S,
    points: P,
    (block, within, stride): (usize, usize, usize),
    twiddle: impl Fn(usize) -> Complex<S>,
) {
    // SAFETY: the caller's legs lie within the transform.
    unsafe {
        let points = points.skip(block, within);
        butterfly::<S, R>(
            simd,
            #[inline(always)]
            |leg| points.load(leg * stride, 0),
            #[inline(always)]
            |leg, value| {
                points.store(leg * stride, 0, if leg == 0 { value } else { value.times(simd, twiddle(leg)) });
            },
        );
    }
}
