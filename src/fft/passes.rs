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
            2 => radix_pass::<S, _, 2>(simd, pass, points, count),
            3 => radix_pass::<S, _, 3>(simd, pass, points, count),
            4 => radix_pass::<S, _, 4>(simd, pass, points, count),
            5 => radix_pass::<S, _, 5>(simd, pass, points, count),
            _ => radix_pass::<S, _, 8>(simd, pass, points, count),
        }
    }
}

#[inline(always)]
unsafe fn radix_pass<S: Isa, P: Points<S>, const R: usize>(simd: S, pass: &Pass, points: P, count: usize) {
    let stride = pass.stride;
    let mut group = 0;
    while group < count {
        let mut twiddles = pass.twiddles.as_ptr();
        let mut block = group;
        while block < group + stride {
            let mut within = 0;
            while within < BLOCK {
                // SAFETY: groups of `R * stride` points tile the transform, and the table has `R - 1` blocks of
                // twiddles for each block of a stride.
                unsafe {
                    let mut legs = [Complex::zero(simd); R];
                    for (leg, value) in legs.iter_mut().enumerate() {
                        *value = points.load(block + leg * stride, within);
                    }
                    butterfly(
                        simd,
                        &legs,
                        #[inline(always)]
                        |leg, mut value| {
                            if leg > 0 {
                                value = value.times(simd, points.twiddle(twiddles.add((leg - 1) * 2 * BLOCK + within)));
                            }
                            points.store(block + leg * stride, within, value);
                        },
                    );
                }
                within += P::STEP;
            }
            twiddles = twiddles.wrapping_add((R - 1) * 2 * BLOCK);
            block += BLOCK;
        }
        group += R * stride;
    }
}
