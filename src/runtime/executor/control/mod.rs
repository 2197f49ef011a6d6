//! Nodes that run a subgraph: branches, loops, and fused operators where their kernel does not fit.

mod branch;
mod build;
mod fused;
mod likely;
mod repeat;

use std::{ops::Range, sync::Arc};

#[allow(unused_imports, reason = "each format uses some of them")]
pub(crate) use build::{if_else, repeat, while_loop};
pub(crate) use fused::Fused;

use super::Frame;
use crate::{
    error::{Result, ensure},
    runtime::graph::{Budget, DataType, Graph, Inputs, Outputs, TensorType, numbers::Wide},
};

/// Inputs: a condition, the inputs of the first branch, then those of the second. The first runs if it is true.
pub(crate) struct If {
    pub branches: [Arc<Graph>; 2],
}

/// Inputs: whether to start, then the body's inputs, of which the first `carried` change with each iteration.
///
/// The body gives whether to go on, the next carried values, and any values to collect. The loop gives the last
/// carried values, and each collected value stacked along a new first axis.
pub(crate) struct Loop {
    pub body: Arc<Graph>,
    pub carried: usize,
}

impl If {
    /// Which of the node's inputs go to a branch.
    pub(crate) fn arguments(&self, side: usize) -> Range<usize> {
        let first = 1 + side * self.branches[0].inputs.len();
        first..first + self.branches[side].inputs.len()
    }
}

pub(crate) fn is_true(ty: &TensorType, bytes: &[u8]) -> Result<bool> {
    ensure!(bytes.len() == ty.dtype.size(), "a condition must be one value, not {ty}");
    Ok(if ty.dtype == DataType::Bool { bytes[0] != 0 } else { f64::get(ty.dtype, bytes, 0) != 0.0 })
}

/// Lends a frame some of its inputs. Its input 0 is the node's input `first`.
fn lend(inputs: &Inputs, first: usize, frame: &mut Frame, range: Range<usize>, budget: &Budget) -> Result<()> {
    range
        .filter(|index| inputs.has(first + index))
        .try_for_each(|index| frame.borrow(index, inputs, first + index, budget))
}

/// Runs a subgraph on the node's inputs in `range`, and gives its outputs as the node's.
pub(crate) fn run_within(frame: &mut Frame, inputs: &Inputs, range: Range<usize>, outputs: &mut Outputs) -> Result<()> {
    lend(inputs, range.start, frame, 0..range.len(), &outputs.context.budget)?;
    frame.run(Some(inputs), outputs.context)?;
    (0..outputs.tensors.len()).try_for_each(|index| {
        let (ty, bytes) = frame.output(index, inputs);
        outputs.set(index, ty, bytes)
    })
}
