//! Streams that are only frames in a row, each with its length in its header and with no time: MP3, ADTS and AMR.

use super::{codec::Codec, track::Track};
use crate::{
    error::Result,
    signal::audio::{
        source::{Source, little_endian},
        timeline::{Format, Timeline},
    },
};

/// Enough for any header, and for the mark of any tag.
const HEADER_BYTES: usize = 10;

#[derive(Clone, Copy)]
pub(super) struct Frame {
    /// In bytes, with the header.
    pub length: usize,
    /// The bits of the header that stay the same throughout a stream.
    pub kind: u32,
    pub seconds: f64,
}

/// The frame whose header these bytes begin with.
pub(super) type Parse = fn(&[u8]) -> Option<Frame>;

/// The length of the ID3 or APE tag that these bytes begin with.
fn tag_length(bytes: &[u8]) -> Option<u64> {
    match bytes {
        [b'I', b'D', b'3', 2..=4, _, flags, size @ ..] => {
            let size = size.get(..4).filter(|size| size.is_ascii())?;
            let footer = if flags & 0x10 == 0 { 0 } else { 10 };
            Some(10 + size.iter().fold(0, |size, byte| size << 7 | u64::from(*byte)) + footer)
        }
        [b'T', b'A', b'G', ..] => Some(128),
        _ if bytes.starts_with(b"APETAGEX") => {
            let is_header = bytes.get(23)? & 0x20 != 0;
            Some(32 + if is_header { little_endian(&bytes[12..16]) } else { 0 })
        }
        _ => None,
    }
}

/// Passes a tag, and returns whether there was one.
pub(in crate::signal::audio) fn skip_tag(source: &mut Source) -> Result<bool> {
    if !matches!(source.peek(3)?, b"ID3" | b"TAG" | b"APE") {
        return Ok(false);
    }
    let Some(length) = tag_length(source.peek(32)?) else { return Ok(false) };
    source.skip(length)?;
    Ok(true)
}

/// Whether enough frames of one kind follow each other from here for that to be no chance.
pub(super) fn begins_run(source: &mut Source, parse: Parse, is_expected: bool) -> Result<bool> {
    // How many it takes, and how many where the stream ends after them.
    let (enough, enough_at_end) = if is_expected { (3, 1) } else { (6, 2) };
    let (mut at, mut kind) = (0, None);
    for count in 0..enough {
        let Some(bytes) = source.peek(at + HEADER_BYTES)?.get(at..) else { return Ok(count > enough_at_end) };
        match parse(bytes) {
            Some(frame) if *kind.get_or_insert(frame.kind) == frame.kind => at += frame.length,
            _ => {
                let is_end = bytes.len() < HEADER_BYTES || matches!(&bytes[..3], b"ID3" | b"TAG" | b"APE");
                return Ok(is_end && count >= enough_at_end);
            }
        }
    }
    Ok(true)
}

/// Finds each frame, past tags and damage.
pub(super) struct Frames {
    parse: Parse,
    kind: Option<u32>,
    /// Of all the frames so far.
    bytes: u64,
    seconds: f64,
    /// How many of the latest frames had the last one's length, give or take a byte of padding, and their bytes.
    steady: (u64, u64),
    /// The seconds that were overwritten just before the frame that was found, where a constant bit rate tells.
    pub lost: f64,
    /// Whether the stream ended within a frame.
    pub is_cut: bool,
}

impl Frames {
    pub fn new(parse: Parse) -> Self {
        Self { parse, kind: None, bytes: 0, seconds: 0.0, steady: (0, 0), lost: 0.0, is_cut: false }
    }

    /// Leaves `source` at the next whole frame.
    pub fn find(&mut self, source: &mut Source, out: &mut Timeline) -> Result<Option<Frame>> {
        let (mut skipped, mut is_padding) = (0u64, true);
        let found = loop {
            // In the midst of damage, three letters are no tag.
            let is_in_step = skipped == 0;
            if (is_in_step || source.peek(3)? != b"TAG") && skip_tag(source)? {
                continue;
            }
            let header = source.peek(HEADER_BYTES)?;
            if header.is_empty() || [&b"#!AMR"[..], b"fLaC\0", b"OggS\0"].iter().any(|mark| header.starts_with(mark)) {
                break None;
            }
            if let Some(frame) = (self.parse)(header) {
                let follows_on = is_in_step && self.kind.is_none_or(|kind| kind == frame.kind);
                if follows_on && source.peek(frame.length)?.len() < frame.length {
                    self.is_cut = true;
                    source.take(frame.length)?;
                    break None;
                }
                if follows_on || begins_run(source, self.parse, is_in_step)? {
                    break Some(frame);
                }
            }
            is_padding &= source.take(1)? == [0];
            skipped += 1;
        };
        self.lost = found.map_or(0.0, |frame| self.overwritten(frame, skipped) * frame.seconds);
        match found {
            None if is_padding => {}
            None => out.note(format_args!("the last {skipped} bytes are no whole frame of audio, and are skipped")),
            Some(_) if skipped == 0 || self.lost > 0.0 || (is_padding && self.kind.is_none()) => {}
            Some(frame) => {
                let seconds =
                    skipped as f64 * (self.seconds + frame.seconds) / (self.bytes + frame.length as u64) as f64;
                out.note(format_args!(
                    "{skipped} damaged bytes are skipped. This format has no times, so later audio may come about \
                     {seconds:.3} s early"
                ));
            }
        }
        if let Some(Frame { length, kind, seconds }) = found {
            (self.kind, self.bytes, self.seconds) = (Some(kind), self.bytes + length as u64, self.seconds + seconds);
        }
        Ok(found)
    }

    /// The frames that `skipped` bytes before this one have held, if they fit exactly.
    fn overwritten(&mut self, frame: Frame, skipped: u64) -> f64 {
        const ENOUGH_TO_TELL: u64 = 4;
        let (count, bytes) = self.steady;
        let usual = bytes as f64 / count.max(1) as f64;
        let is_steady = (frame.length as f64 - usual).abs() <= 1.0;
        self.steady = if is_steady { (count + 1, bytes + frame.length as u64) } else { (1, frame.length as u64) };
        let frames = (skipped as f64 / usual).round();
        let fits = (skipped as f64 - frames * usual).abs() <= 1.0 + frames / count as f64;
        if is_steady && count >= ENOUGH_TO_TELL && fits { frames } else { 0.0 }
    }
}

/// A stream that one decoder takes from start to end.
pub(super) struct Framed {
    frames: Frames,
    track: Track,
}

impl Framed {
    pub fn open(parse: Parse, codec: Box<dyn Codec>) -> Box<dyn Format> {
        Box::new(Self { frames: Frames::new(parse), track: Track::new(codec) })
    }
}

impl Format for Framed {
    fn advance(&mut self, source: &mut Source, out: &mut Timeline) -> Result<bool> {
        let found = self.frames.find(source, out)?;
        self.track.lose(self.frames.lost, out);
        match found {
            Some(frame) => self.track.play(source.take(frame.length)?, Some(frame.seconds), out),
            None if self.frames.is_cut => out.cut_off(None),
            None => {}
        }
        Ok(found.is_some())
    }
}
