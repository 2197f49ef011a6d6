//! A look at a tensor that a session holds.

use ndarray::ArrayViewD;

use crate::{
    error::{Result, ensure, invalid},
    runtime::graph::{DataType, Element, TensorType},
};

/// An output, borrowed from its [`Session`](super::Session) until the next change.
#[derive(Clone, Copy, Debug)]
pub struct TensorView<'a> {
    ty: &'a TensorType,
    bytes: &'a [u8],
}

impl<'a> TensorView<'a> {
    pub(super) fn new((ty, bytes): (&'a TensorType, &'a [u8])) -> Self {
        Self { ty, bytes }
    }

    /// The type of its elements.
    pub fn data_type(&self) -> DataType {
        self.ty.dtype
    }

    /// The size of each axis. A scalar and a string have none.
    pub fn shape(&self) -> &'a [usize] {
        if self.ty.dtype == DataType::String { &[] } else { &self.ty.shape }
    }

    /// The elements in row-major order, or an error if they are of another type.
    pub fn values<T: Element>(&self) -> Result<&'a [T]> {
        ensure!(T::DATA_TYPE == self.ty.dtype, "the tensor holds {}, not {}", self.ty.dtype, T::DATA_TYPE);
        if self.bytes.is_empty() {
            return Ok(&[]);
        }
        bytemuck::checked::try_cast_slice(self.bytes).map_err(|_| invalid!("the tensor is no valid {}", T::DATA_TYPE))
    }

    /// The elements with their shape, without a copy.
    pub fn to_ndarray<T: Element>(&self) -> Result<ArrayViewD<'a, T>> {
        ArrayViewD::from_shape(self.shape(), self.values()?).map_err(|error| invalid!("{error}"))
    }

    /// The bytes of the elements, in this machine's order, or those of a string.
    pub fn as_bytes(&self) -> &'a [u8] {
        self.bytes
    }
}
