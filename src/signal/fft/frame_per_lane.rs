//! The kernel for short frames in bulk: each lane holds another frame, so nothing is shuffled after the first load.

use super::{
    Window,
    butterfly::{Complex, butterfly, untangle},
    passes::{Points, run_pass},
    tables::{BLOCK, Tables},
};
use crate::simd::{Isa, MAX_LANES, SimdBase, SimdFloat, Vector, load, prefetch_piece, store};

pub(super) fn scratch_len(half: usize) -> usize {
    2 * half * MAX_LANES
}

/// Each point is a vector of real parts, then a vector of imaginary parts.
#[derive(Clone, Copy)]
struct Lanes<S> {
    simd: S,
    points: *mut f32,
}

impl<S: Isa> Points<S> for Lanes<S> {
    const STEP: usize = 1;

    #[inline(always)]
    unsafe fn skip(self, block: usize, within: usize) -> Self {
        // SAFETY: scratch has two vectors for every point.
        Self { points: unsafe { self.points.add(2 * S::LANES * (block + within)) }, ..self }
    }

    #[inline(always)]
    unsafe fn load(self, block: usize, within: usize) -> Complex<S> {
        // SAFETY: scratch has two vectors for every point.
        unsafe {
            let at = self.points.add(2 * S::LANES * block).add(2 * S::LANES * within);
            Complex { re: load(self.simd, at), im: load(self.simd, at.add(S::LANES)) }
        }
    }

    #[inline(always)]
    unsafe fn store(self, block: usize, within: usize, value: Complex<S>) {
        // SAFETY: scratch has two vectors for every point.
        unsafe {
            let at = self.points.add(2 * S::LANES * block).add(2 * S::LANES * within);
            store::<S>(at, value.re);
            store::<S>(at.add(S::LANES), value.im);
        }
    }

    #[inline(always)]
    unsafe fn twiddle(self, at: *const f32) -> Complex<S> {
        // SAFETY: the trait's contract.
        unsafe { Complex { re: Vector::<S>::splat(self.simd, *at), im: Vector::<S>::splat(self.simd, *at.add(BLOCK)) } }
    }
}

/// The power spectra, or their roots, of `S::LANES` frames that start `hop` apart, as one vector for each bin.
#[inline(always)]
pub(super) fn spectra<S: Isa>(
    simd: S,
    tables: &Tables,
    (samples, hop, window): (&[f32], usize, &Window),
    root: bool,
    (out, destination): (&mut [f32], *const f32),
    scratch: &mut [f32],
) {
    let half = tables.half;
    assert!(window.in_order.len() <= 2 * half);
    assert!(hop <= samples.len() && samples.len() >= (S::LANES - 1) * hop + window.in_order.len());
    assert!(scratch.len() >= scratch_len(half) && out.len() >= (half + 1) * S::LANES);
    // SAFETY: the assertions above give every buffer the size that these tables need.
    unsafe {
        transpose_windowed(simd, samples, hop, &window.in_order, &mut scratch[..2 * half * S::LANES]);
        let points = Lanes { simd, points: scratch.as_mut_ptr() };
        for pass in &tables.passes {
            run_pass(simd, pass, points, half);
        }
        for block in 0..half / BLOCK {
            prefetch_piece::<2>(destination, block);
            butterfly::<S, BLOCK>(
                simd,
                #[inline(always)]
                |leg| points.load(block * BLOCK, leg),
                #[inline(always)]
                |leg, value| points.store(block * BLOCK, leg, value),
            );
        }
        let input = samples.as_ptr().add((S::LANES - 1) * hop + window.in_order.len());
        if root {
            powers::<S, true>(simd, tables, points, input, out.as_mut_ptr());
        } else {
            powers::<S, false>(simd, tables, points, input, out.as_mut_ptr());
        }
    }
}

#[inline(always)]
unsafe fn transpose_windowed<S: Isa>(simd: S, samples: &[f32], hop: usize, window: &[f32], points: &mut [f32]) {
    let fours = window.as_chunks::<4>().0;
    for (four, (weights, to)) in fours.iter().zip(points.chunks_exact_mut(4 * S::LANES)).enumerate() {
        // SAFETY: the caller checked that every frame is as long as the window.
        let columns = unsafe { simd.load_columns(|lane| samples.as_ptr().add(lane * hop).add(4 * four)) };
        for column in 0..4 {
            (columns[column] * weights[column]).store_slice(&mut to[column * S::LANES..][..S::LANES]);
        }
    }
    for sample in 4 * fours.len()..window.len() {
        for lane in 0..S::LANES {
            points[sample * S::LANES + lane] = samples[lane * hop + sample] * window[sample];
        }
    }
    // A zero that the compiler cannot see keeps this from becoming a call to memset, which is slow to start.
    let zero = Vector::<S>::splat(simd, std::hint::black_box(0.0));
    for to in points[window.len() * S::LANES..].chunks_exact_mut(S::LANES) {
        zero.store_slice(to);
    }
}

#[inline(always)]
unsafe fn powers<S: Isa, const ROOT: bool>(
    simd: S,
    tables: &Tables,
    points: Lanes<S>,
    input: *const f32,
    out: *mut f32,
) {
    let half = tables.half;
    // SAFETY: each pair names points below `half`, and `out` has a vector for bins 0 to `half`.
    unsafe {
        let (mut low_bin, mut high_bin) = (out, out.add(half * S::LANES));
        for (turn, pair) in tables.pairs.iter().enumerate() {
            prefetch_piece::<1>(input, turn);
            (low_bin, high_bin) = (low_bin.add(S::LANES), high_bin.sub(S::LANES));
            let [low, high] = [pair.low, pair.high].map(|eights| points.points.add(eights as usize * (S::LANES / 4)));
            let (low, high) = (Lanes { simd, points: low }.load(0, 0), Lanes { simd, points: high }.load(0, 0));
            let [re, im] = pair.twiddle;
            let twiddle = Complex { re: Vector::<S>::splat(simd, re), im: Vector::<S>::splat(simd, im) };
            let [rising, falling] = untangle(simd, low, high, twiddle);
            let (rising, falling) = (rising.power(), falling.power());
            store::<S>(low_bin, if ROOT { rising.sqrt() } else { rising });
            store::<S>(high_bin, if ROOT { falling.sqrt() } else { falling });
        }
        let first = points.load(0, 0);
        for (bin, value) in [(0, (first.re + first.im) * 2.0), (half, (first.re - first.im) * 2.0)] {
            store::<S>(out.add(bin * S::LANES), if ROOT { (value * value).sqrt() } else { value * value });
        }
    }
}
