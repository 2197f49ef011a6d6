//! MP3 and MP2 files, and AAC in ADTS frames.
//!
//! symphonia's readers skip damaged frames without a word or a jump in time, and end an MP3 where its header says or
//! where they estimate.

use super::{
    codec::{Aac, Mpeg},
    frames::{Frame, Framed, Frames},
    track::Track,
};
use crate::{
    error::Result,
    signal::audio::{
        source::{Source, big_endian},
        timeline::{Format, Timeline},
    },
};

/// The samples by which every decoder lags.
const DECODER_DELAY: u64 = 529;

pub(super) fn adts() -> Box<dyn Format> {
    Framed::open(adts_frame, Aac::framed())
}

pub(super) fn adts_frame(bytes: &[u8]) -> Option<Frame> {
    /// The sync word, the layer, the profile, the rate and the channels.
    const STEADY_BITS: u32 = 0xfff6_fdc0;
    let word = u32::from_be_bytes(*bytes.first_chunk()?);
    if word & 0xfff6_0000 != 0xfff0_0000 {
        return None;
    }
    let header = rusty_aac::parse_adts(bytes).ok()?;
    let samples = 1024.0 * f64::from(1 + rusty_aac::adts_raw_blocks(bytes));
    let frame = Frame {
        length: header.frame_length,
        kind: word & STEADY_BITS,
        seconds: samples / f64::from(header.sample_rate),
    };
    (header.sample_rate > 0 && header.frame_length > header.header_len).then_some(frame)
}

struct Header {
    is_mpeg1: bool,
    is_layer3: bool,
    is_mono: bool,
    rate: u32,
    samples: u64,
    length: usize,
}

impl Header {
    fn read(bytes: &[u8]) -> Option<Self> {
        const MPEG1_LAYER2: [u32; 14] = [32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384];
        const MPEG1_LAYER3: [u32; 14] = [32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320];
        const MPEG2: [u32; 14] = [8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160];
        let &[0xff, second @ 0xe0..=0xff, third, fourth] = bytes.first_chunk()? else { return None };
        let rate_divisor = [Some(4), None, Some(2), Some(1)][usize::from(second >> 3 & 3)]?;
        let is_layer3 = [None, Some(true), Some(false), None][usize::from(second >> 1 & 3)]?;
        let is_mpeg1 = rate_divisor == 1;
        let kilobits = match (is_mpeg1, is_layer3) {
            (true, true) => MPEG1_LAYER3,
            (true, false) => MPEG1_LAYER2,
            (false, _) => MPEG2,
        };
        let bits_per_second = 1000 * kilobits.get(usize::from(third >> 4).checked_sub(1)?)?;
        let rate = [44_100, 48_000, 32_000].get(usize::from(third >> 2 & 3))? / rate_divisor;
        let samples = if is_layer3 && !is_mpeg1 { 576 } else { 1152 };
        let length = (samples / 8 * bits_per_second / rate) as usize + usize::from(third >> 1 & 1);
        Some(Self { is_mpeg1, is_layer3, is_mono: fourth >> 6 == 3, rate, samples: samples.into(), length })
    }

    fn seconds(&self, samples: u64) -> f64 {
        samples as f64 / f64::from(self.rate)
    }
}

pub(super) fn mp3_frame(bytes: &[u8]) -> Option<Frame> {
    let header = Header::read(bytes)?;
    let kind = header.rate << 1 | u32::from(header.is_layer3);
    Some(Frame { length: header.length, kind, seconds: header.seconds(header.samples) })
}

/// What an encoder says of its file, in a first frame that holds no sound.
#[derive(Default)]
struct Summary {
    /// 0 if it could not go back to count them.
    frames: u64,
    /// The samples before and after the recording, once decoded.
    delay: u64,
    padding: u64,
}

impl Summary {
    fn read(header: &Header, frame: &[u8]) -> Option<Self> {
        const VBRI_AT: usize = 36;
        if frame.get(VBRI_AT..VBRI_AT + 4) == Some(b"VBRI") {
            return Some(Self::default());
        }
        let side_info = match (header.is_mpeg1, header.is_mono) {
            (true, false) => 32,
            (false, true) => 9,
            _ => 17,
        };
        let mut rest = frame.get(4 + side_info..)?;
        rest.split_off(..4).filter(|mark| matches!(*mark, b"Xing" | b"Info"))?;
        let flags = big_endian(rest.split_off(..4)?);
        let mut field = |flag: u64, bytes: usize| if flags & flag == 0 { None } else { rest.split_off(..bytes) };
        let (frames, _bytes, _seek_table, _quality) = (field(1, 4), field(2, 4), field(4, 100), field(8, 4));
        let mut summary = Self { frames: frames.map_or(0, big_endian), ..Self::default() };
        if let (Some(b"LAME" | b"Lavf" | b"Lavc"), Some(trims)) = (rest.first_chunk(), rest.get(21..24).map(big_endian))
        {
            summary.delay = (trims >> 12) + DECODER_DELAY;
            summary.padding = (trims & 0xfff).saturating_sub(DECODER_DELAY);
        }
        Some(summary)
    }
}

/// One encoder's frames. Files that were joined have several such parts.
struct Part {
    track: Track,
    kind: u32,
    /// Where its summary says that it ends.
    end: Option<f64>,
}

pub(super) struct Mp3 {
    frames: Frames,
    part: Option<Part>,
}

impl Mp3 {
    pub fn new() -> Self {
        Self { frames: Frames::new(mp3_frame), part: None }
    }

    /// The seconds that the current part lacks, by its own count.
    fn missing(&self) -> Option<f64> {
        let part = self.part.as_ref()?;
        Some(part.track.missing(part.end?)).filter(|seconds| *seconds > 1e-4)
    }

    fn begin_part(&mut self, header: &Header, kind: u32, summary: Summary, out: &mut Timeline) {
        if let Some(seconds) = self.missing() {
            out.note(format_args!("other frames begin, {seconds:.3} s before the end that the last ones state"));
        }
        let mut track = Track::new(Mpeg::open());
        let (start, total) = (header.seconds(summary.delay), summary.frames * header.samples);
        track.keep_from(start);
        let end = (total > summary.delay + summary.padding).then(|| header.seconds(total - summary.padding));
        if let Some(end) = end {
            // Frames past the count are audio too, of a file that was joined on.
            track.kept = [start..end, header.seconds(total)..f64::INFINITY].into();
        }
        self.part = Some(Part { track, kind, end });
    }
}

impl Format for Mp3 {
    fn advance(&mut self, source: &mut Source, out: &mut Timeline) -> Result<bool> {
        let Some(frame) = self.frames.find(source, out)? else {
            match self.missing() {
                missing if self.frames.is_cut => out.cut_off(missing),
                Some(seconds) => out.note(format_args!("the file holds {seconds:.3} s less than it states")),
                None => {}
            }
            return Ok(false);
        };
        self.part.iter_mut().for_each(|part| part.track.lose(self.frames.lost, out));
        let bytes = source.take(frame.length)?;
        let Some(header) = Header::read(bytes) else { return Ok(true) };
        if let Some(summary) = Summary::read(&header, bytes) {
            self.begin_part(&header, frame.kind, summary, out);
            return Ok(true);
        }
        if self.part.as_ref().is_none_or(|part| part.kind != frame.kind) {
            self.begin_part(&header, frame.kind, Summary::default(), out);
        }
        self.part.iter_mut().for_each(|part| part.track.play(bytes, Some(frame.seconds), out));
        Ok(true)
    }
}
