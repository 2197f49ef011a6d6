//! The elements of a constant: as plain bytes, or in a form that only some kernels read.

use std::{
    any::Any,
    fmt,
    sync::{Arc, OnceLock},
};

use super::{Buffer, Tensor};
use crate::error::Result;

/// Weights in the form of their file or of a kernel, which stand for a plain row-major tensor.
pub(crate) trait Encoded: Any + Send + Sync {
    /// The size of the plain tensor.
    fn plain_len(&self) -> usize;

    /// The memory that it takes as it is.
    fn stored(&self) -> &[u8];

    /// Writes the plain tensor.
    fn decode(&self, to: &mut [u8]);
}

/// The form in which an operator wants a constant input to be kept.
#[derive(Clone, Copy)]
pub(crate) enum Keeping {
    Plain,
    /// It reads the constant as it is.
    AsStored,
    /// It reads the constant as it is, but faster once [`Operator::pack`](super::Operator::pack) has packed it.
    /// Operators that give the same key for a constant pack it alike.
    Packed((&'static str, usize)),
}

/// Encoded elements are decoded when something first asks for their bytes, so every operator can take them.
#[derive(Default)]
pub(crate) struct Data {
    plain: OnceLock<Buffer>,
    encoded: OnceLock<Arc<dyn Encoded>>,
}

impl Data {
    #[inline]
    pub(crate) fn bytes(&self) -> &[u8] {
        self.plain.get().unwrap_or_else(|| self.decode_unchecked()).bytes()
    }

    /// Planning calls [`Data::decode`] before any kernel comes here, so that a lack of memory is an error.
    #[cold]
    fn decode_unchecked(&self) -> &Buffer {
        self.plain.get_or_init(|| self.decoded_into(Buffer::zeros(self.plain_len())))
    }

    /// Makes the plain bytes, and keeps them.
    pub(crate) fn decode(&self) -> Result<()> {
        if self.plain.get().is_none() {
            let buffer = self.decoded_into(Buffer::try_zeros(self.plain_len())?);
            self.plain.get_or_init(|| buffer);
        }
        Ok(())
    }

    fn plain_len(&self) -> usize {
        self.encoded().map_or(0, |encoded| encoded.plain_len())
    }

    fn decoded_into(&self, mut buffer: Buffer) -> Buffer {
        self.encoded().inspect(|encoded| encoded.decode(buffer.bytes_mut()));
        buffer
    }

    pub(crate) fn plain(&self) -> Option<&Buffer> {
        self.plain.get()
    }

    pub(crate) fn encoded(&self) -> Option<&Arc<dyn Encoded>> {
        self.encoded.get()
    }

    /// The memory behind it. Views of one set of weights share it.
    pub(crate) fn stored(&self) -> &[u8] {
        self.encoded().map_or_else(|| self.bytes(), |encoded| encoded.stored())
    }

    /// Gives its elements to one that was made empty.
    pub(crate) fn fill_encoded(&self, encoded: Arc<dyn Encoded>) {
        self.encoded.get_or_init(|| encoded);
    }

    /// The same with the plain form of another's elements.
    pub(crate) fn fill_decoded(&self, other: &Self) -> Result<()> {
        let buffer = other.decoded_into(Buffer::try_zeros(other.plain_len())?);
        self.plain.get_or_init(|| buffer);
        Ok(())
    }
}

impl From<Buffer> for Data {
    fn from(buffer: Buffer) -> Self {
        Self { plain: buffer.into(), encoded: OnceLock::new() }
    }
}

impl fmt::Debug for Data {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Data").finish_non_exhaustive()
    }
}

impl Tensor {
    pub(crate) fn from_encoded(ty: super::TensorType, encoded: impl Encoded) -> Self {
        let data = Data::default();
        data.fill_encoded(Arc::new(encoded));
        Self { ty, data: Arc::new(data) }
    }

    /// The bytes that it takes as it is.
    pub(crate) fn stored_len(&self) -> usize {
        if self.is_encoded() { self.data.stored().len() } else { self.ty.byte_len() }
    }

    pub(crate) fn is_encoded(&self) -> bool {
        self.data.encoded().is_some()
    }

    /// Its encoded form, if that is a `T`.
    pub(crate) fn encoded<T: Encoded>(&self) -> Option<&T> {
        (&**self.data.encoded()? as &dyn Any).downcast_ref()
    }

    /// The same elements as plain bytes, which this tensor does not go on holding.
    pub(crate) fn decoded(&self) -> Result<Self> {
        if !self.is_encoded() {
            return Ok(self.clone());
        }
        let data = Data::default();
        data.fill_decoded(&self.data)?;
        Ok(Self { ty: self.ty.clone(), data: Arc::new(data) })
    }
}
