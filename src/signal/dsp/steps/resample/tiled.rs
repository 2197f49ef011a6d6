//! The usual resampling kernel: a tile of consecutive outputs is a banded matrix times the inputs under it.
//!
//! The weights repeat after a period, so several periods share each load of them.

use std::ops::Range;

use super::filter::{Filter, greatest_common_divisor};
use crate::{
    signal::dsp::steps::Rows,
    simd::{Aligned, Isa, MAX_LANES, Path, SimdBase, SimdFloat, SimdMask, Vector, dispatch, load},
};

const MOST_WEIGHTS: usize = 1 << 21;
/// Periods that share a load of weights: with two vectors and two sums each, they fill sixteen registers.
const TOGETHER: usize = 3;

#[derive(Debug)]
pub(super) struct Tiled {
    path: Path,
    /// Outputs and inputs in a period.
    outputs: usize,
    inputs: usize,
    /// The most periods that are staged at once.
    periods: usize,
    /// For each tile, its first input, counted from the period's first.
    starts: Vec<usize>,
    /// Inputs under each tile: an even number.
    depth: usize,
    /// `[tiles, depth, two vectors]`
    weights: Aligned,
}

impl Tiled {
    /// `None` if the table would be too large.
    pub fn new(filter: &Filter) -> Option<Self> {
        let path = Path::best();
        let tile = 2 * path.lanes() as i64;
        // A short period is repeated until it fills whole tiles.
        let repeats = if filter.up < 4 * tile { tile / greatest_common_divisor(filter.up, tile) } else { 1 };
        let (outputs, inputs) = (filter.up * repeats, filter.down * repeats);
        let spread = ((tile - 1) * filter.down / filter.up + 1) as usize;
        let depth = (filter.taps() + spread).next_multiple_of(2);
        let count = (outputs as usize).next_multiple_of(tile as usize).checked_mul(depth)?;
        if count > MOST_WEIGHTS {
            return None;
        }
        let mut weights = Aligned::zeros(count);
        let place = |output: i64, tap: i64| {
            let under_tile = filter.first_tap(output) + tap - filter.first_tap(output - output % tile);
            ((output / tile * depth as i64 + under_tile) * tile + output % tile) as usize
        };
        for output in 0..outputs {
            for tap in 0..filter.taps() as i64 {
                weights[place(output, tap)] = match output < filter.up {
                    true => filter.weight(output, filter.first_tap(output) + tap),
                    false => weights[place(output - filter.up, tap)],
                };
            }
        }
        let start = |output| (filter.first_tap(output) - filter.first_tap(0)) as usize;
        let starts = (0..outputs).step_by(tile as usize).map(start).collect();
        let periods = TOGETHER * (1024 / inputs.max(outputs) as usize).max(1);
        Some(Self { path, outputs: outputs as usize, inputs: inputs as usize, periods, starts, depth, weights })
    }

    pub fn group(&self) -> usize {
        TOGETHER * self.outputs
    }

    pub fn staged_len(&self) -> usize {
        self.periods * self.inputs + self.depth
    }

    pub fn run(&self, filter: &Filter, input: &Rows, mut first: i64, mut out: &mut [f32], staged: &mut [f32]) {
        while !out.is_empty() {
            let skipped = (first % self.outputs as i64) as usize;
            let block;
            (block, out) = out.split_at_mut(out.len().min(self.periods * self.outputs - skipped));
            let periods = (skipped + block.len()).div_ceil(self.outputs);
            // Inputs that are not held are zeros: past an edge of the signal, or under outputs that are not kept.
            let staged = &mut staged[..periods * self.inputs + self.depth];
            input.copy_with_zeros(filter.first_tap(first - skipped as i64), staged);
            dispatch!(self.path, simd => self.run_periods(simd, filter, staged, skipped, block));
            first += block.len() as i64;
        }
    }

    /// Fills `out` with the outputs of the staged periods, from output `skipped` on.
    #[inline(always)]
    fn run_periods<S: Isa>(&self, simd: S, filter: &Filter, staged: &[f32], skipped: usize, out: &mut [f32]) {
        let (width, end) = (2 * S::LANES, skipped + out.len());
        for (tile, (start, weights)) in
            self.starts.iter().zip(self.weights.chunks_exact(self.depth * width)).enumerate()
        {
            let phases = tile * width..self.outputs.min((tile + 1) * width);
            let mut period = usize::from(phases.end <= skipped);
            let periods = end.saturating_sub(phases.start).div_ceil(self.outputs);
            while period < periods {
                let inputs = &staged[period * self.inputs + start..];
                let mut sums = [[Vector::<S>::splat(simd, 0.0); 2]; TOGETHER];
                let count = if periods - period >= TOGETHER { TOGETHER } else { 1 };
                if count == TOGETHER {
                    sums = products::<S, TOGETHER>(simd, weights, inputs, self.inputs);
                } else {
                    sums[0] = products::<S, 1>(simd, weights, inputs, 0)[0];
                }
                for (offset, [low, high]) in sums.into_iter().enumerate().take(count) {
                    let mut values = [0.0; 2 * MAX_LANES];
                    low.store_slice(&mut values[..S::LANES]);
                    high.store_slice(&mut values[S::LANES..width]);
                    if (low + high).is_nan().any_true() {
                        let inputs = &inputs[offset * self.inputs..];
                        without_zero_weights(simd, filter, phases.clone(), weights, inputs, &mut values);
                    }
                    let at = (period + offset) * self.outputs + phases.start;
                    let kept = at.max(skipped)..end.min(at + phases.len());
                    let to = &mut out[kept.start - skipped..kept.end - skipped];
                    if to.len() == width {
                        to[..width].copy_from_slice(&values[..width]);
                    } else {
                        to.copy_from_slice(&values[kept.start - at..kept.end - at]);
                    }
                }
                period += count;
            }
        }
    }
}

/// A tile of outputs for each of `N` periods. Even and odd inputs have their own sums, which halves the latency.
#[inline(always)]
fn products<S: Isa, const N: usize>(simd: S, weights: &[f32], inputs: &[f32], period: usize) -> [[Vector<S>; 2]; N] {
    let depth = weights.len() / (2 * S::LANES);
    assert!(inputs.len() >= (N - 1) * period + depth);
    let mut sums = [[[Vector::<S>::splat(simd, 0.0); 2]; N]; 2];
    for pair in 0..depth / 2 {
        for (parity, sums) in sums.iter_mut().enumerate() {
            let row = 2 * pair + parity;
            // SAFETY: `row` is below `depth`, for which both slices were measured above.
            unsafe {
                let at = weights.as_ptr().add(row * 2 * S::LANES);
                let (low, high) = (load(simd, at), load(simd, at.add(S::LANES)));
                for (index, sum) in sums.iter_mut().enumerate() {
                    let input = Vector::<S>::splat(simd, *inputs.as_ptr().add(index * period + row));
                    *sum = [low.mul_add(input, sum[0]), high.mul_add(input, sum[1])];
                }
            }
        }
    }
    let [mut even, odd] = sums;
    for (even, odd) in even.iter_mut().zip(odd) {
        *even = [even[0] + odd[0], even[1] + odd[1]];
    }
    even
}

/// The same sums over each output's own taps, so that a NaN under a neighbour's tap does not reach it.
#[inline(always)]
fn without_zero_weights<S: Isa>(
    simd: S,
    filter: &Filter,
    phases: Range<usize>,
    weights: &[f32],
    inputs: &[f32],
    values: &mut [f32],
) {
    let tile_start = filter.first_tap(phases.start as i64);
    for (lane, phase) in phases.enumerate() {
        let first = (filter.first_tap(phase as i64) - tile_start) as usize;
        let mut sums = [Vector::<S>::splat(simd, 0.0); 2];
        for row in first..first + filter.taps() {
            let weight = Vector::<S>::splat(simd, weights[row * 2 * S::LANES + lane]);
            sums[row % 2] = weight.mul_add(inputs[row], sums[row % 2]);
        }
        values[lane] = sums[0][0] + sums[1][0];
    }
}
