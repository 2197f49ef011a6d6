//! The integer front end of TFLite Micro. Every rounding and every overflow is the C code's.

mod bank;
mod fft;
mod gain;
mod logarithm;

use std::f64::consts::TAU;

use bank::Bank;
use fft::FixedFft;
use gain::Gain;
use logarithm::Logarithm;

use super::{
    Step,
    framed::{Framed, Measure},
};
use crate::{
    error::{Result, missing_feature},
    signal::dsp::micro::MicroOptions,
    simd::dispatch,
};

const WINDOW_BITS: u32 = 12;
const NOISE_BITS: u32 = 14;

pub(crate) fn step(options: &MicroOptions) -> Result<Box<dyn Step>> {
    if !cfg!(feature = "microfrontend") {
        return Err(missing_feature("microfrontend"));
    }
    let framing = options.framing();
    let fft_length = framing.length.next_power_of_two();
    // Undoes the FFT's division by its length, and the scale that the weights leave after the square root.
    let correction = fft_length.ilog2() as i32 - bank::WEIGHT_BITS as i32 / 2;
    let turn = f64::from((TAU / framing.length as f64) as f32);
    let hann = |index: usize| (0.5 - 0.5 * libm::cos(turn * (index as f64 + 0.5))) as f32;
    let share = |share: f32| (share * (1 << NOISE_BITS) as f32) as u64;
    let front_end = FrontEnd {
        window: (0..framing.length).map(|index| fixed(hann(index).into(), WINDOW_BITS)).collect(),
        fft: FixedFft::new(fft_length),
        bank: Bank::new(options, fft_length)?,
        smoothing: [share(options.even_smoothing), share(options.odd_smoothing)],
        remaining: share(options.min_signal_remaining),
        gain: options.enable_pcan.then(|| Gain::new(options, correction)).transpose()?,
        logarithm: options.enable_log.then(|| Logarithm::new(correction, options.scale_shift)),
        options: *options,
    };
    Ok(Box::new(Framed(framing, front_end)))
}

fn fixed(value: f64, fraction_bits: u32) -> i16 {
    (value * f64::from(1 << fraction_bits) + 0.5).floor() as i16
}

/// The bits that a number needs; none for 0.
fn bit_length(value: u32) -> u32 {
    u32::BITS - value.leading_zeros()
}

#[derive(Debug)]
struct FrontEnd {
    options: MicroOptions,
    window: Vec<i16>,
    fft: FixedFft,
    bank: Bank,
    /// For even and odd channels.
    smoothing: [u64; 2],
    remaining: u64,
    gain: Option<Gain>,
    logarithm: Option<Logarithm>,
}

struct Memory {
    windowed: Vec<i16>,
    fft: fft::Scratch,
    channels: Vec<u32>,
    noise: Vec<u32>,
}

impl FrontEnd {
    /// Windows a frame and raises it to fill 16 bits. Returns by how many bits, or `None` if it holds a NaN.
    #[inline(always)]
    fn window(&self, frame: &[f32], out: &mut [i16]) -> Option<u32> {
        /// Adding this rounds to the nearest whole number, and leaves that in the lowest bits.
        const ROUNDER: f32 = 12_582_912.0;
        let (mut peak, mut spoiled) = (0, false);
        for ((slot, sample), weight) in out.iter_mut().zip(frame).zip(&self.window) {
            let pcm = ((sample * 32768.0).clamp(-32768.0, 32767.0) + ROUNDER).to_bits() as i16;
            *slot = ((i32::from(pcm) * i32::from(*weight)) >> WINDOW_BITS) as i16;
            peak = slot.wrapping_abs().max(peak);
            spoiled |= sample.is_nan();
        }
        let shift = 15 - bit_length(peak as u32);
        out.iter_mut().for_each(|value| *value <<= shift);
        (!spoiled).then_some(shift)
    }

    /// Moves a channel's estimate of its noise towards `level`, and gives what lies above it.
    fn without_noise(&self, level: u32, smoothing: u64, noise: &mut u32) -> u32 {
        let bits = self.options.smoothing_bits;
        let raised = level << bits;
        let kept = (1 << NOISE_BITS) - smoothing;
        *noise = ((u64::from(raised) * smoothing + u64::from(*noise) * kept) >> NOISE_BITS) as u32;
        let floor = ((u64::from(level) * self.remaining) >> NOISE_BITS) as u32;
        (raised.saturating_sub(*noise) >> bits).max(floor)
    }
}

impl Measure for FrontEnd {
    type Memory = Memory;
    const REMEMBERS: bool = true;

    fn width(&self) -> usize {
        self.options.num_channels
    }

    fn memory(&self) -> Memory {
        let (windowed, channels) = (vec![0; self.window.len().next_power_of_two()], vec![0; self.width()]);
        Memory { windowed, fft: self.fft.scratch(), noise: channels.clone(), channels }
    }

    fn measure(&self, frame: &[f32], is_first: bool, out: &mut [f32], memory: &mut Memory) {
        let Memory { windowed, fft, channels, noise } = memory;
        if is_first {
            noise.fill(0);
        }
        let Some(shift) = dispatch!(_simd => self.window(frame, windowed)) else { return out.fill(f32::NAN) };
        dispatch!(_simd => self.bank.levels(self.fft.energies(windowed, fft), channels));
        let scale = self.options.out_scale as u32;
        for (channel, ((slot, level), noise)) in out.iter_mut().zip(&*channels).zip(noise).enumerate() {
            let level = self.without_noise(level >> shift, self.smoothing[channel % 2], noise);
            let level = self.gain.as_ref().map_or(level, |gain| gain.apply(level, *noise));
            let level = self.logarithm.as_ref().map_or(level, |logarithm| logarithm.of(level)).min(u16::MAX.into());
            *slot = if self.options.out_float { level as f32 / scale as f32 } else { (level / scale) as f32 };
        }
    }
}
