//! Element types, shapes and constant tensors.

use std::{fmt, sync::Arc};

use bytemuck::Pod;
use num_complex::Complex32;

use super::{Buffer, Data};
use crate::error::{Result, ensure, invalid, over_limit};

pub(crate) const MAX_RANK: usize = 12;
/// Under this, no offset into a tensor overflows on a 32-bit CPU.
const MAX_TENSOR_BYTES: usize = i32::MAX as usize;

/// The type of a tensor's elements. Half-precision tensors are fed, computed and fetched as `F32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DataType {
    /// `f32`
    F32,
    /// `f64`
    F64,
    /// `i8`
    I8,
    /// `u8`
    U8,
    /// `i16`
    I16,
    /// `i32`
    I32,
    /// `i64`
    I64,
    /// `bool`
    Bool,
    /// A pair of `f32`: the real part, then the imaginary one.
    Complex64,
    /// One string of bytes, such as a WAV file.
    String,
}

impl DataType {
    /// Bytes per element. Inside a graph, a string is a vector of bytes.
    #[inline]
    pub(crate) fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 | Self::Bool | Self::String => 1,
            Self::I16 => 2,
            Self::F32 | Self::I32 => 4,
            Self::F64 | Self::I64 | Self::Complex64 => 8,
        }
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whole numbers, and booleans as 0 and 1.
    pub(crate) fn is_integer(self) -> bool {
        matches!(self, Self::I8 | Self::U8 | Self::I16 | Self::I32 | Self::I64 | Self::Bool)
    }
}

/// NumPy's name for the type.
impl fmt::Display for DataType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::F32 => "float32",
            Self::F64 => "float64",
            Self::I8 => "int8",
            Self::U8 => "uint8",
            Self::I16 => "int16",
            Self::I32 => "int32",
            Self::I64 => "int64",
            Self::Bool => "bool",
            Self::Complex64 => "complex64",
            Self::String => "string",
        })
    }
}

/// A Rust type that a tensor can hold: `f32`, `f64`, `i8`, `u8`, `i16`, `i32`, `i64`, `bool` or `Complex32`.
pub trait Element: sealed::Bits {
    /// The matching tensor type.
    const DATA_TYPE: DataType;
}

mod sealed {
    pub trait Bits: bytemuck::NoUninit + bytemuck::CheckedBitPattern {}
}

macro_rules! elements {
    ($($rust:ty => $tag:ident),*) => {$(
        impl sealed::Bits for $rust {}
        impl Element for $rust {
            const DATA_TYPE: DataType = DataType::$tag;
        }
    )*};
}
elements!(f32 => F32, f64 => F64, i8 => I8, u8 => U8, i16 => I16, i32 => I32, i64 => I64, bool => Bool);
elements!(Complex32 => Complex64);

/// Bytes as elements. Unlike bytemuck, this takes the unaligned slice of an empty buffer.
#[inline]
pub(crate) fn elements<T: Pod>(bytes: &[u8]) -> &[T] {
    if bytes.is_empty() { &[] } else { bytemuck::cast_slice(bytes) }
}

#[inline]
pub(crate) fn elements_mut<T: Pod>(bytes: &mut [u8]) -> &mut [T] {
    if bytes.is_empty() { &mut [] } else { bytemuck::cast_slice_mut(bytes) }
}

/// The product of sizes, which stays at `usize::MAX` if it overflows.
pub(crate) fn volume(shape: &[usize]) -> usize {
    shape.iter().fold(1, |product, &size| product.saturating_mul(size))
}

/// An axis that may count from the end, as an index.
pub(crate) fn resolve_axis(axis: i64, rank: usize) -> Result<usize> {
    let index = if axis < 0 { axis + rank as i64 } else { axis };
    ensure!((0..rank as i64).contains(&index), "axis {axis} is outside a tensor of {rank} axes");
    Ok(index as usize)
}

/// A number from a model as a size, a count or a step.
pub(crate) fn to_size(number: i64) -> Result<usize> {
    ensure!(number >= 0, "the size {number} is negative");
    if number > MAX_TENSOR_BYTES as i64 {
        return Err(over_limit!("the size {number} is past the limit of {MAX_TENSOR_BYTES}"));
    }
    Ok(number as usize)
}

/// An element type and a shape. Elements are always contiguous and row-major.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TensorType {
    pub dtype: DataType,
    pub shape: Vec<usize>,
}

impl TensorType {
    /// Checks the limits, so that no product of the sizes overflows afterwards.
    pub(crate) fn new(dtype: DataType, shape: &[usize]) -> Result<Self> {
        Self::byte_len_of(dtype, shape).map(|_| Self { dtype, shape: shape.to_vec() })
    }

    pub(crate) fn byte_len_of(dtype: DataType, shape: &[usize]) -> Result<usize> {
        if shape.len() > MAX_RANK {
            return Err(over_limit!("a tensor of {} axes is past the limit of {MAX_RANK}", shape.len()));
        }
        if shape.iter().fold(dtype.size(), |bytes, &size| bytes.saturating_mul(size.max(1))) > MAX_TENSOR_BYTES {
            return Err(over_limit!("a {dtype} tensor of shape {shape:?} is past the memory limit of 2 GiB for one"));
        }
        Ok(volume(shape) * dtype.size())
    }

    pub(crate) fn with_shape(&self, shape: &[usize]) -> Result<Self> {
        Self::new(self.dtype, shape)
    }

    pub(crate) fn rank(&self) -> usize {
        self.shape.len()
    }

    /// The number of elements.
    pub(crate) fn len(&self) -> usize {
        volume(&self.shape)
    }

    pub(crate) fn byte_len(&self) -> usize {
        self.len() * self.dtype.size()
    }

    /// The number of elements before an axis, along it and after it.
    pub(crate) fn around(&self, axis: usize) -> (usize, usize, usize) {
        (volume(&self.shape[..axis]), self.shape[axis], volume(&self.shape[axis + 1..]))
    }

    /// The size of the last axis.
    pub(crate) fn last(&self) -> Result<usize> {
        self.shape.last().copied().ok_or_else(|| invalid!("a scalar has no last axis"))
    }

    /// This shape with another size along one axis.
    pub(crate) fn resized(&self, axis: usize, size: usize) -> Result<Self> {
        let mut shape = self.shape.clone();
        shape[axis] = size;
        self.with_shape(&shape)
    }

    #[inline]
    pub(crate) fn is(&self, dtype: DataType, shape: &[usize]) -> bool {
        self.dtype == dtype && self.shape.len() == shape.len() && self.shape.iter().zip(shape).all(|(a, b)| a == b)
    }

    /// Becomes another type, in the memory that it already has.
    pub(crate) fn assign(&mut self, dtype: DataType, shape: &[usize]) {
        self.dtype = dtype;
        self.shape.clear();
        self.shape.extend_from_slice(shape);
    }
}

impl Default for TensorType {
    fn default() -> Self {
        Self { dtype: DataType::F32, shape: Vec::new() }
    }
}

impl fmt::Display for TensorType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {:?}", self.dtype, self.shape)
    }
}

/// A constant. Clones share the elements.
#[derive(Clone, Debug)]
pub(crate) struct Tensor {
    pub ty: TensorType,
    pub data: Arc<Data>,
}

impl Tensor {
    /// From little-endian elements, which must fill the shape exactly.
    pub(crate) fn from_bytes(dtype: DataType, shape: &[usize], bytes: &[u8]) -> Result<Self> {
        let ty = TensorType::new(dtype, shape)?;
        ensure!(bytes.len() == ty.byte_len(), "a tensor of {ty} takes {} bytes, not {}", ty.byte_len(), bytes.len());
        Ok(Self::copied(ty, bytes, Buffer::try_zeros(bytes.len())?))
    }

    pub(crate) fn from_buffer(ty: TensorType, buffer: Buffer) -> Self {
        Self { ty, data: Arc::new(buffer.into()) }
    }

    fn holding(ty: TensorType, bytes: &[u8]) -> Self {
        Self::copied(ty, bytes, Buffer::zeros(bytes.len()))
    }

    fn copied(ty: TensorType, bytes: &[u8], mut data: Buffer) -> Self {
        data.bytes_mut().copy_from_slice(bytes);
        if ty.dtype == DataType::Bool {
            data.bytes_mut().iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
        }
        Self::from_buffer(ty, data)
    }

    pub(crate) fn new<T: Element>(shape: &[usize], values: &[T]) -> Result<Self> {
        Self::from_bytes(T::DATA_TYPE, shape, bytemuck::cast_slice(values))
    }

    pub(crate) fn vector<T: Element>(values: &[T]) -> Self {
        Self::holding(TensorType { dtype: T::DATA_TYPE, shape: vec![values.len()] }, bytemuck::cast_slice(values))
    }

    pub(crate) fn scalar<T: Element>(value: T) -> Self {
        Self::holding(TensorType { dtype: T::DATA_TYPE, shape: Vec::new() }, bytemuck::bytes_of(&value))
    }

    pub(crate) fn reshaped(&self, shape: &[usize]) -> Result<Self> {
        ensure!(volume(shape) == self.ty.len(), "{} cannot take the shape {shape:?}", self.ty);
        Ok(Self { ty: self.ty.with_shape(shape)?, data: self.data.clone() })
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.data.bytes()[..self.ty.byte_len()]
    }

    /// The elements, if they are of this type.
    pub(crate) fn values<T: Element + Pod>(&self) -> Option<&[T]> {
        (self.ty.dtype == T::DATA_TYPE && self.data.decode().is_ok()).then(|| elements(self.bytes()))
    }

    /// The elements of any integer type.
    pub(crate) fn ints(&self) -> Option<Vec<i64>> {
        self.ty.dtype.is_integer().then(|| super::numbers::to_vec(self.ty.dtype, self.bytes()))
    }
}

/// Encoded weights equal only themselves: comparing them would decode them.
impl PartialEq for Tensor {
    fn eq(&self, other: &Self) -> bool {
        let same_bytes = || !self.is_encoded() && !other.is_encoded() && self.bytes() == other.bytes();
        self.ty == other.ty && (Arc::ptr_eq(&self.data, &other.data) || same_bytes())
    }
}
