//! WAV files. waveadapter knows their sample formats; its own walk of the chunks holds them all, and needs to seek.

use waveadapter::{FmtChunk, SampleFormat};

use super::{
    pcm::{Number, Pcm},
    source::{Source, big_endian, little_endian},
};
use crate::{
    error::{Result, ensure, invalid, unsupported},
    limits,
};

const PCM: u16 = 1;
/// No `fmt ` or `ds64` chunk has anything of use after so many bytes.
const DESCRIPTION_BYTES: u64 = 256;

pub(super) fn begins(start: &[u8]) -> bool {
    matches!(start.first_chunk(), Some(b"RIFF" | b"RIFX" | b"RF64" | b"BW64"))
}

pub(super) struct Header {
    pub format: FmtChunk,
    /// The bytes of audio that it states.
    pub size: u64,
    is_big_endian: bool,
}

impl Header {
    /// Leaves `source` at the audio.
    pub fn read(source: &mut Source) -> Result<Self> {
        let cut_off = || invalid!("the WAV header is cut off, or lacks its `fmt ` or its `data` chunk");
        let start: [u8; 12] = source.array()?.ok_or_else(cut_off)?;
        ensure!(
            begins(&start) && start.ends_with(b"WAVE"),
            "not a readable WAV file: it lacks the RIFF or WAVE marker"
        );
        let is_big_endian = start.starts_with(b"RIFX");
        let number = if is_big_endian { big_endian } else { little_endian };
        let (mut format, mut audio, mut long_size) = (None, None, None);
        for _ in 0..limits::AUDIO_CHUNKS {
            let chunk: [u8; 8] = source.array()?.ok_or_else(cut_off)?;
            let (name, mut size) = (&chunk[..4], number(&chunk[4..]));
            match name {
                b"fmt " if format.is_none() => {
                    format = read_format(source.peek(size.min(DESCRIPTION_BYTES) as usize)?, is_big_endian);
                }
                b"ds64" => long_size = source.peek(16)?.get(8..16).map(little_endian),
                b"data" if audio.is_none() => {
                    size = long_size.filter(|_| size == u64::from(u32::MAX)).unwrap_or(size);
                    audio = Some((source.position(), size));
                }
                _ => {}
            }
            if let Some((position, size)) = audio
                && let Some(format) = format.take()
            {
                source.go_to(position)?;
                return Ok(Self { format, size, is_big_endian });
            }
            source.skip(size.saturating_add(size % 2))?;
        }
        Err(invalid!("not a readable WAV file: there is no audio within the limit of {} chunks", limits::AUDIO_CHUNKS))
    }

    /// The format's number, also where the header is extensible.
    pub fn code(&self) -> u16 {
        self.format.sub_format().map_or(self.format.format_code, |id| u16::from_le_bytes([id[0], id[1]]))
    }

    pub fn pcm(&self) -> Result<Pcm> {
        let (rate, channels) = (self.format.sample_rate, usize::from(self.format.channels));
        super::timeline::check(rate, channels)?;
        // Valid bits fill a container from the top, so 12 bits in 16 or 24 in 32 read as the container's size.
        let mut container = self.format.clone();
        let container_bits = (container.block_align / container.channels).saturating_mul(8);
        let fills = container.bits_per_sample.checked_next_multiple_of(8) == Some(container_bits);
        if self.code() == PCM && (container.is_extensible() || fills) {
            (container.format_code, container.bits_per_sample) = (PCM, container_bits);
        }
        let number = match container.sample_format() {
            Some(SampleFormat::U8) => Number::U8,
            Some(SampleFormat::I16) => Number::I16,
            Some(SampleFormat::I24_3) => Number::I24,
            Some(SampleFormat::I32) => Number::I32,
            Some(SampleFormat::F32) => Number::F32,
            Some(SampleFormat::F64) => Number::F64,
            Some(SampleFormat::ALAW) => Number::ALaw,
            Some(SampleFormat::MULAW) => Number::MuLaw,
            Some(SampleFormat::I24_4) => {
                return Err(unsupported!(
                    "the header does not say where its 24 bits lie in each 4 bytes; record as S24_3LE or S32_LE instead"
                ));
            }
            None => {
                let (code, bits) = (self.code(), self.format.bits_per_sample);
                return Err(unsupported!(
                    "WAV format {code:#06x} ({}) with {bits} bits is not supported here; convert it to PCM: ffmpeg -i \
                     IN.wav OUT.wav",
                    codec_name(code)
                ));
            }
        };
        Pcm::new(number, self.is_big_endian, rate, channels)
    }
}

fn codec_name(code: u16) -> &'static str {
    match code {
        0x0001 | 0x0003 => "PCM",
        0x0002 | 0x0011 if cfg!(not(feature = "codecs")) => "ADPCM, which needs the cargo feature `codecs`",
        0x0002 | 0x0010 | 0x0011 | 0x0017 | 0x0020 => "ADPCM",
        0x0031 => "GSM 6.10",
        0x0040 | 0x0045 | 0x0064 => "G.721 or G.726",
        0x0050 | 0x0055 => "MPEG audio",
        0x0065 | 0x028f => "G.722",
        0x0160..=0x0163 => "WMA",
        0x2000 => "AC-3",
        _ => "a rare codec",
    }
}

fn read_format(body: &[u8], is_big_endian: bool) -> Option<FmtChunk> {
    /// The sizes of the numbers in the chunk, up to the bytes that end an extensible format's id.
    const FIELDS: [usize; 12] = [2, 2, 4, 4, 2, 2, 2, 2, 4, 4, 2, 2];
    const ID_AT: usize = 24;
    let mut body = body.to_vec();
    if is_big_endian {
        let mut rest = &mut body[..];
        FIELDS.iter().map_while(|size| rest.split_off_mut(..*size)).for_each(<[u8]>::reverse);
        // SoX turns only the two bytes of the id that hold the format's number.
        if let Some(id @ [0, 0, _, _, 0, 0, 0, 0x10]) = body.get_mut(ID_AT..ID_AT + 8) {
            id[..4].rotate_left(2);
            id[6..].reverse();
        }
    }
    FmtChunk::from_bytes(&body)
}

/// A WAV file in memory, with its channels kept apart.
#[cfg(feature = "executor")]
pub(crate) struct Wav<'a> {
    pcm: Pcm,
    audio: &'a [u8],
}

#[cfg(feature = "executor")]
impl<'a> Wav<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self> {
        use super::blocks::{STRAY_BYTES, goes_on};

        let mut source = Source::seekable(std::io::Cursor::new(bytes))?;
        let header = Header::read(&mut source)?;
        let mut audio = bytes.get(source.position() as usize..).unwrap_or_default();
        if source.skip(header.size)? && !goes_on(&mut source, header.size, 0, STRAY_BYTES)? {
            audio = &audio[..header.size as usize];
        }
        Ok(Self { pcm: header.pcm()?, audio })
    }

    pub(crate) fn sample_rate(&self) -> u32 {
        self.pcm.rate
    }

    pub(crate) fn channels(&self) -> usize {
        self.pcm.channels
    }

    pub(crate) fn frames(&self) -> usize {
        self.audio.len() / self.pcm.frame_bytes()
    }

    /// Decodes as many samples as both the file and `out` hold.
    pub(crate) fn read_interleaved(&self, out: &mut [f32]) {
        self.pcm.decode(&self.audio[..self.frames() * self.pcm.frame_bytes()], out);
    }
}
