//! Reading a recording piece by piece.

use std::{
    fmt,
    fs::File,
    io::{Read, Seek},
    path::Path,
};

use super::{Audio, wav::WavDecoder};
use crate::{
    error::{Error, Result, ensure},
    limits,
};

pub(super) trait Decoder: Send {
    fn sample_rate(&self) -> u32;

    fn channels(&self) -> usize;

    /// Replaces `interleaved` with the next whole frames. It is left empty only at the end.
    fn next_block(&mut self, interleaved: &mut Vec<f32>) -> Result<()>;
}

/// A recording that is decoded as it is read, in constant memory. It gives the samples of [`Audio`].
pub struct AudioReader {
    decoder: Box<dyn Decoder>,
    block: Vec<f32>,
    /// The file's name, for messages.
    name: Option<String>,
}

impl AudioReader {
    /// Opens a file, or a named pipe that carries a WAV.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let open = || {
            let mut file = File::open(&path)?;
            ensure!(!file.metadata()?.is_dir(), "this is a folder, not an audio file");
            if file.stream_position().is_ok() { Self::from_seekable(file) } else { Self::from_wav_stream(file) }
        };
        Ok(Self { name: Some(name.clone()), ..open().map_err(|error| error.within(&name))? })
    }

    /// Reads a WAV from a source that cannot seek, such as a recorder's pipe. Samples are passed on as they come.
    pub fn from_wav_stream(source: impl Read + Send + 'static) -> Result<Self> {
        Self::new(Box::new(WavDecoder::from_stream(source)?))
    }

    pub(super) fn from_seekable(mut source: impl Read + Seek + Send + Sync + 'static) -> Result<Self> {
        let mut start = Vec::new();
        source.by_ref().take(4).read_to_end(&mut start)?;
        ensure!(!start.is_empty(), "the file is empty");
        if [b"RIFF", b"RF64", b"BW64", b"RIFX"].iter().any(|marker| start == *marker) {
            return Self::new(Box::new(WavDecoder::from_seekable(source)?));
        }
        #[cfg(feature = "codecs")]
        return Self::new(Box::new(super::compressed::Compressed::new(source)?));
        #[cfg(not(feature = "codecs"))]
        Err(crate::error::unsupported!("not a WAV file; FLAC, MP3, Ogg and M4A need the cargo feature `codecs`"))
    }

    fn new(decoder: Box<dyn Decoder>) -> Result<Self> {
        ensure!(decoder.sample_rate() > 0, "the header gives a sample rate of 0");
        limits::check("the sample rate", decoder.sample_rate() as usize, limits::SAMPLE_RATE)?;
        Ok(Self { decoder, block: Vec::new(), name: None })
    }

    /// Samples per second.
    pub fn sample_rate(&self) -> u32 {
        self.decoder.sample_rate()
    }

    fn named(&self, error: Error) -> Error {
        self.name.iter().fold(error, Error::within)
    }

    /// The next mono samples, or `None` at the end.
    pub fn next_chunk(&mut self) -> Result<Option<&[f32]>> {
        self.decoder.next_block(&mut self.block).map_err(|error| self.named(error))?;
        let channels = self.decoder.channels();
        let frames = self.block.len() / channels;
        if channels > 1 {
            for frame in 0..frames {
                self.block[frame] = self.block[frame * channels..][..channels].iter().sum::<f32>() / channels as f32;
            }
        }
        Ok((frames > 0).then(|| &self.block[..frames]))
    }

    /// All the samples that are left.
    pub fn read_to_end(mut self) -> Result<Audio> {
        let mut samples = Vec::new();
        while let Some(chunk) = self.next_chunk()? {
            let held = samples.len();
            match limits::resize(&mut samples, held + chunk.len()) {
                Ok(()) => samples[held..].copy_from_slice(chunk),
                Err(error) => return Err(self.named(error)),
            }
        }
        Ok(Audio::new(samples, self.sample_rate()))
    }
}

impl fmt::Debug for AudioReader {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("AudioReader").field("name", &self.name).finish_non_exhaustive()
    }
}
