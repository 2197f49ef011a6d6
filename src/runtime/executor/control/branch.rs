//! Running one of two branches.

use super::{Frame, If, is_true, likely, run_within};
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
            let frame = frames[side].get_or_insert_with(|| Frame::new(branches[side].clone(), 0));
            run_within(frame, inputs, arguments[side].clone(), outputs)
        })
    }

    fn takes_any_shape(&self) -> bool {
        true
    }

    fn role(&self) -> Role {
        self.branches[0].role().max(self.branches[1].role())
    }

    fn subgraphs(&self) -> Vec<&Graph> {
        self.branches.iter().map(|branch| &**branch).collect()
    }
}
