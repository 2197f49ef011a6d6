//! Ogg files, of Vorbis, Opus or FLAC. A page has a checksum, a number and the time at its end.
//!
//! symphonia's reader gives the page after a lost one the lost one's time, so its audio comes early.

use ruopus::ogg::{OggError, Page};
use symphonia::core::codecs::audio::well_known::CODEC_ID_FLAC;

use super::{codec::Symphonia, flac::STREAM_INFO_BYTES, frames::skip_tag, opus, track::Track, vorbis};
use crate::{
    error::{Result, invalid},
    limits,
    signal::audio::{
        source::Source,
        timeline::{Format, Sound, Timeline, refusal},
    },
};

/// A segment of this length is not the last of its packet.
const FULL_SEGMENT: u8 = 255;

/// Waits for the page that begins here, and returns whether it is whole and intact.
fn is_at_page(source: &mut Source) -> Result<bool> {
    let mut wanted = 1;
    loop {
        let bytes = source.ahead(wanted)?;
        match Page::parse(bytes) {
            Err(OggError::Truncated) if bytes.len() >= wanted => wanted = bytes.len() + 1,
            page => return Ok(page.is_ok()),
        }
    }
}

/// The pages of one serial number.
struct Stream {
    serial: u32,
    next_page: u32,
    /// The start of a packet that the next page goes on with.
    partial: Vec<u8>,
    /// The first packet, which names the codec.
    identification: Vec<u8>,
    /// Vorbis has none until its third packet.
    track: Option<Track>,
    follows_damage: bool,
    has_ended: bool,
}

impl Stream {
    /// For the first page of a stream of audio.
    fn open(page: &Page) -> Result<Option<Self>> {
        const FLAC_INFO_AT: usize = 17;
        let first = page.body;
        let track = if first.starts_with(b"OpusHead") {
            Some(opus::track(first)?)
        } else if first.starts_with(b"\x7fFLAC") {
            let info = first.get(FLAC_INFO_AT..FLAC_INFO_AT + STREAM_INFO_BYTES).unwrap_or_default();
            Some(Track::new(Symphonia::open(CODEC_ID_FLAC, info)?))
        } else if first.starts_with(b"\x01vorbis") {
            None
        } else if first.starts_with(b"Speex") {
            return Err(refusal("Speex"));
        } else {
            return Ok(None);
        };
        let (serial, next_page, identification) = (page.serial, page.sequence.wrapping_add(1), first.to_vec());
        Ok(Some(Self {
            serial,
            next_page,
            partial: Vec::new(),
            identification,
            track,
            follows_damage: false,
            has_ended: false,
        }))
    }

    fn is_audio(&self, packet: &[u8]) -> bool {
        match self.identification[0] {
            b'O' => !packet.starts_with(b"OpusTags"),
            0x7f => packet.first() == Some(&0xff),
            _ => packet.first().is_some_and(|kind| kind & 1 == 0),
        }
    }

    /// The packets that end on this page.
    fn packets(&mut self, page: &Page) -> Result<Vec<Vec<u8>>> {
        if page.sequence != self.next_page {
            self.follows_damage = true;
            self.partial.clear();
            self.track.iter_mut().for_each(|track| track.codec.interrupt());
        }
        self.next_page = page.sequence.wrapping_add(1);
        let mut lacks_start = page.continued && self.partial.is_empty();
        let (mut packets, mut body) = (Vec::new(), page.body);
        for &length in page.segments {
            let segment = body.split_off(..usize::from(length)).unwrap_or_default();
            if !lacks_start {
                self.partial.extend_from_slice(segment);
                packets.extend((length < FULL_SEGMENT).then(|| std::mem::take(&mut self.partial)));
            }
            lacks_start &= length == FULL_SEGMENT;
        }
        limits::check("the size of a packet in bytes", self.partial.len(), limits::AUDIO_HEADER_BYTES).map(|()| packets)
    }

    fn read(&mut self, page: &Page, out: &mut Timeline) -> Result<()> {
        self.has_ended = page.eos;
        let mut sounds = Vec::new();
        for packet in self.packets(page)? {
            if self.track.is_none() && packet.starts_with(b"\x05vorbis") {
                self.track = Some(Track::new(vorbis::open(&self.identification, &packet)?));
            } else if self.is_audio(&packet) {
                let track = self.track.as_mut().ok_or_else(|| invalid!("the Vorbis header is damaged"))?;
                // What fails is missing from the page's time, and so is found as a gap.
                match track.codec.decode_guarded(&packet) {
                    Ok(sound) => sounds.push(sound),
                    Err(failure) => {
                        out.first_failure.get_or_insert(failure);
                        self.follows_damage = true;
                    }
                }
            }
        }
        let (Some(track), Some(rate)) = (&mut self.track, sounds.first().map(|sound| sound.rate)) else {
            return Ok(());
        };
        let mut sound = Sound { rate, samples: sounds.into_iter().flat_map(|sound| sound.samples).collect() };
        // A page on which no packet ends has the time -1.
        if let Ok(granule) = i64::try_from(page.granule_position) {
            let end = granule as f64 / f64::from(rate);
            let start = end - sound.seconds();
            let is_vorbis = self.identification[0] == 1;
            if page.eos && start < track.origin.unwrap_or(0.0) + track.position {
                // The last page's time cuts off what the encoder padded.
                let seconds = end - track.origin.unwrap_or(0.0) - track.position;
                sound.samples.truncate((seconds * f64::from(rate)).round() as usize);
            } else {
                if is_vorbis && track.origin.is_none() && start < 0.0 {
                    track.keep_from(-start);
                }
                track.align(start, std::mem::take(&mut self.follows_damage), out);
            }
        }
        track.push(sound, out);
        Ok(())
    }
}

#[derive(Default)]
pub(super) struct Ogg {
    stream: Option<Stream>,
    /// Whether the first pages of all streams have passed.
    is_under_way: bool,
}

impl Ogg {
    fn end(&self, skipped: u64, out: &mut Timeline) -> Result<bool> {
        match &self.stream {
            None => return Err(refusal("an Ogg file that does not begin with Vorbis, Opus or FLAC")),
            Some(stream) if !stream.has_ended => out.cut_off(None),
            Some(stream) if stream.follows_damage => out.note(format_args!("the end of the audio is damaged")),
            Some(_) if skipped > 0 => out.note(format_args!("the last {skipped} bytes are no audio, and are skipped")),
            Some(_) => {}
        }
        Ok(false)
    }
}

impl Format for Ogg {
    fn advance(&mut self, source: &mut Source, out: &mut Timeline) -> Result<bool> {
        while skip_tag(source)? {}
        let mut skipped = 0;
        while !is_at_page(source)? {
            if source.take(1)?.is_empty() {
                return self.end(skipped, out);
            }
            skipped += 1;
        }
        let (page, length) = Page::parse(source.ahead(0)?).map_err(|error| invalid!("{error}"))?;
        // A chain's next link is a file of its own.
        if page.bos && self.is_under_way {
            return self.end(skipped, out);
        }
        self.is_under_way = !page.bos;
        match &mut self.stream {
            None if page.bos => self.stream = Stream::open(&page)?,
            None => return self.end(skipped, out),
            Some(stream) if stream.serial == page.serial => stream.read(&page, out)?,
            Some(_) if page.bos => {
                if !matches!(Stream::open(&page), Ok(None)) {
                    out.note(format_args!("the file has several audio tracks, and only the first is read"));
                }
            }
            Some(stream) if stream.has_ended && skipped > 0 => {
                out.note(format_args!("pages follow whose header is damaged, and they are not read"));
            }
            Some(_) => {}
        }
        source.take(length)?;
        Ok(true)
    }
}
