//! Matrix products of doubles, integers and complex numbers, by plain loops. Few models have them.

use bytemuck::Pod;
use num_complex::{Complex32, Complex64};

use super::{
    broadcast::Broadcasting,
    complex::{narrow, widen},
    vector::Clamp,
};
use crate::{
    error::{Result, ensure},
    runtime::graph::{DataType, Inputs, Outputs, Prepared, TensorType, elements, elements_mut, numbers::Wide},
};

/// The element types that it takes.
pub(super) const TYPES: [DataType; 4] = [DataType::F64, DataType::I32, DataType::I64, DataType::Complex64];

/// A product of input 0, `[…, rows, depth]`, and input 1, `[…, depth, columns]`, with input 2 as a bias?.
pub(super) struct WideProduct {
    /// Over the matrices of the two.
    pub walk: Broadcasting<2>,
    pub rows: usize,
    pub depth: usize,
    pub columns: usize,
    /// Whether input 1 has its last two axes swapped.
    pub transposed: bool,
    pub clamp: Clamp,
}

/// What products are summed in.
trait Sum: Pod + Default {
    fn element(dtype: DataType, bytes: &[u8], index: usize) -> Self;
    fn plus_product(self, a: Self, b: Self) -> Self;
    fn store(self, clamp: Clamp, dtype: DataType, to: &mut [u8], index: usize);
}

impl Sum for f64 {
    fn element(dtype: DataType, bytes: &[u8], index: usize) -> Self {
        Self::get(dtype, bytes, index)
    }

    fn plus_product(self, a: Self, b: Self) -> Self {
        self + a * b
    }

    fn store(self, clamp: Clamp, _: DataType, to: &mut [u8], index: usize) {
        elements_mut(to)[index] = clamp.of_double(self);
    }
}

impl Sum for i64 {
    fn element(dtype: DataType, bytes: &[u8], index: usize) -> Self {
        Self::get(dtype, bytes, index)
    }

    fn plus_product(self, a: Self, b: Self) -> Self {
        self.wrapping_add(a.wrapping_mul(b))
    }

    fn store(self, clamp: Clamp, dtype: DataType, to: &mut [u8], index: usize) {
        let wrapped = if dtype == DataType::I32 { Self::from(self as i32) } else { self };
        Self::write(dtype, to, index, &[clamp.of_integer(wrapped)]);
    }
}

impl Sum for Complex64 {
    fn element(_: DataType, bytes: &[u8], index: usize) -> Self {
        widen(elements(bytes)[index])
    }

    fn plus_product(self, a: Self, b: Self) -> Self {
        self + a * b
    }

    fn store(self, _: Clamp, _: DataType, to: &mut [u8], index: usize) {
        elements_mut::<Complex32>(to)[index] = narrow(self);
    }
}

impl WideProduct {
    /// The output has one of [`TYPES`].
    pub(super) fn prepare(self, inputs: &Inputs, output: TensorType) -> Result<Prepared> {
        let run = match output.dtype {
            DataType::F64 => Self::run::<f64>,
            DataType::Complex64 => Self::run::<Complex64>,
            _ => Self::run::<i64>,
        };
        let is_plain = !inputs.has(2) && self.clamp == Clamp::default();
        ensure!(is_plain || output.dtype != DataType::Complex64, "a complex product takes no bias and no clamp");
        let scratch = self.depth.saturating_mul(self.columns + 1);
        let prepared = Prepared::new(output, move |inputs, outputs| {
            run(&self, inputs, outputs);
            Ok(())
        })?;
        Ok(prepared.scratch::<Complex64>(scratch))
    }

    fn run<T: Sum>(&self, inputs: &Inputs, outputs: &mut Outputs) {
        let Self { rows, depth, columns, .. } = *self;
        let (down, across) = if self.transposed { (1, depth) } else { (columns, 1) };
        let element = |input: usize, index: usize| T::element(inputs.slot(input).ty.dtype, inputs.bytes(input), index);
        let (to, scratch) = outputs.with_scratch::<u8, T>(0);
        let (line, by_column) = scratch[..depth * (columns + 1)].split_at_mut(depth);
        self.walk.for_each_piece(1, |[left, right], matrix, _| {
            for (index, slot) in by_column.iter_mut().enumerate() {
                *slot = element(1, right * depth * columns + index % depth * down + index / depth * across);
            }
            for row in 0..rows {
                line.iter_mut().zip((left * rows + row) * depth..).for_each(|(slot, index)| *slot = element(0, index));
                for column in 0..columns {
                    let bias = if inputs.has(2) { element(2, column) } else { T::default() };
                    let pairs = line.iter().zip(&by_column[column * depth..]);
                    let sum = pairs.fold(bias, |sum, (&a, &b)| sum.plus_product(a, b));
                    sum.store(self.clamp, inputs.slot(0).ty.dtype, to, (matrix * rows + row) * columns + column);
                }
            }
        });
    }
}
