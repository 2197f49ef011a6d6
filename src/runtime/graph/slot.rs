//! Where a value lies while its graph runs.

use std::sync::Arc;

use super::{Buffer, Data, Tensor, TensorType};

/// A value of a graph that is being run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Slot {
    pub ty: TensorType,
    pub byte_len: usize,
    pub place: Place,
}

#[derive(Clone, Debug, Default)]
pub(crate) enum Place {
    /// Not even the type is known.
    #[default]
    Unknown,
    /// The type is known, but the elements are not computed.
    Nowhere,
    /// The same in every run with these input shapes.
    Fixed(Arc<Data>),
    Pool {
        buffer: usize,
        offset: usize,
    },
}

impl Slot {
    pub(crate) fn new(ty: TensorType, place: Place) -> Self {
        Self { byte_len: ty.byte_len(), ty, place }
    }

    pub(crate) fn fixed(&self) -> Option<Tensor> {
        let Place::Fixed(data) = &self.place else { return None };
        Some(Tensor { ty: self.ty.clone(), data: data.clone() })
    }

    #[inline]
    pub(crate) fn bytes<'a>(&'a self, pool: &'a [Buffer]) -> &'a [u8] {
        match &self.place {
            Place::Pool { buffer, offset } => &pool[*buffer].bytes()[*offset..][..self.byte_len],
            Place::Fixed(data) => &data.bytes()[..self.byte_len],
            Place::Unknown | Place::Nowhere => &[],
        }
    }
}

impl From<Tensor> for Slot {
    fn from(tensor: Tensor) -> Self {
        Self::new(tensor.ty, Place::Fixed(tensor.data))
    }
}
