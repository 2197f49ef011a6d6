//! Kotlin's numbers as Rust's, and back.

use melwright::FeatureKind;

use crate::logic::{Failure, Result};

/// In the order of Kotlin's `FeatureKind`.
pub const FEATURE_KINDS: [FeatureKind; 3] = [FeatureKind::Real, FeatureKind::Complex, FeatureKind::Samples];

pub fn int(count: usize) -> Result<i32> {
    count.try_into().map_err(|_| Failure::Limit(format!("{count} is past the limit of a Kotlin Int")))
}

pub fn unsigned<T: TryFrom<i64>>(name: &str, value: impl Into<i64>) -> Result<T> {
    let value = value.into();
    value.try_into().map_err(|_| Failure::Invalid(format!("{name} cannot be {value}")))
}

#[cfg(any(feature = "executor", feature = "verify"))]
pub fn sizes(shape: &[i32]) -> Result<Vec<usize>> {
    shape.iter().map(|size| unsigned("a size in a shape", *size)).collect()
}

/// The ordinal of a value in a Kotlin enum whose entries are `all`.
pub fn ordinal<T: PartialEq>(all: &[T], value: T) -> Result<i32> {
    let index = all.iter().position(|known| *known == value);
    int(index.ok_or_else(|| Failure::Unsupported("Kotlin has no name for this kind of value".into()))?)
}

/// uniffi boxes each element of a list, so arrays outside the hot paths travel as bytes in this machine's order.
pub fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().copied().map(f32::from_ne_bytes).collect()
}

pub fn bytes(floats: &[f32]) -> Vec<u8> {
    bytemuck::cast_slice(floats).to_vec()
}
