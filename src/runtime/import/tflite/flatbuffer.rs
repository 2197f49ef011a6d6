//! Reading FlatBuffers and FlexBuffers in place, with every offset checked.

use std::borrow::Cow;

use super::schema::Field;
use crate::error::{Error, Result, invalid};

fn damaged() -> Error {
    invalid!("the TFLite file is damaged or cut short: an offset in it leads outside it")
}

fn read<const N: usize>(bytes: &[u8], at: usize) -> Result<[u8; N]> {
    bytes.get(at..).and_then(|rest| rest.first_chunk().copied()).ok_or_else(damaged)
}

/// Where the offset at `at` leads.
fn follow(bytes: &[u8], at: usize) -> Result<usize> {
    at.checked_add(u32::from_le_bytes(read(bytes, at)?) as usize).ok_or_else(damaged)
}

/// Fields by their number in the schema. The default is a table with none.
#[derive(Clone, Copy, Default)]
pub(super) struct Table<'a> {
    bytes: &'a [u8],
    at: usize,
    fields: &'a [[u8; 2]],
}

impl<'a> Table<'a> {
    /// No table that melwright reads has more.
    const MAX_FIELDS: usize = 16;

    pub(super) fn root(bytes: &'a [u8]) -> Result<Self> {
        Self::behind(bytes, 0)
    }

    fn behind(bytes: &'a [u8], offset: usize) -> Result<Self> {
        let at = follow(bytes, offset)?;
        let list = at as i64 - i64::from(i32::from_le_bytes(read(bytes, at)?));
        let list = usize::try_from(list).map_err(|_| damaged())?;
        let len = usize::from(u16::from_le_bytes(read(bytes, list)?));
        let table = Self { bytes, at, fields: bytes[list..].get(4..len).ok_or_else(damaged)?.as_chunks().0 };
        let within = (0..Self::MAX_FIELDS).filter_map(|field| table.place(field)).all(|place| place < bytes.len());
        within.then_some(table).ok_or_else(damaged)
    }

    fn place(&self, field: Field) -> Option<usize> {
        let offset = u16::from_le_bytes(*self.fields.get(field)?);
        (offset != 0).then(|| self.at + usize::from(offset))
    }

    pub(super) fn has(&self, field: Field) -> bool {
        self.place(field).is_some()
    }

    fn scalar<const N: usize>(&self, field: Field) -> Option<[u8; N]> {
        read(self.bytes, self.place(field)?).ok()
    }

    pub(super) fn byte(&self, field: Field) -> u8 {
        self.scalar(field).map_or(0, u8::from_le_bytes)
    }

    pub(super) fn flag(&self, field: Field) -> bool {
        self.byte(field) != 0
    }

    /// A 32-bit one.
    pub(super) fn int(&self, field: Field) -> i64 {
        self.scalar(field).map_or(0, i32::from_le_bytes).into()
    }

    pub(super) fn long(&self, field: Field) -> u64 {
        self.scalar(field).map_or(0, u64::from_le_bytes)
    }

    pub(super) fn float(&self, field: Field) -> f32 {
        self.scalar(field).map_or(0.0, f32::from_le_bytes)
    }

    pub(super) fn table(&self, field: Field) -> Result<Self> {
        self.place(field).map_or(Ok(Self::default()), |place| Self::behind(self.bytes, place))
    }

    /// Where the elements of a vector start, and their bytes.
    fn vector(&self, field: Field, size: usize) -> Result<(usize, &'a [u8])> {
        let Some(place) = self.place(field) else { return Ok((0, &[])) };
        let at = follow(self.bytes, place)?;
        let len = (u32::from_le_bytes(read(self.bytes, at)?) as usize).saturating_mul(size);
        Ok((at + 4, self.bytes[at + 4..].get(..len).ok_or_else(damaged)?))
    }

    pub(super) fn bytes(&self, field: Field) -> Result<&'a [u8]> {
        Ok(self.vector(field, 1)?.1)
    }

    pub(super) fn text(&self, field: Field) -> Result<Cow<'a, str>> {
        self.bytes(field).map(String::from_utf8_lossy)
    }

    pub(super) fn array<const N: usize>(&self, field: Field) -> Result<&'a [[u8; N]]> {
        Ok(self.vector(field, N)?.1.as_chunks().0)
    }

    /// Of 32 bits each.
    pub(super) fn ints(&self, field: Field) -> Result<Vec<i64>> {
        Ok(self.array(field)?.iter().map(|&bytes| i32::from_le_bytes(bytes).into()).collect())
    }

    pub(super) fn tables(&self, field: Field) -> Result<Tables<'a>> {
        let (at, offsets) = self.vector(field, 4)?;
        Ok(Tables { bytes: self.bytes, at, len: offsets.len() / 4 })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Tables<'a> {
    bytes: &'a [u8],
    at: usize,
    pub len: usize,
}

impl<'a> Tables<'a> {
    pub(super) fn get(self, index: i64) -> Result<Table<'a>> {
        let found = usize::try_from(index).ok().filter(|&index| index < self.len);
        let found =
            found.ok_or_else(|| invalid!("the TFLite file is damaged: it asks for item {index} of {}", self.len))?;
        Table::behind(self.bytes, self.at + 4 * found)
    }

    pub(super) fn iter(self) -> impl Iterator<Item = Result<Table<'a>>> {
        (0..self.len as i64).map(move |index| self.get(index))
    }
}

/// A value in a FlexBuffer, which is how custom operators store their options.
#[derive(Clone, Copy)]
pub(super) struct Flex<'a> {
    bytes: &'a [u8],
    at: usize,
    width: usize,
    /// Its kind, and below that the width of what it points to.
    packed_type: u8,
}

impl<'a> Flex<'a> {
    const INT: u8 = 1;
    const UINT: u8 = 2;
    const FLOAT: u8 = 3;
    const MAP: u8 = 9;
    const BOOL: u8 = 26;

    pub(super) fn root(bytes: &'a [u8]) -> Option<Self> {
        let &[ref rest @ .., packed_type, width] = bytes else { return None };
        Some(Self { bytes, at: rest.len().checked_sub(width.into())?, width: width.into(), packed_type })
    }

    fn kind(self) -> u8 {
        self.packed_type >> 2
    }

    fn bits(self) -> Option<u64> {
        let mut wide = [0; 8];
        wide.get_mut(..self.width)?.copy_from_slice(self.bytes.get(self.at..)?.get(..self.width)?);
        Some(u64::from_le_bytes(wide))
    }

    /// The first element of what this points to.
    fn target(self) -> Option<Self> {
        let at = self.at.checked_sub(self.bits()?.try_into().ok()?)?;
        Some(Self { at, width: 1 << (self.packed_type & 3), ..self })
    }

    fn moved(self, elements: isize) -> Option<Self> {
        Some(Self { at: self.at.checked_add_signed(elements.checked_mul(self.width as isize)?)?, ..self })
    }

    fn len(self) -> Option<usize> {
        usize::try_from(self.target()?.moved(-1)?.bits()?).ok().filter(|&len| len <= self.bytes.len())
    }

    pub(super) fn number(self) -> Option<f64> {
        match (self.kind(), self.width, self.bits()?) {
            (Self::INT, 1..=8, bits) => Some(((bits << (64 - 8 * self.width)) as i64 >> (64 - 8 * self.width)) as f64),
            (Self::UINT | Self::BOOL, _, bits) => Some(bits as f64),
            (Self::FLOAT, 4, bits) => Some(f32::from_bits(bits as u32).into()),
            (Self::FLOAT, 8, bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// Of a string.
    #[cfg(feature = "graphdef")]
    pub(super) fn bytes(self) -> Option<&'a [u8]> {
        self.bytes.get(self.target()?.at..)?.get(..self.len()?)
    }

    /// Of a vector or a map.
    pub(super) fn element(self, index: usize) -> Option<Self> {
        let (first, len) = (self.target()?, self.len().filter(|&len| index < len)?);
        let packed_type = *self.bytes.get(first.moved(len as isize)?.at..)?.get(index)?;
        Some(Self { packed_type, ..first.moved(index as isize)? })
    }

    /// Of a map.
    pub(super) fn get(self, key: &str) -> Option<Self> {
        let values = self.target().filter(|_| self.kind() == Self::MAP)?;
        let keys = Self {
            width: values.moved(-2)?.bits().filter(|&width| width <= 8)? as usize,
            ..values.moved(-3)?.target()?
        };
        let text = |index: usize| self.bytes.get(keys.moved(index as isize)?.target()?.at..)?.get(..=key.len());
        self.element(
            (0..self.len()?)
                .find(|&index| text(index).and_then(|text| text.strip_suffix(&[0])) == Some(key.as_bytes()))?,
        )
    }
}
