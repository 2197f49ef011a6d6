//! The fundamental frequency by YIN, as librosa 0.11 computes it.

use super::vertex;
use crate::{
    error::Result,
    signal::{
        dsp::{music::Yin, steps::framed::Measure},
        fft::{Bins, RealFft, Scratch, Window},
    },
};

#[derive(Debug)]
pub(super) struct Tracker {
    yin: Yin,
    fft: RealFft,
    fft_length: usize,
    ones: Window,
}

pub(super) struct Memory {
    fft: Scratch,
    powers: Vec<f32>,
    correlations: Vec<f32>,
    differences: Vec<f64>,
}

impl Tracker {
    pub fn new(yin: Yin, frame_length: usize) -> Result<Self> {
        // With this many zeros after the frame, no lag that is looked at wraps around.
        let needed = frame_length + yin.longest;
        let fast_lengths = [16, 48, 80].map(|factor: usize| factor * needed.div_ceil(factor).next_power_of_two());
        let fft_length = fast_lengths.into_iter().min().unwrap_or(needed);
        let fft = RealFft::new(fft_length)?;
        Ok(Self { yin, ones: fft.window(&vec![1.0; frame_length]), fft, fft_length })
    }

    /// Leaves the autocorrelation, times the FFT's length, in the real parts of `correlations`.
    fn correlate(&self, frame: &[f32], Memory { fft, powers, correlations, .. }: &mut Memory) {
        let (rising, falling) = powers.split_at_mut(self.fft_length / 2 + 1);
        self.fft.spectrum(frame, &self.ones, Bins::Power, (rising, correlations.as_ptr()), fft);
        falling.iter_mut().rev().zip(&rising[1..]).for_each(|(slot, power)| *slot = *power);
        // The powers are real and even, so the forward transform inverts them.
        self.fft.forward(powers, correlations, fft);
    }

    /// The place of the first trough below the threshold, or else of the least difference.
    fn choose(&self, differences: &[f64]) -> usize {
        let mut least = 0;
        for (at, &difference) in differences.iter().enumerate() {
            if difference < self.yin.threshold {
                let is_trough = match (at.checked_sub(1), differences.get(at + 1)) {
                    (Some(before), Some(&after)) => difference < differences[before] && difference <= after,
                    (Some(before), None) => difference < differences[before],
                    (None, after) => after.is_some_and(|&after| difference < after),
                };
                if is_trough {
                    return at;
                }
            }
            if difference < differences[least] {
                least = at;
            }
        }
        least
    }
}

impl Measure for Tracker {
    type Memory = Memory;

    fn memory(&self) -> Memory {
        Memory {
            fft: self.fft.scratch(),
            powers: vec![0.0; self.fft_length],
            correlations: vec![0.0; self.fft_length + 2],
            differences: vec![0.0; self.yin.longest],
        }
    }

    fn measure(&self, frame: &[f32], _: bool, out: &mut [f32], memory: &mut Memory) {
        self.correlate(frame, memory);
        let (lags, scale) = (memory.correlations.as_chunks::<2>().0, 2.0 / self.fft_length as f64);
        let at_no_lag = f64::from(lags[0][0]);
        if !at_no_lag.is_finite() {
            return out.fill(f32::NAN);
        }
        let (mut head_energy, mut total) = (0.0, 0.0);
        for (lag, ((slot, [correlation, _]), sample)) in
            (1..).zip(memory.differences.iter_mut().zip(&lags[1..]).zip(frame))
        {
            head_energy += f64::from(*sample).powi(2);
            // librosa overwrites the first sample's energy with 0 before it uses that.
            let difference = scale * (at_no_lag - f64::from(*correlation)) - if lag == 1 { 0.0 } else { head_energy };
            total += difference;
            *slot = if total == 0.0 { 0.0 } else { difference * f64::from(lag) / total };
        }
        let differences = &memory.differences[self.yin.shortest - 1..];
        let at = self.choose(differences);
        let shift = match differences.get(at.wrapping_sub(1)..at + 2) {
            Some(&[before, middle, after]) => vertex(before, middle, after),
            _ => 0.0,
        };
        out[0] = (self.yin.sample_rate / ((self.yin.shortest + at) as f64 + shift)) as f32;
    }
}
