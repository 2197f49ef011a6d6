//! What a region does to any one frame. It says nothing of how many frames there are.
//!
//! Every value of a region is read from a table, which has a row for each position in the signal. Table 0 is the signal,
//! with one column. Each step makes the next table, whose row at a position follows from the rows around that position
//! in earlier tables.

use super::layout::{Digit, Layout};
use crate::runtime::{
    graph::{DataType, Tensor, elements},
    ops::{binary::Binary, weights::Matrix},
};

/// An address is a position times this, plus a column.
pub(super) const ROW: i64 = 1 << 24;

/// Room for the longest frame and for its spectrum.
pub(super) const MOST_COLUMNS: usize = 2 * crate::limits::FFT_LENGTH;

impl Digit {
    /// Whether it goes from row to row, and keeps the column.
    pub(super) fn keeps_column(&self) -> bool {
        self.step % ROW == 0
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Source {
    Table(usize),
    /// Its addresses are the places of its floats.
    Constant(Tensor),
}

/// The floats that a step reads for a row, with addresses relative to that row. They come in lanes, each `along` long.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Operand {
    pub source: Source,
    pub layout: Layout,
    pub along: usize,
}

/// What is done to each lane.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Action {
    Binary(Binary),
    SquareRoot,
    Logarithm,
    Absolute,
    /// Of two complex numbers, each a lane.
    ComplexProduct,
    Conjugate,
    Sum,
    /// The operands' lanes, one after another.
    Join,
    /// A negative amount crops.
    PadWithZeros(i64, i64),
    Pick(Vec<usize>),
    /// The real FFT of this length.
    Fourier(usize),
    Product(Weights),
}

/// A matrix that a lane is multiplied by.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Weights {
    pub values: Tensor,
    pub inputs: usize,
    pub outputs: usize,
    /// Whether the values are `[outputs, inputs]`.
    pub transposed: bool,
}

impl Weights {
    pub(super) fn new(values: Tensor, inputs: usize, transposed: bool) -> Option<Self> {
        let count = (values.ty.dtype == DataType::F32).then(|| values.ty.len())?;
        let outputs = count.checked_div(inputs).filter(|&outputs| outputs > 0 && outputs * inputs == count)?;
        Some(Self { values, inputs, outputs, transposed })
    }

    /// The weights of one output, from input `first` on.
    pub(super) fn filter(&self, output: usize, first: usize) -> impl Iterator<Item = f32> {
        let (down, across) = if self.transposed { (1, self.inputs) } else { (self.outputs, 1) };
        // Loading looks at a few weights of every layer, which must not decode them all.
        let stored = self.values.encoded::<Matrix>();
        let plain = if stored.is_some() { &[][..] } else { elements(self.values.bytes()) };
        let weight = move |index: usize| stored.map_or_else(|| plain[index], |matrix| matrix.float(index));
        (first..self.inputs).map(move |input| weight(output * across + input * down))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Step {
    pub action: Action,
    pub operands: Vec<Operand>,
}
