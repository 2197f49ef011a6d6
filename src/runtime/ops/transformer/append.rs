//! Adding the newest keys or values to their cache.

use crate::{
    error::{Result, ensure},
    runtime::{
        graph::{Inputs, Operator, Outputs, Prepared, Role, TensorType, Work, resolve_axis, to_size},
        ops::join::concatenated,
    },
};

/// Joins two tensors along an axis. Inputs: the cache, the new entries, starts?, the least length?.
///
/// With starts, each index of axis 0 keeps only so many of its old entries, and zeros follow its new ones.
#[derive(Clone, Copy)]
pub(crate) struct Append {
    pub axis: i64,
    /// Whether the cache is an input of the model, and it and the output may have [`Room`](crate::runtime::graph::Room).
    pub grows: bool,
}

impl Append {
    pub(crate) fn axis_of(&self, output: &TensorType) -> Result<usize> {
        resolve_axis(self.axis, output.rank())
    }
}

impl Operator for Append {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (mut output, axis, sizes) = concatenated(&[inputs.ty(0)?, inputs.ty(1)?], self.axis)?;
        let (held, new, (blocks, _, inner)) = (sizes[0], sizes[1], output.around(axis));
        let mut starts = vec![held];
        if inputs.has(2) {
            output = output.resized(axis, inputs.size(3)?.max(held))?;
            starts = inputs.ints(2)?.into_iter().map(to_size).collect::<Result<_>>()?;
            let fits = starts.iter().all(|&start| start <= held && start + new <= output.shape[axis]);
            ensure!(fits && starts.len() == output.shape[0], "the lengths do not fit a cache of {held} entries");
        }
        let (entry, total) = (inner * output.dtype.size(), output.shape[axis]);
        let room = inputs.slot(0).room.filter(|room| room.axis == axis);
        let old_pitch = room.map_or(held, |room| room.capacity) * entry;
        let only_adds = total == held + new && starts.iter().all(|&start| start == held);
        if room.is_some_and(|room| room.capacity >= total) && only_adds && new > 0 {
            let kernel = Box::new(move |inputs: &Inputs, outputs: &mut Outputs| {
                for (to, from) in outputs.bytes(0).chunks_mut(old_pitch).zip(inputs.bytes(1).chunks(new * entry)) {
                    to[held * entry..total * entry].copy_from_slice(from);
                }
                Ok(())
            });
            return Ok(Prepared { outputs: vec![output], work: Work::Extend(kernel), scratch: 0 });
        }
        Prepared::new(output, move |inputs, outputs| {
            for (block, to) in outputs.bytes(0).chunks_exact_mut(total * entry).enumerate() {
                let (kept, rest) = to.split_at_mut(starts[block / (blocks / starts.len())] * entry);
                let (added, rest) = rest.split_at_mut(new * entry);
                kept.copy_from_slice(&inputs.bytes(0)[block * old_pitch..][..kept.len()]);
                added.copy_from_slice(&inputs.bytes(1)[block * added.len()..][..added.len()]);
                rest.fill(0);
            }
            Ok(())
        })
    }

    fn role(&self) -> Role {
        Role::Moves
    }
}
