//! Running a model on overlapping windows without computing the overlap again.
//!
//! When an input moves on by some rows, the output of a convolution with no padding along those rows moves on too, and
//! only its newest rows are new. `rules` follows that through a graph for one input shape. Here the nodes that it holds
//! for are given only new rows, and a [`Tail`] puts before them what a window or the rest of the graph needs of the old.
//!
//! Every row that the rest of the graph reads depends on the present window alone. So once a whole window has been fed,
//! nothing remains of earlier ones, and starting afresh needs no reset.

mod rules;
#[cfg(all(test, feature = "all-ops"))]
mod tests;

use std::sync::Arc;

pub(crate) use rules::Motion;
use rules::{Sliding, follow};

use crate::runtime::{
    executor::{Probe, probe},
    graph::{Graph, Node, Role, TensorType, ValueId},
    ops::{conv::Conv, shape::Reshape, tail::Tail},
};

/// The graph whose only input takes the newest rows of a window of type `window`, and whose outputs are those of the
/// whole window. `None` if no convolution would be spared any work.
pub(crate) fn slide(graph: &Graph, window: &TensorType, motion: Motion) -> Option<Graph> {
    let &[input] = &graph.inputs[..] else { return None };
    let whole = probe(graph, &[Some(window.clone())], 0);
    let mut builder = Builder::new(graph, &whole);
    builder.motions[input.index()] = Some(motion);
    let (mut rest, mut saves) = (Vec::new(), false);
    for node in &graph.nodes {
        match follow(node, &builder.graph, &whole, &builder.motions) {
            None if builder.fold(node) => {}
            Some(sliding) => {
                saves |= node.is::<Conv>();
                builder.add(node, &sliding)?;
            }
            None => rest.push(node.clone()),
        }
    }
    if !saves || graph.role() > Role::Computes {
        return None;
    }
    // Every `Tail` comes before the rest, whose shapes may depend on the data, so that none is planned a second time.
    for id in rest.iter_mut().flat_map(|node| &mut node.inputs) {
        *id = builder.whole_value(*id)?;
    }
    let outputs = graph.outputs.iter().map(|&id| builder.whole_value(id)).collect::<Option<_>>()?;
    let mut newest = window.shape.to_vec();
    newest[motion.axis] = motion.step;
    let Builder { graph: mut slid, motions, .. } = builder;
    confirm(&slid, window.with_shape(&newest).ok()?, &whole, &motions)?;
    slid.nodes.extend(rest);
    slid.outputs = outputs;
    Some(slid)
}

/// Holds the shapes that the kernels give against those that the rules foresaw.
fn confirm(slid: &Graph, input: TensorType, whole: &Probe, motions: &[Option<Motion>]) -> Option<()> {
    let found = probe(slid, &[Some(input)], 0);
    let agrees = |((motion, whole), found): ((&Option<Motion>, _), _)| {
        motion.is_none_or(|motion| Some(motion.newest(whole)) == found)
    };
    let shapes = found.slots.iter().map(|slot| Some(slot.ty.shape.to_vec()));
    let is_right = motions.iter().zip(whole.slots.iter().map(|slot| &slot.ty)).zip(shapes).all(agrees);
    (found.failures.is_empty() && is_right).then_some(())
}

struct Builder<'a> {
    graph: Graph,
    whole: &'a Probe,
    /// For each value of the first graph that holds only its newest rows in this one.
    motions: Vec<Option<Motion>>,
    /// The values that have been put together again.
    rebuilt: Vec<Option<ValueId>>,
}

impl<'a> Builder<'a> {
    fn new(graph: &Graph, whole: &'a Probe) -> Self {
        let values = graph.constants.len();
        let graph = Graph { constants: graph.constants.clone(), inputs: graph.inputs.clone(), ..Graph::default() };
        Self { graph, whole, motions: vec![None; values], rebuilt: vec![None; values] }
    }

    /// Makes constants of what follows from constants and from the shapes of moving values, which change here. Nothing
    /// else is taken from the probe, since it guesses the sizes that depend on the data.
    fn fold(&mut self, node: &Node) -> bool {
        let is_exact = |id: &ValueId| {
            *id == ValueId::NONE || self.graph.tensor(*id).is_some() || self.motions[id.index()].is_some()
        };
        let fixed: Option<Vec<_>> = node.outputs.iter().map(|id| self.whole.slots[id.index()].fixed()).collect();
        let Some(tensors) = fixed.filter(|_| node.inputs.iter().all(is_exact)) else { return false };
        node.outputs.iter().zip(tensors).for_each(|(id, tensor)| self.graph.constants[id.index()] = Some(tensor));
        true
    }

    fn add(&mut self, node: &Node, sliding: &Sliding) -> Option<()> {
        let (mut node, output) = (node.clone(), node.outputs[0]);
        self.graph.origin = node.origin.clone();
        if let Some(rows) = sliding.reads {
            node.inputs[0] = self.tail(node.inputs[0], rows)?;
        }
        if sliding.reshapes {
            let shape: Vec<_> = sliding.motion.newest(self.whole.ty(output)?).iter().map(|&size| size as i64).collect();
            node.op = Arc::new(Reshape::default());
            node.inputs = vec![node.inputs[0], self.graph.ints(&shape)];
        }
        self.graph.nodes.push(node);
        self.motions[output.index()] = Some(sliding.motion);
        Some(())
    }

    fn tail(&mut self, id: ValueId, rows: usize) -> Option<ValueId> {
        let Motion { axis, step } = self.motions[id.index()]?;
        Some(if rows == step { id } else { self.graph.add(Tail { axis, rows }, &[id]) })
    }

    fn whole_value(&mut self, id: ValueId) -> Option<ValueId> {
        let Some(motion) = self.motions[id.index()] else { return Some(id) };
        if self.rebuilt[id.index()].is_none() {
            self.rebuilt[id.index()] = self.tail(id, self.whole.ty(id)?.shape[motion.axis]);
        }
        self.rebuilt[id.index()]
    }
}
