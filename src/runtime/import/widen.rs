//! Weights that are stored in fewer bits than melwright computes with.

use half::{bf16, f16};

use crate::{
    error::{Result, ensure},
    runtime::{
        graph::{DataType, Graph, Tensor, ValueId, volume},
        ops::{unary::Unary, weights::Format},
    },
};

/// How a file stores elements.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stored {
    Plain(DataType),
    Half,
    Brain,
    /// Two to a byte, the low half first.
    Nibbles {
        signed: bool,
    },
}

impl Stored {
    pub(super) fn dtype(self) -> DataType {
        match self {
            Self::Plain(dtype) => dtype,
            Self::Half | Self::Brain => DataType::F32,
            Self::Nibbles { signed: true } => DataType::I8,
            Self::Nibbles { signed: false } => DataType::U8,
        }
    }

    /// How kernels can read such weights where they lie.
    pub(super) fn format(self) -> Option<Format> {
        match self {
            Self::Plain(dtype) => Format::of(dtype),
            Self::Half => Some(Format::Half),
            Self::Brain => Some(Format::Brain),
            Self::Nibbles { signed } => Some(Format::Nibbles { signed }),
        }
    }

    /// How many bytes a tensor of this shape takes in the file.
    pub(super) fn byte_len(self, shape: &[usize]) -> usize {
        match self {
            Self::Plain(dtype) => volume(shape).saturating_mul(dtype.size()),
            Self::Half | Self::Brain => volume(shape).saturating_mul(2),
            Self::Nibbles { .. } => volume(shape).div_ceil(2),
        }
    }

    /// Drops from floats the digits that this type does not have.
    pub(super) fn rounded(self, graph: &mut Graph, x: ValueId) -> ValueId {
        match self {
            Self::Half => graph.unary(Unary::Scalar(|x| f16::from_f64(x).to_f64()), x),
            Self::Brain => graph.unary(Unary::Scalar(|x| bf16::from_f64(x).to_f64()), x),
            _ => x,
        }
    }

    /// A plain tensor, widened.
    pub(super) fn tensor(self, shape: &[usize], bytes: &[u8]) -> Result<Tensor> {
        let needed = self.byte_len(shape);
        ensure!(bytes.len() == needed, "a tensor of shape {shape:?} takes {needed} bytes, not {}", bytes.len());
        let floats = |widen: fn([u8; 2]) -> f32| {
            Tensor::new(shape, &bytes.as_chunks().0.iter().map(|&pair| widen(pair)).collect::<Vec<_>>())
        };
        match self {
            Self::Plain(dtype) => Tensor::from_bytes(dtype, shape, bytes),
            Self::Half => floats(|pair| f16::from_le_bytes(pair).to_f32()),
            Self::Brain => floats(|pair| bf16::from_le_bytes(pair).to_f32()),
            Self::Nibbles { signed } => {
                let high = |byte: u8| if signed { (byte as i8 >> 4) as u8 } else { byte >> 4 };
                let all = bytes.iter().flat_map(|&byte| [high(byte << 4), high(byte)]);
                Tensor::from_bytes(self.dtype(), shape, &all.take(volume(shape)).collect::<Vec<_>>())
            }
        }
    }
}
