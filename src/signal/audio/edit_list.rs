//! Where the sound of an MP4 track starts. AAC encoders put 1024 to 2112 samples of their own before it, and say so in
//! the track's edit list, which symphonia does not apply.

use std::{
    collections::BTreeMap,
    io::{self, Read, Seek, SeekFrom},
};

/// The boxes from the top of the file to a track's header and edit list.
const CONTAINERS: [&[u8; 4]; 3] = [b"moov", b"trak", b"edts"];

#[derive(Default)]
struct Tracks {
    current: u32,
    starts: BTreeMap<u32, u64>,
}

/// The start of each track that states one, by the track's id, in its own time base. Other formats have none.
pub(super) fn starts(file: &mut (impl Read + Seek), length: u64) -> BTreeMap<u32, u64> {
    let mut tracks = Tracks::default();
    if file.seek(SeekFrom::Start(4)).and_then(|_| bytes(file)).is_ok_and(|name| &name == b"ftyp") {
        // A damaged file is for the decoder to report.
        let _ = tracks.walk(file, 0..length, 0);
    }
    tracks.starts
}

fn bytes<const N: usize>(file: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes).map(|()| bytes)
}

/// A time, which version 1 of a box holds in 64 bits.
fn time(file: &mut impl Read, version: u8) -> io::Result<i64> {
    if version == 1 { bytes(file).map(i64::from_be_bytes) } else { bytes(file).map(|b| i32::from_be_bytes(b).into()) }
}

impl Tracks {
    fn walk(&mut self, file: &mut (impl Read + Seek), mut span: std::ops::Range<u64>, depth: usize) -> io::Result<()> {
        while !span.is_empty() {
            file.seek(SeekFrom::Start(span.start))?;
            let (size, name) = (u32::from_be_bytes(bytes(file)?), bytes::<4>(file)?);
            let size = if size == 1 { u64::from_be_bytes(bytes(file)?) } else { size.into() };
            let end = if size < 8 { span.end } else { span.start.saturating_add(size).min(span.end) };
            if CONTAINERS.get(depth) == Some(&&name) {
                let inside = file.stream_position()?..end;
                self.walk(file, inside, depth + 1)?;
            } else if &name == b"tkhd" {
                let [version, ..] = bytes::<4>(file)?;
                let _created_and_modified = (time(file, version)?, time(file, version)?);
                self.current = u32::from_be_bytes(bytes(file)?);
            } else if &name == b"elst" {
                self.read_edits(file)?;
            }
            span.start = end;
        }
        Ok(())
    }

    fn read_edits(&mut self, file: &mut impl Read) -> io::Result<()> {
        let [version, ..] = bytes::<4>(file)?;
        // An edit that starts at -1 is a pause, and may come before the sound.
        for _ in 0..u32::from_be_bytes(bytes(file)?).min(2) {
            let (_duration, start, _rate) = (time(file, version)?, time(file, version)?, bytes::<4>(file)?);
            if let Ok(start) = u64::try_from(start) {
                self.starts.entry(self.current).or_insert(start);
            }
        }
        Ok(())
    }
}
