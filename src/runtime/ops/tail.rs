//! The latest rows of a value that grows from run to run.

use crate::{
    error::Result,
    runtime::graph::{Inputs, Operator, Prepared, Role, volume},
};

/// The last `rows` along `axis` of all that it has been given, after zeros. Inputs: the newest rows.
///
/// The kernel holds the earlier rows, so they last only as long as the plan does.
pub(crate) struct Tail {
    pub axis: usize,
    pub rows: usize,
}

impl Operator for Tail {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let input = inputs.ty(0)?;
        let mut shape = input.shape.to_vec();
        let new_rows = std::mem::replace(&mut shape[self.axis], self.rows);
        let output = input.with_shape(&shape)?;
        if inputs.types_only {
            return Prepared::type_only(output);
        }
        let row_bytes = volume(&shape[self.axis + 1..]) * input.dtype.size();
        let (given, kept) = (new_rows * row_bytes, self.rows * row_bytes);
        let taken = given.min(kept);
        inputs.afford::<u8>(output.byte_len())?;
        let mut held = vec![0; output.byte_len()];
        Prepared::new(output, move |inputs, outputs| {
            for (held, new) in held.chunks_exact_mut(kept).zip(inputs.bytes(0).chunks_exact(given)) {
                held.copy_within(taken.., 0);
                held[kept - taken..].copy_from_slice(&new[given - taken..]);
            }
            outputs.bytes(0).copy_from_slice(&held);
            Ok(())
        })
    }

    fn role(&self) -> Role {
        Role::ReadsState
    }
}
