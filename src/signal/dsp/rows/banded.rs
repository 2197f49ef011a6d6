//! A matrix whose columns are mostly zeros, such as mel bands.
//!
//! Both kernels add each output's products in the same order, with the same padding, so their bits agree: a dense
//! group keeps one sum, and a banded one a sum for every fourth tap.

use super::map::Logarithm;
use crate::{
    signal::dsp::Matrix,
    simd::{Aligned, Isa, MAX_LANES, Path, SimdBase, SimdFloat, Vector, dispatch, load, opaque, store, store_partial},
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
    /// `[taps, lanes]` for each shared group. For the others, see `banded_place`.
    weights: Aligned,
    /// Taken of each output, which saves a live stream a second kernel's set-up.
    pub logarithm: Option<Logarithm>,
}

/// Where a weight lies among its group's: four taps of a band side by side, and bands `b` and `b + 4` in one vector.
#[inline(always)]
fn banded_place(tap: usize, band: usize, lanes: usize) -> usize {
    (tap / 4 * 4 + band % 4) * lanes + band / 4 * 4 + tap % 4
}

impl Group {
    /// The group's outputs for one row. It moves `weights` past its own.
    ///
    /// # Safety
    /// Every start plus the taps is within `inputs`, and `weights` has a vector for each tap.
    #[inline(always)]
    unsafe fn sums<S: Isa>(&self, simd: S, mut inputs: *const f32, weights: &mut *const f32) -> Vector<S> {
        let (mut sums, mut taps) = ([Vector::<S>::splat(simd, 0.0); 4], self.taps);
        // SAFETY: the caller's promise.
        unsafe {
            if self.shared {
                for tap in 0..taps {
                    sums[0] = load(simd, *weights).mul_add(*inputs.add(self.starts[0] as usize + tap), sums[0]);
                    *weights = weights.add(S::LANES);
                }
                return sums[0];
            }
            macro_rules! add_taps {
                (|$values:ident, $weight:ident, $sum:ident| $result:expr) => {
                    for (band, $sum) in sums.iter_mut().enumerate() {
                        let (low, high) = (self.starts[band] as usize, self.starts[band + S::LANES - 4] as usize);
                        let $values = simd.load_fours(inputs.add(low), inputs.add(high));
                        let $weight = load(simd, weights.add(band * S::LANES));
                        *$sum = $result;
                    }
                    (*weights, taps) = (weights.add(4 * S::LANES), taps - 4);
                };
            }
            add_taps!(|values, weight, sum| values * weight);
            while taps > 0 {
                inputs = opaque(inputs.add(4));
                add_taps!(|values, weight, sum| values.mul_add(weight, *sum));
            }
        }
        simd.add_fours(sums)
    }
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
            let (lanes, first_weight) = (path.lanes(), weights.len());
            weights.resize(first_weight + group.taps * lanes, 0.0);
            for (tap, band) in (0..group.taps).flat_map(|tap| (0..lanes).map(move |band| (tap, band))) {
                let place = if shared { tap * lanes + band } else { banded_place(tap, band, lanes) };
                weights[first_weight + place] = weight(group.starts[band] as usize + tap, index * lanes + band);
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
        let (mut weights, (whole, rest)) = (self.weights.as_ptr(), to.split_at_mut(to.len() / S::LANES * S::LANES));
        // SAFETY: each group reads within the inputs, and the weights follow each other in the groups' order.
        unsafe {
            for (group, to) in self.groups.iter().zip(whole.chunks_exact_mut(S::LANES)) {
                group.sums(simd, from.as_ptr(), &mut weights).store_slice(to);
            }
            if let Some(last) = self.groups.get(whole.len() / S::LANES) {
                store_partial::<S>(rest, last.sums(simd, from.as_ptr(), &mut weights));
            }
        }
    }

    #[inline(always)]
    fn lanes<S: Isa>(&self, simd: S, from: &[f32], to: &mut [f32]) {
        assert!(from.len() >= self.inputs * S::LANES && to.len() >= self.groups.len() * S::LANES * S::LANES);
        let (mut weights, mut to, zero) = (self.weights.as_ptr(), to.as_mut_ptr(), Vector::<S>::splat(simd, 0.0));
        for group in &self.groups {
            // SAFETY: as in `Group::sums`, with a vector for each input, and the assertion gives room for each output.
            unsafe {
                let first = |band: usize| from.as_ptr().add(group.starts[band] as usize * S::LANES);
                if group.shared {
                    let mut sums = [zero; MAX_LANES];
                    for tap in 0..group.taps {
                        let input = load(simd, first(0).add(tap * S::LANES));
                        for (band, sum) in sums[..S::LANES].iter_mut().enumerate() {
                            *sum = input.mul_add(*weights.add(tap * S::LANES + band), *sum);
                        }
                    }
                    for (band, sum) in sums[..S::LANES].iter().enumerate() {
                        store::<S>(to.add(band * S::LANES), *sum);
                    }
                } else {
                    for pair in 0..S::LANES / 2 {
                        let mut sums = [[zero; 4]; 2];
                        macro_rules! add_taps {
                            ($four:expr, |$input:ident, $weight:ident, $sum:ident| $result:expr) => {
                                for (band, sums) in (2 * pair..).zip(&mut sums) {
                                    let inputs = first(band).add(4 * $four * S::LANES);
                                    let weights = weights.add(banded_place(4 * $four, band, S::LANES));
                                    for (tap, $sum) in sums.iter_mut().enumerate() {
                                        let ($input, $weight) =
                                            (load(simd, inputs.add(tap * S::LANES)), *weights.add(tap));
                                        *$sum = $result;
                                    }
                                }
                            };
                        }
                        add_taps!(0, |input, weight, sum| input * weight);
                        for four in 1..group.taps / 4 {
                            add_taps!(four, |input, weight, sum| input.mul_add(weight, *sum));
                        }
                        for (band, [a, b, c, d]) in (2 * pair..).zip(sums) {
                            store::<S>(to.add(band * S::LANES), (a + b) + (c + d));
                        }
                    }
                }
                (weights, to) = (weights.add(group.taps * S::LANES), to.add(S::LANES * S::LANES));
            }
        }
    }
}
