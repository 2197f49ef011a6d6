//! The kernel for one frame: each vector holds consecutive points of it.

use super::{
    Bins, Window,
    butterfly::{Complex, butterfly, untangle},
    passes::{Points, run_pass},
    tables::{BLOCK, Tables, place},
};
use crate::simd::{Isa, MAX_LANES, SimdBase, SimdFloat, load, opaque, prefetch_piece, store, store_partial};

/// The points, then the real and the imaginary parts of their spectrum.
pub(super) fn scratch_len(half: usize) -> usize {
    4 * half
}

#[inline(always)]
unsafe fn load_block<S: Isa>(simd: S, at: *const f32) -> Complex<S> {
    // SAFETY: the caller points into the real parts of a whole block.
    unsafe { Complex { re: load(simd, at), im: load(simd, at.add(BLOCK)) } }
}

/// Points in scratch. With `WINDOWING`, loads come from the frame instead, times the window.
#[derive(Clone, Copy)]
struct Blocks<S, const WINDOWING: bool> {
    simd: S,
    points: *mut f32,
    frame: *const f32,
    window: *const f32,
}

impl<S: Isa, const WINDOWING: bool> Points<S> for Blocks<S, WINDOWING> {
    const STEP: usize = S::LANES;
    const FIRST_PASS: bool = WINDOWING;

    #[inline(always)]
    unsafe fn skip(self, block: usize, within: usize) -> Self {
        // SAFETY: as in `load`.
        unsafe {
            let points = opaque(self.points.add(2 * block + within)).cast_mut();
            if !WINDOWING {
                return Self { points, ..self };
            }
            let (frame, window) =
                (opaque(self.frame.add(2 * (block + within))), opaque(self.window.add(2 * block + within)));
            Self { points, frame, window, ..self }
        }
    }

    #[inline(always)]
    unsafe fn load(self, block: usize, within: usize) -> Complex<S> {
        let first = 2 * block;
        // SAFETY: scratch and window have a block for every point, and so has a frame that is read from.
        unsafe {
            if !WINDOWING {
                return load_block(self.simd, self.points.add(first + within));
            }
            let (even, odd) = self.simd.load_pairs(self.frame.add(first + 2 * within));
            let window = load_block(self.simd, self.window.add(first + within));
            Complex { re: even * window.re, im: odd * window.im }
        }
    }

    #[inline(always)]
    unsafe fn store(self, block: usize, within: usize, value: Complex<S>) {
        // SAFETY: scratch has a block for every point.
        unsafe {
            store::<S>(self.points.add(2 * block + within), value.re);
            store::<S>(self.points.add(2 * block + within + BLOCK), value.im);
        }
    }

    #[inline(always)]
    unsafe fn twiddle(self, at: *const f32) -> Complex<S> {
        // SAFETY: the trait's contract.
        unsafe { load_block(self.simd, at) }
    }
}

/// The spectrum of `frame` times `window`. Samples past the end of `frame` count as zeros.
/// What follows the frame in memory, and `destination`, are fetched into the cache meanwhile.
#[inline(always)]
pub(super) fn spectrum<S: Isa>(
    simd: S,
    tables: &Tables,
    (frame, window): (&[f32], &Window),
    bins: Bins,
    (out, destination): (&mut [f32], *const f32),
    scratch: &mut [f32],
) {
    let half = tables.half;
    assert!(window.weights.len() == 2 * half && frame.len() <= 2 * half);
    assert!(scratch.len() >= scratch_len(half) && out.len() == bins.values(2 * half));
    let points = scratch.as_mut_ptr();
    let upcoming = frame.as_ptr_range().end;
    let windowing = Blocks::<S, true> { simd, points, frame: frame.as_ptr(), window: window.weights.as_ptr() };
    let in_place = Blocks::<S, false> { simd, points, frame: windowing.frame, window: windowing.window };
    // SAFETY: the assertions above give every buffer the size that these tables need.
    unsafe {
        let fused = frame.len() == 2 * half;
        if fused {
            run_pass(simd, &tables.passes[0], windowing, half);
        } else {
            window_and_pad(windowing, frame, half);
        }
        for pass in &tables.passes[usize::from(fused)..] {
            run_pass(simd, pass, in_place, half);
        }
        let (re, im) = (points.add(2 * half), points.add(3 * half));
        if half / BLOCK < S::LANES {
            last_pass::<S, true>(simd, tables, points, (re, im), destination);
        } else {
            last_pass::<S, false>(simd, tables, points, (re, im), destination);
        }
        match bins {
            Bins::Complex => real_spectrum::<S, true, false>(simd, tables, (re, im), upcoming, out),
            Bins::Magnitude => real_spectrum::<S, false, true>(simd, tables, (re, im), upcoming, out),
            Bins::Power => real_spectrum::<S, false, false>(simd, tables, (re, im), upcoming, out),
        }
    }
}

/// Copies a frame that is shorter than the transform to the points, without reading past its end.
#[inline(always)]
unsafe fn window_and_pad<S: Isa>(blocks: Blocks<S, true>, frame: &[f32], half: usize) {
    let (whole, last_samples) = frame.as_chunks::<{ 2 * BLOCK }>();
    // SAFETY: each block that is read lies in `frame`, and the transform has `half` points.
    unsafe {
        for block in 0..whole.len() {
            for vector in 0..BLOCK / S::LANES {
                blocks.store(block * BLOCK, vector * S::LANES, blocks.load(block * BLOCK, vector * S::LANES));
            }
        }
        let done = whole.len() * 2 * BLOCK;
        let rest = std::slice::from_raw_parts_mut(blocks.points.add(done), 2 * half - done);
        rest.fill(0.0);
        for (index, sample) in last_samples.iter().enumerate() {
            let at = index / 2 + index % 2 * BLOCK;
            rest[at] = sample * *blocks.window.add(done + at);
        }
    }
}

/// The radix-8 pass within each block. Transposing puts one block in each lane, and the bins in their natural order.
/// A `NARROW` transform has fewer blocks than a vector has lanes.
#[inline(always)]
unsafe fn last_pass<S: Isa, const NARROW: bool>(
    simd: S,
    tables: &Tables,
    points: *const f32,
    (re, im): (*mut f32, *mut f32),
    destination: *const f32,
) {
    let blocks = tables.half / BLOCK;
    for vector in 0..blocks.div_ceil(S::LANES) {
        prefetch_piece::<4>(destination, vector);
        // The last vector overlaps the one before.
        let bin = (vector * S::LANES).min(blocks.saturating_sub(S::LANES));
        // SAFETY: `block_of_bin` is at least a vector long and names whole blocks, and every bin is below `half`.
        unsafe {
            let starts = tables.block_of_bin.as_ptr().add(bin);
            let mut rows = [points; MAX_LANES];
            for (lane, row) in rows[..S::LANES].iter_mut().enumerate() {
                *row = opaque(points.add(*starts.add(lane) as usize));
            }
            let (re, im) = (opaque(re.add(bin)).cast_mut(), opaque(im.add(bin)).cast_mut());
            let mut legs = [Complex::zero(simd); BLOCK];
            for four in 0..2 {
                let real = simd.load_columns(|lane| rows[lane].add(4 * four));
                let imaginary = simd.load_columns(|lane| rows[lane].add(4 * four + BLOCK));
                for leg in 0..4 {
                    legs[4 * four + leg] = Complex { re: real[leg], im: imaginary[leg] };
                }
            }
            butterfly::<S, BLOCK>(
                simd,
                #[inline(always)]
                |leg| legs[leg],
                #[inline(always)]
                |leg, value| {
                    for (to, part) in [(re, value.re), (im, value.im)] {
                        if NARROW {
                            store_partial::<S>(std::slice::from_raw_parts_mut(to.add(leg * blocks), blocks), part)
                        } else {
                            store::<S>(to.add(leg * blocks), part)
                        }
                    }
                },
            );
        }
    }
}

#[inline(always)]
unsafe fn real_spectrum<S: Isa, const COMPLEX: bool, const ROOT: bool>(
    simd: S,
    tables: &Tables,
    (re, im): (*const f32, *const f32),
    upcoming: *const f32,
    out: &mut [f32],
) {
    let half = tables.half;
    let to = out.as_mut_ptr();
    // SAFETY: `half` is at least 16, so both vectors stay within bins 0 to `half - 1` even where they cross.
    unsafe {
        for vector in 0..(half / 2).div_ceil(S::LANES) {
            prefetch_piece::<1>(upcoming, vector);
            let (low, high) = (vector * S::LANES + 1, half - (vector + 1) * S::LANES);
            let [rising, falling] = untangle(
                simd,
                Complex { re: load(simd, re.add(low)), im: load(simd, im.add(low)) },
                Complex { re: simd.load_reversed(re.add(high)), im: simd.load_reversed(im.add(high)) },
                load_block(simd, tables.untangling.as_ptr().add(place(low - 1))),
            );
            if COMPLEX {
                let mirrored = (simd.reversed(falling.re), -simd.reversed(falling.im));
                for (bin, (re, im)) in [(low, (rising.re, rising.im)), (high, mirrored)] {
                    let (first, second) = re.interleave(im);
                    store::<S>(to.add(2 * bin), first);
                    store::<S>(to.add(2 * bin + S::LANES), second);
                }
            } else {
                let (rising, falling) = (rising.power(), falling.power());
                store::<S>(to.add(low), if ROOT { rising.sqrt() } else { rising });
                store::<S>(to.add(high), simd.reversed(if ROOT { falling.sqrt() } else { falling }));
            }
        }
        // The window carries the factor ½ that `untangle` needs, and these two bins do not.
        for (bin, value) in [(0, 2.0 * (*re + *im)), (half, 2.0 * (*re - *im))] {
            if COMPLEX {
                (*to.add(2 * bin), *to.add(2 * bin + 1)) = (value, 0.0);
            } else {
                *to.add(bin) = if ROOT { (value * value).sqrt() } else { value * value };
            }
        }
    }
}
