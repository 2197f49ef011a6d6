//! Choosing a Matroska file's audio track, and its codec.

use symphonia::core::codecs::audio::well_known::{CODEC_ID_ALAC, CODEC_ID_FLAC};

use super::ebml::{child, children, float, xiph_laced};
use crate::{
    error::{Result, invalid},
    signal::audio::{
        codecs::{
            codec::{Aac, Mpeg, Symphonia},
            flac::STREAM_INFO_BYTES,
            opus,
            track::Track,
            vorbis,
        },
        pcm::{Number, Pcm},
        source::big_endian,
        timeline::{Timeline, refusal},
    },
};

const TRACK_ENTRY: u64 = 0xae;
const TRACK_NUMBER: u64 = 0xd7;
const TRACK_TYPE: u64 = 0x83;
const FLAG_DEFAULT: u64 = 0x88;
const CODEC_ID: u64 = 0x86;
const CODEC_PRIVATE: u64 = 0x63a2;
const CODEC_DELAY: u64 = 0x56aa;
const AUDIO: u64 = 0xe1;
const SAMPLING_FREQUENCY: u64 = 0xb5;
const CHANNELS: u64 = 0x9f;
const BIT_DEPTH: u64 = 0x6264;
const CONTENT_ENCODINGS: u64 = 0x6d80;
const CONTENT_ENCODING: u64 = 0x6240;
const CONTENT_COMPRESSION: u64 = 0x5034;
const COMPRESSION_ALGORITHM: u64 = 0x4254;
const COMPRESSION_SETTINGS: u64 = 0x4255;

pub(super) struct Chosen {
    pub number: u64,
    pub track: Track,
    /// The bytes that all frames begin with, and that are stored only once.
    pub prefix: Vec<u8>,
    /// The numbers of all tracks, in order.
    pub known: Vec<u64>,
}

fn number(bytes: &[u8], id: u64) -> Option<u64> {
    child(bytes, id).map(big_endian)
}

/// From the content of the `Tracks` element.
pub(super) fn choose(tracks: &[u8], out: &mut Timeline) -> Result<Chosen> {
    const AUDIO_TYPE: u64 = 2;
    let entries = || children(tracks).filter(|(id, _)| *id == TRACK_ENTRY).map(|(_, entry)| entry);
    let audio = || entries().filter(|entry| number(entry, TRACK_TYPE) == Some(AUDIO_TYPE));
    let entry = audio().min_by_key(|entry| number(entry, FLAG_DEFAULT) == Some(0));
    let entry = entry.ok_or_else(|| invalid!("the file holds no audio"))?;
    let chosen = number(entry, TRACK_NUMBER).unwrap_or(0);
    if audio().count() > 1 {
        out.note(format_args!("the file has several audio tracks, and only track {chosen} is read"));
    }
    let mut track = open(entry)?;
    // Opus states its own, which muxers have been known to copy wrongly.
    if let Some(nanoseconds) = number(entry, CODEC_DELAY).filter(|_| track.kept[0].start == 0.0) {
        track.keep_from(nanoseconds as f64 * 1e-9);
    }
    let mut known: Vec<_> = entries().filter_map(|entry| number(entry, TRACK_NUMBER)).collect();
    known.sort_unstable();
    Ok(Chosen { number: chosen, track, prefix: prefix(entry)?, known })
}

fn prefix(entry: &[u8]) -> Result<Vec<u8>> {
    const HEADER_STRIPPING: u64 = 3;
    let Some(encodings) = child(entry, CONTENT_ENCODINGS) else { return Ok(Vec::new()) };
    let compression = child(encodings, CONTENT_ENCODING).and_then(|encoding| child(encoding, CONTENT_COMPRESSION));
    match compression.filter(|compression| number(compression, COMPRESSION_ALGORITHM) == Some(HEADER_STRIPPING)) {
        Some(compression) => Ok(child(compression, COMPRESSION_SETTINGS).unwrap_or_default().to_vec()),
        None => Err(refusal("a Matroska track that is encrypted or compressed again")),
    }
}

fn open(entry: &[u8]) -> Result<Track> {
    let field = |id: u64| child(entry, id).unwrap_or_default();
    let (setup, audio) = (field(CODEC_PRIVATE), field(AUDIO));
    let bits = number(audio, BIT_DEPTH).unwrap_or(0);
    let pcm = |stored: Option<Number>, is_big_endian: bool| {
        let stored = stored.ok_or_else(|| refusal(format_args!("Matroska with PCM of {bits} bits")))?;
        let rate = child(audio, SAMPLING_FREQUENCY).map_or(8000.0, float).round() as u32;
        let channels = number(audio, CHANNELS).unwrap_or(1).try_into().unwrap_or(usize::MAX);
        Pcm::new(stored, is_big_endian, rate, channels).map(Box::new)
    };
    let integer = if bits == 8 { Some(Number::U8) } else { Number::signed(bits) };
    let name = field(CODEC_ID).split(|byte| *byte == 0).next().unwrap_or_default();
    Ok(Track::new(match name {
        b"A_OPUS" => return opus::track(setup),
        b"A_AAC" => Aac::open(setup)?,
        b"A_ALAC" => Symphonia::open(CODEC_ID_ALAC, setup)?,
        b"A_MPEG/L2" | b"A_MPEG/L3" => Mpeg::open(),
        // The mark and the block's header come first.
        b"A_FLAC" => Symphonia::open(CODEC_ID_FLAC, setup.get(8..8 + STREAM_INFO_BYTES).unwrap_or_default())?,
        b"A_VORBIS" => match xiph_laced(setup).as_deref() {
            Some(&[identification, _comments, setup]) => vorbis::open(identification, setup)?,
            _ => return Err(invalid!("the Vorbis header is damaged")),
        },
        b"A_AC3" | b"A_EAC3" => return Err(refusal("AC-3")),
        b"A_PCM/INT/LIT" => pcm(integer, false)?,
        b"A_PCM/INT/BIG" => pcm(integer, true)?,
        b"A_PCM/FLOAT/IEEE" => pcm(Number::float(bits), false)?,
        _ => {
            return Err(refusal(format_args!(
                "Matroska with the codec `{}`",
                name[..name.len().min(32)].escape_ascii()
            )));
        }
    }))
}
