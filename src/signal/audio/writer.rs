//! Writing a WAV file as its samples arrive.

use std::{
    fmt,
    fs::File,
    io::{BufWriter, Seek, Write},
    path::Path,
};

use hound::{SampleFormat, WavSpec};

use crate::{
    error::{Error, Result, ensure, invalid, over_limit},
    signal::planning::Sample,
};

/// The file's size has to fit 32 bits, with its header.
const MOST_BYTES: u64 = u32::MAX as u64 - 68;
/// Samples that are converted at a time.
const BLOCK: usize = 1024;

/// How a WAV file stores its samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WavFormat {
    /// 16-bit integers. Samples are rounded, and clipped to [-1, 1).
    I16,
    /// 32-bit floats, which keep every sample as it is.
    F32,
}

/// Writes a mono WAV file in constant memory, up to the format's limit of 4 GiB.
///
/// ```
/// use melwright::{Audio, WavFormat, WavWriter};
///
/// let mut file = std::io::Cursor::new(Vec::new());
/// let mut writer = WavWriter::new(&mut file, 16_000, WavFormat::F32)?;
/// writer.write(&[0.25, -1.5])?;
/// writer.finish()?;
/// assert_eq!(Audio::from_bytes(file.get_ref())?.samples(), [0.25, -1.5]);
/// # Ok::<(), melwright::Error>(())
/// ```
pub struct WavWriter<W: Write + Seek> {
    file: hound::WavWriter<W>,
    format: WavFormat,
    clipped: u64,
}

impl WavWriter<BufWriter<File>> {
    /// Creates a file, in place of any that is there.
    pub fn create(path: impl AsRef<Path>, sample_rate: u32, format: WavFormat) -> Result<Self> {
        let (path, _) = (path.as_ref(), spec(sample_rate, format)?);
        let file = File::create(path).map_err(|error| Error::from(error).within(path.display()))?;
        Self::new(BufWriter::new(file), sample_rate, format)
    }
}

impl<W: Write + Seek> WavWriter<W> {
    /// Writes the header to an empty `sink`, which should be buffered.
    pub fn new(mut sink: W, sample_rate: u32, format: WavFormat) -> Result<Self> {
        // hound puts the sizes at fixed places.
        ensure!(sink.stream_position()? == 0, "a WAV file has to start at position 0");
        let file = hound::WavWriter::new(sink, spec(sample_rate, format)?).map_err(failure)?;
        Ok(Self { file, format, clipped: 0 })
    }

    /// Appends samples. If they would take the file past its limit, it fails and takes none.
    pub fn write<T: Sample>(&mut self, samples: &[T]) -> Result<()> {
        let most = MOST_BYTES / u64::from(self.file.spec().bits_per_sample / 8);
        if self.written() + samples.len() as u64 > most {
            return Err(over_limit!("the audio is past the limit of {most} samples in such a WAV file"));
        }
        let mut floats = [0.0; BLOCK];
        for block in samples.chunks(BLOCK) {
            let floats = &mut floats[..block.len()];
            T::convert(block, floats);
            floats.iter().try_for_each(|sample| self.write_one(*sample)).map_err(failure)?;
        }
        Ok(())
    }

    fn write_one(&mut self, sample: f32) -> hound::Result<()> {
        if self.format == WavFormat::F32 {
            return self.file.write_sample(sample);
        }
        self.clipped += u64::from(!(-1.0..=1.0).contains(&sample));
        self.file.write_sample((sample * 32768.0).round() as i16)
    }

    /// The samples in the file so far.
    pub fn written(&self) -> u64 {
        self.file.len().into()
    }

    /// How many of them did not fit 16 bits: those beyond ±1, and NaN, which becomes 0.
    pub fn clipped(&self) -> u64 {
        self.clipped
    }

    /// Makes the file whole as it stands, so that a crash later loses only what follows.
    pub fn flush(&mut self) -> Result<()> {
        self.file.flush().map_err(failure)
    }

    /// Makes the file whole. Dropping the writer does that too, but cannot report an error.
    pub fn finish(self) -> Result<()> {
        self.file.finalize().map_err(failure)
    }
}

impl<W: Write + Seek> fmt::Debug for WavWriter<W> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "WavWriter({} samples, {:?})", self.written(), self.format)
    }
}

fn spec(sample_rate: u32, format: WavFormat) -> Result<WavSpec> {
    let (bits_per_sample, sample_format) = match format {
        WavFormat::I16 => (16, SampleFormat::Int),
        WavFormat::F32 => (32, SampleFormat::Float),
    };
    // The header holds the bytes of a second in 32 bits.
    let highest = u32::MAX / u32::from(bits_per_sample / 8);
    ensure!((1..=highest).contains(&sample_rate), "cannot write a WAV file at a sample rate of {sample_rate} Hz");
    Ok(WavSpec { channels: 1, sample_rate, bits_per_sample, sample_format })
}

fn failure(error: hound::Error) -> Error {
    match error {
        hound::Error::IoError(error) => error.into(),
        other => invalid!("cannot write a WAV file: {other}"),
    }
}
