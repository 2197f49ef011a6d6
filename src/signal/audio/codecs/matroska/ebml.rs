//! The elements that a Matroska file is made of, and the frames in its blocks.

use crate::signal::audio::source::big_endian;

/// The longest header: an id of four bytes, and a size of eight.
pub(super) const HEADER_BYTES: usize = 12;

pub(super) struct Element {
    pub id: u64,
    pub header_length: usize,
    /// A live recording leaves it open for the segment and its clusters.
    pub size: Option<u64>,
}

/// Takes a number whose leading zeros tell its length. Returns that too.
fn take_number(bytes: &mut &[u8]) -> Option<(u64, usize)> {
    let length = bytes.first().filter(|first| **first != 0)?.leading_zeros() as usize + 1;
    Some((big_endian(bytes.split_off(..length)?) & all_ones(length), length))
}

fn all_ones(length: usize) -> u64 {
    (1 << (7 * length)) - 1
}

impl Element {
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let mut rest = bytes;
        let (_, id_length) = take_number(&mut rest).filter(|(_, length)| *length <= 4)?;
        let (size, size_length) = take_number(&mut rest)?;
        let size = (size != all_ones(size_length)).then_some(size);
        Some(Self { id: big_endian(&bytes[..id_length]), header_length: id_length + size_length, size })
    }
}

/// The id and the content of each element.
pub(super) fn children(mut bytes: &[u8]) -> impl Iterator<Item = (u64, &[u8])> {
    std::iter::from_fn(move || {
        let element = Element::read(bytes)?;
        bytes = &bytes[element.header_length..];
        Some((element.id, bytes.split_off(..usize::try_from(element.size?).ok()?)?))
    })
}

pub(super) fn child(bytes: &[u8], wanted: u64) -> Option<&[u8]> {
    children(bytes).find(|(id, _)| *id == wanted).map(|(_, inside)| inside)
}

pub(super) fn float(bytes: &[u8]) -> f64 {
    let bits = big_endian(bytes);
    if bytes.len() == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

pub(super) struct Block<'a> {
    pub track: u64,
    /// From its cluster's time.
    pub ticks: i16,
    pub frames: Vec<&'a [u8]>,
}

impl<'a> Block<'a> {
    pub fn read(mut bytes: &'a [u8]) -> Option<Self> {
        let (track, _) = take_number(&mut bytes)?;
        let (&[high, low, flags], rest) = bytes.split_first_chunk()?;
        let frames = match flags >> 1 & 3 {
            0 => vec![rest],
            1 => xiph_laced(rest)?,
            2 => laced(rest, |rest, count, _| Some(rest.len() / count))?,
            _ => laced(rest, |rest, _, previous| {
                let (number, length) = take_number(rest)?;
                // All but the first are signed differences.
                let size =
                    previous.map_or(Some(number), |size| (size as u64 + number).checked_sub(all_ones(length) / 2));
                size?.try_into().ok()
            })?,
        };
        Some(Self { track, ticks: i16::from_be_bytes([high, low]), frames })
    }
}

/// Packets whose sizes are written as sums of bytes.
pub(super) fn xiph_laced(bytes: &[u8]) -> Option<Vec<&[u8]>> {
    laced(bytes, |rest, _, _| {
        let length = rest.iter().position(|byte| *byte < 255)? + 1;
        Some(rest.split_off(..length)?.iter().copied().map(usize::from).sum())
    })
}

/// A count, the sizes of all frames but the last, and the frames. `take_size` is given the count and the previous size.
fn laced(mut bytes: &[u8], take_size: fn(&mut &[u8], usize, Option<usize>) -> Option<usize>) -> Option<Vec<&[u8]>> {
    let (count, mut sizes) = (usize::from(*bytes.split_off_first()?) + 1, Vec::new());
    for _ in 1..count {
        sizes.push(take_size(&mut bytes, count, sizes.last().copied()).filter(|size| *size <= bytes.len())?);
    }
    let mut frames = sizes.into_iter().map(|size| bytes.split_off(..size)).collect::<Option<Vec<_>>>()?;
    frames.push(bytes);
    Some(frames)
}
