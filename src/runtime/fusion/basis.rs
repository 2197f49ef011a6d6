//! Tells from their values whether filters are a windowed Fourier basis.
//!
//! The window, the FFT's length and each filter's bin are estimated. Every weight is then held against the estimate, so
//! filters that were trained away from the basis, or rounded to fewer bits, are not taken for it.

use std::{f64::consts::TAU, ops::Range};

use super::{program::Weights, term::TOLERANCE};
use crate::limits;

/// With fewer filters or taps, a product costs no more than an FFT.
const FEWEST: usize = 8;

/// A quick test that trained weights fail: at any one tap, the filters of neighbouring bins follow a sinusoid.
pub(super) fn looks_like_basis(weights: &Weights) -> bool {
    let &Weights { inputs, outputs, .. } = weights;
    if inputs < FEWEST || outputs < FEWEST || inputs > limits::FFT_LENGTH {
        return false;
    }
    // A bin's cosine and sine may lie side by side.
    let follows_sinusoid = |apart: usize| {
        let first = (outputs / 8).min(outputs - 1 - 3 * apart);
        let middle =
            |nth: usize| Vec::from_iter(weights.filter(first + nth * apart, (inputs - FEWEST) / 2).take(FEWEST));
        let [a, b, c, d] = [0, 1, 2, 3].map(middle);
        let (mut error, mut size) = (0.0, 0.0);
        for tap in 0..FEWEST {
            let [a, b, c, d] = [a[tap], b[tap], c[tap], d[tap]].map(f64::from);
            error += ((a + c) * c - (b + d) * b).abs();
            size += b * b + c * c;
        }
        error < 1e-4 * size
    };
    follows_sinusoid(1) || follows_sinusoid(2)
}

pub(super) struct Basis {
    pub window: Vec<f64>,
    pub fft_length: usize,
    /// For each filter, its bin, and the weights of that bin's real and imaginary part.
    pub waves: Vec<(usize, [f64; 2])>,
}

fn peak(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, |peak, value| peak.max(value.abs()))
}

impl Basis {
    /// Of these taps of all the filters, in order.
    pub(super) fn of<'a>(weights: impl Iterator<Item = &'a Weights>, taps: Range<usize>) -> Option<Self> {
        let mut all = Vec::new();
        for weights in weights {
            (0..weights.outputs).for_each(|output| all.extend(weights.filter(output, taps.start).take(taps.len())));
        }
        (taps.len() >= FEWEST && all.iter().all(|weight| weight.is_finite())).then_some(())?;
        let filters = Filters { all: &all, taps: taps.len(), peak: peak(all.iter().map(|&weight| weight.into())) };
        let mut windows = [Filters::slowest, Filters::envelope].into_iter().filter_map(|estimate| estimate(&filters));
        windows.find_map(|window| filters.with_window(window)).map(Self::normalized)
    }

    /// Moves the usual scale of the waves into the window, and makes exact what was meant to be 0 or 1.
    fn normalized(mut self) -> Self {
        let mut sizes: Vec<_> = self.waves.iter().map(|(_, [real, imaginary])| real.hypot(*imaginary)).collect();
        let middle = sizes.len() / 2;
        let scale = Some(*sizes.select_nth_unstable_by(middle, f64::total_cmp).1).filter(|&it| it > 0.0).unwrap_or(1.0);
        self.window.iter_mut().for_each(|weight| *weight *= scale);
        for part in self.waves.iter_mut().flat_map(|(_, parts)| parts) {
            *part /= scale;
            if (*part - part.round()).abs() < TOLERANCE / 4.0 {
                *part = part.round();
            }
        }
        self
    }
}

struct Filters<'a> {
    all: &'a [f32],
    taps: usize,
    peak: f64,
}

impl Filters<'_> {
    fn each(&self) -> impl Iterator<Item = &[f32]> {
        self.all.chunks_exact(self.taps)
    }

    /// The filter of bin 0, if there is one, is the window. It has by far the largest sum.
    fn slowest(&self) -> Option<Vec<f64>> {
        let sum = |filter: &[f32]| filter.iter().map(|&weight| f64::from(weight)).sum::<f64>();
        let (sum, filter) = self.each().map(|it| (sum(it), it)).max_by(|a, b| a.0.abs().total_cmp(&b.0.abs()))?;
        Some(filter.iter().map(|&weight| f64::from(weight) * sum.signum()).collect())
    }

    /// The squares of a cosine and its sine, and those of all bins' sines, add up to the same at every tap.
    fn envelope(&self) -> Option<Vec<f64>> {
        let mut sums = vec![0.0; self.taps];
        for filter in self.each() {
            sums.iter_mut().zip(filter).for_each(|(sum, &weight)| *sum += f64::from(weight).powi(2));
        }
        Some(sums.into_iter().map(f64::sqrt).collect())
    }

    fn with_window(&self, window: Vec<f64>) -> Option<Basis> {
        let floor = 0.1 * peak(window.iter().copied());
        let inverse: Vec<_> =
            window.iter().map(|weight| if weight.abs() > floor { weight.recip() } else { 0.0 }).collect();
        let turns: Vec<_> = self.each().map(|filter| self.turns_per_tap(filter, &inverse)).collect();

        let mut sorted = turns.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        let gaps = sorted.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 0.02 / self.taps as f64);
        let mut gaps: Vec<_> = gaps.collect();
        let middle = gaps.len().checked_sub(1)? / 2;
        let by_spacing = gaps.select_nth_unstable_by(middle, f64::total_cmp).1.recip().round() as usize;

        let lengths = [self.taps, by_spacing, self.taps.next_power_of_two()].into_iter();
        let mut lengths = lengths.filter(|length| (self.taps..=limits::FFT_LENGTH).contains(length));
        let (fft_length, waves) = lengths.find_map(|length| Some((length, self.waves(&window, &turns, length)?)))?;
        Some(Basis { window, fft_length, waves })
    }

    /// The frequency of a sinusoid `s`, from `s[n - 1] + s[n + 1] = 2 cos(ω) s[n]`, where the window is not small.
    fn turns_per_tap(&self, filter: &[f32], inverse_window: &[f64]) -> f64 {
        let (mut with_neighbours, mut with_itself) = (0.0, 0.0);
        for (weights, inverse) in filter.windows(3).zip(inverse_window.windows(3)) {
            if inverse[0] * inverse[2] != 0.0 {
                let [before, own, after] = [0, 1, 2].map(|tap| f64::from(weights[tap]) * inverse[tap]);
                with_neighbours += own * (before + after);
                with_itself += own * own;
            }
        }
        if with_itself > 0.0 { (with_neighbours / (2.0 * with_itself)).clamp(-1.0, 1.0).acos() / TAU } else { 0.0 }
    }

    /// Fits each filter to its nearest bin. `None` if any weight is further off than rounding explains.
    fn waves(&self, window: &[f64], turns: &[f64], length: usize) -> Option<Vec<(usize, [f64; 2])>> {
        let circle: Vec<_> = (0..length).map(|step| (TAU * step as f64 / length as f64).sin_cos()).collect();
        let mut pairs = vec![[0.0; 2]; self.taps];
        let wave = |(filter, turns): (&[f32], &f64)| {
            let allowed = TOLERANCE * self.peak;
            if filter.iter().all(|&weight| f64::from(weight.abs()) <= allowed) {
                return Some((0, [0.0; 2]));
            }
            let (bin, mut step) = (((turns * length as f64).round() as usize).min(length / 2), 0);
            for (pair, weight) in pairs.iter_mut().zip(window) {
                let (sin, cos) = circle[step];
                *pair = [weight * cos, -weight * sin];
                step += bin;
                step -= if step >= length { length } else { 0 };
            }
            let parts = least_squares(&pairs, filter, bin == 0 || 2 * bin == length);
            let error = |([real, imaginary], &weight): (&[f64; 2], &f32)| {
                (parts[0] * real + parts[1] * imaginary - f64::from(weight)).abs()
            };
            pairs.iter().zip(filter).map(error).all(|error| error <= allowed).then_some((bin, parts))
        };
        self.each().zip(turns).map(wave).collect()
    }
}

/// The weights with which two columns come nearest to `wanted`.
fn least_squares(pairs: &[[f64; 2]], wanted: &[f32], first_alone: bool) -> [f64; 2] {
    let [mut aa, mut ab, mut bb, mut aw, mut bw] = [0.0; 5];
    for (&[a, b], &w) in pairs.iter().zip(wanted) {
        let w = f64::from(w);
        (aa, ab, bb, aw, bw) = (aa + a * a, ab + a * b, bb + b * b, aw + a * w, bw + b * w);
    }
    let determinant = aa * bb - ab * ab;
    if first_alone { [aw / aa, 0.0] } else { [(aw * bb - bw * ab) / determinant, (bw * aa - aw * ab) / determinant] }
}
