//! Apple's Core Audio files.
//!
//! symphonia's reader refuses a pipe, a file that is cut off, and one that its recorder never closed.

use symphonia::core::codecs::audio::well_known::{CODEC_ID_ALAC, CODEC_ID_FLAC};

use super::{
    adpcm::Ima4,
    aiff::whole_rate,
    codec::{Codec, Mpeg, Symphonia, described},
    flac::STREAM_INFO_BYTES,
    opus,
    track::Track,
};
use crate::{
    error::{Error, Result, ensure, invalid},
    limits,
    signal::audio::{
        blocks::{Blocks, Packing, skip_trailers},
        pcm::{Number, Pcm},
        source::{Source, big_endian},
        timeline::{Format, Timeline, check, refusal},
    },
};

/// The `desc` chunk. A size of 0 varies from packet to packet.
struct Description {
    rate: u32,
    codec: [u8; 4],
    flags: u64,
    packet_bytes: u64,
    packet_frames: u64,
    channels: usize,
    bits: u64,
}

fn cut_off() -> Error {
    invalid!("the CAF header is damaged or cut off")
}

pub(super) fn open(source: &mut Source, out: &mut Timeline) -> Result<Box<dyn Format>> {
    let description = Description::read(source, out)?;
    let mut packing = description.packing()?;
    let (mut cookie, mut table, mut audio) = (Vec::new(), None, None);
    for _ in 0..limits::AUDIO_CHUNKS {
        let Some(chunk) = source.array::<12>()? else { break };
        let mut size = big_endian(&chunk[4..]);
        let mut body = || {
            limits::check("the size of a chunk", size.try_into().unwrap_or(usize::MAX), limits::AUDIO_HEADER_BYTES)?;
            Ok::<_, Error>(source.peek(size as usize)?.to_vec())
        };
        match &chunk[..4] {
            b"kuki" => cookie = body()?,
            b"pakt" => table = Some(body()?),
            b"data" => {
                // A recording that was never closed has the size -1.
                let is_closed = size != u64::MAX;
                let edit_count = source.take(4)?.len() as u64;
                size = size.saturating_sub(edit_count);
                if let Some(packing) = packing.take() {
                    return Ok(Blocks::open(packing, is_closed.then_some(size), source, out));
                }
                audio = Some((source.position(), size));
                if table.is_some() || (description.packet_bytes > 0 && source.length().is_none()) {
                    break;
                }
            }
            _ => {}
        }
        source.skip(size)?;
    }
    let (position, size) = audio.ok_or_else(cut_off)?;
    source.go_to(position)?;
    Packets::open(description, &cookie, table, size)
}

impl Description {
    fn read(source: &mut Source, out: &mut Timeline) -> Result<Self> {
        // The file's header, that of the chunk, and the chunk.
        let start = source.array::<{ 8 + 12 + 32 }>()?.filter(|start| &start[8..12] == b"desc").ok_or_else(cut_off)?;
        let body = &start[20..];
        let [codec, flags, packet_bytes, packet_frames, channels, bits] =
            [8, 12, 16, 20, 24, 28].map(|at| big_endian(&body[at..at + 4]));
        let (rate, channels) = (whole_rate(f64::from_bits(big_endian(&body[..8])), out), channels as usize);
        check(rate, channels)?;
        Ok(Self { rate, codec: (codec as u32).to_be_bytes(), flags, packet_bytes, packet_frames, channels, bits })
    }

    /// `None` for a codec that works in packets.
    fn packing(&self) -> Result<Option<Box<dyn Packing>>> {
        let (is_float, is_big_endian) = (self.flags & 1 != 0, self.flags & 2 == 0);
        let stored_bits = 8 * self.packet_bytes / self.channels as u64;
        let number = match &self.codec {
            b"lpcm" if is_float => Number::float(self.bits),
            b"lpcm" => Number::signed(self.bits).filter(|_| self.bits.next_multiple_of(8) == stored_bits),
            b"alaw" => Some(Number::ALaw),
            b"ulaw" => Some(Number::MuLaw),
            b"ima4" => return Ima4::open(self.rate, self.channels).map(Some),
            _ => return Ok(None),
        };
        let number = number.ok_or_else(|| refusal(format_args!("CAF with {} bits in {stored_bits}", self.bits)))?;
        Ok(Some(Box::new(Pcm::new(number, is_big_endian, self.rate, self.channels)?)))
    }

    fn decoder(&self, cookie: &[u8]) -> Result<Box<dyn Codec>> {
        /// After the header of an MP4 box, its version and the header of FLAC's block.
        const FLAC_INFO_AT: usize = 16;
        match &self.codec {
            b"aac " | b"aach" | b"aacp" | b"aacl" | b"aace" => described(cookie),
            b"alac" => Symphonia::open(CODEC_ID_ALAC, cookie),
            b"flac" if cookie.len() >= FLAC_INFO_AT + STREAM_INFO_BYTES => {
                Symphonia::open(CODEC_ID_FLAC, &cookie[FLAC_INFO_AT..][..STREAM_INFO_BYTES])
            }
            b"opus" => opus::headless(self.channels),
            b".mp2" | b".mp3" => Ok(Mpeg::open()),
            other => Err(refusal(format_args!("CAF with the codec `{}`", other.escape_ascii()))),
        }
    }
}

/// Takes a number of seven bits to a byte, whose top bit says that another follows.
fn take_number(bytes: &mut impl Iterator<Item = u8>) -> Option<u64> {
    let mut number = 0;
    loop {
        let byte = bytes.next()?;
        number = number << 7 | u64::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(number);
        }
    }
}

struct Packets {
    description: Description,
    track: Track,
    /// The sizes that vary, from the `pakt` chunk.
    sizes: std::vec::IntoIter<u8>,
    bytes_left: u64,
}

impl Packets {
    fn open(description: Description, cookie: &[u8], table: Option<Vec<u8>>, size: u64) -> Result<Box<dyn Format>> {
        const TABLE_HEADER: usize = 24;
        let mut track = Track::new(description.decoder(cookie)?);
        let mut table = table.filter(|table| table.len() >= TABLE_HEADER).unwrap_or_default();
        ensure!(
            description.packet_bytes > 0 || !table.is_empty(),
            "the CAF file lacks its table of packets, as when it is cut off or its recorder died, so none of it can be read"
        );
        let sizes = table.split_off(TABLE_HEADER.min(table.len()));
        let seconds = |field: &[u8]| big_endian(field) as f64 / f64::from(description.rate);
        if !table.is_empty() {
            let (length, priming) = (seconds(&table[8..16]), seconds(&table[16..20]));
            track.kept[0] = priming..if length > 0.0 { priming + length } else { f64::INFINITY };
        }
        Ok(Box::new(Self { description, track, sizes: sizes.into_iter(), bytes_left: size }))
    }
}

impl Format for Packets {
    fn advance(&mut self, source: &mut Source, out: &mut Timeline) -> Result<bool> {
        let mut size = |fixed: u64| if fixed > 0 { Some(fixed) } else { take_number(&mut self.sizes) };
        let (bytes, frames) = (size(self.description.packet_bytes), size(self.description.packet_frames));
        let is_open_ended = self.bytes_left > 1 << 62;
        let most = self.bytes_left.min(limits::AUDIO_HEADER_BYTES as u64);
        let Some(bytes) = bytes.filter(|bytes| *bytes <= most) else {
            if self.bytes_left > 0 && !(is_open_ended && source.is_at_end()?) {
                out.note(format_args!("the table of packets is damaged, and the rest of the audio is lost"));
            }
            return skip_trailers(source, source.position(), out).map(|()| false);
        };
        let packet = source.take(bytes as usize)?;
        if packet.len() < bytes as usize {
            if !(is_open_ended && packet.is_empty() && self.description.packet_bytes > 0) {
                out.cut_off(Some(self.track.missing(f64::INFINITY)).filter(|seconds| seconds.is_finite()));
            }
            return Ok(false);
        }
        self.bytes_left -= bytes;
        self.track.play(packet, frames.map(|frames| frames as f64 / f64::from(self.description.rate)), out);
        Ok(true)
    }
}
