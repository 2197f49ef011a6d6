//! The choice between two tensors, element by element.

use super::{
    broadcast::{Broadcasting, broadcast_shapes},
    copy::copy_run,
};
use crate::{
    error::Result,
    runtime::graph::{DataType, Inputs, Operator, Prepared, elements, elements_mut},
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
                if size == size_of::<u32>() && steps[0] == 1 {
                    let [yes, no] = [1, 2].map(|side| (&elements(from[side])[starts[side]..], steps[side]));
                    return choose_words(&from[0][starts[0]..], yes, no, &mut elements_mut(to)[first..][..len]);
                }
                for (index, slot) in to[first * size..][..len * size].chunks_exact_mut(size).enumerate() {
                    let side = if from[0][starts[0] + index * steps[0]] != 0 { 1 } else { 2 };
                    copy_run(slot, &from[side][(starts[side] + index * steps[side]) * size..][..size]);
                }
            });
            Ok(())
        })
    }
}

/// A row of 32-bit elements, in loops without branches. Each side has a step of 1, or of 0 for one value.
fn choose_words(conditions: &[u8], (yes, yes_step): (&[u32], usize), (no, no_step): (&[u32], usize), to: &mut [u32]) {
    #[inline(always)]
    fn choose(to: &mut [u32], conditions: &[u8], pairs: impl Iterator<Item = (u32, u32)>) {
        for ((slot, &condition), (yes, no)) in to.iter_mut().zip(conditions).zip(pairs) {
            let mask = u32::from(condition != 0).wrapping_neg();
            *slot = (yes & mask) | (no & !mask);
        }
    }
    let (one_yes, one_no) = (yes[0], no[0]);
    match (yes_step, no_step) {
        (1, 1) => choose(to, conditions, yes.iter().copied().zip(no.iter().copied())),
        (1, _) => choose(to, conditions, yes.iter().map(|&yes| (yes, one_no))),
        (_, 1) => choose(to, conditions, no.iter().map(|&no| (one_yes, no))),
        _ => choose(to, conditions, conditions.iter().map(|_| (one_yes, one_no))),
    }
}
