//! The one matrix product, under dense layers, convolutions and recurrent cells.
//!
//! The left matrix is never copied. Each of its rows starts at an offset into the input and is made of a few runs of
//! consecutive values, its taps, which is what a window of a convolution is.

#[cfg(target_arch = "aarch64")]
mod neon;

use std::{ops::Range, sync::Arc};

use super::vector::{Clamp, splat};
#[cfg(not(target_arch = "aarch64"))]
use super::vector::{read_clipped, write_clipped};
use crate::{
    runtime::graph::{Buffer, elements, elements_mut},
    simd::*,
};

/// Columns that are packed together.
pub(crate) const PANEL: usize = 16;
/// Rows that go through every panel while they are in the cache.
#[cfg(not(target_arch = "aarch64"))]
const ROW_BLOCK: usize = 96;

/// The right matrix, in the order in which the kernels read it.
#[derive(Clone, Default)]
pub(crate) struct Packed {
    buffer: Arc<Buffer>,
    /// Where its own values start in the buffer.
    start: usize,
    taps: usize,
    run: usize,
    columns: usize,
}

/// A right matrix, or a block of one. Each panel has `taps * run` lines of [`PANEL`] values.
#[derive(Clone, Copy)]
pub(crate) struct Panels<'a> {
    pub values: &'a [f32],
    /// Values from one panel to the next.
    pub stride: usize,
    pub taps: usize,
    pub run: usize,
    pub columns: usize,
}

/// Where the rows of the left matrix lie in a slice.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub values: &'a [f32],
    pub starts: Starts<'a>,
    /// Where each run of a row lies, from the row's start.
    pub taps: &'a [u32],
}

#[derive(Clone, Copy)]
pub(crate) enum Starts<'a> {
    Even { count: usize, step: usize },
    Listed(&'a [u32]),
}

impl<'a> Rows<'a> {
    /// Those of a plain matrix.
    pub(crate) fn dense(values: &'a [f32], count: usize, step: usize) -> Self {
        Self { values, starts: Starts::Even { count, step }, taps: &[0] }
    }

    #[inline(always)]
    pub(super) fn count(&self) -> usize {
        match self.starts {
            Starts::Even { count, .. } => count,
            Starts::Listed(starts) => starts.len(),
        }
    }

    #[inline(always)]
    pub(super) fn start(&self, row: usize) -> usize {
        match self.starts {
            Starts::Even { step, .. } => row * step,
            Starts::Listed(starts) => starts[row] as usize,
        }
    }

    /// Some of the rows, at least one.
    pub(super) fn part(self, rows: Range<usize>) -> Self {
        match self.starts {
            Starts::Even { step, .. } => Self {
                values: &self.values[rows.start * step..],
                starts: Starts::Even { count: rows.len(), step },
                ..self
            },
            Starts::Listed(starts) => Self { starts: Starts::Listed(&starts[rows]), ..self },
        }
    }

    /// The starts of `N` rows, each with `reach` readable values. Past the end, the last row repeats.
    #[inline(always)]
    pub(super) fn pointers<const N: usize>(&self, first: usize, reach: usize) -> [*const f32; N] {
        let mut pointers = [self.values.as_ptr(); N];
        for (index, pointer) in pointers.iter_mut().enumerate() {
            let start = self.start((first + index).min(self.count() - 1));
            *pointer = self.values[start..start + reach].as_ptr();
        }
        pointers
    }

    /// How far past its start a row ends.
    pub(super) fn reach(&self, run: usize) -> usize {
        self.taps.iter().max().map_or(0, |&last| last as usize + run)
    }
}

/// Where the product goes, and what happens to it on the way.
pub(crate) struct Target<'a> {
    pub values: &'a mut [f32],
    /// Values from one row to the next.
    pub step: usize,
    /// One for each column.
    pub bias: Option<&'a [f32]>,
    pub clamp: Clamp,
}

impl<'a> Target<'a> {
    pub(crate) fn plain(values: &'a mut [f32], step: usize, bias: Option<&'a [f32]>) -> Self {
        Self { values, step, bias, clamp: Clamp::default() }
    }
}

impl Packed {
    /// How many values the packed form of a matrix takes, at most.
    pub(crate) fn size(depth: usize, columns: usize) -> usize {
        depth.saturating_mul(columns + PANEL)
    }

    /// Packs `weight(k, column)`, for each `k` below `taps * run`, into the memory that this already has.
    pub(crate) fn fill(&mut self, taps: usize, run: usize, columns: usize, weight: impl Fn(usize, usize) -> f32) {
        (self.taps, self.run, self.columns) = (taps, run, columns);
        let depth = taps * run;
        if self.is_narrow() {
            // Each run is padded to whole vectors. The last one is read from further back, so its zeros come first.
            let padded = run.next_multiple_of(MAX_LANES);
            for (index, line) in self.room(columns * taps * padded).chunks_exact_mut(padded).enumerate() {
                line.fill(0.0);
                for k in 0..run {
                    let at = if k < run / MAX_LANES * MAX_LANES { k } else { k + padded - run };
                    line[at] = weight(index % taps * run + k, index / taps);
                }
            }
            return;
        }
        let values = self.room(columns.next_multiple_of(PANEL) * depth);
        for (panel, values) in values.chunks_exact_mut((depth * PANEL).max(1)).enumerate() {
            for (k, line) in values.chunks_exact_mut(PANEL).enumerate() {
                for (column, slot) in (panel * PANEL..).zip(line) {
                    *slot = if column < columns { weight(k, column) } else { 0.0 };
                }
            }
        }
    }

    fn room(&mut self, len: usize) -> &mut [f32] {
        let bytes = len * size_of::<f32>();
        if Arc::get_mut(&mut self.buffer).is_none_or(|buffer| buffer.len() < bytes) {
            self.buffer = Arc::new(Buffer::zeros(bytes));
        }
        self.start = 0;
        Arc::get_mut(&mut self.buffer).map_or(&mut [], |buffer| elements_mut(&mut buffer.bytes_mut()[..bytes]))
    }

    /// From whole panels, of a matrix that is not narrow.
    pub(super) fn from_panels(buffer: Buffer, depth: usize, columns: usize) -> Self {
        Self { buffer: Arc::new(buffer), start: 0, taps: 1, run: depth, columns }
    }

    /// Some of the columns in the same memory, for rows that are cut otherwise, if the layout allows that.
    pub(super) fn part(&self, taps: usize, run: usize, columns: Range<usize>) -> Option<Self> {
        let start = self.start + columns.start * self.depth();
        let part = Self { buffer: self.buffer.clone(), start, taps, run, columns: columns.len() };
        let fits = part.depth() == self.depth() && columns.start.is_multiple_of(PANEL) && columns.end <= self.columns;
        (fits && !self.is_narrow() && !part.is_narrow()).then_some(part)
    }

    pub(super) fn depth(&self) -> usize {
        self.taps * self.run
    }

    pub(super) fn columns(&self) -> usize {
        self.columns
    }

    #[inline]
    pub(super) fn panels(&self) -> Panels<'_> {
        let Self { ref buffer, start, taps, run, columns } = *self;
        Panels { values: &elements(buffer.bytes())[start..], stride: taps * run * PANEL, taps, run, columns }
    }

    /// With so few columns, the vectors run along the rows instead, and there are no panels.
    pub(super) fn is_narrow(&self) -> bool {
        self.columns <= 4 && self.run >= MAX_LANES
    }

    /// `target = clamp(rows × self + bias)`
    pub(crate) fn multiply(&self, rows: Rows, mut target: Target) {
        if !self.is_narrow() {
            return self.panels().multiply(rows, target, false);
        }
        dispatch!(simd => Product::new(self.panels(), &rows, &mut target, false).narrow(simd));
    }
}

impl Panels<'_> {
    /// `target = clamp(rows × self + bias)`. If it `goes_on`, what the target holds takes the place of the bias, and
    /// its rows are padded to whole panels.
    pub(super) fn multiply(self, rows: Rows, mut target: Target, goes_on: bool) {
        #[cfg(target_arch = "aarch64")]
        neon::multiply(Product::new(self, &rows, &mut target, goes_on));
        // Sixteen registers hold tiles of two vectors: a panel with AVX2, and half of one otherwise.
        #[cfg(not(target_arch = "aarch64"))]
        dispatch!(simd => Product::new(self, &rows, &mut target, goes_on).wide::<_, 1, 2, 4, 8>(simd));
    }
}

struct Product<'a, 'b> {
    right: Panels<'a>,
    rows: &'a Rows<'a>,
    reach: usize,
    target: &'a mut Target<'b>,
    goes_on: bool,
}

impl<'a, 'b> Product<'a, 'b> {
    #[inline(always)]
    fn new(right: Panels<'a>, rows: &'a Rows<'a>, target: &'a mut Target<'b>, goes_on: bool) -> Self {
        assert_eq!(rows.taps.len(), right.taps);
        Self { right, rows, reach: rows.reach(right.run), target, goes_on }
    }

    /// The parameters are the widths of the tiles, in vectors. The fewer rows a tile has, the wider it must be to
    /// keep the multipliers busy.
    #[cfg(not(target_arch = "aarch64"))]
    #[inline(always)]
    fn wide<S: Isa, const HALF: usize, const ONE: usize, const TWO: usize, const FOUR: usize>(&mut self, simd: S) {
        let (count, columns, width) = (self.rows.count(), self.right.columns, ONE * S::LANES);
        for first in (0..count).step_by(ROW_BLOCK) {
            let end = count.min(first + ROW_BLOCK);
            let mut column = 0;
            while column < columns {
                let left = columns - column;
                if end - first == 1 && left > 2 * width {
                    self.tile::<S, 1, FOUR>(simd, first, column);
                    column += 4 * width;
                } else if end - first <= 2 && left > width {
                    self.tile::<S, 2, TWO>(simd, first, column);
                    column += 2 * width;
                } else {
                    let mut row = first;
                    while row < end {
                        if left <= width / 2 && end - row > 4 {
                            self.tile::<S, 8, HALF>(simd, row, column);
                            row += 8;
                        } else if end - row > 4 {
                            self.tile::<S, 6, ONE>(simd, row, column);
                            row += 6;
                        } else {
                            self.tile::<S, 4, ONE>(simd, row, column);
                            row += 4;
                        }
                    }
                    column += width;
                }
            }
        }
    }

    /// Computes `ROWS` rows by `WIDTH` vectors. What lies past an edge repeats the edge, and is not stored.
    #[cfg(not(target_arch = "aarch64"))]
    #[inline(always)]
    fn tile<S: Isa, const ROWS: usize, const WIDTH: usize>(&mut self, simd: S, row: usize, column: usize) {
        let Panels { values, stride, taps, run, columns } = self.right;
        let left = self.rows.pointers::<ROWS>(row, self.reach);
        let (mut right, mut bias) = ([values.as_ptr(); WIDTH], [splat(simd, 0.0); WIDTH]);
        for vector in 0..WIDTH {
            let (at, per_panel) = (column + vector * S::LANES, PANEL / S::LANES);
            let panel = (at / PANEL).min((columns - 1) / PANEL);
            // Written so that the compiler sees one pointer for each panel.
            right[vector] = match vector % per_panel.min(WIDTH) {
                within if within > 0 && WIDTH * S::LANES >= PANEL => right[vector - 1].wrapping_add(S::LANES),
                _ => values[panel * stride..][..taps * run * PANEL].as_ptr().wrapping_add(at % PANEL),
            };
            if let Some(all) = self.target.bias.filter(|_| at < columns) {
                bias[vector] = read_clipped(simd, all, at);
            }
        }
        let (mut sums, mut line) = ([bias; ROWS], 0);
        if self.goes_on {
            let Target { values: ref from, step, .. } = *self.target;
            for (index, sums) in sums.iter_mut().enumerate() {
                let from = &from[(row + index).min(self.rows.count() - 1) * step..][..columns.next_multiple_of(PANEL)];
                for (vector, sum) in sums.iter_mut().enumerate() {
                    *sum = super::vector::read(simd, from, (column + vector * S::LANES).min(from.len() - S::LANES));
                }
            }
        }
        for &tap in self.rows.taps {
            for k in tap as usize..tap as usize + run {
                let mut weights = bias;
                for vector in 0..WIDTH {
                    // SAFETY: each panel has `taps * run` lines, and the vector lies within its line.
                    weights[vector] = unsafe { load(simd, right[vector].add(line)) };
                }
                for index in 0..ROWS {
                    // SAFETY: `k` is below the reach, which `pointers` has checked.
                    let value = splat(simd, unsafe { *left[index].add(k) });
                    for vector in 0..WIDTH {
                        sums[index][vector] = value.mul_add(weights[vector], sums[index][vector]);
                    }
                }
                line += PANEL;
            }
        }
        let Target { values: ref mut to, step, clamp, .. } = *self.target;
        if row + ROWS <= self.rows.count() && column + WIDTH * S::LANES <= columns {
            let to = to[row * step + column..][..(ROWS - 1) * step + WIDTH * S::LANES].as_mut_ptr();
            for (index, sums) in sums.iter().enumerate() {
                for (vector, sum) in sums.iter().enumerate() {
                    // SAFETY: within the slice that was just taken.
                    unsafe { store::<S>(to.add(index * step + vector * S::LANES), clamp.apply(simd, *sum)) };
                }
            }
            return;
        }
        // A copy, so that the sums themselves stay in registers.
        let mut spilled = [[splat(simd, 0.0); WIDTH]; ROWS];
        for (spilled, sum) in spilled.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
            *spilled = clamp.apply(simd, *sum);
        }
        for (row, sums) in (row..self.rows.count()).zip(&spilled) {
            let to = &mut to[row * step..][..columns];
            for (at, sum) in (column..columns).step_by(S::LANES).zip(sums) {
                write_clipped::<S>(to, at, *sum);
            }
        }
    }

    #[inline(always)]
    fn narrow<S: Isa>(&mut self, simd: S) {
        const ROWS: usize = 8;
        let Panels { values, taps, run, columns, .. } = self.right;
        let (padded, count) = (run.next_multiple_of(MAX_LANES), self.rows.count());
        for first in (0..count).step_by(ROWS) {
            let left = self.rows.pointers::<ROWS>(first, self.reach);
            for column in 0..columns {
                let mut sums = [splat(simd, 0.0); ROWS];
                for (&tap, line) in self.rows.taps.iter().zip(values[column * taps * padded..].chunks_exact(padded)) {
                    for (index, weights) in line.chunks_exact(MAX_LANES).enumerate() {
                        let at = tap as usize + (index * MAX_LANES).min(run - MAX_LANES);
                        for part in 0..MAX_LANES / S::LANES {
                            let weights = super::vector::read(simd, weights, part * S::LANES);
                            for (sum, left) in sums.iter_mut().zip(left) {
                                // SAFETY: the vector ends within the run, and so within the checked reach.
                                *sum = unsafe { load(simd, left.add(at + part * S::LANES)) }.mul_add(weights, *sum);
                            }
                        }
                    }
                }
                let Target { values: ref mut to, step, bias, clamp } = *self.target;
                let mut totals = [bias.map_or(0.0, |bias| bias[column]); ROWS];
                for (total, sum) in totals.iter_mut().zip(sums) {
                    *total += sum.reduce_sum();
                }
                for (row, total) in (first..count).zip(totals) {
                    to[row * step + column] = clamp.apply(simd, splat(simd, total))[0];
                }
            }
        }
    }
}
