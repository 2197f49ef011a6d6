//! From a track's description to its decoder.

use codec_core::codecs::amr::AmrVariant;
use symphonia::core::codecs::audio::well_known::{CODEC_ID_ALAC, CODEC_ID_FLAC};

use super::boxes::AudioTrack;
use crate::{
    error::{Result, unsupported},
    signal::audio::{
        codecs::{
            amr,
            codec::{Mpeg, Symphonia, described},
            flac::STREAM_INFO_BYTES,
            opus,
            track::Track,
        },
        pcm::{Number, Pcm},
        source::big_endian,
        timeline::refusal,
    },
};

const ALAC_SETUP_BYTES: usize = 24;

/// `None` for any other codec.
pub(super) fn pcm(track: &AudioTrack) -> Result<Option<Pcm>> {
    let field = |at: usize, bytes: usize| track.description.get(at..at + bytes).map_or(0, big_endian);
    // QuickTime's version 2 has wider fields, after those of the first.
    let (rate, channels, bits, flags) = match field(8, 2) {
        2 => (f64::from_bits(field(32, 8)).round() as u32, field(40, 4), field(48, 4), field(52, 4)),
        _ => (field(24, 2) as u32, field(16, 2), field(18, 2), 0),
    };
    let (is_float, is_signed) = (flags & 1 != 0, flags & 4 != 0);
    let is_big_endian = track.setting(b"enda").is_none_or(|flag| flag.starts_with(&[0, 0]));
    let (number, is_big_endian) = match &track.codec {
        b"raw " => (Some(Number::U8), false),
        b"alaw" => (Some(Number::ALaw), false),
        b"ulaw" => (Some(Number::MuLaw), false),
        b"sowt" => (Number::signed(bits), false),
        b"twos" => (Number::signed(bits), true),
        b"in24" => (Some(Number::I24), is_big_endian),
        b"in32" => (Some(Number::I32), is_big_endian),
        b"fl32" => (Some(Number::F32), is_big_endian),
        b"fl64" => (Some(Number::F64), is_big_endian),
        b"lpcm" if is_float => (Number::float(bits), flags & 2 != 0),
        b"lpcm" => (Number::signed(bits).filter(|_| is_signed && field(56, 4) * 8 == bits * channels), flags & 2 != 0),
        _ => return Ok(None),
    };
    let number = number.ok_or_else(|| refusal(format_args!("MP4 with this PCM of {bits} bits")))?;
    Pcm::new(number, is_big_endian, rate, channels as usize).map(Some)
}

pub(super) fn compressed(track: &AudioTrack) -> Result<Track> {
    // Most of these boxes begin with four bytes of version and flags.
    let setting = |name: &[u8; 4], at: usize| track.setting(name).and_then(|rest| rest.get(at..)).unwrap_or_default();
    Ok(Track::new(match &track.codec {
        b"mp4a" => described(setting(b"esds", 4))?,
        b".mp3" => Mpeg::open(),
        b"samr" => amr::codec(AmrVariant::NarrowBand)?,
        b"sawb" => amr::codec(AmrVariant::WideBand)?,
        b"Opus" => return opus::track(&opus_head(setting(b"dOps", 0))),
        b"fLaC" => Symphonia::open(CODEC_ID_FLAC, setting(b"dfLa", 8).get(..STREAM_INFO_BYTES).unwrap_or_default())?,
        b"alac" => {
            // QuickTime names the codec once more before the box.
            let setup = setting(b"alac", if track.setting(b"frma").is_some() { 12 } else { 4 });
            Symphonia::open(CODEC_ID_ALAC, setup.get(..ALAC_SETUP_BYTES).unwrap_or_default())?
        }
        b"ac-3" | b"ec-3" => return Err(refusal("AC-3")),
        b"enca" | b"drms" | b"aavd" => return Err(unsupported!("the audio is encrypted")),
        other => return Err(refusal(format_args!("MP4 with the codec `{}`", other.escape_ascii()))),
    }))
}

/// MP4 has the header of Ogg with the bytes of each number the other way round.
fn opus_head(setting: &[u8]) -> Vec<u8> {
    let mut head = [b"OpusHead", setting].concat();
    for number in [10..12, 12..16, 16..18] {
        head.get_mut(number).unwrap_or_default().reverse();
    }
    head
}
