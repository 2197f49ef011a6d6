//! Reading a node's attributes, and the tensors and types in them.

use std::borrow::Cow;

use super::super::{Contents, widen::Stored};
use super::proto::{AttrValue, NodeDef, TensorProto, TensorShapeProto};
use crate::{
    error::{Result, ensure, invalid, unsupported},
    runtime::graph::{Buffer, DataType, Tensor, TensorType, numbers::Wide, to_size},
};

const BFLOAT16: i32 = 14;
pub(super) const UINT16: i32 = 17;
const HALF: i32 = 19;

pub(super) fn data_type(code: i32) -> Result<DataType> {
    // Above 100 are references to variables of the same types.
    Ok(match code % 100 {
        1 | BFLOAT16 | HALF => DataType::F32,
        2 => DataType::F64,
        3 | 13 => DataType::I32,
        4 | 12 => DataType::U8,
        5 | 15 => DataType::I16,
        6 | 11 => DataType::I8,
        7 => DataType::String,
        8 => DataType::Complex64,
        9 => DataType::I64,
        10 => DataType::Bool,
        other => {
            let names = [
                (UINT16, "uint16"),
                (18, "complex128"),
                (20, "resource"),
                (21, "variant"),
                (22, "uint32"),
                (23, "uint64"),
            ];
            let name =
                names.iter().find(|(code, _)| *code == other).map_or(other.to_string(), |(_, name)| name.to_string());
            return Err(unsupported!("the type {name} is not supported"));
        }
    })
}

impl TensorShapeProto {
    pub(super) fn sizes(&self) -> Option<Vec<Option<usize>>> {
        (!self.unknown_rank).then(|| self.dim.iter().map(|dim| usize::try_from(dim.size).ok()).collect())
    }
}

impl TensorProto {
    /// The elements that the file holds, and the shape that they fill if the last one repeats.
    pub(super) fn decode(&self, contents: &Contents) -> Result<(Tensor, Vec<usize>)> {
        let (dtype, dims) = (data_type(self.dtype)?, self.tensor_shape.iter().flat_map(|shape| &shape.dim));
        let ty = TensorType::new(dtype, &dims.map(|dim| to_size(dim.size)).collect::<Result<Vec<_>>>()?)?;
        if dtype == DataType::String {
            if ty.len() != 1 {
                return Err(unsupported!("a tensor of several strings is not supported"));
            }
            let text = self.string_val.first().map_or(&[][..], |text| text);
            return Ok((Tensor::from_bytes(dtype, &[text.len()], text)?, vec![text.len()]));
        }
        let stored = match self.dtype {
            HALF => Stored::Half,
            BFLOAT16 => Stored::Brain,
            _ => Stored::Plain(dtype),
        };
        if ty.len() > 0 && self.tensor_content.len() == stored.byte_len(&ty.shape) {
            return Ok((contents.tensor(stored, &ty.shape, &self.tensor_content)?, ty.shape));
        }
        let widen = |bits: u16| {
            if self.dtype == HALF { half::f16::from_bits(bits).to_f32() } else { half::bf16::from_bits(bits).to_f32() }
        };
        let integers = [&self.int_val, &self.int64_val, &self.bool_val].into_iter().find(|list| !list.is_empty());
        let (content, mut narrowed) = (&self.tensor_content[..], Buffer::default());
        let bytes: Cow<[u8]> = match (dtype, integers) {
            _ if matches!(self.dtype, HALF | BFLOAT16) => {
                let packed = content.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair));
                packed
                    .chain(self.half_val.iter().map(|&bits| bits as u16))
                    .flat_map(|bits| widen(bits).to_le_bytes())
                    .collect()
            }
            _ if !content.is_empty() => content.into(),
            (DataType::F32, _) => bytemuck::cast_slice(&self.float_val).into(),
            (DataType::F64, _) => bytemuck::cast_slice(&self.double_val).into(),
            (DataType::Complex64, _) => bytemuck::cast_slice(&self.scomplex_val).into(),
            (_, integers) => {
                if let Some(integers) = integers {
                    narrowed = Buffer::zeros(integers.len() * dtype.size());
                    i64::write(dtype, narrowed.bytes_mut(), 0, integers);
                }
                narrowed.bytes().into()
            }
        };
        let bytes = if bytes.is_empty() && ty.len() > 0 { &[0; 8][..dtype.size()] } else { &bytes };
        let count = bytes.len() / dtype.size();
        ensure!(count == ty.len() || (count < ty.len() && content.is_empty()), "a constant of {ty} has {count} values");
        let held = if count == ty.len() { ty.shape.clone() } else { vec![count] };
        Ok((Tensor::from_bytes(dtype, &held, bytes)?, ty.shape))
    }
}

impl NodeDef {
    pub(super) fn get(&self, name: &str) -> Option<&AttrValue> {
        self.attr.iter().rev().find(|entry| entry.key == name)?.value.as_deref()
    }

    pub(super) fn required(&self, name: &str) -> Result<&AttrValue> {
        self.get(name).ok_or_else(|| invalid!("the attribute `{name}` is missing"))
    }

    pub(super) fn int(&self, name: &str, default: i64) -> i64 {
        self.get(name).map_or(default, |value| value.i)
    }

    pub(super) fn size(&self, name: &str) -> Result<usize> {
        to_size(self.required(name)?.i)
    }

    pub(super) fn float(&self, name: &str, default: f32) -> f32 {
        self.get(name).map_or(default, |value| value.f)
    }

    pub(super) fn flag(&self, name: &str, default: bool) -> bool {
        self.get(name).map_or(default, |value| value.b)
    }

    /// Empty if it is missing.
    pub(super) fn text(&self, name: &str) -> &str {
        self.get(name).map_or("", |value| str::from_utf8(&value.s).unwrap_or("?"))
    }

    /// Empty if it is missing.
    pub(super) fn ints(&self, name: &str) -> &[i64] {
        self.get(name).and_then(|value| value.list.as_ref()).map_or(&[], |list| &list.i)
    }

    pub(super) fn dtype(&self, name: &str, default: DataType) -> Result<DataType> {
        self.get(name).map_or(Ok(default), |value| data_type(value.dtype))
    }

    /// The type of an output, as far as the attributes tell. It serves where the graph cannot be followed.
    pub(super) fn likely_type(&self, output: usize) -> DataType {
        let named = ["DstT", "out_type", "output_type", "Tout", "dtype", "element_dtype", "Tparams", "T"];
        match &*self.op {
            "DecodeJpeg" => DataType::U8,
            "EncodeWav" => DataType::String,
            "RFFT" | "FFT" | "IFFT" | "RFFT2D" | "FFT2D" | "IFFT2D" => DataType::Complex64,
            "DecodeWav" | "TopK" | "TopKV2" if output == 1 => DataType::I32,
            "Where" => DataType::I64,
            "CTCGreedyDecoder" | "CTCBeamSearchDecoder"
                if (output as i64) < self.int("top_paths", 1).saturating_mul(3) =>
            {
                DataType::I64
            }
            op if ["Less", "Greater", "Equal", "NotEqual", "Logical", "Is", "All", "Any"]
                .iter()
                .any(|start| op.starts_with(start)) =>
            {
                DataType::Bool
            }
            _ => named.iter().find_map(|name| data_type(self.get(name)?.dtype).ok()).unwrap_or(DataType::F32),
        }
    }

    /// The index of an output that a function names as `node:group:index`.
    pub(super) fn output_index(&self, group: &str, index: usize) -> usize {
        let groups: &[&str] = match &*self.op {
            "DecodeWav" => &["audio", "sample_rate"],
            "TopK" | "TopKV2" => &["values", "indices"],
            "ListDiff" => &["out", "idx"],
            "Switch" => &["output_false", "output_true"],
            "Merge" => &["output", "value_index"],
            "TensorArrayV3" => &["handle", "flow"],
            "TensorListPopBack" => &["output_handle", "tensor"],
            "TensorListConcatV2" | "TensorArrayConcatV3" => return usize::from(group == "lengths"),
            "GRUBlockCell" => &["r", "u", "c", "h"],
            "LSTMBlockCell" | "BlockLSTM" | "BlockLSTMV2" => &["i", "cs", "f", "o", "ci", "co", "h"],
            "CTCGreedyDecoder" | "CTCBeamSearchDecoder" => {
                &["decoded_indices", "decoded_values", "decoded_shape", "log_probability"]
            }
            op if op.starts_with("FusedBatchNorm") => {
                &["y", "batch_mean", "batch_variance", "reserve_space_1", "reserve_space_2", "reserve_space_3"]
            }
            _ => &[],
        };
        let width = usize::try_from(self.int("top_paths", 1)).unwrap_or(1);
        groups.iter().position(|known| *known == group).unwrap_or(0).saturating_mul(width).saturating_add(index)
    }
}
