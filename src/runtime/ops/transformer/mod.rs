//! The kernels of transformers: attention and its cache, rotary positions, and normalisation.

mod append;
mod attention;
mod normalize;
#[cfg(feature = "onnx")]
mod operands;
mod rescale;
#[cfg(feature = "onnx")]
mod rotary;
#[cfg(test)]
mod tests;

pub(crate) use append::Append;
#[allow(unused_imports, reason = "only ONNX has some of them as operators")]
pub(crate) use attention::{Attention, EmptyRows, Factor, Fill, Stage};
pub(crate) use normalize::{Normalize, Over};
#[cfg(feature = "onnx")]
pub(crate) use operands::{HasRank, PaddingBias};
pub(crate) use rescale::Rescale;
#[cfg(feature = "onnx")]
pub(crate) use rotary::Rotary;
