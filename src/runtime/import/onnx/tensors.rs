//! Element types and weights, in the model's file or in one beside it.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    path::{Component, Path, PathBuf},
};

use super::proto::{TensorProto, ValueInfo};
use crate::{
    error::{Error, Result, ensure, invalid, over_limit, unsupported},
    runtime::{
        graph::{DataType, Tensor, TensorType, to_size},
        import::{Contents, Source, beside, widen::Stored},
    },
};

const TYPE_NAMES: &str = "undefined float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 \
                          uint64 complex64 complex128 bfloat16 float8e4m3fn float8e4m3fnuz float8e5m2 float8e5m2fnuz \
                          uint4 int4 float4e2m1 float8e8m0 uint2 int2";

fn refusal(code: i64) -> Error {
    let name = usize::try_from(code).ok().and_then(|code| TYPE_NAMES.split_whitespace().nth(code));
    unsupported!("the element type {} is not supported", name.map_or(code.to_string(), Into::into))
}

/// The type of weights.
pub(super) fn stored(code: i64) -> Result<Stored> {
    Ok(Stored::Plain(match code {
        1 => DataType::F32,
        2 => DataType::U8,
        3 => DataType::I8,
        5 => DataType::I16,
        6 => DataType::I32,
        7 => DataType::I64,
        9 => DataType::Bool,
        11 => DataType::F64,
        14 => DataType::Complex64,
        10 => return Ok(Stored::Half),
        16 => return Ok(Stored::Brain),
        21 | 22 => return Ok(Stored::Nibbles { signed: code == 22 }),
        _ => return Err(refusal(code)),
    }))
}

/// The type of a tensor that is fed or computed.
pub(super) fn computed(code: i64) -> Result<Stored> {
    stored(code)
        .and_then(|stored| if matches!(stored, Stored::Nibbles { .. }) { Err(refusal(code)) } else { Ok(stored) })
}

impl ValueInfo {
    pub(super) fn dtype(&self) -> Result<DataType> {
        let tensor = self.ty.as_ref().and_then(|ty| ty.tensor_type.as_ref());
        let tensor = tensor.ok_or_else(|| unsupported!("sequences, maps and optional values are not supported"))?;
        computed(tensor.elem_type.into()).map(Stored::dtype)
    }

    pub(super) fn shape(&self) -> Option<Vec<Option<usize>>> {
        let sizes = &self.ty.as_ref()?.tensor_type.as_ref()?.shape.as_ref()?.dim;
        Some(sizes.iter().map(|size| size.dim_value?.try_into().ok()).collect())
    }
}

/// Reads weights.
pub(super) struct Store<'a> {
    source: Source<'a>,
    /// The files beside the model, with how many bytes have been read from each.
    files: BTreeMap<PathBuf, (Contents, u64)>,
}

impl<'a> Store<'a> {
    /// Tensors may share their data, but not so often that a small file fills the memory.
    const REUSE: u64 = 8;

    pub(super) fn new(source: Source<'a>) -> Self {
        Self { source, files: BTreeMap::new() }
    }

    pub(super) fn tensor(&mut self, proto: &TensorProto) -> Result<Tensor> {
        let stored = stored(proto.data_type.into())?;
        let shape = proto.dims.iter().map(|&size| to_size(size)).collect::<Result<Vec<_>>>()?;
        TensorType::new(stored.dtype(), &shape)?;
        if proto.is_external {
            return self.external(proto, stored, &shape);
        }
        let narrowed: Vec<u8>;
        let bytes = match stored {
            _ if !proto.raw_data.is_empty() => &proto.raw_data,
            Stored::Plain(DataType::F32 | DataType::Complex64) => bytemuck::cast_slice(&proto.float_data),
            Stored::Plain(DataType::F64) => bytemuck::cast_slice(&proto.double_data),
            Stored::Plain(DataType::I64) => bytemuck::cast_slice(&proto.int64_data),
            _ => {
                let size = stored.byte_len(&[1]);
                narrowed =
                    proto.int32_data.iter().flat_map(|value| value.to_le_bytes().into_iter().take(size)).collect();
                &narrowed[..]
            }
        };
        self.source.contents.tensor(stored, &shape, bytes)
    }

    fn external(&mut self, proto: &TensorProto, stored: Stored, shape: &[usize]) -> Result<Tensor> {
        let entry = |key: &str| proto.external_data.iter().find(|entry| entry.key == key).map(|entry| &*entry.value);
        let number = |key: &str, default: usize| {
            entry(key).map_or(Ok(default), |text| text.parse().map_err(|_| invalid!("the {key} `{text}` is no number")))
        };
        let (location, len) = (entry("location").unwrap_or_default(), stored.byte_len(shape));
        let mut read = || {
            let open = self
                .source
                .open
                .ok_or_else(|| invalid!("they lie in another file, so load the model from its path"))?;
            beside::check_name(location)?;
            let name = Path::new(location).components().filter(|part| *part != Component::CurDir).collect();
            let (file, taken) = match self.files.entry(name) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert((open(location)?, 0)),
            };
            let offset = number("offset", 0)?;
            ensure!(number("length", len)? == len, "their length is not the {len} bytes of their shape");
            let bytes =
                file.bytes().get(offset..offset.saturating_add(len)).ok_or_else(|| invalid!("it is cut short"))?;
            *taken += len as u64;
            if *taken / Self::REUSE > file.bytes().len() as u64 {
                return Err(over_limit!("it is read past the limit of {} times over", Self::REUSE));
            }
            file.tensor(stored, shape, bytes)
        };
        read().map_err(|error: Error| error.within(format_args!("the weights in `{location}`")))
    }
}
