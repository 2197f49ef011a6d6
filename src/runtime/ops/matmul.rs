//! Matrix products.

use std::sync::Arc;

use super::{
    broadcast::{Broadcasting, broadcast_shapes},
    cache::Cache,
    gemm::{Packed, Rows, Target},
    vector::Clamp,
    wide_product::{self, WideProduct},
};
use crate::{
    error::{Result, ensure, invalid, unsupported},
    runtime::graph::{DataType, Inputs, Operator, Prepared, Tensor, TensorType, volume},
};

/// NumPy's `matmul`. Inputs: two tensors of one type, and a bias? with one value for each column.
#[derive(Clone, Default)]
pub(crate) struct MatMul {
    /// Whether the second input has its last two axes swapped.
    pub transposed: bool,
    pub clamp: Clamp,
    pub packed: Cache<Tensor, Packed>,
}

impl MatMul {
    pub(crate) fn new(transposed: bool) -> Self {
        Self { transposed, ..Self::default() }
    }
}

/// The type of input 0 of a layer, which must be `F32` or `F64`.
pub(super) fn floats<'a>(inputs: &Inputs<'a>) -> Result<&'a TensorType> {
    let input = inputs.ty(0)?;
    if input.dtype.is_float() { Ok(input) } else { Err(unsupported!("input 0 must hold floats, not {}", input.dtype)) }
}

/// Checks that the optional input 2 has a value for each of `channels`: an `F32`, or one of the type of input 0.
pub(super) fn check_bias(inputs: &Inputs, channels: usize) -> Result<()> {
    if inputs.has(2) {
        let bias = inputs.of(2, inputs.ty(0)?.dtype).or_else(|_| inputs.f32(2))?;
        ensure!(bias.len() == channels, "the bias does not have {channels} values");
    }
    Ok(())
}

impl Operator for MatMul {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let Self { transposed, clamp, .. } = *self;
        let a = inputs.ty(0)?;
        if a.dtype != DataType::F32 && !wide_product::TYPES.contains(&a.dtype) {
            return Err(unsupported!("it does not take {}", a.dtype));
        }
        let b = inputs.of(1, a.dtype)?;
        let misfit = || invalid!("matrices of the shapes {:?} and {:?} cannot be multiplied", a.shape, b.shape);
        let (a_batch, rows, depth) = match a.shape[..] {
            [] => return Err(misfit()),
            [depth] => (&[][..], None, depth),
            [ref batch @ .., rows, depth] => (batch, Some(rows), depth),
        };
        let (b_batch, columns) = match b.shape[..] {
            [inner] if inner == depth => (&[][..], None),
            [ref batch @ .., columns, inner] if transposed && inner == depth => (batch, Some(columns)),
            [ref batch @ .., inner, columns] if !transposed && inner == depth => (batch, Some(columns)),
            _ => return Err(misfit()),
        };
        let batch = broadcast_shapes(a_batch, b_batch)?;
        let output = a.with_shape(&batch.iter().copied().chain(rows).chain(columns).collect::<Vec<_>>())?;
        let (mut rows, columns) = (rows.unwrap_or(1), columns.unwrap_or(1));
        check_bias(inputs, columns)?;
        if inputs.types_only {
            return Prepared::type_only(output);
        }
        if a.dtype != DataType::F32 {
            let walk = Broadcasting::new([a_batch, b_batch], &batch);
            return WideProduct { walk, rows, depth, columns, transposed, clamp }.prepare(inputs, output);
        }
        inputs.afford_packing(1, Packed::size(depth, columns))?;
        let pack = move |packed: &mut Packed, b: &[f32]| {
            let (down, across) = if transposed { (1, depth) } else { (columns, 1) };
            packed.fill(1, depth, columns, |k, column| b[k * down + column * across]);
        };
        let (mut walk, mut fixed) = (Broadcasting::new([a_batch, b_batch], &batch), None::<Arc<Packed>>);
        if volume(b_batch) == 1 {
            (rows, walk) = (rows * volume(a_batch), Broadcasting::new([&[], &[]], &[]));
            let make = |b: &Tensor| {
                let mut packed = Packed::default();
                pack(&mut packed, b.values().unwrap_or_default());
                Ok(packed)
            };
            fixed = inputs.fixed(1).map(|b| self.packed.get(b, make)).transpose()?;
        }
        let mut own = Packed::default();
        Prepared::new(output, move |inputs, outputs| {
            let (a, to, bias) = (inputs.get::<f32>(0), outputs.get::<f32>(0), inputs.optional(2));
            walk.for_each_piece(1, |[left, right], index, _| {
                let packed = fixed.as_deref().unwrap_or_else(|| {
                    pack(&mut own, &inputs.get(1)[right * depth * columns..]);
                    &own
                });
                let target = Target { values: &mut to[index * rows * columns..], step: columns, bias, clamp };
                packed.multiply(Rows::dense(&a[left * rows * depth..], rows, depth), target);
            });
            Ok(())
        })
    }
}
