//! The choice between two tensors, element by element.

use super::{
    broadcast::{Broadcasting, broadcast_shapes},
    copy::copy_run,
};
use crate::{
    error::Result,
    runtime::graph::{DataType, Inputs, Operator, Prepared},
};

/// Inputs: booleans, the values where they are true, and those where they are false.
#[derive(Default)]
pub(crate) struct Select {
    /// Whether a vector of booleans goes with the first axis of the values, not the last.
    pub by_row: bool,
}

impl Operator for Select {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (mut condition, yes) = (inputs.of(0, DataType::Bool)?.shape.clone(), inputs.ty(1)?);
        let no = inputs.of(2, yes.dtype)?;
        if self.by_row && condition.len() == 1 {
            condition.resize(yes.rank().max(1), 1);
        }
        let output = yes.with_shape(&broadcast_shapes(&condition, &broadcast_shapes(&yes.shape, &no.shape)?)?)?;
        let (walk, size) = (Broadcasting::new([&condition, &yes.shape, &no.shape], &output.shape), yes.dtype.size());
        Prepared::new(output, move |inputs, outputs| {
            let (from, to, steps) = ([0, 1, 2].map(|index| inputs.bytes(index)), outputs.bytes(0), walk.columns.steps);
            walk.for_each_piece(usize::MAX, |starts, first, len| {
                for (index, slot) in to[first * size..][..len * size].chunks_exact_mut(size).enumerate() {
                    let side = if from[0][starts[0] + index * steps[0]] != 0 { 1 } else { 2 };
                    copy_run(slot, &from[side][(starts[side] + index * steps[side]) * size..][..size]);
                }
            });
            Ok(())
        })
    }
}
