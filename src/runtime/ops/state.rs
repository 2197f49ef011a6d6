//! Variables, which live in the session from one run to the next.

use crate::{
    error::{Result, invalid},
    runtime::graph::{Inputs, Operator, Prepared, Role, TensorType},
};

/// Inputs: none.
pub(crate) struct ReadVariable {
    pub index: usize,
    /// The type that the model declares, to describe what follows before any run.
    pub likely: Option<TensorType>,
}

impl Operator for ReadVariable {
    fn prepare(&self, _: &Inputs) -> Result<Prepared> {
        let index = self.index;
        Prepared::resizing(self.likely.iter().cloned().collect(), move |_, outputs| {
            let variable = outputs.context.variables.get(index).filter(|variable| variable.is_set());
            let variable = variable.ok_or_else(|| invalid!("the variable is read before it has a value"))?;
            let budget = &outputs.context.budget;
            outputs.tensors.iter_mut().try_for_each(|output| output.set(&variable.ty, variable.bytes(), budget))
        })
    }

    fn role(&self) -> Role {
        Role::ReadsState
    }
}

/// Sets the variable of this index, and gives nothing. Inputs: the value.
pub(crate) struct WriteVariable(pub usize);

impl Operator for WriteVariable {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (index, ty) = (self.0, inputs.ty(0)?.clone());
        Prepared::resizing(Vec::new(), move |inputs, outputs| {
            let variable = outputs.context.variables.get_mut(index).ok_or_else(|| invalid!("no such variable"))?;
            variable.set(&ty, inputs.bytes(0), &outputs.context.budget)
        })
    }

    fn role(&self) -> Role {
        Role::WritesState
    }
}
