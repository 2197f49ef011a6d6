//! `librosa.filters.chroma`, and `librosa.util.normalize`.

use crate::{error::Result, signal::dsp::Matrix};

/// A0, four octaves below A440, from which librosa counts octaves.
pub(crate) const LOWEST_A: f64 = 27.5;

#[derive(Clone, Copy, Debug)]
pub(crate) struct ChromaBank {
    pub sample_rate: f64,
    pub fft_length: usize,
    pub classes: usize,
    /// The centre and the deviation, in octaves, of a Gaussian weight over all bins.
    pub emphasis: Option<(f64, f64)>,
    pub starts_at_c: bool,
}

impl ChromaBank {
    /// For each class, a weight for each bin.
    pub(crate) fn weights(&self, tuning: f64) -> Result<Vec<Vec<f32>>> {
        let (bins, classes) = (self.fft_length / 2 + 1, self.classes as f64);
        Matrix::check_size(bins, self.classes)?;
        let hertz_per_bin = self.sample_rate / self.fft_length as f64;
        let pitch_of = |bin: usize| classes * libm::log2(bin as f64 * hertz_per_bin / LOWEST_A) - tuning;
        // Bin 0 has no pitch, and stands an octave and a half below bin 1.
        let pitch = |bin: usize| if bin == 0 { pitch_of(1) - 1.5 * classes } else { pitch_of(bin) };
        let half = (classes / 2.0).round_ties_even();
        let first_class = if self.starts_at_c { 3 * (self.classes / 12) } else { 0 };
        let (mut weights, mut bumps) = (vec![vec![0.0; bins]; self.classes], vec![0.0; self.classes]);
        for bin in 0..bins {
            let (pitch, next) = (pitch(bin), pitch(bin + 1));
            let width = if bin + 1 == self.fft_length { 1.0 } else { (next - pitch).max(1.0) };
            for (class, bump) in bumps.iter_mut().enumerate() {
                let distance = (pitch - (class + first_class) as f64 + half).rem_euclid(classes) - half;
                *bump = libm::exp(-2.0 * (distance / width).powi(2));
            }
            let length = bumps.iter().map(|bump| bump * bump).sum::<f64>().sqrt();
            let gaussian =
                |(centre, deviation): (f64, f64)| libm::exp(-0.5 * ((pitch / classes - centre) / deviation).powi(2));
            let scale = self.emphasis.map_or(1.0, gaussian) / length;
            for (class, bump) in weights.iter_mut().zip(&bumps) {
                // The far tails add nothing, but their subnormal products would be slow.
                class[bin] = if *bump < 1e-20 { 0.0 } else { (bump * scale) as f32 };
            }
        }
        Ok(weights)
    }
}

/// The p-norm of magnitudes, for any `p` from 0 up or infinite; 1 where it is too small to divide by.
pub(crate) fn norm(magnitudes: impl Iterator<Item = f64>, p: f64) -> f64 {
    let length = match p {
        0.0 => magnitudes.filter(|magnitude| *magnitude > 0.0).count() as f64,
        f64::INFINITY => magnitudes.fold(0.0, f64::max),
        f64::NEG_INFINITY => magnitudes.fold(f64::INFINITY, f64::min),
        _ => libm::pow(magnitudes.map(|magnitude| libm::pow(magnitude, p)).sum::<f64>(), p.recip()),
    };
    if length < f32::MIN_POSITIVE.into() { 1.0 } else { length }
}

pub(crate) fn normalize(values: &mut [f32], p: Option<f64>) {
    let Some(p) = p else { return };
    let length = norm(values.iter().map(|value| value.abs().into()), p);
    values.iter_mut().for_each(|value| *value = (f64::from(*value) / length) as f32);
}
