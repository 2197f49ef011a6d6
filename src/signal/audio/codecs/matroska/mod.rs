//! Matroska and WebM files, also as browsers record them: with no sizes and no index.
//!
//! symphonia's reader stops for good at the first damage, refuses a file that is cut off, fails at the end of a whole
//! live recording, and keeps to itself the padding that ends Opus.

mod ebml;
mod tracks;

use ebml::{Block, Element, HEADER_BYTES, child, float};
use tracks::Chosen;

use super::skip_tag;
use crate::{
    error::{Result, invalid},
    limits,
    signal::audio::{
        source::{Source, big_endian},
        timeline::{Format, Timeline},
    },
};

const FILE_HEADER: u64 = 0x1a45_dfa3;
const SEGMENT: u64 = 0x1853_8067;
const INFO: u64 = 0x1549_a966;
const TIMESTAMP_SCALE: u64 = 0x2a_d7b1;
const DURATION: u64 = 0x4489;
const TRACKS: u64 = 0x1654_ae6b;
const CLUSTER: u64 = 0x1f43_b675;
const TIMESTAMP: u64 = 0xe7;
const SIMPLE_BLOCK: u64 = 0xa3;
const BLOCK_GROUP: u64 = 0xa0;
const BLOCK: u64 = 0xa1;
const DISCARD_PADDING: u64 = 0x75a2;
/// The seek head, cues, tags, chapters and attachments.
const BESIDE_CLUSTERS: [u64; 5] = [0x114d_9b74, 0x1c53_bb6b, 0x1254_c367, 0x1043_a770, 0x1941_a469];
/// Padding, a checksum, a cluster's position, its predecessor's size, and its silent tracks.
const ANYWHERE: [u64; 5] = [0xec, 0xbf, 0xa7, 0xab, 0x5854];

pub(super) fn begins(start: &[u8]) -> bool {
    start.get(..4).map(big_endian) == Some(FILE_HEADER)
}

#[derive(Default)]
pub(super) struct Matroska {
    chosen: Option<Chosen>,
    has_begun: bool,
    /// The seconds in a unit of time, if not the usual millisecond.
    tick: Option<f64>,
    duration_ticks: Option<f64>,
    segment_end: Option<u64>,
    cluster_end: Option<u64>,
    cluster_ticks: u64,
    /// Those of the cluster's last block.
    block_ticks: i16,
    follows_damage: bool,
}

/// What became of an element.
enum Outcome {
    Read,
    Damaged,
    CutOff,
}

impl Matroska {
    fn seconds(&self, ticks: f64) -> f64 {
        ticks * self.tick.unwrap_or(1e-3)
    }

    /// Enters an element that holds the audio, reads one that is needed, or passes it.
    fn read(&mut self, element: Element, source: &mut Source, out: &mut Timeline) -> Result<Outcome> {
        let start = source.position() + element.header_length as u64;
        let end = element.size.map(|size| start + size);
        self.cluster_end = self.cluster_end.filter(|end| source.position() < *end);
        if matches!(element.id, SEGMENT | CLUSTER) {
            *(if element.id == SEGMENT { &mut self.segment_end } else { &mut self.cluster_end }) = end;
            source.take(element.header_length)?;
            return Ok(Outcome::Read);
        }
        let fits = |_: &u64| self.cluster_end.is_none_or(|cluster_end| end <= Some(cluster_end));
        let Some(size) = element.size.filter(fits) else { return Ok(Outcome::Damaged) };
        if element.id == FILE_HEADER || BESIDE_CLUSTERS.contains(&element.id) || ANYWHERE.contains(&element.id) {
            let is_whole = source.skip(element.header_length as u64 + size)?;
            return Ok(if is_whole { Outcome::Read } else { Outcome::CutOff });
        }
        let is_needed = matches!(element.id, INFO | TRACKS | TIMESTAMP | SIMPLE_BLOCK | BLOCK_GROUP);
        if !is_needed || size > limits::AUDIO_HEADER_BYTES as u64 {
            return Ok(Outcome::Damaged);
        }
        // If a size was wrong, the search for the next cluster starts within the element.
        let length = element.header_length + size as usize;
        let Some(body) = source.peek(length)?.get(element.header_length..length) else { return Ok(Outcome::CutOff) };
        let mut outcome = Outcome::Read;
        match element.id {
            INFO => {
                self.tick = child(body, TIMESTAMP_SCALE).map(|nanoseconds| big_endian(nanoseconds) as f64 * 1e-9);
                self.duration_ticks = child(body, DURATION).map(float);
            }
            TRACKS if self.chosen.is_none() => self.chosen = Some(tracks::choose(body, out)?),
            TIMESTAMP => (self.cluster_ticks, self.block_ticks) = (big_endian(body), i16::MIN),
            SIMPLE_BLOCK => outcome = self.play(body, None, out)?,
            BLOCK_GROUP => {
                outcome = self.play(child(body, BLOCK).unwrap_or_default(), child(body, DISCARD_PADDING), out)?
            }
            _ => {}
        }
        if matches!(outcome, Outcome::Read) {
            source.take(length)?;
        }
        Ok(outcome)
    }

    fn play(&mut self, block: &[u8], padding: Option<&[u8]>, out: &mut Timeline) -> Result<Outcome> {
        let Some(block) = Block::read(block) else { return Ok(Outcome::Damaged) };
        let time = self.seconds(self.cluster_ticks as f64 + f64::from(block.ticks));
        let Chosen { number, track, prefix, known } = self
            .chosen
            .as_mut()
            .ok_or_else(|| invalid!("the file's list of tracks is damaged, or follows its audio"))?;
        if block.track != *number {
            return Ok(if known.binary_search(&block.track).is_ok() { Outcome::Read } else { Outcome::Damaged });
        }
        self.block_ticks = block.ticks;
        // A negative padding lies at the start, where the codec's delay has covered it.
        let padding =
            padding.filter(|bytes| bytes.first() < Some(&0x80)).map_or(0.0, |bytes| big_endian(bytes) as f64 * 1e-9);
        let mut time = Some(time);
        for (index, frame) in block.frames.iter().enumerate() {
            let Some(mut sound) = track.decode(&[prefix, *frame].concat(), None, out) else {
                time = None;
                continue;
            };
            // The first packet of Vorbis gives no sound, and so has no place in time.
            if let Some(time) = time.take().filter(|_| !sound.samples.is_empty()) {
                track.align(time, std::mem::take(&mut self.follows_damage), out);
            }
            if index + 1 == block.frames.len() {
                let dropped = (padding * f64::from(sound.rate)).round() as usize;
                sound.samples.truncate(sound.samples.len().saturating_sub(dropped));
            }
            track.push(sound, out);
        }
        Ok(Outcome::Read)
    }

    /// Goes to the next block, cluster or file, and returns whether there is one.
    fn recover(&mut self, source: &mut Source) -> Result<bool> {
        self.cluster_end = None;
        while !source.take(1)?.is_empty() {
            if matches!(source.peek(4).map(big_endian)?, CLUSTER | FILE_HEADER) || self.blocks_resume(source)? {
                // Before the audio begins, an unknown element is no loss.
                self.follows_damage |=
                    self.cluster_ticks > 0 || self.chosen.iter().any(|chosen| chosen.track.position > 0.0);
                self.chosen.iter_mut().for_each(|chosen| chosen.track.codec.interrupt());
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether blocks of the same cluster follow each other from here, too many for that to be chance.
    fn blocks_resume(&self, source: &mut Source) -> Result<bool> {
        const ENOUGH: usize = 3;
        const LONGEST: u64 = 1 << 18;
        let (Some(Chosen { known, .. }), mut at) = (&self.chosen, 0) else { return Ok(false) };
        for count in 0..ENOUGH {
            let bytes = source.peek(at + 2 * HEADER_BYTES)?.get(at..).unwrap_or_default();
            let Some(Element { id, header_length, size }) = Element::read(bytes) else { return Ok(count > 1) };
            let (SIMPLE_BLOCK, Some(size @ ..LONGEST), &[track, high, low, ..]) = (id, size, &bytes[header_length..])
            else {
                return Ok(count > 1 && (matches!(id, CLUSTER | BLOCK_GROUP) || BESIDE_CLUSTERS.contains(&id)));
            };
            let is_known = known.binary_search(&u64::from(track ^ 0x80)).is_ok();
            if !is_known || i16::from_be_bytes([high, low]) < self.block_ticks {
                return Ok(false);
            }
            at += header_length + size as usize;
        }
        Ok(true)
    }

    fn missing(&self) -> Option<f64> {
        let end = self.seconds(self.duration_ticks.filter(|ticks| *ticks > 0.0)?);
        Some(self.chosen.as_ref()?.track.missing(end))
    }
}

impl Format for Matroska {
    fn advance(&mut self, source: &mut Source, out: &mut Timeline) -> Result<bool> {
        while skip_tag(source)? {}
        let (position, header) = (source.position(), source.peek(HEADER_BYTES)?);
        let is_at_end = header.is_empty() || (begins(header) && self.has_begun);
        self.has_begun = true;
        let outcome = match Element::read(header) {
            _ if is_at_end => {
                if self.follows_damage || [self.segment_end, self.cluster_end].iter().any(|end| *end > Some(position)) {
                    out.cut_off(self.missing());
                }
                return Ok(false);
            }
            Some(element) => self.read(element, source, out)?,
            None if header.len() < HEADER_BYTES => Outcome::CutOff,
            None => Outcome::Damaged,
        };
        if matches!(outcome, Outcome::Read) || self.recover(source)? {
            return Ok(true);
        }
        match (outcome, self.missing()) {
            (Outcome::CutOff, missing) => out.cut_off(missing),
            (_, Some(seconds)) => {
                out.note(format_args!("the rest of the file is damaged, and {seconds:.3} s are lost"))
            }
            _ => out.note(format_args!("the last {} bytes are damaged, and are skipped", source.position() - position)),
        }
        Ok(false)
    }
}
