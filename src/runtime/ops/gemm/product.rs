//! The loops of one product: tiles of sums that stay in registers, and dot products for very few columns.

#[cfg(not(target_arch = "aarch64"))]
use super::PANEL;
use super::{Panels, Rows, Target};
#[cfg(not(target_arch = "aarch64"))]
use crate::runtime::ops::vector::{read_clipped, write_clipped};
use crate::{
    runtime::ops::vector::{self, splat},
    simd::*,
};

/// Rows that go through every panel while they are in the cache.
#[cfg(not(target_arch = "aarch64"))]
const ROW_BLOCK: usize = 96;

pub(super) struct Product<'a, 'b> {
    pub right: Panels<'a>,
    pub rows: &'a Rows<'a>,
    pub reach: usize,
    pub target: &'a mut Target<'b>,
    pub goes_on: bool,
}

impl<'a, 'b> Product<'a, 'b> {
    #[inline(always)]
    pub(super) fn new(right: Panels<'a>, rows: &'a Rows<'a>, target: &'a mut Target<'b>, goes_on: bool) -> Self {
        assert_eq!(rows.taps.len(), right.taps);
        Self { right, rows, reach: rows.reach(right.run), target, goes_on }
    }

    /// The parameters are the widths of the tiles, in vectors. The fewer rows a tile has, the wider it must be to
    /// keep the multipliers busy.
    #[cfg(not(target_arch = "aarch64"))]
    #[inline(always)]
    pub(super) fn wide<S: Isa, const HALF: usize, const ONE: usize, const TWO: usize, const FOUR: usize>(
        &mut self,
        simd: S,
    ) {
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
                    *sum = vector::read(simd, from, (column + vector * S::LANES).min(from.len() - S::LANES));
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
    pub(super) fn narrow<S: Isa>(&mut self, simd: S) {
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
                            let weights = vector::read(simd, weights, part * S::LANES);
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
