//! The kernel for one frame: each vector holds consecutive points of it.

use super::{
    Bins, Window,
    butterfly::{Complex, butterfly, untangle},
    passes::{Points, radix_pass, run_pass},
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

/// Where a pass finds its points.
mod source {
    pub const SCRATCH: u8 = 0;
    /// The frame, times the window.
    pub const FRAME: u8 = 1;
    /// The same for a frame of fewer whole blocks than the transform, with zeros after it.
    pub const SHORT_FRAME: u8 = 2;
}

/// Points that are loaded from a [`source`], and stored in scratch.
#[derive(Clone, Copy)]
struct Blocks<S, const SOURCE: u8> {
    simd: S,
    points: *mut f32,
    frame: *const f32,
    frame_end: *const f32,
    /// A short frame is known to hold the legs that start before this point.
    certain: usize,
    window: *const f32,
}

impl<S: Isa, const SOURCE: u8> Blocks<S, SOURCE> {
    #[inline(always)]
    fn new(simd: S, points: *mut f32, frame: &[f32], window: &Window) -> Self {
        let (frame, frame_end) = (frame.as_ptr(), frame.as_ptr_range().end);
        Self { simd, points, frame, frame_end, certain: 0, window: window.weights.as_ptr() }
    }
}

impl<S: Isa, const SOURCE: u8> Points<S> for Blocks<S, SOURCE> {
    const STEP: usize = S::LANES;
    const FIRST_PASS: bool = SOURCE != source::SCRATCH;

    #[inline(always)]
    unsafe fn skip(self, block: usize, within: usize) -> Self {
        // SAFETY: as in `load`.
        unsafe {
            let points = opaque(self.points.add(2 * block + within)).cast_mut();
            if SOURCE == source::SCRATCH {
                return Self { points, ..self };
            }
            let (frame, window) =
                (opaque(self.frame.wrapping_add(2 * (block + within))), opaque(self.window.add(2 * block + within)));
            Self { points, frame, window, ..self }
        }
    }

    #[inline(always)]
    unsafe fn load(self, block: usize, within: usize) -> Complex<S> {
        let first = 2 * block;
        // SAFETY: scratch and window have a block for every point, and a frame is read only before its end.
        unsafe {
            if SOURCE == source::SCRATCH {
                return load_block(self.simd, self.points.add(first + within));
            }
            let samples = self.frame.wrapping_add(first + 2 * within);
            if SOURCE == source::SHORT_FRAME && block >= self.certain && samples >= self.frame_end {
                return Complex::zero(self.simd);
            }
            let (even, odd) = self.simd.load_pairs(samples);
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
///
/// With `FIRST` and `SECOND` other than 0, it is compiled for a transform of these two radices before the last, and for
/// frames of whole blocks. In so short a transform, working out strides and addresses would take a fifth of the time.
#[inline(always)]
pub(super) fn spectrum<S: Isa, const FIRST: usize, const SECOND: usize>(
    simd: S,
    tables: &Tables,
    (frame, window): (&[f32], &Window),
    bins: Bins,
    (out, destination): (&mut [f32], *const f32),
    scratch: &mut [f32],
) {
    let half = if FIRST == 0 { tables.half } else { FIRST * SECOND * BLOCK };
    assert!(FIRST == 0 || (tables.half == half && fixed_radices(tables, frame) == [FIRST, SECOND]));
    assert!(window.weights.len() == 2 * half && frame.len() <= 2 * half);
    assert!(scratch.len() >= scratch_len(half) && out.len() == bins.values(2 * half));
    let points = scratch.as_mut_ptr();
    let upcoming = frame.as_ptr_range().end;
    let whole = Blocks::<S, { source::FRAME }>::new(simd, points, frame, window);
    let short = Blocks::<S, { source::SHORT_FRAME }>::new(simd, points, frame, window);
    let in_place = Blocks::<S, { source::SCRATCH }>::new(simd, points, frame, window);
    // SAFETY: the assertions above give every buffer the size that these tables need.
    unsafe {
        let parts = (points.add(2 * half), points.add(3 * half));
        if FIRST != 0 {
            let stride = SECOND * BLOCK;
            let short = Blocks { certain: shortest_fixed_frame(half) / 2 / stride * stride, ..short };
            radix_pass::<S, _, FIRST>(simd, (&tables.passes[0], stride), short, half);
            radix_pass::<S, _, SECOND>(simd, (&tables.passes[1], BLOCK), in_place, half);
        } else {
            let fused = frame.len() == 2 * half;
            if fused {
                run_pass(simd, &tables.passes[0], whole, half);
            } else {
                window_and_pad(whole, frame, half);
            }
            for pass in &tables.passes[usize::from(fused)..] {
                run_pass(simd, pass, in_place, half);
            }
        }
        if FIRST == 0 && half / BLOCK < S::LANES {
            last_pass::<S, true, 0, 0>(simd, (tables, half), points, parts, destination);
        } else {
            last_pass::<S, false, FIRST, SECOND>(simd, (tables, half), points, parts, destination);
        }
        match bins {
            Bins::Complex => real_spectrum::<S, true, false>(simd, (tables, half), parts, upcoming, out),
            Bins::Magnitude => real_spectrum::<S, false, true>(simd, (tables, half), parts, upcoming, out),
            Bins::Power => real_spectrum::<S, false, false>(simd, (tables, half), parts, upcoming, out),
        }
    }
}

/// 20 ms at 16 kHz, in a transform of 512.
#[inline(always)]
fn shortest_fixed_frame(half: usize) -> usize {
    half * 5 / 4
}

/// The radices that [`spectrum`] could be compiled for, or zeros.
#[inline(always)]
pub(super) fn fixed_radices(tables: &Tables, frame: &[f32]) -> [usize; 2] {
    let fits = frame.len().is_multiple_of(2 * BLOCK) && frame.len() >= shortest_fixed_frame(tables.half);
    match &tables.passes[..] {
        [first, second] if fits => [first.radix, second.radix],
        _ => [0, 0],
    }
}

/// Copies a frame that is shorter than the transform to the points, without reading past its end.
#[inline(always)]
unsafe fn window_and_pad<S: Isa>(blocks: Blocks<S, { source::FRAME }>, frame: &[f32], half: usize) {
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
unsafe fn last_pass<S: Isa, const NARROW: bool, const FIRST: usize, const SECOND: usize>(
    simd: S,
    (tables, half): (&Tables, usize),
    points: *const f32,
    (re, im): (*mut f32, *mut f32),
    destination: *const f32,
) {
    let blocks = half / BLOCK;
    for vector in 0..blocks.div_ceil(S::LANES) {
        // A short transform is mostly followed by mel bands, which write less.
        if FIRST == 0 {
            prefetch_piece::<4>(destination, vector)
        } else {
            prefetch_piece::<2>(destination, vector)
        }
        // The last vector overlaps the one before.
        let bin = (vector * S::LANES).min(blocks.saturating_sub(S::LANES));
        // SAFETY: `block_of_bin` is at least a vector long and names whole blocks, and every bin is below `half`.
        unsafe {
            let starts = tables.block_of_bin.as_ptr().add(bin);
            let mut rows = [points; MAX_LANES];
            for (lane, row) in rows[..S::LANES].iter_mut().enumerate() {
                // Where a vector's bins differ in the first pass's leg alone, their blocks are a stride apart.
                *row = match FIRST != 0 && FIRST.is_multiple_of(S::LANES) {
                    true => opaque(points.add(*starts as usize)).add(lane * 2 * SECOND * BLOCK),
                    false => opaque(points.add(*starts.add(lane) as usize)),
                };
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
    (tables, half): (&Tables, usize),
    (re, im): (*mut f32, *mut f32),
    upcoming: *const f32,
    out: &mut [f32],
) {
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
