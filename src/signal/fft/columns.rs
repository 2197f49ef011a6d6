//! The passes that run down the columns. The first also reads the frame and applies the window.

use super::{
    butterfly::{Butterfly, Complex, for_radix, unrolled},
    factors::{BLOCK, FIRST, MIDDLE},
    tables::{Grid, Pass, Tables, vectors_of_block},
};
use crate::simd::{Aligned, Isa, LINE, Path, dispatch, load, opaque, prefetch_piece, store};

/// A copy of a frame's end with zeros after it, so that no load has to stop at the end, or reads past it.
#[derive(Debug, Default)]
pub(super) struct Padded {
    values: Aligned,
    zeros_from: usize,
}

impl Padded {
    pub fn new(length: usize) -> Self {
        Self { values: Aligned::zeros(length + BLOCK), zeros_from: 0 }
    }

    /// The frame from sample `from` on, each sample in its own place.
    #[inline(always)]
    fn hold(&mut self, frame: &[f32], from: usize) -> &[f32] {
        if from < frame.len() {
            self.values[from..frame.len()].copy_from_slice(&frame[from..]);
        }
        if self.zeros_from > frame.len() {
            self.values[frame.len()..self.zeros_from].fill(0.0);
        }
        self.zeros_from = frame.len();
        &self.values
    }
}

/// Frames of equal length, `hop` apart.
#[derive(Clone, Copy)]
pub(super) struct Frames<'a> {
    pub samples: &'a [f32],
    pub length: usize,
    pub hop: usize,
    pub count: usize,
}

/// What the passes down the columns work on. Their results are the sheets of each frame in order, `stride` apart.
pub(super) struct Work<'a> {
    pub frames: Frames<'a>,
    pub window: &'a [f32],
    pub padded: &'a mut Padded,
    pub points: &'a mut [f32],
    pub stride: usize,
    /// Fetched into the cache meanwhile.
    pub destination: *const f32,
}

/// Makes the spectrum of each column of each frame times the window.
#[inline(always)]
pub(super) fn transform(path: Path, tables: &Tables, work: &mut Work) {
    let grid = tables.grid;
    for_radix!(tables.first.radix, [3, 4, 5, 6, 7, 8, 9, 10] = FIRST, R => {
        dispatch!(path, simd => first_pass::<_, R, 2>(simd, (tables, grid), work))
    });
    for pass in &tables.middle {
        for_radix!(pass.radix, [8, 7, 6, 5, 4, 3] = MIDDLE, R => {
            dispatch!(path, simd => middle_pass::<_, R>(simd, (pass, pass.span), grid, work))
        });
    }
}

/// Each butterfly fetches `LINES` cache lines of the destination.
#[inline(always)]
pub(super) fn first_pass<S: Isa, const R: usize, const LINES: usize>(
    simd: S,
    (tables, grid): (&Tables, Grid),
    work: &mut Work,
) {
    let Work { frames, window, stride, mut destination, .. } = *work;
    assert!(grid == tables.grid && window.len() == grid.sheets() * grid.sheet_len());
    assert!(work.points.len() >= frames.count * grid.sheets() * stride && stride >= grid.sheet_len());
    assert!(frames.length <= grid.length() && work.padded.values.len() == grid.length() + BLOCK);
    let (mut butterfly, mut points) = (Butterfly::<S, R>::new(simd, &tables.first), work.points.as_mut_ptr());
    let radix = butterfly.radix();
    let places = &tables.places[..grid.rows / radix];
    let leg_len = places.len() * grid.columns;
    // A row's last vector reaches into the next row. No result depends on those lanes.
    let whole_legs = frames.length.saturating_sub(grid.sheets() * BLOCK - grid.columns) / leg_len;
    for frame in 0..frames.count {
        let frame = &frames.samples[frame * frames.hop..][..frames.length];
        let padded = work.padded.hold(frame, whole_legs * leg_len).as_ptr();
        let (mut legs, mut weights) = ([padded; R], window.as_ptr());
        // SAFETY: whole legs lie in the frame with their overhang, and the others in its padded copy. The window has a
        // row for each leg of each butterfly, and a butterfly's place has as many rows.
        unsafe {
            for (leg, start) in legs[..radix].iter_mut().enumerate() {
                *start = if leg < whole_legs { frame.as_ptr() } else { padded }.add(leg * leg_len);
            }
            for sheet in 0..grid.sheets() {
                let mut sample = sheet * BLOCK;
                for &place in places {
                    prefetch_piece::<LINES>(destination, 0);
                    let to = opaque(points.add(place as usize)).cast_mut();
                    for (leg, start) in legs[..radix].iter().enumerate() {
                        let (samples, weights) = (start.add(sample), weights.add(leg * BLOCK));
                        butterfly.set_row(
                            leg,
                            #[inline(always)]
                            |lane| load(simd, samples.add(lane)) * load(simd, weights.add(lane)),
                        );
                    }
                    butterfly.real_rows();
                    for leg in 0..radix {
                        butterfly.store_row(leg, to.add(leg * BLOCK));
                    }
                    (sample, weights) = (sample + grid.columns, weights.add(radix * BLOCK));
                    destination = destination.wrapping_add(LINES * LINE);
                }
                points = points.add(stride);
            }
        }
    }
}

#[inline(always)]
pub(super) fn middle_pass<S: Isa, const R: usize>(simd: S, (pass, span): (&Pass, usize), grid: Grid, work: &mut Work) {
    let mut butterfly = Butterfly::<S, R>::new(simd, pass);
    let (radix, leg_len, sheets) = (butterfly.radix(), span * BLOCK, work.frames.count * grid.sheets());
    assert!(span == pass.span && work.points.len() >= sheets * work.stride && work.stride >= grid.sheet_len());
    let (points, stride, all_twiddles) = (work.points.as_mut_ptr(), work.stride, pass.twiddles.as_ptr());
    for sheet in 0..sheets {
        let mut start = 0;
        while start + radix * leg_len <= grid.sheet_len() {
            // SAFETY: this group of `radix` spectra lies in the sheet, and the table has twiddles for each complex bin.
            unsafe {
                let group = points.add(sheet * stride + start);
                for lane in vectors_of_block::<S>() {
                    let first = opaque(group.add(lane)).cast_mut();
                    real_bins::<S, R, false>(simd, &mut butterfly, first, leg_len);
                    if span.is_multiple_of(2) {
                        real_bins::<S, R, true>(simd, &mut butterfly, first.add(leg_len / 2), leg_len);
                    }
                    let (mut low, mut high, mut twiddles) =
                        (first.add(BLOCK), first.add(leg_len - BLOCK), all_twiddles);
                    while low < high {
                        complex_bins(simd, &mut butterfly, (low, high), leg_len, twiddles);
                        (low, high) = (opaque(low.add(BLOCK)).cast_mut(), opaque(high.sub(BLOCK)).cast_mut());
                        twiddles = twiddles.add(radix - 1);
                    }
                }
            }
            start += radix * leg_len;
        }
    }
}

/// The first bin of each leg, or its Nyquist bin.
#[inline(always)]
unsafe fn real_bins<S: Isa, const R: usize, const NYQUIST: bool>(
    simd: S,
    butterfly: &mut Butterfly<S, R>,
    row: *mut f32,
    leg_len: usize,
) {
    // SAFETY: the caller's legs lie within the sheet.
    unsafe {
        for leg in 0..butterfly.radix() {
            butterfly.re[leg] = load(simd, row.add(leg * leg_len));
        }
        if NYQUIST {
            butterfly.between_bins()
        } else {
            butterfly.real()
        }
        for leg in 0..butterfly.radix() {
            store::<S>(row.add(leg * leg_len), butterfly.re[leg]);
        }
    }
}

/// The bin of each leg whose real part is in row `low`, and whose imaginary part is in row `high`.
#[inline(always)]
unsafe fn complex_bins<S: Isa, const R: usize>(
    simd: S,
    butterfly: &mut Butterfly<S, R>,
    (low, high): (*mut f32, *mut f32),
    leg_len: usize,
    twiddles: *const [f32; 2],
) {
    let radix = butterfly.radix();
    // SAFETY: the caller's legs lie within the sheet, and each but the first has a twiddle.
    unsafe {
        let (low, high) = (|leg: usize| low.add(leg * leg_len), |leg: usize| high.add(leg * leg_len));
        for leg in 0..radix {
            (butterfly.re[leg], butterfly.im[leg]) = (load(simd, low(leg)), load(simd, high(leg)));
            if leg > 0 {
                butterfly.twiddle(leg, Complex::splat(simd, &*twiddles.add(leg - 1)));
            }
        }
        butterfly.complex();
        unrolled!(k in ..radix / 2 + 1, R / 2 + 1 => {
            if 2 * k < radix {
                let bin = butterfly.rising(k);
                store::<S>(low(k), bin.re);
                store::<S>(high(radix - 1 - k), bin.im);
            }
            if k > 0 {
                let bin = butterfly.falling(k);
                store::<S>(high(k - 1), bin.re);
                store::<S>(low(radix - k), bin.im);
            }
        });
    }
}
