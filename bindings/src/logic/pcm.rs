//! Interleaved PCM whose format may change, as a decoder's does, to mono samples at the first format's rate.

use melwright::{PcmType, Resampler};

use super::{Failure, Result};

/// As for files.
const MOST_CHANNELS: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    pub sample_rate: u32,
    pub channels: usize,
    /// The one channel that is taken, in place of their mean.
    pub only: Option<usize>,
    pub number: PcmType,
}

pub struct Pcm {
    sample_rate: u32,
    format: Format,
    /// While the format has another rate than the first.
    resampler: Option<Resampler>,
    /// The bytes of a sample whose other channels have yet to come.
    partial: Vec<u8>,
    pub waiting: Vec<f32>,
}

impl Format {
    fn check(self) -> Result<Self> {
        let Self { sample_rate, channels, only, .. } = self;
        if sample_rate == 0 || !(1..=MOST_CHANNELS).contains(&channels) {
            let problem =
                format!("PCM needs a rate and 1 to {MOST_CHANNELS} channels, not {channels} at {sample_rate} Hz");
            return Err(Failure::Invalid(problem));
        }
        if let Some(only) = only.filter(|only| *only >= channels) {
            let problem = format!("the source has {channels} channels, counted from 0, and so no channel {only}");
            return Err(Failure::Invalid(problem));
        }
        Ok(self)
    }

    fn bytes_per_number(self) -> usize {
        match self.number {
            PcmType::U8 => 1,
            PcmType::I16 => 2,
            PcmType::I24 => 3,
            _ => 4,
        }
    }

    fn number(self, bytes: &[u8]) -> f32 {
        const FULL_SCALE: f32 = 2_147_483_648.0;
        let mut word = [0; 4];
        word[4 - bytes.len()..].copy_from_slice(bytes);
        match self.number {
            PcmType::F32 => f32::from_le_bytes(word),
            PcmType::U8 => (f32::from(bytes[0]) - 128.0) / 128.0,
            _ => i32::from_le_bytes(word) as f32 / FULL_SCALE,
        }
    }

    /// One sample from the bytes of all its channels.
    fn mono(self, bytes: &[u8]) -> f32 {
        let size = self.bytes_per_number();
        match self.only {
            Some(channel) => self.number(&bytes[channel * size..][..size]),
            None => bytes.chunks_exact(size).map(|one| self.number(one)).sum::<f32>() / self.channels as f32,
        }
    }
}

impl Pcm {
    pub fn new(format: Format) -> Result<Self> {
        let format = format.check()?;
        Ok(Self { sample_rate: format.sample_rate, format, resampler: None, partial: Vec::new(), waiting: Vec::new() })
    }

    /// For the bytes from here on.
    pub fn set_format(&mut self, format: Format) -> Result<()> {
        self.check_whole()?;
        if format.check()?.sample_rate != self.format.sample_rate {
            self.finish()?;
            let differs = format.sample_rate != self.sample_rate;
            self.resampler = differs.then(|| Resampler::new(format.sample_rate, self.sample_rate)).transpose()?;
        }
        self.format = format;
        Ok(())
    }

    /// The bytes may end anywhere.
    pub fn push(&mut self, bytes: &[u8]) -> Result<()> {
        let Self { format, resampler, partial, waiting, .. } = self;
        let size = format.bytes_per_number() * format.channels;
        partial.extend_from_slice(bytes);
        let mono: Vec<f32> = partial.chunks_exact(size).map(|sample| format.mono(sample)).collect();
        partial.drain(..mono.len() * size);
        match resampler {
            Some(resampler) => append(waiting, resampler.output_for_push(mono.len()), |out| resampler.push(&mono, out)),
            None => {
                waiting.extend(mono);
                Ok(())
            }
        }
    }

    /// Adds what the resampler has held back.
    pub fn finish(&mut self) -> Result<()> {
        self.check_whole()?;
        let Some(resampler) = &mut self.resampler else { return Ok(()) };
        append(&mut self.waiting, resampler.max_output(0), |out| resampler.finish(out))
    }

    fn check_whole(&self) -> Result<()> {
        if self.partial.is_empty() {
            return Ok(());
        }
        Err(Failure::Invalid(format!("the PCM ends within a sample of {} channels", self.format.channels)))
    }
}

fn append(to: &mut Vec<f32>, most: usize, fill: impl FnOnce(&mut [f32]) -> melwright::Result<usize>) -> Result<()> {
    let start = to.len();
    to.try_reserve(most).map_err(|_| Failure::out_of_memory(most))?;
    to.resize(start + most, 0.0);
    let count = fill(&mut to[start..])?;
    to.truncate(start + count);
    Ok(())
}
