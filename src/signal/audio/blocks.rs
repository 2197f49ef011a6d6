//! Audio in blocks of one size, as WAV, AIFF and CAF hold it, and where it really ends.

use std::ops::RangeInclusive;

use super::{
    pcm::Pcm,
    source::{Source, big_endian, little_endian},
    timeline::{Format, Timeline},
};
use crate::error::Result;

/// Recorders that cannot seek write a size near 2 GiB or 4 GiB in place of the real one.
const PLACEHOLDER_SIZES: [RangeInclusive<u64>; 2] = [0x7eff_0000..=0x8000_0000, 0xffff_0000..=0xffff_ffff];
const ID3V1_BYTES: u64 = 128;
/// Too few for the header of a chunk.
pub(super) const STRAY_BYTES: usize = 8;

/// How the samples lie in a block.
pub(super) trait Packing: Send {
    fn rate(&self) -> u32;

    /// The bytes of a block, and its frames.
    fn block(&self) -> (usize, usize);

    /// Takes whole blocks, or at the end a part of one.
    fn unpack(&mut self, bytes: &[u8], out: &mut Timeline) -> Result<()>;
}

impl Packing for Pcm {
    fn rate(&self) -> u32 {
        self.rate
    }

    fn block(&self) -> (usize, usize) {
        (self.frame_bytes(), 1)
    }

    fn unpack(&mut self, bytes: &[u8], out: &mut Timeline) -> Result<()> {
        self.sound(bytes).map(|sound| out.push(sound))
    }
}

pub(super) struct Blocks {
    packing: Box<dyn Packing>,
    /// The size in the header, and how much of it is left. With none, the audio lasts to the end.
    stated: Option<(u64, u64)>,
    /// Fewer bytes than this after the stated end are no audio.
    stray: usize,
}

impl Blocks {
    /// For a source that is at the first block.
    pub fn open(packing: Box<dyn Packing>, size: Option<u64>, source: &Source, out: &mut Timeline) -> Box<Self> {
        let is_real = |size: &u64| match source.length() {
            Some(length) if *size <= length.saturating_sub(source.position()) => true,
            _ => *size > 0 && !PLACEHOLDER_SIZES.iter().any(|sizes| sizes.contains(size)),
        };
        out.begin(packing.rate());
        Box::new(Self { packing, stated: size.filter(is_real).map(|size| (size, size)), stray: STRAY_BYTES })
    }

    /// For a format whose editors leave more bytes behind.
    pub fn with_stray(self, stray: usize) -> Box<Self> {
        Box::new(Self { stray, ..self })
    }
}

impl Format for Blocks {
    fn advance(&mut self, source: &mut Source, out: &mut Timeline) -> Result<bool> {
        let (block, frames) = self.packing.block();
        if let Some((size, left)) = self.stated.filter(|(_, left)| *left < block as u64) {
            if !goes_on(source, size, left as usize, self.stray)? {
                self.packing.unpack(source.take(left as usize)?, out)?;
                return skip_trailers(source, size, out).map(|()| false);
            }
            if size > 0 {
                out.note(format_args!("the header ends the audio here, but more follows, which is read too"));
            }
            self.stated = None;
        }
        let left = self.stated.map_or(u64::MAX, |(_, left)| left);
        let arrived = (source.ahead(block)?.len() as u64).min(left) as usize;
        if arrived < block {
            self.packing.unpack(source.take(arrived)?, out)?;
            let blocks_missing = (left - arrived as u64) as f64 / block as f64;
            match self.stated {
                Some(_) => out.cut_off(Some(blocks_missing * frames as f64 / f64::from(self.packing.rate()))),
                None if arrived > 0 => out.cut_off(None),
                None => {}
            }
            return Ok(false);
        }
        let bytes = source.take(arrived / block * block)?;
        self.stated = self.stated.map(|(size, left)| (size, left - bytes.len() as u64));
        self.packing.unpack(bytes, out).map(|()| true)
    }
}

/// Whether audio follows the stated end, which is `left` bytes ahead. A recorder that dies leaves an earlier `size` in
/// the header, and then there are samples where a chunk should be.
pub(super) fn goes_on(source: &mut Source, size: u64, left: usize, stray: usize) -> Result<bool> {
    let in_file = source.length().map(|length| length.saturating_sub(source.position() + left as u64));
    let look = stray.max(ID3V1_BYTES as usize + 2);
    let after = source.peek(left + look)?.get(left..).unwrap_or_default();
    let following = in_file.unwrap_or(if after.len() < look { after.len() as u64 } else { u64::MAX });
    let padded = after.get(size as usize % 2..).unwrap_or_default();
    let is_too_little = following <= 1 || (following < stray as u64 && size > 0);
    Ok(!is_too_little && !is_trailer(after, following) && !is_trailer(padded, following))
}

fn is_chunk_name(name: &[u8]) -> bool {
    name.iter().all(|byte| byte.is_ascii_alphanumeric() || b" _-".contains(byte))
}

/// Whether the last `left` bytes of a file, which begin with `start`, are a chunk or a tag and not audio.
fn is_trailer(start: &[u8], left: u64) -> bool {
    let Some((name, rest)) = start.split_first_chunk::<4>() else { return false };
    let fits = rest.get(..4).is_some_and(|size| little_endian(size).min(big_endian(size)) <= left);
    let is_tag = name.starts_with(b"ID3")
        || (name.starts_with(b"TAG") && left <= ID3V1_BYTES + 1)
        || start.starts_with(b"APETAGEX");
    (is_chunk_name(name) && fits) || is_tag || name == b"LIST" || begins_file(start)
}

fn begins_file(start: &[u8]) -> bool {
    let form = start.get(8..11).unwrap_or_default();
    match start.first_chunk() {
        Some(b"RIFF" | b"RIFX" | b"RF64" | b"BW64") => form == b"WAV",
        Some(b"FORM") => form == b"AIF",
        _ => start.starts_with(b"caff\0\x01"),
    }
}

/// Passes the chunks and tags after the audio, up to a file that is joined on.
pub(super) fn skip_trailers(source: &mut Source, size: u64, out: &mut Timeline) -> Result<()> {
    const HEADER: usize = 12;
    let start = source.position();
    loop {
        let bytes = source.ahead(HEADER)?;
        let (joined, count) = (bytes.windows(HEADER).position(begins_file), bytes.len());
        match joined {
            Some(at) => return Ok(source.take(at).map(drop)?),
            None if count < HEADER => break,
            None => source.take(count + 1 - HEADER)?,
        };
    }
    source.take(HEADER)?;
    // Tags and pictures are small. More than that is likely to be audio that only looks like a chunk.
    let passed = source.position() - start;
    if passed > size.max(1 << 20) {
        out.note(format_args!("{passed} bytes follow the audio, which are taken for tags and not read"));
    }
    Ok(())
}
