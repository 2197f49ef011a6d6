//! Window functions.

use std::f64::consts::{PI, TAU};

/// A window as a function of the place in it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Taper<'a> {
    /// `a₀ - a₁ cos(2πx) + a₂ cos(4πx) - …`
    Cosines(&'a [f64]),
    Bartlett,
    BartlettHann,
    Bohman,
    /// With its deviation in samples.
    Gaussian(f64),
    Kaiser(f64),
    Lanczos,
    Parzen,
    /// A half sine that, like `Triangle`, stops short of zero.
    Sine,
    Triangle,
    Tukey(f64),
    Vorbis,
}

impl Taper<'_> {
    pub(crate) const RECTANGLE: Self = Self::Cosines(&[1.0]);
    pub(crate) const HANN: Self = Self::Cosines(&[0.5, 0.5]);
    pub(crate) const HAMMING: Self = Self::Cosines(&[0.54, 0.46]);
    pub(crate) const BLACKMAN: Self = Self::Cosines(&[0.42, 0.5, 0.08]);

    /// A periodic window is the symmetric one of one more sample, without its last.
    pub(crate) fn weights(self, length: usize, periodic: bool) -> Vec<f32> {
        if length == 1 {
            return vec![1.0];
        }
        let points = (length + usize::from(periodic)) as f64;
        (0..length).map(|index| self.at(index as f64, points) as f32).collect()
    }

    fn at(self, index: f64, points: f64) -> f64 {
        let place = index / (points - 1.0);
        // From 0 in the middle to 1 at both ends.
        let outward = (2.0 * place - 1.0).abs();
        match self {
            Self::Cosines(weights) => {
                let term = |(order, weight): (usize, &f64)| weight * libm::cos(order as f64 * (TAU * place - PI));
                weights.iter().enumerate().map(term).sum()
            }
            Self::Bartlett => 1.0 - outward,
            Self::BartlettHann => 0.62 - 0.24 * outward + 0.38 * libm::cos(PI * outward),
            Self::Bohman => (1.0 - outward) * libm::cos(PI * outward) + libm::sin(PI * outward) / PI,
            Self::Gaussian(deviation) => libm::exp(-0.5 * (outward * (points - 1.0) / 2.0 / deviation).powi(2)),
            Self::Vorbis => libm::sin(PI / 2.0 * Self::Sine.at(index, points).powi(2)),
            Self::Kaiser(beta) => bessel_i0(beta * (1.0 - outward * outward).max(0.0).sqrt()) / bessel_i0(beta),
            Self::Lanczos if outward == 0.0 => 1.0,
            Self::Lanczos => libm::sin(PI * outward) / (PI * outward),
            Self::Parzen => match outward * (points - 1.0) / points {
                inner if outward <= 0.5 => 1.0 - 6.0 * inner * inner * (1.0 - inner),
                outer => 2.0 * (1.0 - outer).powi(3),
            },
            Self::Sine => libm::sin(PI * (index + 0.5) / points),
            Self::Triangle => 1.0 - outward * (points - 1.0) / (points + points % 2.0),
            Self::Tukey(tapered) if outward <= 1.0 - tapered => 1.0,
            Self::Tukey(tapered) => 0.5 - 0.5 * libm::cos(PI * (1.0 - outward) / tapered),
        }
    }
}

/// Kaldi's default window.
pub(crate) fn povey(length: usize) -> Vec<f32> {
    Taper::HANN.weights(length, false).into_iter().map(|weight| libm::powf(weight.max(0.0), 0.85)).collect()
}

/// `window` in the middle of `length` values, with the odd zero after it.
pub(crate) fn centred(window: &[f32], length: usize) -> Vec<f32> {
    let mut padded = vec![0.0; length];
    padded[(length - window.len()) / 2..][..window.len()].copy_from_slice(window);
    padded
}

/// The largest beta whose Kaiser window is finite in every framework.
pub(crate) const LARGEST_BETA: f64 = 88.0;

/// The modified Bessel function of the first kind and order zero, from its power series.
pub(crate) fn bessel_i0(x: f64) -> f64 {
    let (mut sum, mut term) = (1.0, 1.0);
    for order in 1..200 {
        term *= (x / (2.0 * f64::from(order))).powi(2);
        sum += term;
        if term < sum * 1e-12 {
            break;
        }
    }
    sum
}
