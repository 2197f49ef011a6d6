//! The tables of a TFLite file.

use std::{borrow::Cow, cell::Cell};

use super::{
    flatbuffer::{Table, Tables},
    schema::{
        self, Field, buffer, metadata, model, operator, operator_code, quantization, signature_def, subgraph, tensor,
        tensor_map, tensor_type,
    },
};
use crate::{
    error::{Result, invalid, over_limit, unsupported},
    runtime::{
        graph::{DataType, Tensor, to_size},
        import::{Contents, widen::Stored},
    },
};

pub(super) struct File<'a> {
    pub bytes: &'a [u8],
    contents: &'a Contents,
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

    pub(super) fn new(bytes: &'a [u8], contents: &'a Contents) -> Result<Self> {
        let allowance = Cell::new(bytes.len().saturating_mul(Self::EXPANSION).saturating_add(16 << 20));
        let file = Self { bytes, contents, root: Table::root(bytes)?, allowance };
        let version = file.root.int(model::VERSION);
        if version != schema::VERSION {
            return Err(unsupported!("the TFLite schema's version is {version}, not {}", schema::VERSION));
        }
        // A file that is cut short is an error as a whole, whichever weights it has lost.
        (0..file.root.tables(model::BUFFERS)?.len).try_for_each(|index| file.buffer(index as i64).map(drop))?;
        Ok(file)
    }

    pub(super) fn charge(&self, bytes: usize) -> Result<()> {
        let left = self.allowance.take().checked_sub(bytes);
        let refusal = || over_limit!("the model unfolds past the limit of {} times its size", Self::EXPANSION);
        left.map(|left| self.allowance.set(left)).ok_or_else(refusal)
    }

    fn ints(&self, table: Table, field: Field) -> Result<Vec<i64>> {
        let list = table.ints(field)?;
        self.charge(32 + 8 * list.len()).map(|()| list)
    }

    pub(super) fn text(&self, table: Table<'a>, field: Field) -> Result<Cow<'a, str>> {
        let text = table.text(field)?;
        self.charge(text.len()).map(|()| text)
    }

    /// A vector, or what lies after the FlatBuffer at the offset and the size in the fields `far`.
    fn data(&self, table: Table<'a>, field: Field, far: [Field; 2]) -> Result<&'a [u8]> {
        let [start, len] = far.map(|field| usize::try_from(table.long(field)).unwrap_or(usize::MAX));
        if start <= 1 {
            return table.bytes(field);
        }
        self.bytes.get(start..).and_then(|rest| rest.get(..len)).ok_or_else(|| invalid!("the TFLite file is cut short"))
    }

    pub(super) fn buffer(&self, index: i64) -> Result<&'a [u8]> {
        if index == 0 {
            return Ok(&[]);
        }
        let table = self.root.tables(model::BUFFERS)?.get(index)?;
        self.data(table, buffer::DATA, [buffer::OFFSET, buffer::SIZE])
    }

    pub(super) fn subgraph(&self, index: i64) -> Result<Subgraph<'a>> {
        let table = self.root.tables(model::SUBGRAPHS)?.get(index)?;
        Ok(Subgraph {
            tensors: table.tables(subgraph::TENSORS)?,
            inputs: self.ints(table, subgraph::INPUTS)?,
            outputs: self.ints(table, subgraph::OUTPUTS)?,
            operators: table.tables(subgraph::OPERATORS)?,
        })
    }

    pub(super) fn operation(&self, table: Table<'a>) -> Result<Operation<'a>> {
        let code = self.root.tables(model::OPERATOR_CODES)?.get(table.int(operator::OPCODE_INDEX))?;
        let name =
            match code.int(operator_code::BUILTIN_CODE).max(code.byte(operator_code::DEPRECATED_BUILTIN_CODE).into()) {
                schema::CUSTOM_OPERATOR => self.text(code, operator_code::CUSTOM_CODE)?,
                number => super::names::builtin(number),
            };
        let is_newer = table.has(operator::BUILTIN_OPTIONS_2);
        let options = table.table(if is_newer { operator::BUILTIN_OPTIONS_2 } else { operator::BUILTIN_OPTIONS })?;
        let (inputs, outputs) = (self.ints(table, operator::INPUTS)?, self.ints(table, operator::OUTPUTS)?);
        let far = [operator::LARGE_CUSTOM_OPTIONS_OFFSET, operator::LARGE_CUSTOM_OPTIONS_SIZE];
        let custom_options = self.data(table, operator::CUSTOM_OPTIONS, far)?;
        self.charge(custom_options.len())?;
        Ok(Operation { name, inputs, outputs, options, custom_options })
    }

    pub(super) fn metadata(&self, name: &str) -> Result<Option<&'a [u8]>> {
        for entry in self.root.tables(model::METADATA)?.iter() {
            let entry = entry?;
            if entry.bytes(metadata::NAME)? == name.as_bytes() {
                return self.buffer(entry.int(metadata::BUFFER)).map(Some);
            }
        }
        Ok(None)
    }

    /// The name and the subgraph of each signature.
    pub(super) fn signatures(&self) -> Result<Vec<(String, i64)>> {
        let signature = |table: Result<Table<'a>>| {
            let table = self.charge(64).and(table)?;
            Ok((self.text(table, signature_def::SIGNATURE_KEY)?.into(), table.int(signature_def::SUBGRAPH_INDEX)))
        };
        self.root.tables(model::SIGNATURE_DEFS)?.iter().map(signature).collect()
    }

    /// The names that signatures give to tensors of a subgraph.
    pub(super) fn aliases(&self, subgraph: i64) -> Result<Vec<Alias>> {
        let mut aliases = Vec::new();
        for table in self.root.tables(model::SIGNATURE_DEFS)?.iter() {
            let table = table?;
            for (side, field) in [(Side::Input, signature_def::INPUTS), (Side::Output, signature_def::OUTPUTS)] {
                for entry in table.tables(field)?.iter() {
                    let entry = self.charge(64).and(entry)?;
                    if table.int(signature_def::SUBGRAPH_INDEX) == subgraph {
                        let name = self.text(entry, tensor_map::NAME)?.into();
                        aliases.push(Alias { name, side, tensor: entry.int(tensor_map::TENSOR_INDEX) });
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
        tensor_type::FLOAT16 => Stored::Half,
        tensor_type::BFLOAT16 => Stored::Brain,
        tensor_type::INT4 => Stored::Nibbles { signed: true },
        tensor_type::UINT4 => Stored::Nibbles { signed: false },
        tensor_type::FLOAT32 => Stored::Plain(F32),
        tensor_type::FLOAT64 => Stored::Plain(F64),
        tensor_type::INT8 => Stored::Plain(I8),
        tensor_type::UINT8 => Stored::Plain(U8),
        tensor_type::INT16 => Stored::Plain(I16),
        tensor_type::INT32 => Stored::Plain(I32),
        tensor_type::INT64 => Stored::Plain(I64),
        tensor_type::BOOL => Stored::Plain(Bool),
        tensor_type::COMPLEX64 => Stored::Plain(Complex64),
        tensor_type::STRING => Stored::Plain(String),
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
    fn type_code(self) -> u8 {
        self.0.byte(tensor::TYPE)
    }

    pub(super) fn stored(self) -> Result<Stored> {
        stored(self.type_code())
    }

    pub(super) fn dtype(self) -> Result<DataType> {
        self.stored().map(Stored::dtype)
    }

    /// A variable's handle, or a list of tensors.
    pub(super) fn is_opaque(self) -> bool {
        matches!(self.type_code(), tensor_type::RESOURCE | tensor_type::VARIANT)
    }

    pub(super) fn is_resource(self) -> bool {
        self.type_code() == tensor_type::RESOURCE
    }

    /// The greatest value of `uint32` or `uint16`, which only casts handle.
    pub(super) fn unsigned_mask(self) -> Option<i64> {
        match self.type_code() {
            tensor_type::UINT32 => Some(u32::MAX.into()),
            tensor_type::UINT16 => Some(u16::MAX.into()),
            _ => None,
        }
    }

    /// Whether it is the state of a recurrent layer.
    pub(super) fn is_variable(self) -> bool {
        self.0.flag(tensor::IS_VARIABLE)
    }

    pub(super) fn buffer(self) -> i64 {
        self.0.int(tensor::BUFFER)
    }

    fn sizes(self, field: Field) -> Result<Vec<i64>> {
        let rank = self.0.array::<4>(field)?.len();
        if rank > 64 { Err(over_limit!("a tensor of {rank} axes is past the limit")) } else { self.0.ints(field) }
    }

    /// With 1 for a size that varies.
    pub(super) fn shape(self) -> Result<Vec<usize>> {
        self.sizes(tensor::SHAPE)?.into_iter().map(to_size).collect()
    }

    /// With `None` for a size that varies.
    pub(super) fn signature(self) -> Result<Vec<Option<usize>>> {
        let signature = self.sizes(tensor::SHAPE_SIGNATURE)?;
        let sizes = if signature.is_empty() { self.sizes(tensor::SHAPE)? } else { signature };
        Ok(sizes.into_iter().map(|size| usize::try_from(size).ok()).collect())
    }

    pub(super) fn scales(self, file: &File) -> Result<Option<Scales>> {
        let table = self.0.table(tensor::QUANTIZATION)?;
        if table.flag(quantization::DETAILS_TYPE) {
            return Err(unsupported!("blockwise and custom quantisation are not supported"));
        }
        let (scales, zeros) = (table.array(quantization::SCALE)?, table.array(quantization::ZERO_POINT)?);
        if scales.is_empty() || !self.dtype().is_ok_and(|dtype| dtype.is_integer() && dtype != DataType::Bool) {
            return Ok(None);
        }
        file.charge(4 * scales.len())?;
        let zero = |index: usize| zeros.get(index).or(zeros.first()).map_or(0, |&bytes| i64::from_le_bytes(bytes));
        let zeros = (0..scales.len()).map(zero).collect();
        // Old converters gave a bias the axis of its weights.
        let has_one_axis = scales.len() == 1 || self.sizes(tensor::SHAPE)?.len() == 1;
        let axis = if has_one_axis { 0 } else { table.int(quantization::QUANTIZED_DIMENSION) };
        Ok(Some(Scales { scales: scales.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect(), zeros, axis }))
    }

    /// Its elements, if the file has them.
    pub(super) fn constant(self, file: &File) -> Result<Option<Tensor>> {
        let (bytes, shape) = (file.buffer(self.buffer())?, self.shape()?);
        if self.0.has(tensor::SPARSITY) || self.0.int(tensor::EXTERNAL_BUFFER) != 0 {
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
            (stored, _) => file.contents.tensor(stored, &shape, bytes).map(Some),
        }
    }
}
