//! Per-channel amplitude normalisation (PCAN): a gain that falls as the channel's noise rises.

use super::bit_length;
use crate::{
    error::{Result, ensure},
    signal::dsp::micro::MicroOptions,
};

/// Fraction bits of the ratio of signal to noise, and of the result.
const RATIO_BITS: u32 = 12;
const OUTPUT_BITS: u32 = 6;
/// The bits of the place within an octave of noise.
const PLACE_BITS: u32 = 10;

#[derive(Debug)]
pub(super) struct Gain {
    /// For each bit length of the noise, a parabola over that octave: its constant, linear and square terms.
    parabolas: Vec<[i16; 3]>,
    shift: u32,
}

impl Gain {
    pub fn new(options: &MicroOptions, correction: i32) -> Result<Self> {
        let noise_bits = options.smoothing_bits as i32 - correction;
        let shift = options.gain_bits as i32 - correction - RATIO_BITS as i32;
        ensure!(
            (0..32).contains(&noise_bits),
            "smoothing_bits must be from {} to {} for this window_size",
            correction.max(0),
            (31 + correction).min(31)
        );
        ensure!(shift >= 0, "gain_bits must be at least {} for this window_size", correction + RATIO_BITS as i32);
        ensure!(options.pcan_offset >= 0.0, "pcan_offset must not be negative");
        let gain = |noise: u32| {
            let level = noise as f32 / (1u32 << noise_bits) as f32 + options.pcan_offset;
            let gain = (1u32 << options.gain_bits) as f32
                * libm::pow(f64::from(level), (-options.pcan_strength).into()) as f32;
            i32::from((gain + 0.5) as i16)
        };
        let parabola = |bits: u32| {
            let start = 1u32 << (bits - 1);
            let (low, middle, high) = (gain(start), gain(start + start / 2), gain(start.saturating_mul(2)));
            let linear = 4 * (middle - low) - (high - low);
            [low, linear, high - low - linear].map(|term| term as i16)
        };
        let constants = [0, 1].map(|noise| [gain(noise) as i16, 0, 0]);
        Ok(Self {
            parabolas: constants.into_iter().chain((2..=u32::BITS).map(parabola)).collect(),
            shift: shift as u32,
        })
    }

    pub fn apply(&self, level: u32, noise: u32) -> u32 {
        let bits = bit_length(noise);
        let [constant, linear, square] = self.parabolas[bits as usize].map(i32::from);
        let place = ((u64::from(noise) << (PLACE_BITS + 1) >> bits) % (1 << PLACE_BITS)) as i32;
        let slope = ((square * place) >> 5) + (linear << 5);
        let gain = ((slope.wrapping_mul(place).wrapping_add(1 << 14) >> 15) + constant) as i16;
        let ratio = ((u64::from(level) * u64::from(gain as u32)) >> self.shift) as u32;
        // A parabola below a ratio of 2, and a straight line above.
        if ratio < 2 << RATIO_BITS {
            (ratio * ratio) >> (2 + 2 * RATIO_BITS - OUTPUT_BITS)
        } else {
            (ratio >> (RATIO_BITS - OUTPUT_BITS)) - (1 << OUTPUT_BITS)
        }
    }
}
