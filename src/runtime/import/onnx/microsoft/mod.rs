//! The operators that ONNX Runtime's optimiser and quantisers write. Most are a few of ONNX's own in one node.

pub(super) mod attention;
pub(super) mod blocks;
pub(super) mod fused;
pub(super) mod quantized;

use super::call::Call;
use crate::{
    error::{Result, unsupported},
    runtime::graph::ValueId,
};

/// Refuses the node if it has any of these inputs, each given with its name.
fn refuse_inputs(call: &Call, inputs: &[(usize, &str)]) -> Result<()> {
    let given = inputs.iter().find(|(index, _)| call.inputs.get(*index).is_some_and(|&id| id != ValueId::NONE));
    given.map_or(Ok(()), |(_, name)| Err(unsupported!("the input `{name}` is not supported")))
}
