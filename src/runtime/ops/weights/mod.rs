//! Large weights, held once: as their file has them, or packed for the matrix kernel. And their products.

mod lines;
mod matrix;
#[cfg(target_arch = "aarch64")]
mod nibbles;
mod panels;
mod product;
#[cfg(test)]
mod tests;

#[allow(unused_imports, reason = "only quantised formats have scales")]
pub(crate) use matrix::{Format, Matrix, Scales};
pub(crate) use panels::{keeping_for_product, pack, share_packed};
pub(crate) use product::{Right, multiply, multiply_packed};

/// Weights of fewer elements are widened and copied: reading them in place saves little, and costs time in each run.
pub(crate) const LARGE: usize = 1 << 16;
