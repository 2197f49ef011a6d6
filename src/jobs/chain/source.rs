//! The PCM that a job takes, and making it mono.

use crate::{
    error::{Result, ensure},
    limits,
    signal::Sample,
};

/// Samples that go through a chain at a time.
pub(super) const PIECE: usize = 2048;

/// The rate and the channels of interleaved PCM.
///
/// ```
/// let left_of_stereo = melwright::Source::new(48_000).channels(2).only(0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Source {
    pub(in crate::jobs) sample_rate: u32,
    channels: usize,
    chosen: Option<usize>,
}

impl Source {
    /// Mono, at this rate in hertz.
    pub fn new(sample_rate: u32) -> Self {
        Self { sample_rate, channels: 1, chosen: None }
    }

    /// So many interleaved channels, of which the job takes the mean.
    pub fn channels(self, channels: usize) -> Self {
        Self { channels, ..self }
    }

    /// Takes just this channel, counted from 0.
    pub fn only(self, channel: usize) -> Self {
        Self { chosen: Some(channel), ..self }
    }
}

/// Interleaved PCM to mono floats. A chunk may end between the channels of one sample.
#[derive(Debug)]
pub(in crate::jobs) struct Mixer {
    source: Source,
    floats: Vec<f32>,
    /// The channels at the start of `floats` that wait for the others.
    waiting: usize,
}

impl Mixer {
    pub fn new(source: Source) -> Result<Self> {
        let Source { sample_rate, channels, chosen } = source;
        ensure!(sample_rate > 0, "the source's sample rate must be at least 1 Hz");
        ensure!(channels > 0, "the source must have at least 1 channel");
        limits::check("the number of channels", channels, limits::CHANNELS)?;
        if let Some(chosen) = chosen {
            ensure!(
                chosen < channels,
                "the source has {channels} channels, counted from 0, and so no channel {chosen}"
            );
        }
        Ok(Self { source, floats: vec![0.0; PIECE], waiting: 0 })
    }

    pub fn is_mono(&self) -> bool {
        self.source.channels == 1
    }

    /// Calls `each` with pieces of at most [`PIECE`] samples.
    pub fn mix<T: Sample>(&mut self, mut samples: &[T], each: &mut dyn FnMut(&[f32]) -> Result<()>) -> Result<()> {
        while !samples.is_empty() {
            let (piece, rest) = samples.split_at(samples.len().min(PIECE - self.waiting));
            let filled = self.waiting + piece.len();
            T::convert(piece, &mut self.floats[self.waiting..filled]);
            self.hand_on(filled, each)?;
            samples = rest;
        }
        Ok(())
    }

    fn hand_on(&mut self, filled: usize, each: &mut dyn FnMut(&[f32]) -> Result<()>) -> Result<()> {
        let Source { channels, chosen, .. } = self.source;
        let whole = filled / channels;
        if channels > 1 {
            for index in 0..whole {
                let all = &self.floats[index * channels..][..channels];
                self.floats[index] = chosen.map_or_else(|| all.iter().sum::<f32>() / channels as f32, |one| all[one]);
            }
        }
        each(&self.floats[..whole])?;
        self.floats.copy_within(whole * channels..filled, 0);
        self.waiting = filled - whole * channels;
        Ok(())
    }

    pub fn finish(&self) -> Result<()> {
        let (waiting, channels) = (self.waiting, self.source.channels);
        ensure!(waiting == 0, "the PCM ends after {waiting} of a sample's {channels} channels");
        Ok(())
    }

    pub fn reset(&mut self) {
        self.waiting = 0;
    }
}
