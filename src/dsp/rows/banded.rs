//! A matrix whose columns are mostly zeros, such as mel bands.
//!
//! Both kernels add each output's products in the order of its inputs, with the same padding, so their bits agree.

use crate::{
    dsp::Matrix,
    simd::{Aligned, Isa, MAX_LANES, Path, SimdBase, SimdFloat, Vector, dispatch, load, store, store_partial},
};

/// As many outputs as a vector has lanes. Each reads `taps` consecutive inputs from its own start.
#[derive(Debug)]
struct Group {
    starts: [u32; MAX_LANES],
    /// A multiple of four, unless the starts are `shared`.
    taps: usize,
    shared: bool,
}

#[derive(Debug)]
pub(super) struct Banded {
    path: Path,
    inputs: usize,
    outputs: usize,
    groups: Vec<Group>,
    /// `[taps, lanes]` for each group.
    weights: Aligned,
}

impl Banded {
    pub fn new(matrix: &Matrix) -> Self {
        let (path, &Matrix { inputs, outputs, .. }) = (Path::best(), matrix);
        let weight =
            |input: usize, output: usize| if output < outputs { matrix.weights[input * outputs + output] } else { 0.0 };
        let mut spans = vec![None; outputs];
        for (input, row) in matrix.weights.chunks_exact(outputs).enumerate() {
            for (span, _) in spans.iter_mut().zip(row).filter(|(_, weight)| **weight != 0.0) {
                span.get_or_insert(input..input).end = input + 1;
            }
        }
        let (mut groups, mut weights) = (Vec::new(), Vec::new());
        for (index, spans) in spans.chunks(path.lanes()).enumerate() {
            let used = || spans.iter().flatten();
            let first = used().map(|span| span.start).min().unwrap_or(0);
            // An empty band still reads an input, so that a frame of NaN gives NaN there as it does in the frameworks.
            let union = used().map(|span| span.end).max().unwrap_or(1) - first;
            let widest = used().map(|span| span.len()).max().unwrap_or(1).next_multiple_of(4);
            let shared = union <= widest + widest / 4;
            let mut group = Group { starts: [first as u32; MAX_LANES], taps: union, shared };
            if !shared {
                group.taps = widest;
                for (lane, start) in group.starts.iter_mut().enumerate() {
                    let own = spans.get(lane).and_then(Option::as_ref).map_or(first, |span| span.start);
                    *start = own.min(inputs - widest) as u32;
                }
            }
            for tap in 0..group.taps {
                let lanes = group.starts[..path.lanes()].iter().enumerate();
                weights.extend(lanes.map(|(lane, start)| weight(*start as usize + tap, index * path.lanes() + lane)));
            }
            groups.push(group);
        }
        Self { path, inputs, outputs, groups, weights: weights[..].into() }
    }

    /// `[rows, inputs]` to `[rows, outputs]`.
    pub fn run_on_rows(&self, rows: usize, from: &[f32], to: &mut [f32]) {
        dispatch!(self.path, simd => for row in 0..rows {
            self.row(simd, &from[row * self.inputs..][..self.inputs], &mut to[row * self.outputs..][..self.outputs]);
        });
    }

    /// `[inputs, lanes]` to `[outputs, lanes]`, where `to` has room for whole groups.
    pub fn run_on_lanes(&self, from: &[f32], to: &mut [f32]) {
        dispatch!(self.path, simd => self.lanes(simd, from, to));
    }

    #[inline(always)]
    fn row<S: Isa>(&self, simd: S, from: &[f32], to: &mut [f32]) {
        assert!(from.len() == self.inputs);
        let mut weights = self.weights.as_ptr();
        for (group, to) in self.groups.iter().zip(to.chunks_mut(S::LANES)) {
            let mut sum = Vector::<S>::splat(simd, 0.0);
            // SAFETY: every start plus the taps is within the inputs, and there is a vector of weights for each tap.
            unsafe {
                if group.shared {
                    for tap in 0..group.taps {
                        sum = load(simd, weights).mul_add(*from.as_ptr().add(group.starts[0] as usize + tap), sum);
                        weights = weights.add(S::LANES);
                    }
                } else {
                    for four in 0..group.taps / 4 {
                        let inputs = from.as_ptr().add(4 * four);
                        for column in simd.load_columns(|lane| inputs.add(group.starts[lane] as usize)) {
                            sum = load(simd, weights).mul_add(column, sum);
                            weights = weights.add(S::LANES);
                        }
                    }
                }
            }
            if to.len() == S::LANES { sum.store_slice(to) } else { store_partial::<S>(to, sum) }
        }
    }

    #[inline(always)]
    fn lanes<S: Isa>(&self, simd: S, from: &[f32], to: &mut [f32]) {
        assert!(from.len() >= self.inputs * S::LANES && to.len() >= self.groups.len() * S::LANES * S::LANES);
        let (mut weights, mut to) = (self.weights.as_ptr(), to.as_mut_ptr());
        for group in &self.groups {
            let mut sums = [Vector::<S>::splat(simd, 0.0); MAX_LANES];
            // SAFETY: as in `row`, with a vector for each input, and the assertion gives room for each output.
            unsafe {
                let mut firsts = [from.as_ptr(); MAX_LANES];
                for (first, start) in firsts[..S::LANES].iter_mut().zip(group.starts) {
                    *first = first.add(start as usize * S::LANES);
                }
                for tap in 0..group.taps {
                    for (band, sum) in sums[..S::LANES].iter_mut().enumerate() {
                        *sum = load(simd, firsts[band].add(tap * S::LANES)).mul_add(*weights.add(band), *sum);
                    }
                    weights = weights.add(S::LANES);
                }
                for sum in &sums[..S::LANES] {
                    store::<S>(to, *sum);
                    to = to.add(S::LANES);
                }
            }
        }
    }
}
