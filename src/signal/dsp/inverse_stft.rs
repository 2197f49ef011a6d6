//! Overlap-add of inverse FFTs, one frame at a time.

use super::Stft;
use crate::{
    error::Result,
    signal::fft::{RealFft, Scratch},
};

/// What undoes the overlap of the windows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Overlap {
    /// Each sample is divided by the squared windows that really cover it: librosa and torch.
    Measured,
    /// The window is divided by what covers a sample far from the edges: TensorFlow's `inverse_stft_window_fn`.
    Steady,
    Ignored,
}

#[derive(Debug)]
pub(crate) struct Synthesis {
    fft: RealFft,
    window: Vec<f32>,
    measured: bool,
    pub hop: usize,
    /// The padding that the forward transform put at each end.
    pub trim: usize,
}

/// The samples under the latest frame, which later frames may still add to.
#[derive(Debug)]
pub(crate) struct Sums {
    samples: Vec<f32>,
    coverage: Vec<f32>,
    frame: Vec<f32>,
    scratch: Scratch,
    /// Where `samples` starts, in the padded signal.
    start: u64,
    frames: u64,
    /// Where the next output sample lies, in the padded signal.
    done: u64,
}

impl Synthesis {
    pub(crate) fn new(stft: &Stft, overlap: Overlap) -> Result<Self> {
        let (mut window, hop) = (stft.window.clone(), stft.framing.hop);
        if overlap == Overlap::Steady {
            for phase in 0..hop.min(window.len()) {
                let coverage: f32 = window[phase..].iter().step_by(hop).map(|weight| weight * weight).sum();
                let scale = |weight: &mut f32| *weight = if coverage == 0.0 { 0.0 } else { *weight / coverage };
                window[phase..].iter_mut().step_by(hop).for_each(scale);
            }
        }
        let trim = stft.framing.before.max(0) as usize;
        Ok(Self { fft: RealFft::new(stft.fft_length)?, window, measured: overlap == Overlap::Measured, hop, trim })
    }

    pub(crate) fn frame_length(&self) -> usize {
        self.window.len()
    }

    pub(crate) fn sums(&self) -> Sums {
        let zeros = || vec![0.0; self.window.len()];
        let (samples, coverage, frame) = (zeros(), zeros(), zeros());
        Sums { samples, coverage, frame, scratch: self.fft.scratch(), start: 0, frames: 0, done: self.trim as u64 }
    }

    pub(crate) fn restart(&self, sums: &mut Sums) {
        sums.samples.fill(0.0);
        sums.coverage.fill(0.0);
        (sums.start, sums.frames, sums.done) = (0, 0, self.trim as u64);
    }

    /// Where the signal ends if it has so many frames, in the padded signal.
    fn end(&self, frames: u64) -> u64 {
        frames
            .checked_sub(1)
            .map_or(0, |last| last.saturating_mul(self.hop as u64).saturating_add(self.window.len() as u64))
            .saturating_sub(self.trim as u64)
    }

    /// What neither another frame nor the end can change.
    fn settled(&self, frames: u64) -> u64 {
        self.end(frames).min(frames.saturating_mul(self.hop as u64))
    }

    pub(crate) fn samples_of_push(&self, frames: usize, sums: &Sums) -> u64 {
        self.settled(sums.frames.saturating_add(frames as u64)).saturating_sub(sums.done)
    }

    /// The samples still to come if the signal ends now, with this length or else its natural one.
    pub(crate) fn samples_of_finish(&self, length: Option<usize>, sums: &Sums) -> u64 {
        length
            .map_or(self.end(sums.frames), |length| (length as u64).saturating_add(self.trim as u64))
            .saturating_sub(sums.done)
    }

    /// Adds a frame, and writes the samples that it settles to the start of `out`, which it shortens by as many.
    pub(crate) fn add(&self, spectrum: &[f32], sums: &mut Sums, out: &mut &mut [f32]) {
        let start = sums.frames * self.hop as u64;
        self.emit(start, sums, out);
        let shift = (start - sums.start).min(self.window.len() as u64) as usize;
        for values in [&mut sums.samples, &mut sums.coverage] {
            values.copy_within(shift.., 0);
            values[self.window.len() - shift..].fill(0.0);
        }
        (sums.start, sums.frames) = (start, sums.frames + 1);
        self.fft.inverse(spectrum, &mut sums.frame, &mut sums.scratch);
        for (((sum, coverage), sample), weight) in
            sums.samples.iter_mut().zip(&mut sums.coverage).zip(&sums.frame).zip(&self.window)
        {
            *sum += sample * weight;
            *coverage += weight * weight;
        }
        self.emit(self.settled(sums.frames), sums, out);
    }

    /// Fills `out` with the next samples, and zeros past the last frame.
    pub(crate) fn flush(&self, sums: &mut Sums, mut out: &mut [f32]) {
        self.emit(u64::MAX, sums, &mut out);
    }

    fn emit(&self, until: u64, sums: &mut Sums, out: &mut &mut [f32]) {
        let count = until.saturating_sub(sums.done).min(out.len() as u64) as usize;
        for (slot, position) in out.split_off_mut(..count).unwrap_or_default().iter_mut().zip(sums.done..) {
            let held = position
                .checked_sub(sums.start)
                .and_then(|at| usize::try_from(at).ok())
                .filter(|at| *at < self.window.len());
            *slot = held.map_or(0.0, |at| match sums.coverage[at] {
                coverage if self.measured && coverage > f32::MIN_POSITIVE => sums.samples[at] / coverage,
                _ => sums.samples[at],
            });
        }
        sums.done += count as u64;
    }
}
