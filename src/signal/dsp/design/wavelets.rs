//! The filters of one octave of librosa's constant-Q transform, as weights on a spectrum.

use std::f64::consts::TAU;

use num_complex::Complex32;

use super::chroma::norm;
use crate::{
    error::{Result, ensure},
    limits,
    signal::{
        dsp::{ComplexMatrix, Matrix},
        fft::RealFft,
    },
};

pub(crate) struct Wavelets<'a> {
    /// Cycles in each filter.
    pub quality: f64,
    /// The p-norm that each filter is scaled to.
    pub norm: Option<f64>,
    /// The share of each filter's weights, by magnitude, that is dropped.
    pub sparsity: f64,
    pub window: &'a dyn Fn(usize) -> Result<Vec<f32>>,
}

impl Wavelets<'_> {
    /// The FFT length, and the weights of filters at rising `centres`, which are fractions of the sample rate.
    pub(crate) fn octave(&self, centres: Vec<f64>, gain: &dyn Fn(usize) -> f64) -> Result<(usize, ComplexMatrix)> {
        let longest = self.quality / centres[0];
        limits::check("the longest filter, in samples,", longest.ceil() as usize, limits::FFT_LENGTH)?;
        ensure!(longest > 1.0, "filter_scale leaves a filter shorter than a sample");
        let fft_length = (longest.ceil() as usize).next_power_of_two();
        let (inputs, outputs) = (2 * (fft_length / 2 + 1), 2 * centres.len());
        Matrix::check_size(inputs, outputs)?;
        let (fft, mut weights) = (RealFft::new(fft_length)?, vec![0.0; inputs * outputs]);
        for (filter, centre) in centres.iter().enumerate() {
            let response = self.response(&fft, fft_length, *centre, gain(filter))?;
            let least = least_kept(&response, self.sparsity);
            for (bin, weight) in response.iter().enumerate().filter(|(_, weight)| magnitude(weight) >= least) {
                let at = 2 * bin * outputs + 2 * filter;
                weights[at..][..2].copy_from_slice(&[weight.re, weight.im]);
                weights[at + outputs..][..2].copy_from_slice(&[-weight.im, weight.re]);
            }
        }
        Ok((fft_length, ComplexMatrix { matrix: Matrix { inputs, outputs, weights }, centres }))
    }

    /// The positive half of the spectrum of a windowed complex tone, in the middle of a frame.
    fn response(&self, fft: &RealFft, fft_length: usize, centre: f64, gain: f64) -> Result<Vec<Complex32>> {
        let length = self.quality / centre;
        let (before, after) = ((length / 2.0).ceil(), (length / 2.0).floor());
        let window = (self.window)((before + after) as usize)?;
        let magnitudes = window.iter().map(|weight| weight.abs().into());
        let scale = gain * length / fft_length as f64 / self.norm.map_or(1.0, |p| norm(magnitudes, p));
        let mut scratch = fft.scratch();
        let [real, imaginary] = [libm::cos, libm::sin].map(|part| {
            let (mut frame, mut spectrum) = (vec![0.0; fft_length], vec![0.0; fft_length + 2]);
            let middle = frame[(fft_length - window.len()) / 2..].iter_mut();
            for (index, (slot, weight)) in middle.zip(&window).enumerate() {
                *slot = (part(TAU * centre * (index as f64 - before)) * f64::from(*weight) * scale) as f32;
            }
            fft.forward(&frame, &mut spectrum, &mut scratch);
            spectrum
        });
        let bins = real.as_chunks::<2>().0.iter().zip(imaginary.as_chunks::<2>().0);
        Ok(bins.map(|(real, imaginary)| Complex32::new(real[0] - imaginary[1], real[1] + imaginary[0])).collect())
    }
}

fn magnitude(weight: &Complex32) -> f32 {
    libm::hypotf(weight.re, weight.im)
}

/// The magnitude below which the weights add up to less than `share` of all.
fn least_kept(weights: &[Complex32], share: f64) -> f32 {
    let mut magnitudes: Vec<_> = weights.iter().map(magnitude).collect();
    magnitudes.sort_unstable_by(f32::total_cmp);
    let mut to_drop = share * magnitudes.iter().copied().map(f64::from).sum::<f64>();
    let is_kept = |magnitude: &f32| {
        to_drop -= f64::from(*magnitude);
        to_drop <= 0.0
    };
    magnitudes.into_iter().find(is_kept).unwrap_or(0.0)
}
