//! The one matrix product, under dense layers, convolutions and recurrent cells.
//!
//! The left matrix is never copied. Each of its rows starts at an offset into the input and is made of a few runs of
//! consecutive values, its taps, which is what a window of a convolution is.

#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "aarch64")]
mod neon;
mod product;

use std::{ops::Range, sync::Arc};

use product::Product;

use super::vector::Clamp;
use crate::{
    runtime::graph::{Buffer, elements, elements_mut},
    simd::*,
};

/// Columns that are packed together.
pub(crate) const PANEL: usize = 16;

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
        #[cfg(target_arch = "x86_64")]
        if rows.count() >= avx512::FEWEST_ROWS && self.columns > PANEL / 2 && has_avx512() {
            // SAFETY: the CPU has the instructions.
            return unsafe { avx512::multiply(&mut Product::new(self, &rows, &mut target, goes_on)) };
        }
        #[cfg(target_arch = "aarch64")]
        neon::multiply(Product::new(self, &rows, &mut target, goes_on));
        // Sixteen registers hold tiles of two vectors: a panel with AVX2, and half of one otherwise.
        #[cfg(not(target_arch = "aarch64"))]
        dispatch!(simd => Product::new(self, &rows, &mut target, goes_on).wide::<_, 1, 2, 4, 8>(simd));
    }
}
