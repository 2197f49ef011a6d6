//! The shape of a spectrum.

use std::ops::Range;

use crate::{
    signal::dsp::{
        Map,
        music::Spectral,
        rows::apply_maps,
        steps::{Rows, State, Step},
    },
    simd::{
        Aligned, dispatch,
        sums::{dot, sum},
    },
};

fn total(values: &[f32]) -> f32 {
    dispatch!(simd => sum(simd, values))
}

fn weighted(values: &[f32], weights: &[f32]) -> f32 {
    dispatch!(simd => dot(simd, values, weights))
}

/// What normalises a spectrum. librosa leaves a silent one as it is.
fn mass(spectrum: &[f32]) -> f32 {
    let mass = total(spectrum);
    if mass < f32::MIN_POSITIVE { 1.0 } else { mass }
}

fn bandwidth(spectrum: &[f32], (hertz, unit): (&[f32], f32), normalized: bool, p: f32, distances: &mut [f32]) -> f32 {
    let mass = mass(spectrum);
    let centroid = weighted(spectrum, hertz) / mass;
    distances.copy_from_slice(hertz);
    apply_maps(&[Map::Offset(-centroid), Map::Abs, Map::Scale(unit.recip()), Map::Power(p)], distances);
    unit * libm::powf(weighted(spectrum, distances) / if normalized { mass } else { 1.0 }, p.recip())
}

/// Summed in order and in `f32`, as librosa does: the rounding can decide the bin.
fn rolloff(spectrum: &[f32], share: f32, sums: &mut [f32]) -> usize {
    let mut running = 0.0;
    for (slot, value) in sums.iter_mut().zip(spectrum) {
        running += value;
        *slot = running;
    }
    sums.partition_point(|sum| *sum < share * running).min(sums.len() - 1)
}

fn flatness(spectrum: &[f32], power: f32, floor: f32, values: &mut [f32]) -> f32 {
    let bins = spectrum.len() as f32;
    values.copy_from_slice(spectrum);
    apply_maps(&[Map::Power(power), Map::AtLeast(floor)], values);
    // Relative to the mean, the logarithms are small and so is the rounding of their sum.
    apply_maps(&[Map::Scale(bins / total(values)), Map::Ln], values);
    libm::expf(total(values) / bins)
}

/// The mean of the `count` largest values, and of as many of the smallest.
fn extremes(band: &[f32], count: usize, copy: &mut [f32]) -> (f32, f32) {
    let (copy, rest) = (&mut copy[..band.len()], band.len() - count);
    copy.copy_from_slice(band);
    copy.select_nth_unstable_by(rest, f32::total_cmp);
    let peak = total(&copy[rest..]);
    copy.select_nth_unstable_by(count - 1, f32::total_cmp);
    (peak / count as f32, total(&copy[..count]) / count as f32)
}

impl Spectral {
    fn describe(&self, spectrum: &[f32], out: &mut [f32], spare: &mut [f32]) {
        // librosa raises an error for what is no magnitude, except in its contrast.
        let least = if let Self::Extremes(_) = self { f32::NEG_INFINITY } else { 0.0 };
        if !spectrum.iter().fold(true, |all, value| all & (*value >= least)) {
            return out.fill(f32::NAN);
        }
        match self {
            Self::Centroid { hertz } => out[0] = weighted(spectrum, hertz) / mass(spectrum),
            Self::Bandwidth { hertz, unit, normalized, p } => {
                out[0] = bandwidth(spectrum, (hertz, *unit), *normalized, *p, spare)
            }
            Self::Rolloff { hertz, share } => out[0] = hertz[rolloff(spectrum, *share, spare)],
            Self::Flatness { power, floor } => out[0] = flatness(spectrum, *power, *floor, spare),
            Self::Extremes(bands) => {
                for (band, (bins, count)) in bands.iter().enumerate() {
                    (out[band], out[bands.len() + band]) = extremes(&spectrum[bins.clone()], *count, spare);
                }
            }
        }
    }
}

impl Step for Spectral {
    fn steady(&self, inside: Range<i64>) -> Range<i64> {
        inside
    }

    fn state(&self, width: usize) -> State {
        State { staged: Aligned::zeros(width), ..State::default() }
    }

    fn run(&self, input: &Rows, first: i64, out: &mut [f32], state: &mut State) {
        let width = if let Self::Extremes(bands) = self { 2 * bands.len() } else { 1 };
        for (row, out) in (first..).zip(out.chunks_exact_mut(width)) {
            self.describe(input.row(row), out, &mut state.staged);
        }
    }
}
