//! One kernel in the place of several operators, for the inputs that it is confirmed for.

use std::sync::Arc;

use super::{Frame, run_within};
use crate::{
    error::{ErrorKind, Result},
    runtime::{
        executor::probe,
        graph::{Graph, Inputs, Operator, Prepared},
    },
};

/// A rewrite sees no types and no sizes. So the operators that it replaces stay, and run where `kernel` refuses its
/// inputs: on doubles, say, or on an unusual broadcast. They also give the error, if there is one.
pub(crate) struct Fused {
    /// It must refuse whatever it does not compute just as `plain` does.
    pub kernel: Arc<dyn Operator>,
    /// It has the same inputs, and one output.
    pub plain: Arc<Graph>,
}

impl Operator for Fused {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        match self.kernel.prepare(inputs) {
            Err(error) if error.kind() != ErrorKind::Limit => {}
            confirmed => return confirmed,
        }
        let likely = inputs.probe.and_then(|length| {
            let types: Vec<_> = (0..inputs.len()).map(|index| inputs.ty(index).ok().cloned()).collect();
            probe(&self.plain, &types, length).ty(self.plain.outputs[0]).cloned()
        });
        let mut frame = Frame::new(self.plain.clone(), 0);
        Prepared::resizing(likely.into_iter().collect(), move |inputs, outputs| {
            run_within(&mut frame, inputs, 0..inputs.len(), outputs)
        })
    }
}
