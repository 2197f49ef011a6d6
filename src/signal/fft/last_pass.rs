//! The pass that runs across the rows, and writes what is kept of each bin.
//!
//! It transposes what it loads, so that each lane holds another row of one frame, or the same row of another frame. The
//! arithmetic is written once for both, and so they give the same bits.

use super::{
    Bins,
    butterfly::{Butterfly, Complex, for_radix, unrolled},
    factors::{BLOCK, LAST},
    tables::{Grid, Pass, Tables, vectors_of_block},
};
use crate::simd::{Isa, Path, SimdBase, SimdFloat, Vector, dispatch, load, opaque, prefetch_piece, store};

/// Values that may be read before and after the sheets, for lanes that hold no row.
pub(super) const MARGIN: usize = 2 * BLOCK * BLOCK;
/// With fewer complex rows than a block, bins are first written this far apart, so that empty lanes overwrite nothing.
const WIDE_SPAN: usize = 4 * BLOCK;
/// From one frame's sheet to the next one's: known when compiling, and such that they spread over the cache's sets.
pub(super) const FRAME_STRIDE: usize = 1152;

/// [`Bins`] as constants of a kernel.
pub(super) const COMPLEX: u8 = Bins::Complex as u8;
pub(super) const MAGNITUDE: u8 = Bins::Magnitude as u8;
pub(super) const POWER: u8 = Bins::Power as u8;

/// The values that [`of_one_frame`] needs as `spare`.
pub(super) fn spare_len(grid: Grid) -> usize {
    if grid.complex_rows() < BLOCK { 2 * WIDE_SPAN * (grid.columns / 2 + 1) } else { 0 }
}

/// `points` holds the sheets between two margins. `upcoming` is fetched into the cache meanwhile.
#[inline(always)]
pub(super) fn of_one_frame(
    path: Path,
    tables: &Tables,
    source: (&[f32], *const f32),
    bins: Bins,
    (out, spare): (&mut [f32], &mut [f32]),
) {
    let (plan, is_narrow) = ((tables, tables.grid), tables.grid.complex_rows() < BLOCK);
    let to = if is_narrow { &mut *spare } else { &mut *out };
    for_radix!(tables.last.radix, [7, 8] = LAST, R => match bins {
        Bins::Complex => dispatch!(path, simd => rows::<_, R, COMPLEX>(simd, plan, source, to)),
        Bins::Magnitude => dispatch!(path, simd => rows::<_, R, MAGNITUDE>(simd, plan, source, to)),
        Bins::Power => dispatch!(path, simd => rows::<_, R, POWER>(simd, plan, source, to)),
    });
    if is_narrow {
        close_gaps(spare, tables.grid.rows, if bins == Bins::Complex { 2 } else { 1 }, out);
    }
}

#[inline(never)]
fn close_gaps(wide: &[f32], span: usize, parts: usize, out: &mut [f32]) {
    for (out, wide) in out.chunks_mut(span * parts).zip(wide.chunks_exact(WIDE_SPAN * parts)) {
        let (rising, gap) = ((span / 2 + 1) * parts, (WIDE_SPAN - span) * parts);
        for (at, slot) in out.iter_mut().enumerate() {
            *slot = wide[if at < rising { at } else { at + gap }];
        }
    }
}

/// Writes `[bins, lanes]` for as many sheets as a vector has lanes. Each is a frame of `BLOCK` columns.
#[inline(always)]
pub(super) fn of_frames(
    path: Path,
    pass: &Pass,
    (points, upcoming): (&[f32], *const f32),
    bins: Bins,
    out: &mut [f32],
) {
    assert!(pass.span * BLOCK <= FRAME_STRIDE && points.len() >= path.lanes() * FRAME_STRIDE);
    assert!(bins != Bins::Complex && out.len() >= bins.values(pass.span * BLOCK) * path.lanes());
    let (points, out) = (points.as_ptr(), out.as_mut_ptr());
    // SAFETY: the assertions above give both buffers the size that this pass needs.
    unsafe {
        match bins {
            Bins::Magnitude => dispatch!(path, simd => frames::<_, MAGNITUDE>(simd, pass, points, upcoming, out)),
            _ => dispatch!(path, simd => frames::<_, POWER>(simd, pass, points, upcoming, out)),
        }
    }
}

#[inline(always)]
pub(super) fn rows<S: Isa, const R: usize, const BINS: u8>(
    simd: S,
    (tables, grid): (&Tables, Grid),
    (points, upcoming): (&[f32], *const f32),
    out: &mut [f32],
) {
    let (sheet_len, parts) = (grid.sheet_len(), if BINS == COMPLEX { 2 } else { 1 });
    let is_narrow = grid.complex_rows() < BLOCK;
    let (span, room) =
        if is_narrow { (WIDE_SPAN, spare_len(grid)) } else { (grid.rows, parts * (grid.length() / 2 + 1)) };
    assert!(grid == tables.grid && points.len() >= grid.sheets() * sheet_len + 2 * MARGIN && out.len() >= room);
    let (points, out) = (points.as_ptr().wrapping_add(MARGIN), out.as_mut_ptr());
    let mut butterfly = Butterfly::<S, R>::new(simd, &tables.last);
    let (radix, mut twiddles) = (butterfly.radix(), tables.twiddle_blocks.as_ptr());
    // SAFETY: rows that a block lacks lie in the margins, and their bins in the gaps of a wide span.
    unsafe {
        for block in 0..grid.complex_rows().div_ceil(BLOCK) {
            prefetch_piece::<3>(upcoming, block);
            for lane in vectors_of_block::<S>() {
                let row = grid.block_start(block) + lane;
                let low = opaque(points.add(row * BLOCK));
                let high = opaque(points.add(sheet_len).wrapping_sub(row * BLOCK));
                let rising = opaque(out.add(row * parts)).cast_mut();
                let falling = opaque(out.wrapping_sub((row + S::LANES - 1) * parts)).cast_mut();
                let twiddles = opaque(twiddles.add(lane));
                complex_bins(
                    simd,
                    &mut butterfly,
                    ([low, high], [BLOCK as isize, -(BLOCK as isize)], sheet_len),
                    #[inline(always)]
                    |leg| {
                        let at = twiddles.add(2 * BLOCK * (leg - 1));
                        Complex { re: load(simd, at), im: load(simd, at.add(BLOCK)) }
                    },
                    #[inline(always)]
                    |k, is_falling, bin| {
                        let to = if is_falling { falling } else { rising }.wrapping_add(k * span * parts);
                        store_bins::<S, BINS>(simd, to, is_falling, bin);
                    },
                );
            }
            twiddles = twiddles.add(2 * BLOCK * (radix - 1));
        }
        real_bins(
            simd,
            &mut butterfly,
            grid.rows,
            #[inline(always)]
            |row, legs| {
                for (leg, slot) in legs.iter_mut().enumerate() {
                    *slot = Vector::<S>::splat(simd, *points.add(leg / BLOCK * sheet_len + row * BLOCK + leg % BLOCK));
                }
            },
            #[inline(always)]
            |k, row, bin| match out.add((k * span + row) * parts) {
                to if BINS == COMPLEX => (*to, *to.add(1)) = (bin.re[0], bin.im[0]),
                to => *to = size::<S, BINS>(bin)[0],
            },
        );
    }
}

#[inline(always)]
unsafe fn frames<S: Isa, const BINS: u8>(
    simd: S,
    pass: &Pass,
    points: *const f32,
    upcoming: *const f32,
    out: *mut f32,
) {
    let (mut butterfly, span) = (Butterfly::<S, BLOCK>::new(simd, pass), pass.span);
    // SAFETY: each frame has `span` rows, and `out` a vector for each bin.
    unsafe {
        for (row, twiddles) in (1..).zip(pass.twiddles.as_chunks::<{ BLOCK - 1 }>().0) {
            prefetch_piece::<3>(upcoming, row - 1);
            let (low, high) = (opaque(points.add(row * BLOCK)), opaque(points.add((span - row) * BLOCK)));
            let rising = opaque(out.add(row * S::LANES)).cast_mut();
            let falling = opaque(out.wrapping_sub(row * S::LANES)).cast_mut();
            complex_bins(
                simd,
                &mut butterfly,
                ([low, high], [FRAME_STRIDE as isize; 2], 0),
                #[inline(always)]
                |leg| Complex::splat(simd, &twiddles[leg - 1]),
                #[inline(always)]
                |k, is_falling, bin| {
                    let to = if is_falling { falling } else { rising }.wrapping_add(k * span * S::LANES);
                    store::<S>(to, size::<S, BINS>(bin));
                },
            );
        }
        real_bins(
            simd,
            &mut butterfly,
            span,
            #[inline(always)]
            |row, legs| {
                for (four, legs) in legs.as_chunks_mut().0.iter_mut().enumerate() {
                    *legs = simd.load_columns(|lane| points.add(lane * FRAME_STRIDE + row * BLOCK + 4 * four));
                }
            },
            #[inline(always)]
            |k, row, bin| store::<S>(out.add((k * span + row) * S::LANES), size::<S, BINS>(bin)),
        );
    }
}

/// The butterfly of a complex row in each lane. `starts` leads to the first lane's real and imaginary parts, and
/// `steps` to the next lane's. `put(k, is_falling, …)` gets the bin `k * span + row`, or `k * span - row`.
#[inline(always)]
unsafe fn complex_bins<S: Isa, const R: usize>(
    simd: S,
    butterfly: &mut Butterfly<S, R>,
    (starts, steps, sheet_len): ([*const f32; 2], [isize; 2], usize),
    twiddle: impl Fn(usize) -> Complex<S>,
    mut put: impl FnMut(usize, bool, Complex<S>),
) {
    let radix = butterfly.radix();
    unrolled!(four in ..radix.div_ceil(4), R.div_ceil(4) => {
        let column = 4 * four / BLOCK * sheet_len + 4 * four % BLOCK;
        // SAFETY: the caller's rows lie in the sheets or their margins, and each has a whole block of columns.
        let (re, im) = unsafe {
            let row = |part: usize, lane: usize| starts[part].offset(lane as isize * steps[part]).add(column);
            let re = pinned(simd, simd.load_columns(|lane| row(0, lane)));
            (re, pinned(simd, simd.load_columns(|lane| row(1, lane))))
        };
        for within in 0..4 {
            let leg = 4 * four + within;
            if leg < radix {
                (butterfly.re[leg], butterfly.im[leg]) = (re[within], im[within]);
                if leg > 0 {
                    butterfly.twiddle(leg, twiddle(leg));
                }
            }
        }
    });
    butterfly.complex();
    unrolled!(k in ..radix / 2 + 1, R / 2 + 1 => {
        if 2 * k < radix {
            put(k, false, butterfly.rising(k));
        }
        if k > 0 {
            put(k, true, butterfly.falling(k));
        }
    });
}

#[inline(always)]
fn pinned<S: Isa>(simd: S, [a, b, c, d]: [Vector<S>; 4]) -> [Vector<S>; 4] {
    [simd.pinned(a), simd.pinned(b), simd.pinned(c), simd.pinned(d)]
}

/// The butterflies of the first row and the Nyquist row. `put(k, row, …)` gets the bin `k * span + row`.
#[inline(always)]
fn real_bins<S: Isa, const R: usize>(
    simd: S,
    butterfly: &mut Butterfly<S, R>,
    span: usize,
    get: impl Fn(usize, &mut [Vector<S>]),
    mut put: impl FnMut(usize, usize, Complex<S>),
) {
    let (radix, zero) = (butterfly.radix(), Vector::<S>::splat(simd, 0.0));
    get(0, &mut butterfly.re[..radix]);
    butterfly.real();
    unrolled!(k in ..radix / 2 + 1, R / 2 + 1 => {
        let im = if k == 0 || 2 * k == radix { zero } else { butterfly.re[radix - k] };
        put(k, 0, Complex { re: butterfly.re[k], im });
    });
    if span.is_multiple_of(2) {
        get(span / 2, &mut butterfly.re[..radix]);
        butterfly.between_bins();
        unrolled!(k in ..radix.div_ceil(2), R.div_ceil(2) => {
            let im = if 2 * k + 1 == radix { zero } else { butterfly.re[radix - 1 - k] };
            put(k, span / 2, Complex { re: butterfly.re[k], im });
        });
    }
}

#[inline(always)]
fn size<S: Isa, const BINS: u8>(bin: Complex<S>) -> Vector<S> {
    if BINS == MAGNITUDE { bin.power().sqrt() } else { bin.power() }
}

/// Consecutive bins. Falling ones have the highest in the first lane.
#[inline(always)]
unsafe fn store_bins<S: Isa, const BINS: u8>(simd: S, to: *mut f32, is_falling: bool, bins: Complex<S>) {
    // SAFETY: the caller has room for a bin in each lane.
    unsafe {
        if BINS == COMPLEX {
            let (re, im) =
                if is_falling { (simd.reversed(bins.re), simd.reversed(bins.im)) } else { (bins.re, bins.im) };
            let (first, second) = re.interleave(im);
            store::<S>(to, first);
            store::<S>(to.add(S::LANES), second);
        } else {
            let sizes = size::<S, BINS>(bins);
            store::<S>(to, if is_falling { simd.reversed(sizes) } else { sizes });
        }
    }
}
