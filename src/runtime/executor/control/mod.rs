//! Branches and loops.

mod branch;
mod build;
mod likely;
mod repeat;

use std::{ops::Range, sync::Arc};

#[allow(unused_imports, reason = "each format uses some of them")]
pub(crate) use build::{if_else, repeat, while_loop};

use super::Frame;
use crate::{
    error::{Result, ensure},
    runtime::graph::{Budget, DataType, Graph, Inputs, TensorType, numbers::Wide},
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

pub(super) fn is_true(ty: &TensorType, bytes: &[u8]) -> Result<bool> {
    ensure!(bytes.len() == ty.dtype.size(), "a condition must be one value, not {ty}");
    Ok(if ty.dtype == DataType::Bool { bytes[0] != 0 } else { f64::get(ty.dtype, bytes, 0) != 0.0 })
}

/// Sets some of a frame's inputs. Its input 0 is the node's input `first`.
fn pass(inputs: &Inputs, first: usize, frame: &mut Frame, range: Range<usize>, budget: &Budget) -> Result<()> {
    range.into_iter().try_for_each(|index| {
        frame.set_input(index, &inputs.slot(first + index).ty, inputs.bytes(first + index), budget)
    })
}
