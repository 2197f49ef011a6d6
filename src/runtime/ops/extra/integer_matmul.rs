//! The exact product of integer matrices that both change from run to run.

use crate::{
    error::{Result, invalid},
    runtime::{
        graph::{DataType, Inputs, Operator, Prepared},
        ops::broadcast::{Broadcasting, broadcast_shapes},
    },
};

/// Inputs: two stacks of `I32` matrices.
pub(crate) struct IntegerMatMul;

impl Operator for IntegerMatMul {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (a, b) = (inputs.of(0, DataType::I32)?, inputs.of(1, DataType::I32)?);
        let (a_batch, b_batch, rows, depth, columns) = match (&a.shape[..], &b.shape[..]) {
            ([a @ .., rows, depth], [b @ .., inner, columns]) if depth == inner => (a, b, *rows, *depth, *columns),
            _ => return Err(invalid!("{a} and {b} cannot be multiplied")),
        };
        let batch = broadcast_shapes(a_batch, b_batch)?;
        let output = a.with_shape(&[&batch[..], &[rows, columns]].concat())?;
        let walk = Broadcasting::new([a_batch, b_batch], &batch);
        Prepared::new(output, move |inputs, outputs| {
            let to = outputs.get::<i32>(0);
            to.fill(0);
            walk.for_each_piece(1, |[left, right], index, _| {
                let b = &inputs.get::<i32>(1)[right * depth * columns..];
                for (row, to) in to[index * rows * columns..].chunks_exact_mut(columns).take(rows).enumerate() {
                    let a = &inputs.get::<i32>(0)[(left * rows + row) * depth..][..depth];
                    for (a, b) in a.iter().zip(b.chunks_exact(columns)) {
                        to.iter_mut().zip(b).for_each(|(sum, &b)| *sum = sum.wrapping_add(a.wrapping_mul(b)));
                    }
                }
            });
            Ok(())
        })
    }
}
