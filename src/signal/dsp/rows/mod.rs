//! Stages that stay within a row, planned to run back to back on a block that fits the cache.

mod banded;
mod map;

use std::mem::swap;

use banded::Banded;
use map::Logarithm;
pub(crate) use map::apply_maps;

use super::{Map, Matrix, Shape, Stage};
use crate::{
    error::Result,
    simd::{Aligned, Isa, MAX_LANES, dispatch, store},
};

/// Values in a block of rows.
const BLOCK_VALUES: usize = 2048;

#[derive(Debug)]
enum Op {
    Maps(Vec<Map>),
    /// `(x - mean) / std` for each value of a row.
    Normalize(Vec<(f32, f32)>),
    Matrix(Banded),
    Select(Vec<usize>),
    Magnitude,
    AppendEnergy,
}

impl Op {
    fn in_place(&self) -> bool {
        matches!(self, Self::Maps(_) | Self::Normalize(_))
    }
}

/// How a block lies in memory: `[rows, values]`, or `[values, rows]` with a row in each lane.
#[derive(Clone, Copy)]
struct Block {
    rows: usize,
    per_lane: bool,
}

impl Block {
    fn at(self, row: usize, value: usize, width: usize) -> usize {
        if self.per_lane { value * self.rows + row } else { row * width + value }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Buffers {
    current: Aligned,
    next: Aligned,
}

#[derive(Debug)]
pub(crate) struct RowOps {
    /// Each with the width of the rows that it gives.
    ops: Vec<(Op, usize)>,
    width_in: usize,
    width_out: usize,
    widest: usize,
    block_rows: usize,
    /// How many of the first operations run before the rows reach the output, where the rest run in place.
    buffered: usize,
}

impl RowOps {
    /// Plans the leading stages that stay within a row, and moves `stages` and `shape` past them.
    pub(crate) fn take(stages: &mut &[Stage], shape: &mut Shape) -> Result<Self> {
        let (width_in, mut ops) = (shape.width(), Vec::new());
        while let [stage, rest @ ..] = *stages {
            let (complex, mut next, mut rest) = (shape.is_complex(), shape.after(stage)?, rest);
            let parts = if complex { 2 } else { 1 };
            let op = match stage {
                Stage::Map(map) => Op::Maps(vec![*map]),
                Stage::Abs if complex => Op::Magnitude,
                Stage::Abs => Op::Maps(vec![Map::Abs]),
                Stage::Real if complex => Op::Select((0..shape.bins).map(|bin| 2 * bin).collect()),
                Stage::Real => Op::Maps(Vec::new()),
                Stage::Select(bins) => Op::Select(bins.iter().flat_map(|bin| bin * parts..(bin + 1) * parts).collect()),
                Stage::Normalize(pairs) => Op::Normalize(pairs.clone()),
                Stage::Conjugate(from) => {
                    let sign = |value: usize| if value % 2 == 1 && value / 2 >= *from { -1.0 } else { 1.0 };
                    Op::Normalize((0..shape.width()).map(|value| (0.0, sign(value))).collect())
                }
                Stage::AppendEnergy => Op::AppendEnergy,
                Stage::Matrix(matrix) => {
                    // Bins that are dropped at once, as after a DCT, are never computed.
                    let mut kept: Vec<_> = (0..matrix.outputs).collect();
                    if let [select @ Stage::Select(bins), later @ ..] = rest {
                        (next, rest) = (next.after(select)?, later);
                        kept.clone_from(bins);
                    }
                    Op::Matrix(Banded::new(&columns(matrix, &kept, parts)))
                }
                Stage::ComplexMatrix(complex) => Op::Matrix(Banded::new(&complex.matrix)),
                _ => break,
            };
            match (ops.last_mut(), op) {
                (Some((Op::Maps(maps), _)), Op::Maps(more)) => maps.extend(more),
                (_, op) => ops.push((op, next.width())),
            }
            (*stages, *shape) = (rest, next);
        }
        fuse_logarithms(&mut ops);
        let widest = ops.iter().map(|(_, width)| *width).fold(width_in, usize::max);
        let buffered = ops.iter().rposition(|(op, _)| !op.in_place()).map_or(0, |last| last + 1);
        Ok(Self {
            ops,
            width_in,
            width_out: shape.width(),
            widest,
            block_rows: (BLOCK_VALUES / widest).max(1),
            buffered,
        })
    }

    pub(crate) fn width_in(&self) -> usize {
        self.width_in
    }

    pub(crate) fn width_out(&self) -> usize {
        self.width_out
    }

    pub(crate) fn has_matrix(&self) -> bool {
        self.ops.iter().any(|(op, _)| matches!(op, Op::Matrix(_)))
    }

    /// The most rows that [`Self::run_on_rows`] takes.
    pub(crate) fn block_rows(&self) -> usize {
        self.block_rows
    }

    pub(crate) fn buffers(&self) -> Buffers {
        let lane_block = self.widest.next_multiple_of(MAX_LANES) * MAX_LANES;
        let values = if self.buffered == 0 { 0 } else { lane_block.max(BLOCK_VALUES) };
        Buffers { current: Aligned::zeros(values), next: Aligned::zeros(values) }
    }

    /// Where to write `rows` rows for [`Self::run_on_rows`].
    pub(crate) fn source<'a>(&self, rows: usize, out: &'a mut [f32], buffers: &'a mut Buffers) -> &'a mut [f32] {
        if self.buffered == 0 { out } else { &mut buffers.current[..rows * self.width_in] }
    }

    /// Where to write `[values, lanes]` for [`Self::run_on_lanes`].
    pub(crate) fn lane_source<'a>(&self, buffers: &'a mut Buffers) -> &'a mut [f32] {
        &mut buffers.current
    }

    #[inline(always)]
    pub(crate) fn run_on_row(&self, out: &mut [f32], buffers: &mut Buffers) {
        match &self.ops[..] {
            [(Op::Matrix(banded), _)] => banded.run_on_row(&buffers.current, out),
            _ => self.run_on_rows(1, &[], out, buffers),
        }
    }

    pub(crate) fn run_on_rows(&self, rows: usize, energies: &[f32], out: &mut [f32], buffers: &mut Buffers) {
        let block = Block { rows, per_lane: false };
        if let [earlier @ .., last] = &self.ops[..self.buffered] {
            let (from, width) = self.run_buffered(earlier, block, energies, buffers);
            run_across(last, block, (from, width), energies, out);
        }
        for (op, width) in &self.ops[self.buffered..] {
            run_in_place(op, block, *width, out);
        }
    }

    /// Runs on a row in each lane, and writes them out as ordinary rows.
    pub(crate) fn run_on_lanes(&self, energies: &[f32], out: &mut [f32], buffers: &mut Buffers) {
        let block = Block { rows: energies.len(), per_lane: true };
        let (from, width) = self.run_buffered(&self.ops, block, energies, buffers);
        dispatch!(simd => transpose(simd, from, width, out));
    }

    #[inline]
    fn run_buffered<'a>(
        &self,
        ops: &[(Op, usize)],
        block: Block,
        energies: &[f32],
        buffers: &'a mut Buffers,
    ) -> (&'a [f32], usize) {
        let (mut current, mut next, mut width) = (&mut buffers.current[..], &mut buffers.next[..], self.width_in);
        for entry in ops {
            if entry.0.in_place() {
                run_in_place(&entry.0, block, width, &mut current[..block.rows * width]);
            } else {
                run_across(entry, block, (current, width), energies, next);
                swap(&mut current, &mut next);
            }
            width = entry.1;
        }
        (current, width)
    }
}

/// Moves each logarithm that follows a matrix into it.
fn fuse_logarithms(ops: &mut Vec<(Op, usize)>) {
    for index in 1..ops.len() {
        if let [(Op::Matrix(banded), _), (Op::Maps(maps), _)] = &mut ops[index - 1..=index]
            && let Some((logarithm, rest)) = Logarithm::take(maps)
        {
            (banded.logarithm, *maps) = (Some(logarithm), rest.to_vec());
        }
    }
    ops.retain(|(op, _)| !matches!(op, Op::Maps(maps) if maps.is_empty()));
}

/// The chosen columns of a matrix, spread so that real and imaginary parts stay apart when `parts` is 2.
fn columns(matrix: &Matrix, kept: &[usize], parts: usize) -> Matrix {
    let (inputs, outputs) = (matrix.inputs * parts, kept.len() * parts);
    let mut weights = vec![0.0; inputs * outputs];
    for (input, row) in weights.chunks_exact_mut(outputs).enumerate() {
        let source = &matrix.weights[input / parts * matrix.outputs..];
        row[input % parts..].iter_mut().step_by(parts).zip(kept).for_each(|(slot, output)| *slot = source[*output]);
    }
    Matrix { inputs, outputs, weights }
}

#[inline]
fn run_in_place(op: &Op, block: Block, width: usize, values: &mut [f32]) {
    match op {
        Op::Maps(maps) => apply_maps(maps, values),
        Op::Normalize(pairs) if block.per_lane => {
            for (lanes, (mean, std)) in values.chunks_exact_mut(block.rows).zip(pairs) {
                lanes.iter_mut().for_each(|value| *value = (*value - mean) / std);
            }
        }
        Op::Normalize(pairs) => {
            for row in values.chunks_exact_mut(width) {
                row.iter_mut().zip(pairs).for_each(|(value, (mean, std))| *value = (*value - mean) / std);
            }
        }
        _ => debug_assert!(!op.in_place()),
    }
}

#[inline]
fn run_across((op, width): &(Op, usize), block: Block, source: (&[f32], usize), energies: &[f32], to: &mut [f32]) {
    match op {
        Op::Matrix(banded) if block.per_lane => banded.run_on_lanes(source.0, to),
        Op::Matrix(banded) => banded.run_on_rows(block.rows, source.0, to),
        _ => rearrange(op, block, source, energies, (to, *width)),
    }
}

#[inline(never)]
fn rearrange(
    op: &Op,
    block: Block,
    (from, width_in): (&[f32], usize),
    energies: &[f32],
    (to, width): (&mut [f32], usize),
) {
    for row in 0..block.rows {
        let get = |value: usize| from[block.at(row, value, width_in)];
        for value in 0..width {
            to[block.at(row, value, width)] = match op {
                Op::Select(values) => get(values[value]),
                Op::Magnitude => (get(2 * value).powi(2) + get(2 * value + 1).powi(2)).sqrt(),
                Op::AppendEnergy if value == width_in => energies[row],
                _ => get(value),
            };
        }
    }
}

/// `[width, lanes]` to `[lanes, width]`.
#[inline(always)]
fn transpose<S: Isa>(simd: S, from: &[f32], width: usize, to: &mut [f32]) {
    assert!(from.len() >= width * S::LANES && to.len() == width * S::LANES);
    if width < S::LANES {
        return to.iter_mut().enumerate().for_each(|(at, slot)| *slot = from[at % width * S::LANES + at / width]);
    }
    // SAFETY: each vector of values lies within the width, for which both slices were measured.
    unsafe {
        for vector in 0..width / S::LANES {
            transpose_square(simd, from.as_ptr(), vector * S::LANES, width, to.as_mut_ptr());
        }
        if !width.is_multiple_of(S::LANES) {
            transpose_square(simd, from.as_ptr(), width - S::LANES, width, to.as_mut_ptr());
        }
    }
}

/// As many values as a vector has lanes, from `first` on.
#[inline(always)]
unsafe fn transpose_square<S: Isa>(simd: S, from: *const f32, first: usize, width: usize, to: *mut f32) {
    for four in 0..S::LANES / 4 {
        // SAFETY: the caller keeps these values within the width.
        unsafe {
            let rows = simd.load_columns(|value| from.add((first + value) * S::LANES + 4 * four));
            for (row, values) in rows.into_iter().enumerate() {
                store::<S>(to.add((4 * four + row) * width + first), values);
            }
        }
    }
}
