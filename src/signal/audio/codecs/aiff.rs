//! AIFF and AIFF-C files.
//!
//! symphonia's reader refuses those that are cut off, were written to a pipe, or hold Apple's ADPCM.

use super::adpcm::Ima4;
use crate::{
    error::{Result, invalid},
    limits,
    signal::audio::{
        blocks::{Blocks, Packing},
        pcm::{Number, Pcm},
        source::{Source, big_endian},
        timeline::{Format, Timeline, refusal},
    },
};

/// Up to so many bytes after the audio were left by an editor, and not by a recorder that died.
const STRAY_BYTES: usize = 1024;

pub(super) fn begins(start: &[u8]) -> bool {
    start.starts_with(b"FORM") && matches!(start.get(8..12), Some(b"AIFF" | b"AIFC"))
}

pub(super) fn open(source: &mut Source, out: &mut Timeline) -> Result<Box<dyn Format>> {
    let cut_off = || invalid!("the AIFF header is cut off, or lacks its `COMM` or its `SSND` chunk");
    let is_compressed = source.take(12)?.ends_with(b"AIFC");
    let (mut packing, mut audio) = (None, None);
    for _ in 0..limits::AUDIO_CHUNKS {
        let chunk: [u8; 8] = source.array()?.ok_or_else(cut_off)?;
        let size = big_endian(&chunk[4..]);
        match &chunk[..4] {
            b"COMM" => {
                let length = if is_compressed && size >= 22 { 22 } else { 18 };
                packing = Some(read_common(source.peek(length)?.get(..length).ok_or_else(cut_off)?, out)?);
            }
            b"SSND" => {
                let before_audio = 8 + source.peek(4).map(big_endian)?;
                audio = Some((source.position() + before_audio, size.saturating_sub(before_audio)));
            }
            _ => {}
        }
        if let Some((position, size)) = audio
            && let Some(packing) = packing.take()
        {
            source.go_to(position)?;
            return Ok(Blocks::open(packing, Some(size), source, out).with_stray(STRAY_BYTES));
        }
        source.skip(size + size % 2)?;
    }
    Err(invalid!("not a readable AIFF file: there is no audio within the limit of {} chunks", limits::AUDIO_CHUNKS))
}

/// Apple's formats can state any rate, such as the 22254.54 Hz of the first Macintosh.
pub(super) fn whole_rate(hertz: f64, out: &mut Timeline) -> u32 {
    if (hertz - hertz.round()).abs() > 1e-3 {
        out.note(format_args!("the rate of {hertz:.3} Hz is taken as {:.0} Hz", hertz.round()));
    }
    hertz.round() as u32
}

fn read_common(body: &[u8], out: &mut Timeline) -> Result<Box<dyn Packing>> {
    let (channels, bits) = (big_endian(&body[..2]) as usize, big_endian(&body[6..8]));
    // An 80-bit float: a biased exponent, and a fraction with its leading one.
    let exponent = big_endian(&body[8..10]) as i32 - 16383 - 63;
    let rate = whole_rate(big_endian(&body[10..18]) as f64 * 2f64.powi(exponent), out);
    let compression = body[18..].to_ascii_lowercase();
    let (number, is_big_endian) = match &compression[..] {
        b"" | b"none" | b"twos" => (Number::signed(bits), true),
        b"sowt" => (Number::signed(bits), false),
        b"in24" => (Some(Number::I24), true),
        b"in32" => (Some(Number::I32), true),
        b"42ni" => (Some(Number::I24), false),
        b"23ni" => (Some(Number::I32), false),
        b"fl32" => (Some(Number::F32), true),
        b"fl64" => (Some(Number::F64), true),
        b"raw " => (Some(Number::U8), true),
        b"alaw" => (Some(Number::ALaw), true),
        b"ulaw" => (Some(Number::MuLaw), true),
        b"ima4" => return Ima4::open(rate, channels),
        _ => return Err(refusal(format_args!("AIFF with the codec `{}`", body[18..].escape_ascii()))),
    };
    let number = number.ok_or_else(|| refusal(format_args!("AIFF with {bits} bits")))?;
    Ok(Box::new(Pcm::new(number, is_big_endian, rate, channels)?))
}
