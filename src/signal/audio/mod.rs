//! Audio files to mono samples.

#[cfg(feature = "codecs")]
mod compressed;
#[cfg(feature = "codecs")]
mod edit_list;
mod reader;
mod wav;
mod writer;

use std::{io::Cursor, path::Path};

pub use reader::AudioReader;
#[cfg(feature = "executor")]
pub(crate) use wav::Wav;
pub use writer::{WavFormat, WavWriter};

use crate::{
    error::Result,
    limits,
    signal::{dsp::Stage, planning::Plan},
};

/// A whole recording as mono samples, nominally in [-1, 1). Channels are averaged.
///
/// WAV is always read; FLAC, MP3, Ogg Vorbis and M4A with the `codecs` feature. For long files and pipes, see
/// [`AudioReader`].
#[derive(Clone, Debug, PartialEq)]
pub struct Audio {
    samples: Vec<f32>,
    sample_rate: u32,
}

impl Audio {
    /// Wraps samples that are already in memory.
    pub fn new(samples: Vec<f32>, sample_rate: u32) -> Self {
        Self { samples, sample_rate }
    }

    /// Reads a file. Its format is recognised from its content.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        AudioReader::open(path)?.read_to_end()
    }

    /// Decodes the content of a file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        AudioReader::from_seekable(Cursor::new(bytes.to_vec()))?.read_to_end()
    }

    /// The samples.
    pub fn samples(&self) -> &[f32] {
        &self.samples
    }

    /// The samples, without a copy.
    pub fn into_samples(self) -> Vec<f32> {
        self.samples
    }

    /// Samples per second.
    pub fn sample_rate(&self) -> u32 {
        self.sample_rate
    }

    /// The same sound at another rate: in time with the source, `ceil(len * new / old)` samples long.
    pub fn resampled(&self, sample_rate: u32) -> Result<Self> {
        let plan = Plan::new(Stage::resampling(self.sample_rate, sample_rate).as_slice())?;
        let mut samples = Vec::new();
        limits::resize(&mut samples, plan.frames(self.samples.len())?)?;
        plan.run(&self.samples, &mut samples, &mut plan.workspace())?;
        Ok(Self { samples, sample_rate })
    }

    /// A 16-bit mono WAV file. Samples outside [-1, 1) are clipped.
    pub fn to_wav_bytes(&self) -> Result<Vec<u8>> {
        let mut file = Cursor::new(Vec::new());
        let mut writer = WavWriter::new(&mut file, self.sample_rate, WavFormat::Int16)?;
        writer.write(&self.samples)?;
        writer.finish()?;
        Ok(file.into_inner())
    }
}
