//! Running one of two branches.

use super::{Frame, If, is_true, likely, pass};
use crate::{
    error::Result,
    runtime::graph::{Graph, Inputs, Operator, Prepared, Role},
};

impl Operator for If {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let likely = likely::of_branches(self, inputs)?;
        let (branches, mut frames) = (self.branches.clone(), [None, None]);
        let arguments = [0, 1].map(|side| self.arguments(side));
        Prepared::resizing(likely, move |inputs, outputs| {
            let side = usize::from(!is_true(&inputs.slot(0).ty, inputs.bytes(0))?);
            let (first, count) = (arguments[side].start, arguments[side].len());
            let frame = frames[side].get_or_insert_with(|| Frame::new(branches[side].clone(), count));
            pass(inputs, first, frame, 0..count, &outputs.context.budget)?;
            frame.run(outputs.context)?;
            (0..outputs.tensors.len()).try_for_each(|index| {
                let (ty, bytes) = frame.output(index);
                outputs.set(index, ty, bytes)
            })
        })
    }

    fn role(&self) -> Role {
        self.branches[0].role().max(self.branches[1].role())
    }

    fn subgraphs(&self) -> Vec<&Graph> {
        self.branches.iter().map(|branch| &**branch).collect()
    }
}
