//! Mel channels with 12-bit weights, and their square roots.

use super::fixed;
use crate::{
    error::{Result, ensure},
    signal::dsp::micro::MicroOptions,
};

pub(super) const WEIGHT_BITS: u32 = 12;

#[derive(Debug)]
pub(super) struct Bank {
    first_bin: usize,
    /// For each stretch between two centres, each bin's weight in the channel below and in the one above.
    stretches: Vec<Vec<[i16; 2]>>,
}

fn mel(hertz: f32) -> f32 {
    (1127.0 * libm::log1p(f64::from(hertz) / 700.0)) as f32
}

impl Bank {
    pub fn new(options: &MicroOptions, fft_length: usize) -> Result<Self> {
        let (low, high, count) =
            (mel(options.lower_band_limit), mel(options.upper_band_limit), options.num_channels + 1);
        let spacing = (high - low) / count as f32;
        let hertz_per_bin = options.sample_rate as f32 / fft_length as f32;
        let first_bin = (1.5 + f64::from(options.lower_band_limit / hertz_per_bin)).min(fft_length as f64) as usize;
        let (mut bin, mut stretches) = (first_bin, Vec::new());
        for stretch in 0..count {
            let (start, end) = (low + spacing * stretch as f32, low + spacing * (stretch + 1) as f32);
            let places = (bin..=fft_length / 2).map(|bin| mel(bin as f32 * hertz_per_bin));
            let falling =
                places.take_while(|place| *place <= end).map(|place| f64::from((end - place) / (end - start)));
            let weights: Vec<_> =
                falling.map(|down| [fixed(down, WEIGHT_BITS), fixed(1.0 - down, WEIGHT_BITS)]).collect();
            bin += weights.len();
            stretches.push(weights);
        }
        let (limit, rate) = (options.upper_band_limit, options.sample_rate);
        ensure!(bin <= fft_length / 2, "upper_band_limit {limit} must be below half the sample_rate of {rate}");
        Ok(Self { first_bin, stretches })
    }

    #[inline(always)]
    pub fn levels(&self, energies: &[i32], channels: &mut [u32]) {
        let (mut energies, mut rising) = (&energies[self.first_bin..], 0i64);
        for (stretch, weights) in self.stretches.iter().enumerate() {
            let mut sum = std::mem::take(&mut rising);
            for (&[down, up], &energy) in weights.iter().zip(energies) {
                sum = sum.wrapping_add(i64::from(down) * i64::from(energy));
                rising = rising.wrapping_add(i64::from(up) * i64::from(energy));
            }
            energies = &energies[weights.len()..];
            if stretch > 0 {
                channels[stretch - 1] = rounded_root(sum as u64);
            }
        }
    }
}

/// The root of a 32-bit number stays within 16 bits, where rounding up would leave them.
#[inline(always)]
fn rounded_root(square: u64) -> u32 {
    let root = square.isqrt();
    let largest = if square >> 32 == 0 { u16::MAX.into() } else { u32::MAX.into() };
    (root + u64::from(square - root * root > root)).min(largest) as u32
}
