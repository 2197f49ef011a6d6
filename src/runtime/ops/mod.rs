//! Operators and their kernels, one family per file. They belong to no model format.
//!
//! Each operator's comment lists its inputs; `?` marks one that may be left out. An axis may count from the end.

pub(crate) mod binary;
pub(crate) mod blocks;
pub(crate) mod broadcast;
pub(crate) mod cache;
pub(crate) mod complex;
pub(crate) mod conv;
pub(crate) mod copy;
pub(crate) mod ctc;
mod depthwise;
pub(crate) mod einsum;
#[cfg(any(feature = "tflite", feature = "onnx"))]
pub(crate) mod extra;
pub(crate) mod fourier;
pub(crate) mod gather;
pub(crate) mod gemm;
pub(crate) mod image;
#[cfg(any(feature = "tflite", feature = "onnx"))]
pub(crate) mod int8;
pub(crate) mod join;
pub(crate) mod list;
pub(crate) mod mask;
pub(crate) mod matmul;
pub(crate) mod microfrontend;
pub(crate) mod normalize;
pub(crate) mod pad;
pub(crate) mod pcm;
pub(crate) mod pool;
pub(crate) mod quantize;
pub(crate) mod recurrent;
pub(crate) mod reduce;
pub(crate) mod search;
pub(crate) mod select;
pub(crate) mod sequence;
pub(crate) mod shape;
pub(crate) mod signal;
pub(crate) mod slice;
mod special;
pub(crate) mod state;
pub(crate) mod tail;
#[cfg(test)]
mod tests;
pub(crate) mod transformer;
pub(crate) mod unary;
pub(crate) mod vector;
pub(crate) mod weights;
mod wide_product;
pub(crate) mod window;
