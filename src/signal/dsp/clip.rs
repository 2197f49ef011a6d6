//! Stages that take a statistic of the whole clip. They run in place, once all its rows are known.

use super::{ClipStage, Deviation, Map, Summary, rows::apply_maps};
use crate::simd::{Isa, SimdBase, SimdFloat, SimdMask, Vector, dispatch};

/// Values that go through every map before the next ones are read.
const CHUNK: usize = 1024;

#[derive(Debug)]
pub(crate) struct ClipOp {
    pub stage: ClipStage,
    /// The maps that follow the stage, run while its values are in the cache.
    pub then: Vec<Map>,
}

impl ClipOp {
    /// A maximum of nothing is an error in the frameworks.
    pub(crate) fn needs_a_row(&self) -> bool {
        !matches!(self.stage, ClipStage::SubtractBinMeans | ClipStage::Standardize(_))
    }

    /// `sums` holds two numbers for each value of a row.
    pub(crate) fn run(&self, values: &mut [f32], width: usize, sums: &mut [f64]) {
        let most = || dispatch!(simd => largest(simd, values, 1.0));
        let own: &[Map] = match self.stage {
            // As in the frameworks, every value depends on the maximum, so one NaN spoils them all.
            ClipStage::LimitRange(range) => match most() {
                most if most.is_nan() => &[Map::Offset(f32::NAN)],
                most => &[Map::AtLeast(most - range)],
            },
            ClipStage::SubtractMax => &[Map::Offset(-most())],
            ClipStage::MinMax(epsilon) => {
                let least = -dispatch!(simd => largest(simd, values, -1.0));
                let spread = most() - least + epsilon;
                if spread.is_subnormal() {
                    // Its reciprocal would be infinite.
                    let lift = f32::MIN_POSITIVE.recip();
                    &[Map::Offset(-least), Map::Scale(lift), Map::Scale((spread * lift).recip())]
                } else {
                    &[Map::Offset(-least), Map::Scale(spread.recip())]
                }
            }
            ClipStage::SubtractBinMeans => standardize(values, None, &mut sums[..2 * width]),
            ClipStage::Standardize(deviation) => standardize(values, Some(deviation), &mut sums[..2 * width]),
        };
        // Two maps that are given together may share a pass.
        let (own, then) = match (own, &self.then[..]) {
            (&[only], [next, later @ ..]) => (&[only, *next][..], later),
            both => both,
        };
        for chunk in values.chunks_mut(CHUNK) {
            apply_maps(own, chunk);
            apply_maps(then, chunk);
        }
    }
}

/// The largest of the values times `sign`, or NaN if there is one.
#[inline(always)]
fn largest<S: Isa>(simd: S, values: &[f32], sign: f32) -> f32 {
    let mut most = [Vector::<S>::splat(simd, f32::NEG_INFINITY); 4];
    let mut spoiled = most[0].is_nan();
    let blocks = values.chunks_exact(4 * S::LANES);
    let rest = blocks.remainder();
    for block in blocks {
        for (most, vector) in most.iter_mut().zip(block.chunks_exact(S::LANES)) {
            let value = Vector::<S>::from_slice(simd, vector) * sign;
            // NEON's maximum keeps a NaN.
            if !cfg!(target_arch = "aarch64") {
                spoiled |= value.is_nan();
            }
            *most = most.max(value);
        }
    }
    let most = most[0].max(most[1]).max(most[2].max(most[3]));
    if (spoiled | most.is_nan()).any_true() || rest.iter().any(|value| value.is_nan()) {
        return f32::NAN;
    }
    // Which of two zeros is the larger depends on the instruction set.
    rest.iter().fold(most.reduce_max(), |most, value| most.max(value * sign)) + 0.0
}

/// The mean of each bin, and its deviation if that is wanted or else 1. `sums` holds two numbers for each bin.
fn moments<'a>(values: &[f32], deviation: Option<Deviation>, sums: &'a mut [f64]) -> (&'a [f64], &'a mut [f64]) {
    sums.fill(0.0);
    let (means, spreads) = sums.split_at_mut(sums.len() / 2);
    let (width, rows) = (means.len(), (values.len() / means.len()) as f64);
    for row in values.chunks_exact(width) {
        means.iter_mut().zip(row).for_each(|(sum, value)| *sum += f64::from(*value));
    }
    means.iter_mut().for_each(|mean| *mean /= rows);
    let Some(Deviation { ddof, inner, outer }) = deviation else {
        spreads.fill(1.0);
        return (means, spreads);
    };
    for row in values.chunks_exact(width) {
        let deviations = row.iter().zip(&*means).map(|(value, mean)| f64::from(*value) - mean);
        spreads.iter_mut().zip(deviations).for_each(|(sum, deviation)| *sum += deviation * deviation);
    }
    for spread in spreads.iter_mut() {
        let variance = *spread / (rows - ddof).max(0.0);
        *spread = (variance + f64::from(inner)).sqrt() + f64::from(outer);
    }
    (means, spreads)
}

/// Centres each bin, and divides it by its deviation if there is one. No maps are left to do.
fn standardize(values: &mut [f32], deviation: Option<Deviation>, sums: &mut [f64]) -> &'static [Map] {
    let (means, scales) = moments(values, deviation, sums);
    scales.iter_mut().for_each(|spread| *spread = spread.recip());
    for row in values.chunks_exact_mut(means.len()) {
        for ((value, mean), scale) in row.iter_mut().zip(means).zip(&*scales) {
            *value = ((f64::from(*value) - mean) * scale) as f32;
        }
    }
    &[]
}

impl Summary {
    /// Writes one row. `sums` holds two numbers for each of its values.
    pub(crate) fn run(self, values: &[f32], out: &mut [f32], sums: &mut [f64]) {
        let sums = &mut sums[..2 * out.len()];
        let statistics = match self {
            Self::Mean => moments(values, None, sums).0,
            Self::Deviation(deviation) => moments(values, Some(deviation), sums).1,
        };
        out.iter_mut().zip(statistics).for_each(|(slot, statistic)| *slot = *statistic as f32);
    }
}
