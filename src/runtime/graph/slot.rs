//! Where a value lies while its graph runs.

use std::sync::Arc;

use super::{Buffer, Data, Inputs, Tensor, TensorType};

/// A value of a graph that is being run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Slot {
    pub ty: TensorType,
    pub byte_len: usize,
    pub place: Place,
    /// Only a cache that grows in place has it, and only the operators that know of it are given such a value.
    pub room: Option<Room>,
}

/// The elements lie as those of a tensor that has `capacity` entries along `axis`. `byte_len` is that tensor's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Room {
    pub axis: usize,
    pub capacity: usize,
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
    /// In an input of the node that runs this graph.
    Outer {
        input: usize,
        offset: usize,
    },
}

/// What the places of a graph's values refer to.
#[derive(Clone, Copy, Default)]
pub(crate) struct Memory<'a> {
    pub pool: &'a [Buffer],
    pub outer: Option<&'a Inputs<'a>>,
}

impl Slot {
    pub(crate) fn new(ty: TensorType, place: Place) -> Self {
        Self { byte_len: ty.byte_len(), ty, place, room: None }
    }

    /// The shape whose strides the elements have.
    pub(crate) fn laid_out_shape(&self) -> Vec<usize> {
        let mut shape = self.ty.shape.clone();
        self.room.inspect(|room| shape[room.axis] = room.capacity);
        shape
    }

    /// The value as blocks of bytes, one for each index before `axis`: how long each is, and how far apart they lie.
    pub(crate) fn blocks(&self, axis: usize) -> (usize, usize) {
        let (_, count, inner) = self.ty.around(axis);
        let entry = inner * self.ty.dtype.size();
        (count * entry, self.room.map_or(count, |room| room.capacity) * entry)
    }

    /// Copies the elements from its `bytes`, and leaves out any room between them.
    pub(crate) fn copy_plain(&self, bytes: &[u8], to: &mut [u8]) {
        let Some((len, pitch)) = self.room.map(|room| self.blocks(room.axis)) else { return to.copy_from_slice(bytes) };
        to.chunks_exact_mut(len.max(1))
            .zip(bytes.chunks(pitch.max(1)))
            .for_each(|(to, from)| to.copy_from_slice(&from[..len]));
    }

    pub(crate) fn fixed(&self) -> Option<Tensor> {
        let Place::Fixed(data) = &self.place else { return None };
        Some(Tensor { ty: self.ty.clone(), data: data.clone() })
    }

    #[inline]
    pub(crate) fn bytes<'a>(&'a self, memory: &Memory<'a>) -> &'a [u8] {
        match self.place {
            Place::Pool { buffer, offset } => &memory.pool[buffer].bytes()[offset..][..self.byte_len],
            _ => self.bytes_outside_pool(memory),
        }
    }

    /// Out of line, so that what every kernel inlines stays short.
    #[inline(never)]
    fn bytes_outside_pool<'a>(&'a self, memory: &Memory<'a>) -> &'a [u8] {
        match (&self.place, memory.outer) {
            (Place::Fixed(data), _) => &data.bytes()[..self.byte_len],
            (&Place::Outer { input, offset }, Some(outer)) => &outer.bytes(input)[offset..][..self.byte_len],
            _ => &[],
        }
    }
}

impl From<Tensor> for Slot {
    fn from(tensor: Tensor) -> Self {
        Self::new(tensor.ty, Place::Fixed(tensor.data))
    }
}
