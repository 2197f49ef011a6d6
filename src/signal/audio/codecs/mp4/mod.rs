//! MP4 files and their kin: M4A, MOV and 3GP, whole or in fragments as browsers record them.
//!
//! symphonia's reader knows no AMR, keeps the edit list to itself, gives nothing of a file that is cut off, and ends
//! without an error at a damaged fragment.

mod boxes;
mod description;
mod edits;
mod packets;

use boxes::Movie;
use packets::{Defaults, Packet, Packets};

use super::{skip_tag, track::Track};
use crate::{
    error::{Result, ensure, invalid, unsupported},
    limits,
    signal::audio::{
        source::Source,
        timeline::{Format, Timeline},
    },
};

const HEADER_BYTES: usize = 16;

pub(super) fn begins(start: &[u8]) -> bool {
    matches!(start.get(4..).and_then(<[u8]>::first_chunk), Some(b"ftyp" | b"moov" | b"wide" | b"mdat"))
}

struct Mp4 {
    track: Track,
    id: u64,
    tick: f64,
    /// Where the track ends by its index. Fragments do not say.
    end: Option<f64>,
    defaults: Defaults,
    /// Where the file begins, and the box that follows the packets.
    base: u64,
    next_box: u64,
    packets: Packets,
    /// Packets whose `mdat` box has not begun. A pipe cannot come back for its length.
    listed: Option<Packets>,
    bytes_read: u64,
    follows_damage: bool,
}

/// The content of the box that begins here. A `length` of 0 lasts to the end.
fn content<'a>(source: &'a mut Source, header: usize, length: u64) -> Result<Option<&'a [u8]>> {
    let most = if length == 0 { limits::AUDIO_HEADER_BYTES } else { length.try_into().unwrap_or(usize::MAX) };
    limits::check("the size of an MP4 index in bytes", most, limits::AUDIO_HEADER_BYTES)?;
    Ok(source.take(most)?.get(header..).filter(|body| (header + body.len()) as u64 >= length))
}

pub(super) fn open(source: &mut Source, out: &mut Timeline) -> Result<Box<dyn Format>> {
    let (base, is_pipe, mut has_passed_audio) = (source.position(), source.length().is_none(), false);
    for _ in 0..limits::AUDIO_CHUNKS {
        let Some((name, header, length)) = boxes::header(source.peek(HEADER_BYTES)?) else { break };
        if &name == b"moov" {
            let next_box = source.position().saturating_add(length);
            let Some(index) = content(source, header, length)? else { break };
            let mut file = Mp4::new(Movie(index), base, out)?;
            file.next_box = next_box.max(source.position());
            if has_passed_audio && let Some(packets) = file.listed.take() {
                file.packets = packets;
            }
            return Ok(Box::new(file));
        }
        has_passed_audio |= &name == b"mdat";
        if has_passed_audio && is_pipe {
            return Err(unsupported!(
                "this MP4 has its index after its audio, which a pipe cannot give; save it first"
            ));
        }
        if length == 0 || !source.skip(length)? {
            break;
        }
    }
    Err(invalid!(
        "the MP4 file lacks its index (`moov`), as when it is cut off or its recorder died, so none of it can be read"
    ))
}

impl Mp4 {
    fn new(movie: Movie, base: u64, out: &mut Timeline) -> Result<Self> {
        let chosen = movie.audio_tracks().min_by_key(|track| !track.is_enabled);
        let chosen = chosen.ok_or_else(|| invalid!("the file holds no audio"))?;
        if movie.audio_tracks().count() > 1 {
            out.note(format_args!("the file has several audio tracks, and only track {} is read", chosen.id));
        }
        ensure!(
            chosen.has_one_description(),
            "the track changes its codec's settings; convert it: ffmpeg -i IN OUT.wav"
        );
        let pcm = description::pcm(&chosen)?;
        let mut track = pcm.map_or_else(|| description::compressed(&chosen), |pcm| Ok(Track::new(Box::new(pcm))))?;
        let end = Some(packets::total_ticks(chosen.tables)? * chosen.tick).filter(|_| !movie.is_fragmented());
        if let Some(kept) = edits::recording(movie, &chosen, end, out) {
            track.kept = kept;
        }
        Ok(Self {
            track,
            id: chosen.id,
            tick: chosen.tick,
            end,
            defaults: packets::defaults(movie),
            base,
            next_box: base,
            packets: Box::new(std::iter::empty()),
            listed: Some(packets::of_index(chosen.tables, base, pcm.map(|pcm| pcm.frame_bytes() as u64))?),
            bytes_read: 0,
            follows_damage: false,
        })
    }

    fn missing(&self) -> Option<f64> {
        self.end.map(|end| self.track.missing(end))
    }

    /// Returns whether the file goes on.
    fn play(&mut self, packet: Packet, source: &mut Source, out: &mut Timeline) -> Result<bool> {
        let seconds = Some(packet.ticks as f64 * self.tick).filter(|seconds| *seconds > 0.0);
        let room = source.length().unwrap_or(u64::MAX);
        // A damaged table can list the same bytes without end.
        let is_possible = packet.bytes <= limits::AUDIO_HEADER_BYTES as u64 && self.bytes_read <= room;
        source.go_to(packet.position)?;
        let bytes = if is_possible { source.take(packet.bytes as usize)? } else { &[] };
        self.bytes_read += bytes.len() as u64;
        if bytes.len() as u64 == packet.bytes {
            self.track.play(bytes, seconds, out);
            return Ok(true);
        }
        match is_possible {
            true => out.cut_off(self.missing()),
            false => out.note(format_args!("the table of packets is damaged, and the rest of the audio is lost")),
        }
        source.skip(u64::MAX)?;
        Ok(false)
    }

    /// Reads the next box at the top of the file, and returns whether the file goes on.
    fn read_box(&mut self, source: &mut Source, out: &mut Timeline) -> Result<bool> {
        source.go_to(self.next_box)?;
        while skip_tag(source)? {}
        let start = source.position();
        match boxes::header(source.peek(HEADER_BYTES)?) {
            Some(([b'f', b't', b'y', b'p'], ..)) => return Ok(false),
            Some((name, header, length)) => {
                self.next_box = if length == 0 { u64::MAX } else { start.saturating_add(length) };
                if &name == b"moof" {
                    self.read_fragment(content(source, header, length), start, out);
                } else if &name == b"mdat"
                    && let Some(packets) = self.listed.take()
                {
                    self.packets = packets;
                }
            }
            None if let Some(packets) = self.listed.take() => self.packets = packets,
            None if source.is_at_end()? => {
                if self.end.is_none() && start < self.next_box && self.next_box < u64::MAX {
                    out.cut_off(None);
                    self.follows_damage = false;
                }
                return Ok(false);
            }
            None => {
                while !matches!(source.peek(8)?.get(4..), None | Some(b"moof" | b"ftyp")) {
                    source.take(1)?;
                }
                if source.peek(8)?.len() < 8 || source.position() == start {
                    source.take(8)?;
                }
                (self.next_box, self.follows_damage) = (source.position(), self.end.is_none());
            }
        }
        Ok(true)
    }

    fn read_fragment(&mut self, content: Result<Option<&[u8]>>, start: u64, out: &mut Timeline) {
        let read = |fragment| packets::of_fragment(fragment, (self.base, start), self.id, &self.defaults);
        let Some((packets, time)) = content.ok().flatten().and_then(read) else {
            self.follows_damage = true;
            return;
        };
        self.follows_damage |= self.listed.as_mut().is_some_and(|unread| unread.next().is_some());
        self.listed = Some(packets);
        if let Some(ticks) = time {
            self.track.align(ticks as f64 * self.tick, std::mem::take(&mut self.follows_damage), out);
        }
    }
}

impl Format for Mp4 {
    fn advance(&mut self, source: &mut Source, out: &mut Timeline) -> Result<bool> {
        /// Muxers round their lengths, by less than this.
        const SLACK_SECONDS: f64 = 0.1;
        if let Some(packet) = self.packets.next() {
            return self.play(packet, source, out);
        }
        if self.read_box(source, out)? {
            return Ok(true);
        }
        match self.missing() {
            Some(seconds) if seconds > SLACK_SECONDS => {
                out.note(format_args!("the file holds {seconds:.3} s less than it states"))
            }
            _ if self.follows_damage => {
                out.note(format_args!("a fragment is damaged or cut off, and its audio is lost"))
            }
            _ => {}
        }
        Ok(false)
    }
}
