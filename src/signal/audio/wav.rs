//! WAV files. waveadapter reads the header; this decides where the audio really ends, and converts the samples.

use std::io::{BufRead, BufReader, Cursor, Read, Seek, SeekFrom, Take};

use audio_codec_algorithms::{decode_alaw, decode_ulaw};
use waveadapter::{SampleFormat, WavError, WavParams, header::read_wav_header};

use super::reader::Decoder;
use crate::{
    error::{Error, Result, ensure, invalid, unsupported},
    limits,
};

const BLOCK_BYTES: usize = 1 << 15;
/// How far into a pipe the audio may start.
const LONGEST_STREAMED_HEADER: usize = 1 << 20;
/// Recorders that cannot seek write a size near 2 GiB or 4 GiB in place of the real one.
const PLACEHOLDER_SIZES: [std::ops::RangeInclusive<u64>; 2] = [0x7fff_0000..=0x8000_0000, 0xffff_0000..=0xffff_ffff];

fn header_error(error: WavError) -> Error {
    match error {
        WavError::Io(error) if error.kind() != std::io::ErrorKind::UnexpectedEof => error.into(),
        WavError::Io(_) => invalid!("the WAV header is cut off"),
        other => invalid!("not a readable WAV file: {other}"),
    }
}

/// How samples are stored.
#[derive(Clone, Copy, Debug)]
struct Encoding {
    format: SampleFormat,
    channels: usize,
    sample_rate: u32,
}

impl Encoding {
    fn of(params: &WavParams) -> Result<Self> {
        limits::check("the number of channels", params.channels(), limits::CHANNELS)?;
        // Valid bits fill a container from the top, so 12 bits in 16 or 24 in 32 read as the container's size.
        let mut container = params.fmt.clone();
        let container_bits = container.block_align / container.channels * 8;
        let is_pcm = container.sub_format().map_or(container.format_code, |id| u16::from_le_bytes([id[0], id[1]])) == 1;
        if is_pcm && (container.is_extensible() || container.bits_per_sample.next_multiple_of(8) == container_bits) {
            (container.format_code, container.bits_per_sample) = (1, container_bits);
        }
        let format = container.sample_format().ok_or_else(|| {
            unsupported!(
                "WAV format {:#06x} with {} bits is not supported; convert it to PCM: ffmpeg -i IN.wav OUT.wav",
                params.fmt.format_code,
                params.fmt.bits_per_sample
            )
        })?;
        if format == SampleFormat::I24_4 {
            return Err(unsupported!(
                "the header does not say where its 24 bits lie in each 4 bytes; record as S24_3LE or S32_LE instead"
            ));
        }
        Ok(Self { format, channels: params.channels(), sample_rate: params.fmt.sample_rate })
    }

    fn frame_bytes(self) -> usize {
        self.channels * self.format.bytes_per_sample()
    }

    fn decode(self, bytes: &[u8], out: &mut [f32]) {
        fn each<const N: usize>(bytes: &[u8], out: &mut [f32], sample: impl Fn([u8; N]) -> f32) {
            out.iter_mut().zip(bytes.as_chunks().0).for_each(|(slot, bytes)| *slot = sample(*bytes));
        }
        let short = |sample: i16| f32::from(sample) / 32768.0;
        let long = |bytes: [u8; 4]| i32::from_le_bytes(bytes) as f32 / 2_147_483_648.0;
        match self.format {
            SampleFormat::U8 => each(bytes, out, |[byte]| (f32::from(byte) - 128.0) / 128.0),
            SampleFormat::I16 => each(bytes, out, |bytes| short(i16::from_le_bytes(bytes))),
            SampleFormat::I24_3 => each(bytes, out, |[a, b, c]| long([0, a, b, c])),
            SampleFormat::I24_4 | SampleFormat::I32 => each(bytes, out, long),
            SampleFormat::F32 => each(bytes, out, f32::from_le_bytes),
            SampleFormat::F64 => each(bytes, out, |bytes| f64::from_le_bytes(bytes) as f32),
            SampleFormat::ALAW => each(bytes, out, |[byte]| short(decode_alaw(byte))),
            SampleFormat::MULAW => each(bytes, out, |[byte]| short(decode_ulaw(byte))),
        }
    }
}

/// Reads the header, and leaves `source` at the audio, whose length in bytes it returns.
fn locate_audio(source: &mut (impl Read + Seek)) -> Result<(Encoding, u64)> {
    let mut peek = |at: u64, count: u64| -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        source.seek(SeekFrom::Start(at))?;
        source.by_ref().take(count).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    if peek(0, 4)? == b"RIFX" {
        return Err(unsupported!("big-endian WAV (RIFX) is not supported; convert it: ffmpeg -i IN.wav OUT.wav"));
    }
    let params = read_wav_header(&mut *source).map_err(header_error)?;
    let stored = source.seek(SeekFrom::End(0))?.saturating_sub(params.data_offset);
    let mut length = stored;
    if params.data_length < stored {
        // A recorder that dies leaves an earlier size in the header. Then audio follows it, where a chunk should.
        let mut after = Vec::new();
        source.seek(SeekFrom::Start(params.data_offset + params.data_length))?;
        source.by_ref().take(9).read_to_end(&mut after)?;
        let left = stored - params.data_length;
        let padded = after.get(params.data_length as usize % 2..).unwrap_or_default();
        if (left < 8 && params.data_length > 0) || is_trailer(&after, left) || is_trailer(padded, left) || left == 1 {
            length = params.data_length;
        }
    }
    source.seek(SeekFrom::Start(params.data_offset))?;
    Ok((Encoding::of(&params)?, length))
}

/// Whether the last `left` bytes of a file, which begin with `start`, are a chunk or a tag and not audio.
fn is_trailer(start: &[u8], left: u64) -> bool {
    let Some((name, rest)) = start.split_first_chunk::<4>() else { return false };
    let fits = rest.first_chunk().is_some_and(|size| u64::from(u32::from_le_bytes(*size)) <= left);
    let is_name = name.iter().all(|byte| byte.is_ascii_alphanumeric() || b" _-".contains(byte));
    let is_tag =
        name.starts_with(b"ID3") || (name.starts_with(b"TAG") && left <= 129) || start.starts_with(b"APETAGEX");
    (is_name && fits) || is_tag || name == b"LIST"
}

pub(super) struct WavDecoder {
    encoding: Encoding,
    source: BufReader<Take<Box<dyn Read + Send>>>,
    /// Whole frames, and the start of one that the source has not finished.
    bytes: Vec<u8>,
}

impl WavDecoder {
    fn new(encoding: Encoding, source: Box<dyn Read + Send>, length: u64) -> Self {
        Self { encoding, source: BufReader::with_capacity(BLOCK_BYTES, source.take(length)), bytes: Vec::new() }
    }

    pub fn from_seekable(mut source: impl Read + Seek + Send + 'static) -> Result<Self> {
        let (encoding, length) = locate_audio(&mut source)?;
        Ok(Self::new(encoding, Box::new(source), length))
    }

    pub fn from_stream(mut source: impl Read + Send + 'static) -> Result<Self> {
        let mut start = Vec::new();
        let params = loop {
            // Small steps, so that a live source is not kept waiting for more than its header.
            let step = (start.len() / 2).max(64) as u64;
            let ended = source.by_ref().take(step).read_to_end(&mut start)? == 0;
            ensure!(!start.is_empty(), "the input is empty");
            ensure!(start.starts_with(b"R") || start.starts_with(b"BW64"), "only WAV can be read from a pipe");
            match read_wav_header(Cursor::new(&start)) {
                Ok(params) => break params,
                Err(error) if ended || start.len() > LONGEST_STREAMED_HEADER => return Err(header_error(error)),
                Err(_) => {}
            }
        };
        let declared = params.data_length;
        let unknown = declared == 0 || PLACEHOLDER_SIZES.iter().any(|sizes| sizes.contains(&declared));
        let mut start = Cursor::new(start);
        start.set_position(params.data_offset);
        Ok(Self::new(Encoding::of(&params)?, Box::new(start.chain(source)), if unknown { u64::MAX } else { declared }))
    }
}

impl Decoder for WavDecoder {
    fn sample_rate(&self) -> u32 {
        self.encoding.sample_rate
    }

    fn channels(&self) -> usize {
        self.encoding.channels
    }

    fn next_block(&mut self, interleaved: &mut Vec<f32>) -> Result<()> {
        let frame_bytes = self.encoding.frame_bytes();
        while self.bytes.len() < frame_bytes && !self.source.fill_buf()?.is_empty() {
            self.bytes.extend_from_slice(self.source.buffer());
            self.source.consume(self.source.buffer().len());
        }
        let frames = self.bytes.len() / frame_bytes;
        interleaved.resize(frames * self.encoding.channels, 0.0);
        self.encoding.decode(&self.bytes, interleaved);
        self.bytes.drain(..frames * frame_bytes);
        Ok(())
    }
}

/// A WAV file in memory, with its channels kept apart.
#[cfg(feature = "executor")]
pub(crate) struct Wav<'a> {
    encoding: Encoding,
    audio: &'a [u8],
}

#[cfg(feature = "executor")]
impl<'a> Wav<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut cursor = Cursor::new(bytes);
        let (encoding, length) = locate_audio(&mut cursor)?;
        let audio = bytes.get(cursor.position() as usize..).and_then(|rest| rest.get(..length as usize));
        Ok(Self { encoding, audio: audio.unwrap_or_default() })
    }

    pub(crate) fn sample_rate(&self) -> u32 {
        self.encoding.sample_rate
    }

    pub(crate) fn channels(&self) -> usize {
        self.encoding.channels
    }

    pub(crate) fn frames(&self) -> usize {
        self.audio.len() / self.encoding.frame_bytes()
    }

    /// Decodes as many samples as both the file and `out` hold.
    pub(crate) fn read_interleaved(&self, out: &mut [f32]) {
        self.encoding.decode(&self.audio[..self.frames() * self.encoding.frame_bytes()], out);
    }
}
