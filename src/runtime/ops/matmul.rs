//! Matrix products.

use std::sync::Arc;

use super::{
    broadcast::{Broadcasting, broadcast_shapes},
    cache::Cache,
    gemm::{Packed, Rows, Target},
    vector::Clamp,
    weights::{self, Right, keeping_for_product, multiply},
    wide_product::{self, WideProduct},
};
use crate::{
    error::{Result, ensure, invalid, unsupported},
    runtime::graph::{
        DataType, Encoded, Inputs, Keeping, Operator, Outputs, Prepared, Tensor, TensorType, elements, elements_mut,
        volume,
    },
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

    /// The columns of weights that are one matrix.
    fn columns_of(&self, weights: &Tensor) -> Option<usize> {
        let [ref batch @ .., rows, columns] = weights.ty.shape[..] else { return None };
        (volume(batch) == 1).then_some(if self.transposed { rows } else { columns })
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
        let pack = move |packed: &mut Packed, b: &[f32]| {
            let (down, across) = if transposed { (1, depth) } else { (columns, 1) };
            packed.fill(1, depth, columns, |k, column| b[k * down + column * across]);
        };
        let (mut walk, mut constant) = (Broadcasting::new([a_batch, b_batch], &batch), None);
        if volume(b_batch) == 1 {
            (rows, walk) = (rows * volume(a_batch), Broadcasting::new([&[], &[]], &[]));
            constant = inputs.fixed(1);
        }
        let mut fixed = constant.as_ref().and_then(|b| Right::in_place(b, transposed, [1, depth], 0..columns));
        if fixed.is_none() {
            inputs.afford_packing(1, Packed::size(depth, columns))?;
            let make = |b: &Tensor| {
                let mut packed = Packed::default();
                pack(&mut packed, elements(b.decoded()?.bytes()));
                Ok(packed)
            };
            let packed = constant.map(|b| self.packed.get(b, make)).transpose()?;
            fixed = packed.map(|packed| Right::Packed(Packed::clone(&packed)));
        }
        let (varies, mut right) = (fixed.is_none(), fixed.unwrap_or_else(|| Right::Packed(Packed::default())));
        Prepared::new(output, move |inputs, Outputs { tensors, context, .. }| {
            let (a, to, bias) = (inputs.get::<f32>(0), elements_mut(tensors[0].bytes_mut()), inputs.optional(2));
            let mut outcome = Ok(());
            walk.for_each_piece(1, |[in_a, in_b], index, _| {
                if let Right::Packed(packed) = &mut right
                    && varies
                    && outcome.is_ok()
                {
                    pack(packed, &inputs.get(1)[in_b * depth * columns..]);
                    outcome = context.cancellation.check();
                }
                if outcome.is_ok() {
                    let target = Target { values: &mut to[index * rows * columns..], step: columns, bias, clamp };
                    outcome = multiply(Rows::dense(&a[in_a * rows * depth..], rows, depth), &right, target, context);
                }
            });
            outcome
        })
    }

    fn keeping(&self, input: usize, weights: &Tensor) -> Keeping {
        match self.columns_of(weights) {
            Some(columns) if input == 1 => keeping_for_product(weights, columns, self.transposed),
            _ => Keeping::Plain,
        }
    }

    fn pack(&self, weights: &Tensor) -> Result<Arc<dyn Encoded>> {
        weights::pack(weights, self.columns_of(weights).unwrap_or(1), self.transposed)
    }
}
