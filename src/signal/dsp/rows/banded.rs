//! A matrix whose columns are mostly zeros, such as mel bands.
//!
//! Both kernels add each output's products in the same order, with the same padding, so their bits agree: a dense
//! group keeps one sum, and a banded one a sum for every fourth tap. Groups are as large on every CPU.

use super::map::Logarithm;
use crate::{
    signal::dsp::Matrix,
    simd::{Aligned, Isa, MAX_LANES, Path, SimdBase, SimdFloat, Vector, dispatch, load, opaque, store},
};

/// The outputs in a group.
const BANDS: usize = MAX_LANES;

/// Each output reads `taps` consecutive inputs from its own start.
#[derive(Debug)]
struct Group {
    starts: [u32; BANDS],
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
    /// `[taps, bands]` for each shared group. For the others, see `banded_place`.
    weights: Aligned,
    /// Taken of each output, which saves a live stream a second kernel's set-up.
    pub logarithm: Option<Logarithm>,
}

/// Where a weight lies among its group's: four taps of a band side by side, and bands `b` and `b + 4` in one vector.
#[inline(always)]
fn banded_place(tap: usize, band: usize) -> usize {
    (tap / 4 * 4 + band % 4) * BANDS + band / 4 * 4 + tap % 4
}

impl Group {
    /// Writes the group's outputs for one row. It moves `weights` past its own.
    ///
    /// # Safety
    /// Every start plus the taps is within `inputs`, and `weights` has a weight of each band for each tap.
    #[inline(always)]
    unsafe fn sums<S: Isa>(&self, simd: S, mut inputs: *const f32, weights: &mut *const f32, to: &mut [f32; BANDS]) {
        let (mut sums, mut taps) = ([[Vector::<S>::splat(simd, 0.0); 4]; BANDS / 4], self.taps);
        let sums = &mut sums[..BANDS / S::LANES];
        // SAFETY: the caller's promise.
        unsafe {
            if self.shared {
                for tap in 0..taps {
                    let input = *inputs.add(self.starts[0] as usize + tap);
                    for (vector, [sum, ..]) in sums.iter_mut().enumerate() {
                        *sum = load(simd, weights.add(vector * S::LANES)).mul_add(input, *sum);
                    }
                    *weights = weights.add(BANDS);
                }
                for (vector, [sum, ..]) in sums.iter().enumerate() {
                    sum.store_slice(&mut to[vector * S::LANES..][..S::LANES]);
                }
                return;
            }
            macro_rules! add_taps {
                (|$values:ident, $weight:ident, $sum:ident| $result:expr) => {
                    for (vector, sums) in sums.iter_mut().enumerate() {
                        for (band, $sum) in sums.iter_mut().enumerate() {
                            let (low, high) = (self.starts[4 * vector + band] as usize, self.starts[4 + band] as usize);
                            let $values = simd.load_fours(inputs.add(low), inputs.add(high));
                            let $weight = load(simd, weights.add(band * BANDS + 4 * vector));
                            *$sum = $result;
                        }
                    }
                    (*weights, taps) = (weights.add(4 * BANDS), taps - 4);
                };
            }
            add_taps!(|values, weight, sum| values * weight);
            while taps > 0 {
                inputs = opaque(inputs.add(4));
                add_taps!(|values, weight, sum| values.mul_add(weight, *sum));
            }
        }
        for (vector, sums) in sums.iter().enumerate() {
            simd.add_fours(*sums).store_slice(&mut to[vector * S::LANES..][..S::LANES]);
        }
    }
}

/// Two bands whose weights lie side by side, with a row in each lane.
///
/// # Safety
/// Each band has a vector of inputs for each tap, and `weights` leads to the first band's place in its group.
#[inline(always)]
unsafe fn two_bands<S: Isa>(
    simd: S,
    mut inputs: [*const f32; 2],
    mut weights: *const f32,
    taps: usize,
) -> [Vector<S>; 2] {
    let mut sums = [[Vector::<S>::splat(simd, 0.0); 4]; 2];
    // SAFETY: the caller's promise.
    unsafe {
        macro_rules! add_taps {
            (|$input:ident, $weight:ident, $sum:ident| $result:expr) => {
                for (band, sums) in sums.iter_mut().enumerate() {
                    let weights = simd.splat_four(weights.add(4 * band));
                    for (tap, $sum) in sums.iter_mut().enumerate() {
                        let ($input, $weight) = (load(simd, inputs[band].add(tap * S::LANES)), weights[tap]);
                        *$sum = $result;
                    }
                }
            };
        }
        add_taps!(|input, weight, sum| input * weight);
        for _ in 1..taps / 4 {
            (inputs, weights) = ([inputs[0].add(4 * S::LANES), inputs[1].add(4 * S::LANES)], weights.add(4 * BANDS));
            add_taps!(|input, weight, sum| input.mul_add(weight, *sum));
        }
    }
    let [[a, b, c, d], [e, f, g, h]] = sums;
    [(a + b) + (c + d), (e + f) + (g + h)]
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
        for (index, spans) in spans.chunks(BANDS).enumerate() {
            let used = || spans.iter().flatten();
            let first = used().map(|span| span.start).min().unwrap_or(0);
            // An empty band still reads an input, so that a frame of NaN gives NaN there as it does in the frameworks.
            let union = used().map(|span| span.end).max().unwrap_or(1) - first;
            let widest = used().map(|span| span.len()).max().unwrap_or(1).next_multiple_of(4);
            let shared = union <= widest + widest / 4;
            let mut group = Group { starts: [first as u32; BANDS], taps: union, shared };
            if !shared {
                group.taps = widest;
                for (lane, start) in group.starts.iter_mut().enumerate() {
                    let own = spans.get(lane).and_then(Option::as_ref).map_or(first, |span| span.start);
                    *start = own.min(inputs - widest) as u32;
                }
            }
            let first_weight = weights.len();
            weights.resize(first_weight + group.taps * BANDS, 0.0);
            for (tap, band) in (0..group.taps).flat_map(|tap| (0..BANDS).map(move |band| (tap, band))) {
                let place = if shared { tap * BANDS + band } else { banded_place(tap, band) };
                weights[first_weight + place] = weight(group.starts[band] as usize + tap, index * BANDS + band);
            }
            groups.push(group);
        }
        Self { path, inputs, outputs, groups, weights: weights[..].into(), logarithm: None }
    }

    /// `[rows, inputs]` to `[rows, outputs]`.
    #[inline]
    pub fn run_on_rows(&self, rows: usize, from: &[f32], to: &mut [f32]) {
        for row in 0..rows {
            self.run_on_row(&from[row * self.inputs..][..self.inputs], &mut to[row * self.outputs..][..self.outputs]);
        }
    }

    #[inline]
    pub fn run_on_row(&self, from: &[f32], to: &mut [f32]) {
        dispatch!(self.path, simd => {
            self.row(simd, from, to);
            self.finish(simd, to);
        });
    }

    /// `[inputs, lanes]` to `[outputs, lanes]`, where `to` has room for whole groups.
    pub fn run_on_lanes(&self, from: &[f32], to: &mut [f32]) {
        dispatch!(self.path, simd => {
            self.lanes(simd, from, to);
            self.finish(simd, &mut to[..self.outputs * self.path.lanes()]);
        });
    }

    #[inline(always)]
    fn finish<S: Isa>(&self, simd: S, outputs: &mut [f32]) {
        if let Some(logarithm) = self.logarithm {
            logarithm.apply(simd, outputs);
        }
    }

    #[inline(always)]
    fn row<S: Isa>(&self, simd: S, from: &[f32], to: &mut [f32]) {
        assert!(from.len() >= self.inputs);
        let (mut weights, (whole, rest)) = (self.weights.as_ptr(), to.as_chunks_mut());
        // SAFETY: each group reads within the inputs, and the weights follow each other in the groups' order.
        unsafe {
            for (group, to) in self.groups.iter().zip(&mut *whole) {
                group.sums(simd, from.as_ptr(), &mut weights, to);
            }
            if let Some(last) = self.groups.get(whole.len()) {
                let mut outputs = [0.0; BANDS];
                last.sums(simd, from.as_ptr(), &mut weights, &mut outputs);
                rest.copy_from_slice(&outputs[..rest.len()]);
            }
        }
    }

    #[inline(always)]
    fn lanes<S: Isa>(&self, simd: S, from: &[f32], to: &mut [f32]) {
        assert!(from.len() >= self.inputs * S::LANES && to.len() >= self.groups.len() * BANDS * S::LANES);
        let (mut weights, mut to, zero) = (self.weights.as_ptr(), to.as_mut_ptr(), Vector::<S>::splat(simd, 0.0));
        for group in &self.groups {
            // SAFETY: as in `Group::sums`, with a vector for each input, and the assertion gives room for each output.
            unsafe {
                let first = |band: usize| from.as_ptr().add(group.starts[band] as usize * S::LANES);
                if group.shared {
                    let mut sums = [zero; BANDS];
                    for tap in 0..group.taps {
                        let input = load(simd, first(0).add(tap * S::LANES));
                        for (band, sum) in sums.iter_mut().enumerate() {
                            *sum = input.mul_add(*weights.add(tap * BANDS + band), *sum);
                        }
                    }
                    for (band, sum) in sums.iter().enumerate() {
                        store::<S>(to.add(band * S::LANES), *sum);
                    }
                } else {
                    for band in 0..BANDS / 2 {
                        let (inputs, weights) = ([first(band), first(band + 4)], weights.add(banded_place(0, band)));
                        let [low, high] = two_bands(simd, inputs, weights, group.taps);
                        store::<S>(to.add(band * S::LANES), low);
                        store::<S>(to.add((band + 4) * S::LANES), high);
                    }
                }
                (weights, to) = (weights.add(group.taps * BANDS), to.add(BANDS * S::LANES));
            }
        }
    }
}
