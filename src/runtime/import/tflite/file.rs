//! The tables of a TFLite file. Fields go by their numbers in TensorFlow Lite's `schema.fbs`.

use std::{borrow::Cow, cell::Cell};

use super::flatbuffer::{Table, Tables};
use crate::{
    error::{Result, invalid, over_limit, unsupported},
    runtime::{
        graph::{DataType, Tensor, to_size},
        import::widen::Stored,
    },
};

pub(super) struct File<'a> {
    pub bytes: &'a [u8],
    root: Table<'a>,
    /// Many offsets can lead to the same data, so the size of the file alone does not bound what is made of it.
    allowance: Cell<usize>,
}

pub(super) struct Subgraph<'a> {
    pub tensors: Tables<'a>,
    pub inputs: Vec<i64>,
    pub outputs: Vec<i64>,
    pub operators: Tables<'a>,
}

pub(super) struct Operation<'a> {
    /// The name of a builtin or a custom operator.
    pub name: Cow<'a, str>,
    pub inputs: Vec<i64>,
    pub outputs: Vec<i64>,
    pub options: Table<'a>,
    pub custom_options: &'a [u8],
}

/// A signature names its inputs and its outputs apart.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Side {
    Input,
    Output,
}

/// The name that a signature gives to a tensor.
pub(super) struct Alias {
    pub name: String,
    pub side: Side,
    pub tensor: i64,
}

impl<'a> File<'a> {
    const EXPANSION: usize = 32;

    pub(super) fn new(bytes: &'a [u8]) -> Result<Self> {
        let allowance = Cell::new(bytes.len().saturating_mul(Self::EXPANSION).saturating_add(16 << 20));
        let file = Self { bytes, root: Table::root(bytes)?, allowance };
        if file.root.int(0) != 3 {
            return Err(unsupported!("the TFLite schema's version is {}, not 3", file.root.int(0)));
        }
        // A file that is cut short is an error as a whole, whichever weights it has lost.
        (0..file.root.tables(4)?.len).try_for_each(|index| file.buffer(index as i64).map(drop))?;
        Ok(file)
    }

    pub(super) fn charge(&self, bytes: usize) -> Result<()> {
        let left = self.allowance.take().checked_sub(bytes);
        let refusal = || over_limit!("the model unfolds past the limit of {} times its size", Self::EXPANSION);
        left.map(|left| self.allowance.set(left)).ok_or_else(refusal)
    }

    fn ints(&self, table: Table, field: usize) -> Result<Vec<i64>> {
        let list = table.ints(field)?;
        self.charge(32 + 8 * list.len()).map(|()| list)
    }

    pub(super) fn text(&self, table: Table<'a>, field: usize) -> Result<Cow<'a, str>> {
        let text = table.text(field)?;
        self.charge(text.len()).map(|()| text)
    }

    /// A vector, or what lies after the FlatBuffer at the offset and size in the fields from `far` on.
    fn data(&self, table: Table<'a>, field: usize, far: usize) -> Result<&'a [u8]> {
        let [start, len] = [far, far + 1].map(|field| usize::try_from(table.long(field)).unwrap_or(usize::MAX));
        if start <= 1 {
            return table.bytes(field);
        }
        self.bytes.get(start..).and_then(|rest| rest.get(..len)).ok_or_else(|| invalid!("the TFLite file is cut short"))
    }

    pub(super) fn buffer(&self, index: i64) -> Result<&'a [u8]> {
        if index == 0 { Ok(&[]) } else { self.data(self.root.tables(4)?.get(index)?, 0, 1) }
    }

    pub(super) fn subgraph(&self, index: i64) -> Result<Subgraph<'a>> {
        let table = self.root.tables(2)?.get(index)?;
        let (inputs, outputs) = (self.ints(table, 1)?, self.ints(table, 2)?);
        Ok(Subgraph { tensors: table.tables(0)?, inputs, outputs, operators: table.tables(3)? })
    }

    pub(super) fn operation(&self, table: Table<'a>) -> Result<Operation<'a>> {
        let code = self.root.tables(1)?.get(table.int(0))?;
        let name = match code.int(3).max(code.byte(0).into()) {
            32 => self.text(code, 1)?,
            number => super::names::builtin(number),
        };
        let options = table.table(if table.has(12) { 12 } else { 4 })?;
        let (inputs, outputs, custom_options) = (self.ints(table, 1)?, self.ints(table, 2)?, self.data(table, 5, 9)?);
        self.charge(custom_options.len())?;
        Ok(Operation { name, inputs, outputs, options, custom_options })
    }

    pub(super) fn metadata(&self, name: &str) -> Result<Option<&'a [u8]>> {
        for entry in self.root.tables(6)?.iter() {
            let entry = entry?;
            if entry.bytes(0)? == name.as_bytes() {
                return self.buffer(entry.int(1)).map(Some);
            }
        }
        Ok(None)
    }

    /// The names that signatures give to tensors of the first subgraph.
    pub(super) fn aliases(&self) -> Result<Vec<Alias>> {
        let mut aliases = Vec::new();
        for table in self.root.tables(7)?.iter() {
            let table = table?;
            for (side, field) in [(Side::Input, 0), (Side::Output, 1)] {
                for entry in table.tables(field)?.iter() {
                    let entry = self.charge(64).and(entry)?;
                    if table.int(4) == 0 {
                        aliases.push(Alias { name: self.text(entry, 0)?.into(), side, tensor: entry.int(1) });
                    }
                }
            }
        }
        Ok(aliases)
    }
}

const TYPE_NAMES: &str = "float32 float16 int32 uint8 int64 string bool int16 complex64 int8 float64 complex128 uint64 \
                          resource variant uint32 uint16 int4 bfloat16 int2 uint4";

/// The type that a number in the schema stands for.
pub(super) fn stored(code: u8) -> Result<Stored> {
    use DataType::*;
    Ok(match code {
        1 => Stored::Half,
        17 | 20 => Stored::Nibbles { signed: code == 17 },
        18 => Stored::Brain,
        0..=10 => Stored::Plain([F32, F32, I32, U8, I64, String, Bool, I16, Complex64, I8, F64][usize::from(code)]),
        _ => {
            let name = TYPE_NAMES.split_whitespace().nth(code.into());
            return Err(unsupported!(
                "the element type {} is not supported",
                name.map_or(code.to_string(), Into::into)
            ));
        }
    })
}

/// What a file says of a tensor. The default stands for an input that is left out.
#[derive(Clone, Copy, Default)]
pub(super) struct Declared<'a>(pub Table<'a>);

/// What the integers of a tensor stand for.
#[derive(PartialEq)]
pub(super) struct Scales {
    /// One for all, or one for each index along `axis`.
    pub scales: Vec<f32>,
    pub zeros: Vec<i64>,
    pub axis: i64,
}

impl Declared<'_> {
    pub(super) const NAME: usize = 3;

    pub(super) fn stored(self) -> Result<Stored> {
        stored(self.0.byte(1))
    }

    pub(super) fn dtype(self) -> Result<DataType> {
        self.stored().map(Stored::dtype)
    }

    /// A variable's handle, or a list of tensors.
    pub(super) fn is_opaque(self) -> bool {
        matches!(self.0.byte(1), 13 | 14)
    }

    pub(super) fn is_resource(self) -> bool {
        self.0.byte(1) == 13
    }

    /// The greatest value of `uint32` or `uint16`, which only casts handle.
    pub(super) fn unsigned_mask(self) -> Option<i64> {
        [(15, 0xffff_ffff), (16, 0xffff)].into_iter().find(|(code, _)| *code == self.0.byte(1)).map(|(_, mask)| mask)
    }

    /// Whether it is the state of a recurrent layer.
    pub(super) fn is_variable(self) -> bool {
        self.0.flag(5)
    }

    pub(super) fn buffer(self) -> i64 {
        self.0.int(2)
    }

    fn sizes(self, field: usize) -> Result<Vec<i64>> {
        let rank = self.0.array::<4>(field)?.len();
        if rank > 64 { Err(over_limit!("a tensor of {rank} axes is past the limit")) } else { self.0.ints(field) }
    }

    /// With 1 for a size that varies.
    pub(super) fn shape(self) -> Result<Vec<usize>> {
        self.sizes(0)?.into_iter().map(to_size).collect()
    }

    /// With `None` for a size that varies.
    pub(super) fn signature(self) -> Result<Vec<Option<usize>>> {
        let signature = self.sizes(7)?;
        let sizes = if signature.is_empty() { self.sizes(0)? } else { signature };
        Ok(sizes.into_iter().map(|size| usize::try_from(size).ok()).collect())
    }

    pub(super) fn scales(self, file: &File) -> Result<Option<Scales>> {
        let table = self.0.table(4)?;
        if table.flag(4) {
            return Err(unsupported!("blockwise and custom quantisation are not supported"));
        }
        let (scales, zeros) = (table.array(2)?, table.array(3)?);
        if scales.is_empty() || !self.dtype().is_ok_and(|dtype| dtype.is_integer() && dtype != DataType::Bool) {
            return Ok(None);
        }
        file.charge(4 * scales.len())?;
        let zero = |index: usize| zeros.get(index).or(zeros.first()).map_or(0, |&bytes| i64::from_le_bytes(bytes));
        let zeros = (0..scales.len()).map(zero).collect();
        // Old converters gave a bias the axis of its weights.
        let axis = if scales.len() == 1 || self.sizes(0)?.len() == 1 { 0 } else { table.int(6) };
        Ok(Some(Scales { scales: scales.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect(), zeros, axis }))
    }

    /// Its elements, if the file has them.
    pub(super) fn constant(self, file: &File) -> Result<Option<Tensor>> {
        let (bytes, shape) = (file.buffer(self.buffer())?, self.shape()?);
        if self.0.has(6) || self.0.int(10) != 0 {
            return Err(unsupported!("sparse weights, and weights in another file, are not supported"));
        } else if bytes.is_empty() && !shape.contains(&0) {
            return Ok(None);
        }
        file.charge(bytes.len())?;
        match (self.stored()?, bytes) {
            // A count and two offsets come before the text.
            (Stored::Plain(DataType::String), [1, 0, 0, 0, _, _, _, _, _, _, _, _, text @ ..]) => {
                Tensor::from_bytes(DataType::String, &[text.len()], text).map(Some)
            }
            (Stored::Plain(DataType::String), _) => Err(unsupported!("a tensor of several strings is not supported")),
            (stored, _) => stored.tensor(&shape, bytes).map(Some),
        }
    }
}
