//! The kernel for short frames in bulk: each lane holds another frame, so nothing is shuffled after the first load.

use super::{
    Window,
    butterfly::{Complex, butterfly, untangle},
    passes::{Points, run_pass},
    tables::{BLOCK, Tables, place},
};
use crate::simd::{Isa, MAX_LANES, SimdBase, SimdFloat, Vector, load, store};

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
    out: &mut [f32],
    scratch: &mut [f32],
) {
    let half = tables.half;
    assert!(window.weights.len() == 2 * half && window.length <= 2 * half);
    assert!(hop <= samples.len() && samples.len() >= (S::LANES - 1) * hop + window.length);
    assert!(scratch.len() >= scratch_len(half) && out.len() >= (half + 1) * S::LANES);
    // SAFETY: the assertions above give every buffer the size that these tables need.
    unsafe {
        transpose_windowed(simd, samples, hop, window, &mut scratch[..2 * half * S::LANES]);
        let points = Lanes { simd, points: scratch.as_mut_ptr() };
        for pass in &tables.passes {
            run_pass(simd, pass, points, half);
        }
        for block in 0..half / BLOCK {
            let mut legs = [Complex::zero(simd); BLOCK];
            for (leg, value) in legs.iter_mut().enumerate() {
                *value = points.load(block * BLOCK, leg);
            }
            butterfly(simd, &mut legs);
            for (leg, value) in legs.iter().enumerate() {
                points.store(block * BLOCK, leg, *value);
            }
        }
        if root {
            powers::<S, true>(simd, tables, points, out.as_mut_ptr());
        } else {
            powers::<S, false>(simd, tables, points, out.as_mut_ptr());
        }
    }
}

#[inline(always)]
unsafe fn transpose_windowed<S: Isa>(simd: S, samples: &[f32], hop: usize, window: &Window, points: &mut [f32]) {
    // The window is stored like points: the weights of even samples, then of odd ones.
    let weight = |sample: usize| place(sample / 2) + sample % 2 * BLOCK;
    let whole = window.length / (2 * BLOCK) * (2 * BLOCK);
    for block in 0..whole / (2 * BLOCK) {
        // SAFETY: the caller checked that every frame and the window have `window.length` values.
        unsafe {
            let first = block * 2 * BLOCK;
            let (from, weights) = (samples.as_ptr().add(first), window.weights.as_ptr().add(first));
            let to = points.as_mut_ptr().add(first * S::LANES);
            for four in [0, 4, 8, 12] {
                let columns = simd.load_columns(|lane| from.add(lane * hop + four));
                for (index, column) in columns.iter().enumerate() {
                    store::<S>(to.add((four + index) * S::LANES), *column * *weights.add(weight(four + index)));
                }
            }
        }
    }
    for sample in whole..window.length {
        for lane in 0..S::LANES {
            points[sample * S::LANES + lane] = samples[lane * hop + sample] * window.weights[weight(sample)];
        }
    }
    points[window.length * S::LANES..].fill(0.0);
}

#[inline(always)]
unsafe fn powers<S: Isa, const ROOT: bool>(simd: S, tables: &Tables, points: Lanes<S>, out: *mut f32) {
    let half = tables.half;
    // SAFETY: `point_of_bin` has an entry below `half` for each bin, and `out` a vector for bins 0 to `half`.
    unsafe {
        let point_of_bin = tables.point_of_bin.as_ptr();
        for bin in 1..half / 2 + 1 {
            let low = points.load(*point_of_bin.add(bin) as usize, 0);
            let high = points.load(*point_of_bin.add(half - bin) as usize, 0);
            let twiddle = points.twiddle(tables.untangling.as_ptr().add(place(bin - 1)));
            let [rising, falling] = untangle(simd, low, high, twiddle);
            let (rising, falling) = (rising.power(), falling.power());
            store::<S>(out.add(bin * S::LANES), if ROOT { rising.sqrt() } else { rising });
            store::<S>(out.add((half - bin) * S::LANES), if ROOT { falling.sqrt() } else { falling });
        }
        let first = points.load(0, 0);
        for (bin, value) in [(0, (first.re + first.im) * 2.0), (half, (first.re - first.im) * 2.0)] {
            store::<S>(out.add(bin * S::LANES), if ROOT { (value * value).sqrt() } else { value * value });
        }
    }
}
