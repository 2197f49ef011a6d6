//! Audio files to mono samples.
//!
//! `detect` recognises a `source`'s format, whose reader puts sound, silence and notes on a `timeline`. `reader` hands
//! them out at one rate.

mod blocks;
#[cfg(feature = "codecs")]
mod codecs;
mod detect;
mod pcm;
mod reader;
mod source;
mod timeline;
mod wav;
mod writer;

use std::{io::Cursor, path::Path};

pub use pcm::PcmType;
pub use reader::AudioReader;
use source::Source;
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
/// WAV is always read. With the `codecs` feature, so are FLAC, MP3, AAC, M4A, Ogg, Opus, WebM, AMR, AIFF and CAF. A
/// damaged file gives what it still holds, with [`notes`](Self::notes). For long files and pipes, see [`AudioReader`].
#[derive(Clone, Debug, PartialEq)]
pub struct Audio {
    samples: Vec<f32>,
    sample_rate: u32,
    notes: Notes,
}

/// They take no part in comparing recordings, which are equal when their samples and rates are.
#[derive(Clone, Debug, Default)]
struct Notes(Vec<String>);

impl PartialEq for Notes {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Audio {
    /// Wraps samples that are already in memory.
    pub fn new(samples: Vec<f32>, sample_rate: u32) -> Self {
        Self { samples, sample_rate, notes: Notes::default() }
    }

    /// Reads a file. Its format is recognised from its content.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        AudioReader::open(path)?.read_to_end()
    }

    /// Decodes the content of a file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut copy = Vec::new();
        copy.try_reserve_exact(bytes.len()).map_err(std::io::Error::from)?;
        copy.extend_from_slice(bytes);
        AudioReader::detecting(Source::seekable(Cursor::new(copy))?)?.read_to_end()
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

    /// What was lost or assumed in reading the file, each with its time. An intact file has none.
    pub fn notes(&self) -> &[String] {
        &self.notes.0
    }

    /// The same sound at another rate: in time with the source, `ceil(len * new / old)` samples long.
    pub fn resampled(&self, sample_rate: u32) -> Result<Self> {
        let plan = Plan::new(Stage::resampling(self.sample_rate, sample_rate).as_slice())?;
        let mut samples = Vec::new();
        limits::resize(&mut samples, plan.frames(self.samples.len())?)?;
        plan.run(&self.samples, &mut samples, &mut plan.workspace())?;
        Ok(Self { samples, sample_rate, notes: self.notes.clone() })
    }

    /// A 16-bit mono WAV file. Samples outside [-1, 1) are clipped.
    pub fn to_wav_bytes(&self) -> Result<Vec<u8>> {
        let mut file = Cursor::new(Vec::new());
        let mut writer = WavWriter::new(&mut file, self.sample_rate, WavFormat::I16)?;
        writer.write(&self.samples)?;
        writer.finish()?;
        Ok(file.into_inner())
    }
}
