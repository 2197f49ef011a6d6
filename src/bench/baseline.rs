//! The yardstick: a spectrogram as one would write it with plain realfft.

use std::{hint::black_box, time::Duration};

use super::Timing;
use crate::{
    dsp::design::{
        mel::{MelScale, triangles},
        window::Taper,
    },
    error::{Result, invalid},
};

pub(super) struct Baseline {
    pub frame: usize,
    pub hop: usize,
    pub fft: usize,
    /// With 0 bands it gives magnitudes, and otherwise log-mel.
    pub bands: usize,
}

impl Baseline {
    /// Each band's first bin and its weights.
    fn mel_bands(&self) -> Result<Vec<(usize, Vec<f32>)>> {
        if self.bands == 0 {
            return Ok(Vec::new());
        }
        let hertz: Vec<_> = (0..=self.fft / 2).map(|bin| (bin * 16_000) as f64 / self.fft as f64).collect();
        let bank = triangles(&hertz, &MelScale::Htk.corners(0.0, 8000.0, self.bands))?;
        let band = |band: usize| {
            let column = || bank.weights[band..].iter().step_by(self.bands).copied();
            (column().position(|weight| weight > 0.0).unwrap_or(0), column().filter(|weight| *weight > 0.0).collect())
        };
        Ok((0..self.bands).map(band).collect())
    }

    /// The time for each frame of 16 kHz samples.
    pub fn time(&self, samples: &[f32], budget: Duration) -> Result<Timing> {
        let (window, bands) = (Taper::HANN.weights(self.frame, true), self.mel_bands()?);
        let plan = realfft::RealFftPlanner::<f32>::new().plan_fft_forward(self.fft);
        let (mut input, mut spectrum) = (plan.make_input_vec(), plan.make_output_vec());
        let (mut scratch, mut power) = (plan.make_scratch_vec(), vec![0.0; spectrum.len()]);
        let width = if bands.is_empty() { spectrum.len() } else { bands.len() };
        let frames = 1 + (samples.len() - self.frame) / self.hop;
        let mut output = vec![0.0; frames * width];
        let timing = Timing::measure(budget, || {
            for (frame, row) in samples.windows(self.frame).step_by(self.hop).zip(output.chunks_exact_mut(width)) {
                input.iter_mut().zip(frame).zip(&window).for_each(|((slot, sample), weight)| *slot = sample * weight);
                input[self.frame..].fill(0.0);
                plan.process_with_scratch(&mut input, &mut spectrum, &mut scratch)
                    .map_err(|error| invalid!("{error}"))?;
                if bands.is_empty() {
                    row.iter_mut().zip(&spectrum).for_each(|(slot, bin)| *slot = bin.norm_sqr().sqrt());
                    continue;
                }
                power.iter_mut().zip(&spectrum).for_each(|(slot, bin)| *slot = bin.norm_sqr());
                for (slot, (first, weights)) in row.iter_mut().zip(&bands) {
                    let energy: f32 = weights.iter().zip(&power[*first..]).map(|(weight, power)| weight * power).sum();
                    *slot = energy.max(1e-10).ln();
                }
            }
            black_box(&output);
            Ok(())
        })?;
        Ok(timing.per(frames))
    }
}
