//! Operators on quantised tensors. Layers sum products of bytes exactly, in 32 bits.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "aarch64")]
mod dot;
mod engine;
mod hybrid;
mod kernel;
mod layer;
mod lookup;
#[cfg(target_arch = "aarch64")]
mod neon;
mod packing;
mod portable;
mod product;
mod quantize;
mod scaling;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "x86_64")]
mod vnni;

#[allow(unused_imports, reason = "each format uses some of them")]
pub(crate) use {
    hybrid::{HybridLayer, HybridRounding},
    layer::{IntegerLayer, Narrowing},
    lookup::Lookup,
    quantize::{Dequantize, DynamicRange, Granularity, Quantize, Ties},
    scaling::Rounding,
};
