//! Changing the sample rate of audio that arrives in chunks.

use std::sync::Arc;

use super::SpectrogramStream;
use crate::{
    error::Result,
    signal::{
        dsp::{Resample, Stage},
        planning::{Plan, Sample},
    },
};

/// Live audio at another rate. However the samples are cut into chunks, it gives the bits of
/// [`Audio::resampled`](crate::Audio::resampled): in time with the source, and `ceil(len * to / from)` samples long.
///
/// Once it is made, nothing here allocates or locks, so it can run in an audio callback.
///
/// ```
/// let mut resampler = melwright::Resampler::new(48_000, 16_000)?;
/// let mut out = vec![0.0; resampler.max_output(480)];
/// let mut written = 0;
/// for chunk in [0i16; 48_000].chunks(480) {
///     written += resampler.push(chunk, &mut out)?;
/// }
/// written += resampler.finish(&mut out)?;
/// assert_eq!(written, 16_000);
/// # Ok::<(), melwright::Error>(())
/// ```
#[derive(Debug)]
pub struct Resampler(SpectrogramStream);

impl Resampler {
    /// Between two rates in hertz. If they are equal, it only copies.
    pub fn new(from: u32, to: u32) -> Result<Self> {
        Resample::check_rates(from, to)?;
        Ok(Self(SpectrogramStream::new(Arc::new(Plan::new(Stage::resampling(from, to).as_slice())?))))
    }

    /// Takes any number of mono samples, writes those that they settle to the start of `out`, and returns how many.
    /// If `out` is too short, it fails and takes nothing.
    pub fn push<T: Sample>(&mut self, samples: &[T], out: &mut [f32]) -> Result<usize> {
        self.0.push(samples, out)
    }

    /// Ends the signal: writes the samples that waited for its end, returns how many, and starts afresh.
    pub fn finish(&mut self, out: &mut [f32]) -> Result<usize> {
        self.0.finish(out)
    }

    /// Forgets everything that was pushed.
    pub fn reset(&mut self) {
        self.0.reset();
    }

    /// Exactly how many samples pushing so many would give now.
    pub fn output_for_push(&self, samples: usize) -> usize {
        self.0.frames_for_push(samples)
    }

    /// Enough room for any push of at most so many samples, and for finishing: size the output with it once.
    pub fn max_output(&self, samples: usize) -> usize {
        self.0.max_frames(samples)
    }

    /// How many samples of the source it holds back: an output comes this long after its own time.
    pub fn delay(&self) -> usize {
        self.0.delay().map_or(0, |until_first| until_first - 1)
    }
}
