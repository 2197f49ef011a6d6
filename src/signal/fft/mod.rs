//! The real FFT: SIMD kernels for multiples of 16 made of 2, 3 and 5, and realfft for every other length.
//!
//! The forward transform is unscaled, and gives bins 0 to `length / 2`. The inverse is scaled by `1 / length`.

mod butterfly;
mod frame_per_lane;
mod one_frame;
mod passes;
mod tables;
#[cfg(test)]
mod tests;

use std::{fmt, sync::Arc};

use realfft::{RealFftPlanner, RealToComplex, num_complex::Complex32};
use tables::{BLOCK, Tables, place};

use crate::{
    error::{Result, ensure},
    limits,
    simd::{Aligned, dispatch},
};

/// Above this length, a frame in each lane no longer fits the first-level cache.
const LONGEST_PER_LANE: usize = 1024;

/// What is kept of each bin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Bins {
    /// Real and imaginary parts, interleaved.
    Complex,
    Magnitude,
    Power,
}

impl Bins {
    /// The values in one spectrum.
    pub(crate) fn values(self, fft_length: usize) -> usize {
        (fft_length / 2 + 1) * if self == Self::Complex { 2 } else { 1 }
    }
}

/// A window, laid out for one [`RealFft`].
#[derive(Debug, Default)]
pub(crate) struct Window {
    in_order: Vec<f32>,
    /// For the SIMD kernels: laid out like points, with zeros up to the FFT length.
    weights: Aligned,
}

enum Engine {
    Tuned(Tables),
    General(Arc<dyn RealToComplex<f32>>),
}

/// A planned transform, shareable between threads.
pub(crate) struct RealFft {
    length: usize,
    engine: Engine,
    ones: Window,
}

/// Working memory for one [`RealFft`].
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    reals: Aligned,
    complexes: Vec<Complex32>,
    /// A sequence and its spectrum, for the inverse.
    hartley: Vec<f32>,
}

impl RealFft {
    pub(crate) fn new(length: usize) -> Result<Self> {
        ensure!(length > 0, "the FFT length must be at least 1");
        limits::check("the FFT length", length, limits::FFT_LENGTH)?;
        let engine = match Tables::new(length) {
            Some(tables) => Engine::Tuned(tables),
            None => Engine::General(RealFftPlanner::new().plan_fft_forward(length)),
        };
        let mut fft = Self { length, engine, ones: Window::default() };
        fft.ones = fft.window(&vec![1.0; length]);
        Ok(fft)
    }

    /// Weights past the FFT length are dropped, as the samples under them are.
    pub(crate) fn window(&self, weights: &[f32]) -> Window {
        let weights = &weights[..weights.len().min(self.length)];
        if let Engine::General(_) = self.engine {
            return Window { in_order: weights.into(), weights: Aligned::default() };
        }
        // The half is the one that turns the half-length complex spectrum into the real one.
        let in_order: Vec<_> = weights.iter().map(|weight| 0.5 * weight).collect();
        let mut blocks = Aligned::zeros(self.length);
        for (sample, weight) in in_order.iter().enumerate() {
            blocks[place(sample / 2) + sample % 2 * BLOCK] = *weight;
        }
        Window { in_order, weights: blocks }
    }

    pub(crate) fn scratch(&self) -> Scratch {
        let (reals, complexes) = match &self.engine {
            Engine::Tuned(tables) if self.runs_frame_per_lane() => (frame_per_lane::scratch_len(tables.half), 0),
            Engine::Tuned(tables) => (one_frame::scratch_len(tables.half), 0),
            Engine::General(plan) => (self.length, plan.complex_len() + plan.get_scratch_len()),
        };
        Scratch {
            reals: Aligned::zeros(reals),
            complexes: vec![Complex32::ZERO; complexes],
            hartley: vec![0.0; 2 * self.length + 2],
        }
    }

    /// The spectrum of `frame` times `window`. A shorter frame gets zeros after it, and a longer one is cropped.
    /// `destination`, where the caller will write what it makes of the spectrum, is fetched into the cache meanwhile.
    pub(crate) fn spectrum(
        &self,
        frame: &[f32],
        window: &Window,
        bins: Bins,
        (out, destination): (&mut [f32], *const f32),
        scratch: &mut Scratch,
    ) {
        let frame = &frame[..frame.len().min(window.in_order.len())];
        let plan = match &self.engine {
            Engine::Tuned(tables) => {
                let (input, out, scratch) = ((frame, window), (out, destination), &mut scratch.reals[..]);
                return match one_frame::fixed_radices(tables, frame) {
                    // 512 and 400 points: nearly all live speech, at 16 kHz.
                    [8, 4] => {
                        dispatch!(simd => one_frame::spectrum::<_, 8, 4>(simd, tables, input, bins, out, scratch))
                    }
                    [5, 5] => {
                        dispatch!(simd => one_frame::spectrum::<_, 5, 5>(simd, tables, input, bins, out, scratch))
                    }
                    _ => dispatch!(simd => one_frame::spectrum::<_, 0, 0>(simd, tables, input, bins, out, scratch)),
                };
            }
            Engine::General(plan) => plan,
        };
        Self::general_spectrum(plan.as_ref(), frame, &window.in_order, bins, out, scratch);
    }

    #[inline(never)]
    fn general_spectrum(
        plan: &dyn RealToComplex<f32>,
        frame: &[f32],
        window: &[f32],
        bins: Bins,
        out: &mut [f32],
        scratch: &mut Scratch,
    ) {
        let input = &mut scratch.reals[..];
        for ((slot, sample), weight) in input.iter_mut().zip(frame).zip(window) {
            *slot = sample * weight;
        }
        input[frame.len()..].fill(0.0);
        let (spectrum, spare) = scratch.complexes.split_at_mut(plan.complex_len());
        let outcome = plan.process_with_scratch(input, spectrum, spare);
        debug_assert!(outcome.is_ok(), "the scratch belongs to another plan");
        match bins {
            Bins::Complex => out.as_chunks_mut().0.iter_mut().zip(spectrum).for_each(|(o, bin)| *o = [bin.re, bin.im]),
            Bins::Magnitude => out.iter_mut().zip(spectrum).for_each(|(o, bin)| *o = bin.norm_sqr().sqrt()),
            Bins::Power => out.iter_mut().zip(spectrum).for_each(|(o, bin)| *o = bin.norm_sqr()),
        }
    }

    /// Whether [`Self::spectra_per_lane`] serves this length.
    pub(crate) fn runs_frame_per_lane(&self) -> bool {
        matches!(self.engine, Engine::Tuned(_)) && self.length <= LONGEST_PER_LANE
    }

    /// The magnitudes or powers of as many frames as a vector has lanes, `hop` apart, as `[bins, lanes]`.
    /// They have the same bits as [`Self::spectrum`] gives.
    pub(crate) fn spectra_per_lane(
        &self,
        (samples, hop): (&[f32], usize),
        window: &Window,
        bins: Bins,
        out: (&mut [f32], *const f32),
        scratch: &mut Scratch,
    ) {
        debug_assert!(self.runs_frame_per_lane() && bins != Bins::Complex);
        if let Engine::Tuned(tables) = &self.engine {
            let root = bins == Bins::Magnitude;
            dispatch!(simd => frame_per_lane::spectra(simd, tables, (samples, hop, window), root, out, &mut scratch.reals));
        }
    }

    /// The interleaved complex spectrum. Shorter input gets zeros after it, and longer input is cropped.
    pub(crate) fn forward(&self, samples: &[f32], spectrum: &mut [f32], scratch: &mut Scratch) {
        let destination = spectrum.as_ptr();
        self.spectrum(samples, &self.ones, Bins::Complex, (spectrum, destination), scratch);
    }

    /// The samples of an interleaved spectrum, as many as fit. Missing bins count as zeros and extra ones are
    /// dropped; so are the imaginary parts of the first and the Nyquist bin.
    pub(crate) fn inverse(&self, spectrum: &[f32], samples: &mut [f32], scratch: &mut Scratch) {
        // The Hartley transform, real minus imaginary part, is its own inverse: the forward kernel serves both ways.
        let mut hartley = std::mem::take(&mut scratch.hartley);
        let (sequence, transformed) = hartley.split_at_mut(self.length);
        let transformed = &mut transformed[..Bins::Complex.values(self.length)];
        to_hartley(spectrum, 1.0, sequence);
        self.forward(sequence, transformed, scratch);
        to_hartley(transformed, 1.0 / self.length as f32, sequence);
        let count = samples.len().min(self.length);
        samples[..count].copy_from_slice(&sequence[..count]);
        scratch.hartley = hartley;
    }
}

fn to_hartley(spectrum: &[f32], scale: f32, sequence: &mut [f32]) {
    let (bins, length) = (spectrum.as_chunks::<2>().0, sequence.len());
    if bins.len() <= length / 2 {
        sequence.fill(0.0);
    }
    let (rising, falling) = sequence[1..].split_at_mut((length - 1) / 2);
    for ((up, down), [re, im]) in rising.iter_mut().zip(falling.iter_mut().rev()).zip(bins.iter().skip(1)) {
        (*up, *down) = ((re - im) * scale, (re + im) * scale);
    }
    for unpaired in [0, if length.is_multiple_of(2) { length / 2 } else { 0 }] {
        sequence[unpaired] = bins.get(unpaired).map_or(0.0, |[re, _]| re * scale);
    }
}

impl fmt::Debug for RealFft {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "RealFft({})", self.length)
    }
}
