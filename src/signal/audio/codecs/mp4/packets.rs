//! Where a track's packets lie: by the tables of the index, or by those of a fragment.

use std::{collections::BTreeMap, iter};

use super::boxes::{Movie, children, find};
use crate::{error::Result, limits, signal::audio::source::big_endian};

pub(super) struct Packet {
    pub position: u64,
    pub bytes: u64,
    pub ticks: u64,
}

pub(super) type Packets = Box<dyn Iterator<Item = Packet> + Send>;

/// The numbers of `width` bytes in a table, after its version and its first `fields`.
fn numbers(tables: &[u8], name: &[u8; 4], fields: usize, width: usize) -> Result<Vec<u64>> {
    let entries = find(tables, &[name]).and_then(|table| table.get(4 + 4 * fields..)).unwrap_or_default();
    limits::collect(entries.len() / width, entries.chunks_exact(width).map(big_endian))
}

/// Each entry of `stts` is a number of packets and the ticks of each.
fn durations(tables: &[u8]) -> Result<impl Iterator<Item = (u64, u64)> + Send + use<>> {
    Ok(numbers(tables, b"stts", 1, 8)?.into_iter().map(|entry| (entry >> 32, entry & 0xffff_ffff)))
}

pub(super) fn total_ticks(tables: &[u8]) -> Result<f64> {
    Ok(durations(tables)?.map(|(count, ticks)| count as f64 * ticks as f64).sum())
}

/// Each chunk's position, and how many packets lie there in a row.
fn chunks(tables: &[u8]) -> Result<impl Iterator<Item = (u64, u64)> + Send + use<>> {
    let positions = match find(tables, &[b"co64"]) {
        Some(_) => numbers(tables, b"co64", 1, 8)?,
        None => numbers(tables, b"stco", 1, 4)?,
    };
    // Each entry is the first chunk of a run, its packets, and a description.
    let (runs, mut next, mut count) = (numbers(tables, b"stsc", 1, 4)?, 0, 0);
    Ok(positions.into_iter().zip(1..).map(move |(position, chunk)| {
        while let Some(&[_, packets, _]) = runs.get(next..next + 3).filter(|run| run[0] <= chunk) {
            (next, count) = (next + 3, packets);
        }
        (position, count)
    }))
}

/// Positions count from `base`. PCM lists each frame as a packet, and those of `frame_bytes` are taken many at a time.
pub(super) fn of_index(tables: &[u8], base: u64, frame_bytes: Option<u64>) -> Result<Packets> {
    const FRAMES_AT_A_TIME: u64 = 4096;
    let mut chunks = chunks(tables)?;
    let constant = find(tables, &[b"stsz"]).and_then(|table| table.get(4..8)).map_or(0, big_endian);
    let mut sizes = numbers(tables, b"stsz", 2, 4)?.into_iter();
    let mut ticks = durations(tables)?.flat_map(|(count, ticks)| iter::repeat_n(ticks, count as usize));
    let (mut position, mut left) = (0, 0);
    Ok(Box::new(iter::from_fn(move || {
        while left == 0 {
            (position, left) = chunks.next()?;
        }
        let (count, bytes) = match frame_bytes {
            Some(bytes) => (left.min(FRAMES_AT_A_TIME), left.min(FRAMES_AT_A_TIME) * bytes),
            None => (1, if constant > 0 { constant } else { sizes.next()? }),
        };
        let packet = Packet { position: base.saturating_add(position), bytes, ticks: ticks.next().unwrap_or(0) };
        (position, left) = (position.saturating_add(bytes), left - count);
        Some(packet)
    })))
}

/// A box's flags, and its fields, most of which are there only if a flag says so.
struct Fields<'a> {
    flags: u64,
    rest: &'a [u8],
}

impl<'a> Fields<'a> {
    fn of(body: &'a [u8]) -> Option<Self> {
        Some(Self { flags: big_endian(body.get(1..4)?), rest: &body[4..] })
    }

    fn take(&mut self, bytes: usize) -> Option<u64> {
        self.rest.split_off(..bytes).map(big_endian)
    }

    fn optional(&mut self, flag: u64, bytes: usize) -> Option<u64> {
        if self.flags & flag == 0 { None } else { self.take(bytes) }
    }
}

/// For each track, the ticks and the bytes of a packet whose fragment states none.
pub(super) type Defaults = BTreeMap<u64, (u64, u64)>;

pub(super) fn defaults(movie: Movie) -> Defaults {
    let entries = children(find(movie.0, &[b"mvex"]).unwrap_or_default()).filter(|(name, _)| name == b"trex");
    let read = |(_, body): (_, &[u8])| {
        let field = |at: usize| body.get(at..at + 4).map(big_endian);
        Some((field(4)?, (field(12)?, field(16)?)))
    };
    entries.filter_map(read).collect()
}

/// One track's packets in the content of a `moof` box that lies at `start`, and the time of the first if it is stated.
pub(super) fn of_fragment(
    fragment: &[u8],
    (base, start): (u64, u64),
    wanted: u64,
    defaults: &Defaults,
) -> Option<(Packets, Option<u64>)> {
    const COUNTS_FROM_FRAGMENT: u64 = 0x2_0000;
    const MOST_PACKETS: u64 = 1 << 22;
    let (mut packets, mut time, mut position, mut listed) = (Vec::new(), None, start, 0);
    for (_, track) in children(fragment).filter(|(name, _)| name == b"traf") {
        let mut header = Fields::of(find(track, &[b"tfhd"])?)?;
        let (id, origin, _description) = (header.take(4)?, header.optional(0x1, 8), header.optional(0x2, 4));
        let (ticks, bytes) = defaults.get(&id).copied().unwrap_or_default();
        let (ticks, bytes) = (header.optional(0x8, 4).unwrap_or(ticks), header.optional(0x10, 4).unwrap_or(bytes));
        let unstated = if header.flags & COUNTS_FROM_FRAGMENT == 0 { position } else { start };
        let origin = origin.map_or(unstated, |origin| base.saturating_add(origin));
        position = origin;
        if id == wanted && time.is_none() {
            time = find(track, &[b"tfdt"]).and_then(|body| body.get(4..)).map(big_endian);
        }
        for (_, run) in children(track).filter(|(name, _)| name == b"trun") {
            let mut run = Fields::of(run)?;
            let (count, offset, _first_flags) = (run.take(4)?, run.optional(0x1, 4), run.optional(0x4, 4));
            listed = Some(listed + count).filter(|listed| *listed <= MOST_PACKETS)?;
            position = offset.map_or(position, |offset| origin.saturating_add_signed((offset as i32).into()));
            for _ in 0..count {
                let (ticks, bytes) = (run.optional(0x100, 4).unwrap_or(ticks), run.optional(0x200, 4).unwrap_or(bytes));
                let (_flags, _reordering) = (run.optional(0x400, 4), run.optional(0x800, 4));
                packets.extend((id == wanted && bytes > 0).then_some(Packet { position, bytes, ticks }));
                position = position.saturating_add(bytes);
            }
        }
    }
    Some((Box::new(packets.into_iter()), time))
}
