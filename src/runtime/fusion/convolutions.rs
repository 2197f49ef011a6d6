//! Rewrites the convolutions that look like an STFT so that their frames can be traced. It holds at every size.

use std::sync::Arc;

use super::propose::transformed_input;
use crate::runtime::{
    executor::{Probe, probe},
    graph::{Graph, Node, ValueId},
    ops::{
        conv::Conv,
        shape::{Identity, Reshape, Squeeze, Unsqueeze},
        slice::Transpose,
        window::{PadForWindows, Padding, Sliding},
    },
};

/// More than any front end has.
const MOST_CONVOLUTIONS: usize = 64;

/// Gives each its padding as a node of its own, and makes those of the cosines and of the sines read one tensor, where
/// the file has a copy for each. `found` is a probe of the graph, and so is the result.
pub(super) fn expose_frames(graph: &mut Graph, found: Probe, length: usize) -> Probe {
    let is_stft =
        |node: &Node| node.is::<Conv>() && transformed_input(node, &|id| graph.tensor(id).cloned()) == Some(0);
    let chosen = (0..graph.nodes.len()).filter(|&index| is_stft(&graph.nodes[index]));
    let chosen: Vec<_> = chosen.take(MOST_CONVOLUTIONS).collect();
    if chosen.is_empty() {
        return found;
    }
    let (before, producers) = (graph.clone(), graph.producers());
    let mut inputs = Vec::<(ValueId, PadForWindows, ValueId)>::new();
    graph.nodes.clear();
    for (index, mut node) in before.nodes.iter().cloned().enumerate() {
        let conv = node.op::<Conv>().filter(|_| chosen.contains(&index));
        if let Some((conv, weights)) = conv.zip(before.tensor(node.input(1))) {
            let (input, kernel) = (node.input(0), weights.ty.shape[..weights.ty.rank() - 2].to_vec());
            let padding = PadForWindows { kernel, sliding: conv.sliding.clone() };
            let mut earlier = inputs.iter().filter(|(_, other, _)| *other == padding);
            let shared = earlier.find(|(other, ..)| are_copies(&before, &producers, [input, *other], 0));
            graph.origin = node.origin.clone();
            let padded = match shared {
                Some(&(_, _, padded)) => padded,
                None if padding.does_nothing() => input,
                None => graph.add(padding.clone(), &[input]),
            };
            inputs.push((input, padding, padded));
            let mut unpadded = conv.ending_in(conv.clamp, conv.pool.clone());
            unpadded.sliding = Sliding { padding: Padding::Valid, ..unpadded.sliding };
            (node.op, node.inputs[0]) = (Arc::new(unpadded), padded);
        }
        graph.nodes.push(node);
    }
    graph.prune(true);
    probe(graph, &Vec::from_iter(graph.inputs.iter().map(|&id| found.ty(id).cloned())), length)
}

/// Whether two values are the same rearrangement of one tensor.
fn are_copies(graph: &Graph, producers: &[Option<usize>], [a, b]: [ValueId; 2], depth: usize) -> bool {
    const DEEPEST: usize = 6;
    if a == b || graph.tensor(a).is_some_and(|tensor| Some(tensor) == graph.tensor(b)) {
        return true;
    }
    let [Some(a), Some(b)] = [a, b].map(|id| producers[id.index()].map(|index| &graph.nodes[index])) else {
        return false;
    };
    let zero_copies = |node: &Node| node.op::<Reshape>().map(|reshape| reshape.zero_copies);
    let kind = |node: &Node| {
        (
            [node.is::<Transpose>(), node.is::<Unsqueeze>(), node.is::<Squeeze>(), node.is::<Identity>()],
            zero_copies(node),
        )
    };
    let same_operator = kind(a) == kind(b) && kind(a) != ([false; 4], None);
    let same_input = |index| are_copies(graph, producers, [a.input(index), b.input(index)], depth + 1);
    depth < DEEPEST && same_operator && same_input(0) && same_input(1)
}
