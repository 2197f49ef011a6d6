//! The boxes that an MP4 file is made of, and what its index says of the audio.

use std::ops::Range;

use crate::signal::audio::source::big_endian;

/// A box's name, the length of its header and its whole length, which is 0 if it lasts to the end.
pub(super) fn header(bytes: &[u8]) -> Option<([u8; 4], usize, u64)> {
    let name: [u8; 4] = *bytes.get(4..)?.first_chunk()?;
    let (header, length) = match big_endian(&bytes[..4]) {
        1 => (16, big_endian(bytes.get(8..16)?)),
        length => (8, length),
    };
    // Apple begins the names of tags with a copyright sign.
    let is_name = name.iter().all(|byte| matches!(byte, b' '..=b'~' | 0xa9));
    (is_name && (length == 0 || length >= header as u64)).then_some((name, header, length))
}

/// The name and the content of each box.
pub(super) fn children(mut bytes: &[u8]) -> impl Iterator<Item = ([u8; 4], &[u8])> {
    std::iter::from_fn(move || {
        let (name, header, length) = header(bytes)?;
        let length = if length == 0 { bytes.len() } else { length.min(bytes.len() as u64) as usize };
        Some((name, &bytes.split_off(..length)?[header..]))
    })
}

pub(super) fn find<'a>(bytes: &'a [u8], path: &[&[u8; 4]]) -> Option<&'a [u8]> {
    path.iter()
        .try_fold(bytes, |bytes, wanted| children(bytes).find(|(name, _)| name == *wanted).map(|(_, inside)| inside))
}

/// What follows the times of creation and change in a header, whose version 1 has them in 64 bits.
fn after_times(body: &[u8]) -> Option<u64> {
    let at = if *body.first()? == 1 { 20 } else { 12 };
    body.get(at..at + 4).map(big_endian)
}

fn position(bytes: &[u8], mark: &[u8]) -> Option<usize> {
    bytes.windows(mark.len()).position(|window| window == mark)
}

pub(super) struct AudioTrack<'a> {
    pub id: u64,
    pub is_enabled: bool,
    pub codec: [u8; 4],
    /// The content of the box that `codec` names.
    pub description: &'a [u8],
    /// The content of the `stbl` box.
    pub tables: &'a [u8],
    /// The seconds in a unit of its times.
    pub tick: f64,
    edit_list: &'a [u8],
}

/// The content of a `moov` box.
#[derive(Clone, Copy)]
pub(super) struct Movie<'a>(pub &'a [u8]);

pub(super) struct Edit {
    /// Seconds of the track's samples. A pause has none.
    pub played: Option<Range<f64>>,
    pub is_at_speed: bool,
}

impl<'a> Movie<'a> {
    pub fn audio_tracks(self) -> impl Iterator<Item = AudioTrack<'a>> {
        children(self.0).filter(|(name, _)| name == b"trak").filter_map(|(_, track)| {
            find(track, &[b"mdia", b"hdlr"]).filter(|handler| handler.get(8..12) == Some(b"soun"))?;
            let header = find(track, &[b"tkhd"])?;
            let tables = find(track, &[b"mdia", b"minf", b"stbl"])?;
            let (codec, description) = children(find(tables, &[b"stsd"])?.get(8..)?).next()?;
            let tick = (after_times(find(track, &[b"mdia", b"mdhd"])?)?.max(1) as f64).recip();
            let edit_list = find(track, &[b"edts", b"elst"]).unwrap_or_default();
            Some(AudioTrack {
                id: after_times(header)?,
                is_enabled: header[3] & 1 == 1,
                codec,
                description,
                tables,
                tick,
                edit_list,
            })
        })
    }

    pub fn is_fragmented(self) -> bool {
        find(self.0, &[b"mvex"]).is_some()
    }

    /// The seconds in a unit of an edit's length.
    pub fn tick(self) -> f64 {
        (find(self.0, &[b"mvhd"]).and_then(after_times).unwrap_or(1).max(1) as f64).recip()
    }

    pub fn edits(self, track: &AudioTrack) -> Vec<Edit> {
        const NORMAL_SPEED: u64 = 1 << 16;
        let width = if track.edit_list.first() == Some(&1) { 8 } else { 4 };
        let movie_tick = self.tick();
        let edit = |entry: &[u8]| {
            let (length, start) = (big_endian(&entry[..width]) as f64 * movie_tick, &entry[width..2 * width]);
            let is_pause = start[0] >= 0x80;
            let start = big_endian(start) as f64 * track.tick;
            let is_at_speed = big_endian(&entry[2 * width..]) == NORMAL_SPEED;
            Edit { played: (!is_pause).then_some(start..start + length), is_at_speed }
        };
        track.edit_list.get(8..).unwrap_or_default().chunks_exact(2 * width + 4).map(edit).collect()
    }

    /// The samples before the recording and those of it, from Apple's `iTunSMPB` tag.
    pub fn gapless_tag(self) -> Option<(u64, u64)> {
        let tags = find(self.0, &[b"udta", b"meta"])?;
        let value = find(&tags[position(tags, b"iTunSMPB")? + 8..], &[b"data"])?.get(8..)?;
        let mut numbers = str::from_utf8(value).ok()?.split_whitespace().map(|hex| u64::from_str_radix(hex, 16).ok());
        let (priming, _padding, length) = (numbers.nth(1)??, numbers.next()??, numbers.next()??);
        Some((priming, length))
    }
}

impl AudioTrack<'_> {
    pub fn has_one_description(&self) -> bool {
        let all = find(self.tables, &[b"stsd"]).and_then(|table| table.get(8..)).unwrap_or_default();
        children(all).all(|(_, description)| description == self.description)
    }

    /// What follows the name of a box within the description, whose own fields vary with its version.
    pub fn setting(&self, name: &[u8; 4]) -> Option<&[u8]> {
        position(self.description, name).map(|at| &self.description[at + 4..])
    }
}
