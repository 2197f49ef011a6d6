//! Lets a decoder's caches grow in place: joins become [`Append`], and a merged decoder becomes its two graphs.

use std::sync::Arc;

use super::attention_of;
use crate::runtime::{
    executor::control::If,
    graph::{Graph, Node, Role, ValueId},
    ops::{join::Concat, transformer::Append},
};

/// The graph for each value of the input that chooses between a decoder's first step and its later ones.
#[derive(Clone)]
pub(crate) struct Branches {
    pub chosen_by: usize,
    /// For true, and for false. They have the model's own inputs and outputs.
    pub sides: [Branch; 2],
}

#[derive(Clone)]
pub(crate) struct Branch {
    pub graph: Arc<Graph>,
    /// For each input, whether this side reads it.
    pub needs: Vec<bool>,
}

pub(crate) fn prepare_decoding(mut graph: Graph) -> (Graph, Option<Branches>) {
    if !cfg!(feature = "op-transformer") {
        return (graph, None);
    }
    let branches = graph.nodes.iter().enumerate().find_map(|(index, node)| {
        let mut attends = false;
        node.op::<If>()?
            .branches
            .iter()
            .for_each(|side| side.visit(&mut |_, node| attends |= attention_of(node).is_some()));
        let chosen_by = graph.inputs.iter().position(|&id| attends && id == node.input(0))?;
        Some(Branches { chosen_by, sides: [branch(&graph, index, 0)?, branch(&graph, index, 1)?] })
    });
    grow_caches(&mut graph);
    (graph, branches)
}

/// The graph with one side of the `If` at this index in its place.
fn branch(whole: &Graph, index: usize, side: usize) -> Option<Branch> {
    let (mut graph, node) = (whole.clone(), &whole.nodes[index]);
    let (op, later) = (node.op::<If>()?, graph.nodes.split_off(index).split_off(1));
    let results = graph.inline(&op.branches[side], &node.inputs[op.arguments(side)]).ok()?;
    let renamed = |id: &mut ValueId| *id = node.outputs.iter().position(|own| own == id).map_or(*id, |at| results[at]);
    for mut node in later {
        node.inputs.iter_mut().for_each(renamed);
        graph.nodes.push(node);
    }
    graph.outputs.iter_mut().for_each(renamed);
    graph.prune(true);
    grow_caches(&mut graph);
    let uses = graph.use_counts();
    Some(Branch { needs: graph.inputs.iter().map(|id| uses[id.index()] > 0).collect(), graph: Arc::new(graph) })
}

/// A cache is an input that is only joined with new entries, to a value that only attention reads.
fn grow_caches(graph: &mut Graph) {
    let mut plain_reads = vec![0; graph.constants.len()];
    for node in graph.nodes.iter().filter(|node| node.op.role() != Role::Measures) {
        let takes_room = |input: usize| matches!(input, 1 | 2) && attention_of(node).is_some();
        node.inputs
            .iter()
            .enumerate()
            .filter(|&(input, _)| !takes_room(input))
            .for_each(|(_, id)| plain_reads[id.index()] += 1);
    }
    let (uses, mut is_input, mut is_output) =
        (graph.use_counts(), vec![false; plain_reads.len()], vec![false; plain_reads.len()]);
    graph.inputs.iter().for_each(|id| is_input[id.index()] = true);
    graph.outputs.iter().for_each(|id| is_output[id.index()] = true);
    for index in 0..graph.nodes.len() {
        let node = &graph.nodes[index];
        let (Some(axis), &[joined]) = (axis_of_join(graph, node), &node.outputs[..]) else { continue };
        let (past, joined) = (node.input(0).index(), joined.index());
        if is_input[past]
            && !is_output[past]
            && plain_reads[past] == 1
            && is_output[joined]
            && plain_reads[joined] == 0
            && uses[joined] > 1
        {
            let node = &mut graph.nodes[index];
            node.inputs.truncate(if node.is::<Concat>() { 2 } else { 4 });
            node.op = Arc::new(Append { axis, grows: true });
        }
    }
}

fn axis_of_join(graph: &Graph, node: &Node) -> Option<i64> {
    match node.inputs[..] {
        [_, _, axis] if node.is::<Concat>() => graph.tensor(axis).filter(|axis| axis.ty.len() == 1)?.ints()?.pop(),
        _ => node.op::<Append>().map(|append| append.axis),
    }
}
