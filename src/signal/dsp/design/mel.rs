//! Mel scales and triangular filter banks.

use crate::{error::Result, signal::dsp::Matrix};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum MelScale {
    Htk,
    /// Linear up to 1 kHz, and logarithmic above.
    Slaney,
}

const SLANEY_KNEE_HERTZ: f64 = 1000.0;
const SLANEY_KNEE_MEL: f64 = 15.0;

impl MelScale {
    fn slaney_step() -> f64 {
        libm::log(6.4) / 27.0
    }

    pub(crate) fn mel(self, hertz: f64) -> f64 {
        match self {
            Self::Htk => 2595.0 * libm::log10(1.0 + hertz / 700.0),
            Self::Slaney if hertz < SLANEY_KNEE_HERTZ => hertz * SLANEY_KNEE_MEL / SLANEY_KNEE_HERTZ,
            Self::Slaney => SLANEY_KNEE_MEL + libm::log(hertz / SLANEY_KNEE_HERTZ) / Self::slaney_step(),
        }
    }

    pub(crate) fn hertz(self, mel: f64) -> f64 {
        match self {
            Self::Htk => 700.0 * (libm::pow(10.0, mel / 2595.0) - 1.0),
            Self::Slaney if mel < SLANEY_KNEE_MEL => mel * SLANEY_KNEE_HERTZ / SLANEY_KNEE_MEL,
            Self::Slaney => SLANEY_KNEE_HERTZ * libm::exp(Self::slaney_step() * (mel - SLANEY_KNEE_MEL)),
        }
    }

    /// The corners of `bands` triangles, in hertz, evenly spaced on this scale.
    pub(crate) fn corners(self, low: f64, high: f64, bands: usize) -> Vec<f64> {
        let (low, high) = (self.mel(low), self.mel(high));
        let step = (high - low) / (bands + 1) as f64;
        (0..bands + 2)
            .map(|corner| self.hertz(if corner > bands { high } else { corner as f64 * step + low }))
            .collect()
    }
}

/// The HTK scale as TensorFlow and Kaldi compute it. A narrow band's weights show its `f32` rounding.
pub(crate) fn single_precision_mel(hertz: f32) -> f32 {
    1127.0 * libm::log(f64::from(1.0 + hertz / 700.0)) as f32
}

/// Triangles of height 1 over bins at `places`. Band `b` rises from corner `b` to `b + 1`, and falls to `b + 2`.
pub(crate) fn triangles(places: &[f64], corners: &[f64]) -> Result<Matrix> {
    Matrix::from_fn(places.len(), corners.len() - 2, |bin, band| {
        let (place, low, peak, high) = (places[bin], corners[band], corners[band + 1], corners[band + 2]);
        ((place - low) / (peak - low)).min((high - place) / (high - peak)).max(0.0) as f32
    })
}

/// Slaney's normalisation: every triangle gets the same area.
pub(crate) fn equalize_areas(bank: &mut Matrix, corners: &[f64]) {
    bank.scale_outputs(|band| 2.0 / (corners[band + 2] - corners[band]));
}
