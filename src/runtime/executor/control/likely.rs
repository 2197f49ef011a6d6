//! The types that a branch or a loop is likely to give, so that a probe can go on past it.

use super::{If, Loop, is_true};
use crate::{
    error::{ErrorKind, Result},
    runtime::{
        executor::{Probe, probe},
        graph::{Graph, Inputs, LIKELY_COUNT, TensorType},
    },
};

/// Following nested loops twice at every level would take exponential time.
const DEEPEST_FOLLOWED_TWICE: usize = 4;

fn input_types(inputs: &Inputs) -> Result<Vec<Option<TensorType>>> {
    (0..inputs.len()).map(|index| inputs.ty(index).cloned().map(Some)).collect()
}

fn output_types(graph: &Graph, found: &Probe) -> Option<Vec<TensorType>> {
    graph.outputs.iter().map(|&id| found.ty(id).cloned()).collect()
}

/// The error of the first node that has no kernel for its types.
fn check_supported(graph: &Graph, found: &Probe) -> Result<()> {
    let refusal = found.failures.iter().find(|(_, error)| error.kind() == ErrorKind::Unsupported);
    refusal.map_or(Ok(()), |(node, error)| Err(error.clone().within(&graph.nodes[*node].origin)))
}

/// Those of the first branch that can be followed. None outside a probe.
pub(super) fn of_branches(op: &If, inputs: &Inputs) -> Result<Vec<TensorType>> {
    let types = input_types(inputs)?;
    let Some(length) = inputs.probe else { return Ok(Vec::new()) };
    if let Some(condition) = inputs.fixed(0) {
        // The guessed sizes chose this branch. Real ones may never do so, so what it lacks is no reason to refuse.
        let side = usize::from(!is_true(&condition.ty, condition.bytes())?);
        let found = probe(&op.branches[side], &types[op.arguments(side)], length);
        return Ok(output_types(&op.branches[side], &found).unwrap_or_default());
    }
    let mut likely = None;
    for (side, branch) in op.branches.iter().enumerate() {
        let found = probe(branch, &types[op.arguments(side)], length);
        check_supported(branch, &found)?;
        likely = likely.or_else(|| output_types(branch, &found));
    }
    Ok(likely.unwrap_or_default())
}

/// Those of a loop whose carried types settle after the first iteration. None outside a probe.
pub(super) fn of_loop(op: &Loop, inputs: &Inputs) -> Result<Vec<TensorType>> {
    let mut arguments = input_types(inputs)?.split_off(1);
    let Some(length) = inputs.probe else { return Ok(Vec::new()) };
    let attempts = if op.body.depth() > DEEPEST_FOLLOWED_TWICE { 1 } else { 2 };
    for _ in 0..attempts {
        let found = probe(&op.body, &arguments, length);
        check_supported(&op.body, &found)?;
        let Some(mut results) = output_types(&op.body, &found) else { break };
        // The first says whether to go on.
        results.remove(0);
        let (carried, collected) = results.split_at_mut(op.carried);
        if arguments.iter().zip(&*carried).all(|(before, after)| before.as_ref() == Some(after)) {
            collected.iter_mut().for_each(|ty| ty.shape.insert(0, LIKELY_COUNT));
            return Ok(results);
        }
        arguments.iter_mut().zip(carried).for_each(|(before, after)| *before = Some(after.clone()));
    }
    Ok(Vec::new())
}
