//! FLAC files. A frame states its time and has a checksum, but does not state its length.
//!
//! symphonia's reader drops, without an error, a file that is joined on and frames whose channels or rate change.

use symphonia::core::{
    checksum::{Crc8Ccitt, Crc16Ansi},
    codecs::audio::well_known::CODEC_ID_FLAC,
    io::{BufReader, Monitor},
};
use symphonia_common::xiph::audio::flac::StreamInfo;

use super::{
    codec::{Codec, Symphonia},
    frames::skip_tag,
};
use crate::{
    error::{Result, ensure, invalid},
    signal::audio::{
        source::{Source, big_endian},
        timeline::{Format, Sound, Timeline, refusal},
    },
};

const HEADER_BYTES: usize = 16;
pub(super) const STREAM_INFO_BYTES: usize = 34;
/// Bytes within a frame can look like a header, but not this often.
const FALSE_HEADERS: usize = 6;

/// What a decoder is made for.
#[derive(Clone, Copy, Default, PartialEq)]
struct Shape {
    rate: u64,
    channels: u64,
    bits: u64,
}

/// What a file states of all its frames.
#[derive(Clone, Copy, Default)]
struct Summary {
    shape: Shape,
    /// The samples in each frame but the last, if they are all alike.
    block: Option<u64>,
    /// 0 if unknown.
    samples: u64,
}

impl Summary {
    /// Frames describe themselves, so one that is damaged only states nothing.
    fn read(bytes: &[u8]) -> Self {
        let Ok(info) = StreamInfo::read(&mut BufReader::new(bytes)) else { return Self::default() };
        let (rate, bits) = (info.sample_rate.into(), info.bits_per_sample.into());
        Self {
            shape: Shape { rate, channels: info.channels.count() as u64, bits },
            block: (info.block_len_min == info.block_len_max).then_some(info.block_len_max.into()),
            samples: info.n_samples.unwrap_or(0),
        }
    }
}

impl Shape {
    fn codec(self) -> Result<Box<dyn Codec>> {
        let mut info = [0; STREAM_INFO_BYTES];
        info[..4].copy_from_slice(&[0, 16, 0xff, 0xff]);
        let packed = self.rate << 44 | (self.channels - 1) << 41 | (self.bits - 1) << 36;
        info[10..18].copy_from_slice(&packed.to_be_bytes());
        Symphonia::open(CODEC_ID_FLAC, &info)
    }
}

struct Header {
    shape: Shape,
    samples: u64,
    /// That of its first sample, or of the frame.
    number: u64,
    counts_samples: bool,
    has_side_channel: bool,
}

impl Header {
    /// `stream` has what a header may leave out.
    fn read(bytes: &[u8], stream: Shape) -> Option<Self> {
        const RATES: [u64; 11] =
            [88_200, 176_400, 192_000, 8000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000, 96_000];
        let [0xff, sync @ (0xf8 | 0xf9), lengths, layout, first, rest @ ..] = bytes else { return None };
        let mut rest = rest;
        // The number is coded as UTF-8 is.
        let ones = first.leading_ones() as usize;
        let more = rest.split_off(..ones.saturating_sub(1)).filter(|_| ones != 1 && ones < 8)?;
        let number =
            more.iter().fold(u64::from(first & 0x7f >> ones), |number, byte| number << 6 | u64::from(byte & 0x3f));
        let mut field = |count: usize| rest.split_off(..count).map(big_endian);
        let samples = match lengths >> 4 {
            0 => return None,
            1 => 192,
            code @ 2..=5 => 144 << code,
            6 => field(1)? + 1,
            7 => field(2)? + 1,
            code => 1 << code,
        };
        let rate = match lengths & 15 {
            0 => stream.rate,
            12 => field(1)? * 1000,
            13 => field(2)?,
            14 => field(2)? * 10,
            code => *RATES.get(usize::from(code) - 1)?,
        };
        let channels = match layout >> 4 {
            code @ 0..=7 => u64::from(code) + 1,
            8..=10 => 2,
            _ => return None,
        };
        let bits = [stream.bits, 8, 12, 0, 16, 20, 24, 32][usize::from(layout >> 1 & 7)];
        let mut checksum = Crc8Ccitt::new(0);
        checksum.process_buf_bytes(bytes.get(..bytes.len() - rest.len() + 1)?);
        let shape = Shape { rate, channels, bits };
        let header = Self { shape, samples, number, counts_samples: sync & 1 == 1, has_side_channel: layout >> 4 > 7 };
        (checksum.crc() == 0 && layout & 1 == 0 && rate > 0 && bits > 0).then_some(header)
    }
}

/// Whether a whole frame begins here, as in a stream that lacks its start.
pub(super) fn begins_frames(source: &mut Source) -> Result<bool> {
    let Some(header) = Header::read(source.peek(HEADER_BYTES)?, Shape::default()) else { return Ok(false) };
    Ok(Flac::default().decode(&header, source)?.is_some())
}

/// A frame's checksum comes last, and makes that of the whole 0.
fn is_intact(frame: &[u8]) -> bool {
    let mut checksum = Crc16Ansi::new(0);
    checksum.process_buf_bytes(frame);
    checksum.crc() == 0
}

#[derive(Default)]
pub(super) struct Flac {
    info: Summary,
    codec: Option<(Shape, Box<dyn Codec>)>,
    /// The sample that the next frame should start with, once that is known.
    next: Option<u64>,
}

impl Flac {
    pub fn open(source: &mut Source) -> Result<Self> {
        let mut flac = Self::default();
        if source.peek(4)? != b"fLaC" {
            return Ok(flac);
        }
        source.take(4)?;
        let cut_off = || invalid!("the FLAC header is damaged or cut off");
        for _ in 0..crate::limits::AUDIO_CHUNKS {
            let [kind, size @ ..] = source.array::<4>()?.ok_or_else(cut_off)?;
            if kind & 0x7f == 0 && flac.info.shape.bits == 0 {
                flac.info = Summary::read(source.peek(STREAM_INFO_BYTES)?);
            }
            ensure!(source.skip(big_endian(&size))?, "{}", cut_off());
            if kind & 0x80 != 0 {
                return Ok(flac);
            }
        }
        Err(cut_off())
    }

    /// The length of the frame that begins here and its sound, if it is intact.
    fn decode(&mut self, header: &Header, source: &mut Source) -> Result<Option<(usize, Sound)>> {
        // Twice the samples as they are, which even a careless encoder stays within.
        let longest = (header.samples * header.shape.channels * header.shape.bits / 4) as usize + 1024;
        let (mut end, mut false_headers) = (2, 0);
        let mut is_whole = false;
        while !is_whole && end < longest && false_headers < FALSE_HEADERS {
            let bytes = source.ahead(end + HEADER_BYTES)?;
            if end >= bytes.len() {
                is_whole = is_intact(bytes);
                break;
            }
            if Header::read(&bytes[end..], self.info.shape).is_some() {
                is_whole = is_intact(&bytes[..end]);
                false_headers += 1;
            }
            if !is_whole {
                end += 1 + bytes[end + 1..].iter().take_while(|byte| **byte != 0xff).count();
            }
        }
        let bytes = source.peek(end.min(longest + HEADER_BYTES))?;
        if header.shape.bits == 32 && header.has_side_channel {
            return if is_whole { Err(refusal("32-bit FLAC with joint stereo")) } else { Ok(None) };
        }
        if self.codec.as_ref().is_none_or(|(shape, _)| *shape != header.shape) {
            self.codec = header.shape.codec().ok().map(|codec| (header.shape, codec));
        }
        let Some((_, codec)) = &mut self.codec else { return Ok(None) };
        let Ok(sound) = codec.decode_guarded(bytes) else { return Ok(None) };
        // Zeros leave a checksum of 0 as it is, so the frame may end before them.
        if is_whole && !bytes.ends_with(&[0; 4]) {
            return Ok(Some((bytes.len(), sound)));
        }
        // No header follows, but a tag or damage may. The frame ends after the fewest bytes that decode.
        let (mut too_few, mut enough) = (0, bytes.len());
        while too_few + 1 < enough {
            let middle = too_few.midpoint(enough);
            if codec.decode_guarded(&bytes[..middle]).is_ok() { enough = middle } else { too_few = middle }
        }
        Ok(bytes.get(..enough + 2).filter(|frame| is_intact(frame)).map(|frame| (frame.len(), sound)))
    }

    fn place(&mut self, header: &Header, skipped: u64, out: &mut Timeline) {
        let start = match self.info.block {
            Some(block) if !header.counts_samples => header.number * block,
            _ if header.counts_samples => header.number,
            _ => header.number * header.samples,
        };
        let is_timed = header.counts_samples || self.info.block.is_some();
        // A stream may have been cut out of a longer one.
        let expected = self.next.unwrap_or(if skipped == 0 { start } else { 0 });
        if is_timed && start > expected {
            out.lose((start - expected) as f64 / header.shape.rate as f64);
        } else if skipped > 0 && is_timed && start == expected {
            out.note(format_args!("{skipped} bytes are no audio, and are skipped"));
        } else if skipped > 0 {
            out.note(format_args!("{skipped} damaged bytes are skipped, so later audio may come early"));
        }
        self.next = Some(if is_timed { start } else { expected } + header.samples);
    }

    fn end(&self, skipped: u64, out: &mut Timeline) {
        let Summary { shape, samples, .. } = self.info;
        match samples.saturating_sub(self.next.unwrap_or(0)) {
            0 if skipped == 0 => {}
            0 => out.note(format_args!("the last {skipped} bytes are no whole frame of audio, and are skipped")),
            missing => out.cut_off(Some(missing as f64 / shape.rate as f64)),
        }
    }
}

impl Format for Flac {
    fn advance(&mut self, source: &mut Source, out: &mut Timeline) -> Result<bool> {
        let mut skipped = 0;
        loop {
            while skipped == 0 && skip_tag(source)? {}
            let bytes = source.peek(HEADER_BYTES)?;
            if bytes.is_empty() || bytes.starts_with(b"fLaC") {
                self.end(skipped, out);
                return Ok(false);
            }
            if let Some(header) = Header::read(bytes, self.info.shape)
                && let Some((length, sound)) = self.decode(&header, source)?
            {
                source.take(length)?;
                self.place(&header, skipped, out);
                out.push(sound);
                return Ok(true);
            }
            skipped += source.take(1)?.len() as u64;
        }
    }
}
