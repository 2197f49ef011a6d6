//! How a translation adds a branch or a loop to a graph.

use std::sync::Arc;

use super::{If, Loop};
use crate::{
    error::{Result, ensure, over_limit},
    runtime::graph::{Closure, Graph, MAX_DEPTH, ValueId},
};

fn check_subgraph(graph: &Graph) -> Result<()> {
    ensure!(!graph.outputs.contains(&ValueId::NONE), "a subgraph lacks one of its outputs");
    graph.check_size()?;
    if graph.depth() >= MAX_DEPTH {
        return Err(over_limit!("loops and branches nest past the limit of {MAX_DEPTH} levels"));
    }
    Ok(())
}

/// Adds a branch on `condition`. The closures have no parameters.
pub(crate) fn if_else(graph: &mut Graph, condition: ValueId, yes: Closure, no: Closure) -> Result<Vec<ValueId>> {
    let count = yes.graph.outputs.len();
    ensure!(count == no.graph.outputs.len(), "the two branches have different numbers of outputs");
    check_subgraph(&yes.graph).and(check_subgraph(&no.graph))?;
    let inputs = [&[condition], &yes.captures[..], &no.captures].concat();
    Ok(graph.add_many(If { branches: [Arc::new(yes.graph), Arc::new(no.graph)] }, &inputs, count))
}

/// Adds a [`Loop`]. The body's parameters are the carried values.
pub(crate) fn repeat(graph: &mut Graph, start: ValueId, initial: &[ValueId], body: Closure) -> Result<Vec<ValueId>> {
    let inputs = [&[start], initial, &body.captures].concat();
    let count = body.graph.outputs.len();
    let fits = count > initial.len() && body.graph.inputs.len() + 1 == inputs.len();
    ensure!(fits, "the loop's body does not take and give its {} variables", initial.len());
    check_subgraph(&body.graph)?;
    Ok(graph.add_many(Loop { body: Arc::new(body.graph), carried: initial.len() }, &inputs, count - 1))
}

/// Adds nodes that compute some values from others: a loop's condition or body.
pub(crate) type Builder<'a> = &'a mut dyn FnMut(&mut Graph, &[ValueId]) -> Result<Vec<ValueId>>;

/// Adds `while condition(values) { values = body(values) }`.
pub(crate) fn while_loop(
    graph: &mut Graph,
    initial: &[ValueId],
    condition: Builder,
    body: Builder,
) -> Result<Vec<ValueId>> {
    let origin = graph.origin.clone();
    let start = condition(graph, initial)?;
    let (first, parameters) = (graph.nodes.len(), graph.values(initial.len()));
    let next = body(graph, &parameters)?;
    ensure!(next.len() == initial.len(), "the loop's body gives {} values for {}", next.len(), initial.len());
    let go_on = condition(graph, &next)?;
    ensure!(start.len() == 1 && go_on.len() == 1, "a loop's condition must give one value");
    let body = graph.split_off(first, &parameters, &[go_on, next].concat());
    graph.origin = origin;
    repeat(graph, start[0], initial, body)
}
