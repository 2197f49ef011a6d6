//! Weights as a file has them: lines of narrow or unaligned elements, with any scales.

use std::sync::Arc;

use bytes::Bytes;
use half::{bf16, f16};

use super::lines;
use crate::runtime::graph::{Data, DataType, Encoded, Tensor, elements, elements_mut, volume};

/// How an element is stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Float,
    Half,
    Brain,
    Bytes {
        signed: bool,
    },
    /// Two to a byte, the low half first.
    Nibbles {
        signed: bool,
    },
}

impl Format {
    pub(crate) fn of(dtype: DataType) -> Option<Self> {
        match dtype {
            DataType::F32 => Some(Self::Float),
            DataType::I8 | DataType::U8 => Some(Self::Bytes { signed: dtype == DataType::I8 }),
            _ => None,
        }
    }

    /// The bytes of so many elements.
    pub(crate) fn byte_len(self, count: usize) -> usize {
        match self {
            Self::Float => count.saturating_mul(4),
            Self::Half | Self::Brain => count.saturating_mul(2),
            Self::Bytes { .. } => count,
            Self::Nibbles { .. } => count.div_ceil(2),
        }
    }

    fn is_integer(self) -> bool {
        matches!(self, Self::Bytes { .. } | Self::Nibbles { .. })
    }

    /// What an exclusive or adds to an integer to make it unsigned.
    pub(crate) fn bias(self) -> u8 {
        match self {
            Self::Bytes { signed: true } => 0x80,
            Self::Nibbles { signed: true } => 0x8,
            _ => 0,
        }
    }
}

/// An integer `q` stands for `(q - zero) * factor`, with one factor and one zero for each block.
#[derive(Clone)]
pub(crate) struct Scales {
    /// Plain floats.
    pub factors: Tensor,
    /// With the format's bias.
    pub zeros: Arc<[u8]>,
    /// A block has so many lines.
    pub lines: usize,
    /// Blocks from one group of lines to the next.
    pub step: usize,
    /// A block has `1 << shift` elements of each line: one, or at least 16.
    pub shift: u32,
}

impl Scales {
    /// The `shift` of a block that holds whole lines.
    pub(crate) const WHOLE_LINES: u32 = 31;

    /// The `shift` for blocks of this length, if the kernels have one.
    pub(crate) fn shift_for(block: usize) -> Option<u32> {
        (block == 1 || (block >= lines::CHUNK && block.is_power_of_two())).then(|| block.ilog2())
    }
}

/// The rows of the tensor that it stands for are its lines, or with `transposed`, its columns are.
#[derive(Clone)]
pub(crate) struct Matrix {
    pub bytes: Bytes,
    pub format: Format,
    pub lines: usize,
    pub length: usize,
    /// Elements from one line to the next.
    pub pitch: usize,
    pub transposed: bool,
    /// Without them, integers stand for a tensor of bytes.
    pub scales: Option<Scales>,
    /// Whether the bytes are the file's own, which costs no memory but the pages that are read.
    pub is_mapped: bool,
}

struct PlainBytes(Arc<Data>);

impl AsRef<[u8]> for PlainBytes {
    fn as_ref(&self) -> &[u8] {
        self.0.bytes()
    }
}

impl Matrix {
    /// One line of `count` elements, which `bytes` hold.
    pub(crate) fn flat(bytes: Bytes, format: Format, count: usize, is_mapped: bool) -> Self {
        Self { bytes, format, lines: 1, length: count, pitch: count, transposed: false, scales: None, is_mapped }
    }

    /// A tensor's elements as a matrix of so many rows, if they can be read so where they lie.
    pub(crate) fn of(tensor: &Tensor, rows: usize) -> Option<Self> {
        let (count, columns) = (tensor.ty.len(), tensor.ty.len().checked_div(rows)?);
        let own = match tensor.is_encoded() {
            true => tensor.encoded::<Self>()?.clone(),
            false => {
                let bytes = Bytes::from_owner(PlainBytes(tensor.data.clone()));
                Self::flat(bytes, Format::of(tensor.ty.dtype)?, count, false)
            }
        };
        if own.size() == (rows, columns) {
            return Some(own);
        }
        let starts_on_bytes = own.format.byte_len(2 * columns) == 2 * own.format.byte_len(columns);
        (own.is_flat() && starts_on_bytes && columns > 0 && rows * columns == count).then_some(Self {
            lines: rows,
            length: columns,
            pitch: columns,
            ..own
        })
    }

    fn is_flat(&self) -> bool {
        !self.transposed && self.scales.is_none() && self.pitch == self.length
    }

    /// The rows and the columns.
    pub(crate) fn size(&self) -> (usize, usize) {
        if self.transposed { (self.length, self.lines) } else { (self.lines, self.length) }
    }

    pub(crate) fn transposed_if(self, swap: bool) -> Self {
        Self { transposed: self.transposed != swap, ..self }
    }

    /// The tensor with its axes in another order, and its elements as narrow as they were. Where that is no transposed
    /// matrix, `permute` has to reorder a plain tensor of integers of their size.
    pub(crate) fn permuted(
        tensor: &Tensor,
        order: &[usize],
        permute: &mut dyn FnMut(Tensor) -> Option<Tensor>,
    ) -> Option<Self> {
        let shape = &tensor.ty.shape;
        let moved: Vec<_> = order.iter().copied().filter(|&axis| shape[axis] > 1).collect();
        let wrap = moved.windows(2).position(|pair| pair[0] > pair[1]).map_or(0, |at| at + 1);
        if moved[wrap..].iter().chain(&moved[..wrap]).is_sorted() {
            let rows = volume(&shape[..*moved.first()?]);
            return Some(Self::of(tensor, rows)?.transposed_if(wrap > 0));
        }
        let own = tensor.encoded::<Self>().filter(|own| own.is_flat())?;
        matches!(own.format, Format::Half | Format::Brain).then_some(())?;
        let words = permute(Tensor::from_bytes(DataType::I16, shape, &own.bytes).ok()?)?;
        Some(Self::flat(Bytes::from_owner(PlainBytes(words.data)), own.format, tensor.ty.len(), false))
    }

    /// Whether it stands for floats.
    pub(crate) fn is_real(&self) -> bool {
        !self.format.is_integer() || self.scales.is_some()
    }

    /// An integer of a line, with the format's bias.
    #[inline]
    fn level(&self, line: usize, at: usize) -> u8 {
        let index = line * self.pitch + at;
        let bits = match self.format {
            Format::Nibbles { .. } => (self.bytes[index / 2] >> (index % 2 * 4)) & 0xf,
            _ => self.bytes[index],
        };
        bits ^ self.format.bias()
    }

    /// An element of a line, of a matrix that [`Matrix::is_real`].
    pub(super) fn element(&self, line: usize, at: usize) -> f32 {
        let index = line * self.pitch + at;
        match (&self.scales, self.format) {
            (Some(Scales { factors, zeros, lines, step, shift }), _) => {
                let block = line / lines * step + (at >> shift);
                (f32::from(self.level(line, at)) - f32::from(zeros[block])) * elements::<f32>(factors.bytes())[block]
            }
            (_, Format::Half) => f16::from_le_bytes(self.bytes.as_chunks().0[index]).to_f32(),
            (_, Format::Brain) => bf16::from_le_bytes(self.bytes.as_chunks().0[index]).to_f32(),
            _ => f32::from_le_bytes(self.bytes.as_chunks().0[index]),
        }
    }

    /// The float at this place of the plain tensor.
    pub(crate) fn float(&self, index: usize) -> f32 {
        let (row, column) = (index / self.size().1, index % self.size().1);
        if self.transposed { self.element(column, row) } else { self.element(row, column) }
    }

    /// Writes one row of the plain tensor.
    pub(crate) fn read_row(&self, row: usize, to: &mut [u8]) {
        let place = |column: usize| if self.transposed { (column, row) } else { (row, column) };
        if !self.is_real() {
            for ((line, at), slot) in (0..).map(place).zip(to) {
                *slot = self.level(line, at).wrapping_sub(self.format.bias());
            }
        } else if self.transposed {
            elements_mut(to).iter_mut().enumerate().for_each(|(line, slot)| *slot = self.element(line, row));
        } else {
            lines::decode(self, row..row + 1, 0..self.length, elements_mut(to), [0, lines::CHUNK]);
        }
    }
}

impl Encoded for Matrix {
    fn plain_len(&self) -> usize {
        self.lines * self.length * if self.is_real() { size_of::<f32>() } else { 1 }
    }

    fn stored(&self) -> &[u8] {
        &self.bytes
    }

    fn decode(&self, to: &mut [u8]) {
        let row_len = to.len() / self.size().0.max(1);
        to.chunks_exact_mut(row_len.max(1)).enumerate().for_each(|(row, to)| self.read_row(row, to));
    }
}
