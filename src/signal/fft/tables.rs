//! The twiddles and the order of the passes, which are the same on every CPU.
//!
//! A frame is read as rows of as many columns as the last radix. Every pass but the last runs down the columns, in
//! place and by decimation in time, so a vector holds part of a row and nothing is shuffled. Each column's spectrum is
//! that of real numbers, and lies as `re 0, re 1, … im 2, im 1`. The last pass runs across the rows.

use std::f64::consts::PI;

use super::factors::{BLOCK, Factors};
use crate::simd::{Aligned, Isa};

/// The first lane of each vector in a block.
#[inline(always)]
pub(super) fn vectors_of_block<S: Isa>() -> impl Iterator<Item = usize> {
    (0..BLOCK / S::LANES).map(|vector| vector * S::LANES)
}

/// `e^(-iπ · steps / half_turn)` as its real and imaginary part, exact on the axes and alike in all quadrants.
pub(super) fn turn(steps: u64, half_turn: u64) -> [f32; 2] {
    let sine = |quarter_steps: u64| {
        let (half, within) = (quarter_steps / (2 * half_turn), quarter_steps % (2 * half_turn));
        let size = libm::sin(PI * within.min(2 * half_turn - within) as f64 / (2 * half_turn) as f64) as f32;
        if half.is_multiple_of(2) { size } else { -size }
    };
    [sine(2 * steps + half_turn), -sine(2 * steps)]
}

/// Joins `radix` spectra of `span` points each.
#[derive(Debug)]
pub(super) struct Pass {
    pub radix: usize,
    pub span: usize,
    /// For each bin of the butterfly and each point halfway between two, the turn of each leg from 1 to below the middle.
    pub turns: Vec<[f32; 2]>,
    /// For each complex bin of a spectrum, from bin 1, a twiddle for each leg but the first.
    pub twiddles: Vec<[f32; 2]>,
}

impl Pass {
    fn new(radix: usize, span: usize) -> Self {
        let of_half_bins =
            |half_bins: usize| (1..radix.div_ceil(2)).map(move |leg| turn((half_bins * leg) as u64, radix as u64));
        let turns = (0..=radix).flat_map(of_half_bins).collect();
        let of_bin = |bin: usize| (1..radix).map(move |leg| turn((2 * bin * leg) as u64, (radix * span) as u64));
        Self { radix, span, turns, twiddles: (1..span.div_ceil(2)).flat_map(of_bin).collect() }
    }
}

/// How a frame is read. Kernels take it by value, so that they can be compiled for one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Grid {
    pub rows: usize,
    pub columns: usize,
}

impl Grid {
    #[inline(always)]
    pub fn length(self) -> usize {
        self.rows * self.columns
    }

    /// Each block of columns lies apart, as a sheet of `[rows, BLOCK]`.
    #[inline(always)]
    pub fn sheets(self) -> usize {
        self.columns.div_ceil(BLOCK)
    }

    #[inline(always)]
    pub fn sheet_len(self) -> usize {
        self.rows * BLOCK
    }

    /// The bins of a column's spectrum but the first and the Nyquist bin, which are real.
    #[inline(always)]
    pub fn complex_rows(self) -> usize {
        (self.rows - 1) / 2
    }

    /// The first of each block of those. The last block overlaps the one before.
    #[inline(always)]
    pub fn block_start(self, block: usize) -> usize {
        1 + (block * BLOCK).min(self.complex_rows().saturating_sub(BLOCK))
    }
}

#[derive(Debug)]
pub(super) struct Tables {
    pub grid: Grid,
    pub first: Pass,
    pub middle: Vec<Pass>,
    pub last: Pass,
    /// For each butterfly of the first pass, where its results begin among a sheet's values.
    pub places: Vec<u32>,
    /// The last pass's twiddles for each block of bins and each leg but the first: real parts, then imaginary parts.
    pub twiddle_blocks: Aligned,
}

impl Tables {
    pub fn new(factors: &Factors) -> Self {
        let grid = Grid { rows: factors.rows(), columns: factors.last };
        let (first, last) = (Pass::new(factors.first, 1), Pass::new(factors.last, factors.rows()));
        let (mut middle, mut span) = (Vec::new(), first.radix);
        for &radix in &factors.middle {
            middle.push(Pass::new(radix, span));
            span *= radix;
        }
        let place = |mut row: usize| {
            let mut place = 0;
            for pass in middle.iter().rev() {
                place += row % pass.radix * pass.span;
                row /= pass.radix;
            }
            (place * BLOCK) as u32
        };
        let places = (0..last.span / first.radix).map(place).collect();

        let (legs, mut blocks) = (last.radix - 1, Vec::new());
        for block in 0..grid.complex_rows().div_ceil(BLOCK) {
            for (leg, part) in (0..legs).flat_map(|leg| [(leg, 0), (leg, 1)]) {
                let twiddle = |lane: usize| last.twiddles.get((grid.block_start(block) + lane - 1) * legs + leg);
                blocks.extend((0..BLOCK).map(|lane| twiddle(lane).map_or(0.0, |parts| parts[part])));
            }
        }
        Self { grid, first, middle, last, places, twiddle_blocks: blocks[..].into() }
    }

    /// A window in the order in which the first pass reads it, with zeros where it has no weight.
    pub fn arrange(&self, weights: &[f32]) -> Aligned {
        let (columns, butterflies, legs) = (self.last.radix, self.places.len(), self.first.radix);
        let mut arranged = Aligned::zeros(self.grid.sheets() * self.grid.sheet_len());
        for (row, weights) in weights.chunks(columns).enumerate() {
            let place = (row % butterflies * legs + row / butterflies) * BLOCK;
            for (sheet, weights) in weights.chunks(BLOCK).enumerate() {
                arranged[sheet * self.grid.sheet_len() + place..][..weights.len()].copy_from_slice(weights);
            }
        }
        arranged
    }
}
