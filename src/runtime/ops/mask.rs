//! The mask of a batch's lengths, without the list of positions that a graph compares them with.

use super::broadcast::{Broadcasting, broadcast_shapes};
use crate::{
    error::{Result, ensure},
    runtime::graph::{DataType, Inputs, Operator, Prepared, TensorType, to_size},
};

/// `position < length`, for positions from 0 along the last of `rank` axes. Inputs: their count; integers.
#[derive(Clone, Copy)]
pub(crate) struct LengthMask {
    pub rank: usize,
    /// For `position >= length`.
    pub inverted: bool,
}

impl Operator for LengthMask {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (count, lengths, inverted) = (to_size(inputs.int(0)?.max(0))?, inputs.integer(1)?, self.inverted);
        let own = inputs.ty(0)?.dtype;
        ensure!(own == lengths.dtype, "the types {own} and {} differ", lengths.dtype);
        let positions = [vec![1; self.rank - 1], vec![count]].concat();
        let output = TensorType::new(DataType::Bool, &broadcast_shapes(&positions, &lengths.shape)?)?;
        let walk = Broadcasting::new([&positions, &lengths.shape], &output.shape);
        Prepared::new(output, move |inputs, outputs| {
            walk.for_each_piece(usize::MAX, |[position, length], first, len| {
                let row = &mut outputs.bytes(0)[first..][..len];
                let length = |index: usize| inputs.element::<i64>(1, length + index * walk.columns.steps[1]);
                if walk.columns.steps == [1, 0] {
                    let (within, past) = row.split_at_mut(length(0).clamp(0, len as i64) as usize);
                    within.fill(u8::from(!inverted));
                    return past.fill(u8::from(inverted));
                }
                for (index, slot) in row.iter_mut().enumerate() {
                    let position = position + index * walk.columns.steps[0];
                    *slot = u8::from(((position as i64) < length(index)) != inverted);
                }
            });
            Ok(())
        })
    }
}
