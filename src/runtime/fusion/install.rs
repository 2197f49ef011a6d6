//! Puts one operator in the place of each proposed region, in a graph and in its branches and loops.

use std::{collections::HashMap, sync::Arc};

use super::{
    convolutions::expose_frames,
    fused::FusedRegion,
    propose::{Proposal, Survey, transformed_input},
    words,
};
use crate::{
    error::Result,
    runtime::{
        executor::{
            Probe,
            control::{If, Loop},
            probe,
        },
        graph::{Closure, FrontEndInfo, Graph, Inputs, Node, Operator, Origin, Prepared, Role, Work},
        ops::signal::{AudioSpectrogram, Mfcc},
    },
};

/// A search follows much of a graph, so a file with a great many FFTs must not get one for each.
const MOST_SEARCHES: usize = 32;

struct Fuser {
    /// The guessed length, for the probes of subgraphs.
    length: usize,
    searches: usize,
    described: Vec<FrontEndInfo>,
}

/// `found` is a probe of the graph at the guessed `length`.
pub(crate) fn fuse_front_ends(graph: &mut Graph, found: Probe, length: usize) -> Vec<FrontEndInfo> {
    let mut fuser = Fuser { length, searches: 0, described: Vec::new() };
    fuser.fuse(graph, found);
    fuser.described
}

fn origin(name: &str) -> Arc<Origin> {
    Arc::new(Origin { name: name.into(), operator: "native front end".into(), features: Vec::new() })
}

/// Whether a graph or one within it has a node that a front end could be built around.
pub(super) fn may_have_front_end(graph: &Graph) -> bool {
    let mut found = false;
    graph.visit(&mut |owner, node| {
        found |= node.is::<AudioSpectrogram>() || transformed_input(node, &|id| owner.tensor(id).cloned()).is_some();
    });
    found
}

impl Fuser {
    fn fuse(&mut self, graph: &mut Graph, found: Probe) {
        let found = expose_frames(graph, found, self.length);
        let (mut survey, mut regions) = (Survey::new(graph, &found), Vec::<(Proposal, Node)>::new());
        for anchor in survey.anchors() {
            if self.searches < MOST_SEARCHES && regions.iter().all(|(earlier, _)| !earlier.nodes.contains(&anchor.0)) {
                self.searches += 1;
                let proposal = survey.propose(anchor, 1).pop();
                regions.extend(proposal.and_then(|proposal| fused_node(graph, &found, proposal)));
            }
        }
        let describe = |(proposal, node): &(Proposal, Node)| words::describe(&node.origin.name, proposal);
        self.described.extend(regions.iter().map(describe));
        if cfg!(feature = "op-control-flow") {
            graph.nodes.iter_mut().for_each(|node| self.fuse_within(node, &found));
        }
        replace(graph, regions);
        join_spectrograms(graph);
        graph.prune(true);
        let spectrograms = graph.nodes.iter().filter_map(|node| Some((&node.origin.name, node.op()?)));
        self.described.extend(spectrograms.map(|(name, op)| words::describe_spectrogram(name, op)));
    }

    fn fuse_within(&mut self, node: &mut Node, found: &Probe) {
        if !node.op.subgraphs().into_iter().any(may_have_front_end) {
            return;
        }
        let types: Vec<_> = node.inputs.iter().map(|&id| found.ty(id).cloned()).collect();
        let mut fused = |subgraph: &Graph, arguments| {
            let mut subgraph = subgraph.clone();
            let found = probe(&subgraph, arguments, self.length);
            self.fuse(&mut subgraph, found);
            Arc::new(subgraph)
        };
        if let Some(op) = node.op::<If>() {
            let branches = [0, 1].map(|side| fused(&op.branches[side], &types[op.arguments(side)]));
            node.op = Arc::new(If { branches });
        } else if let Some(Loop { body, carried }) = node.op() {
            node.op = Arc::new(Loop { body: fused(body, &types[1..]), carried: *carried });
        }
    }
}

/// The node for a region, if it confirms the region at the guessed size as a session would.
fn fused_node(graph: &Graph, found: &Probe, proposal: Proposal) -> Option<(Proposal, Node)> {
    let nodes = proposal.nodes.iter().map(|&index| graph.nodes[index].clone()).collect();
    let Closure { graph: region, captures } = graph.enclose(nodes, &[proposal.signal], &[proposal.result]);
    let (op, inputs) = (FusedRegion::new(region, proposal.hop), [&[proposal.signal], &captures[..]].concat());
    op.is_confirmed(&Inputs::new(&found.slots, &inputs, Default::default(), None)).then_some(())?;
    let origin = origin(&graph.nodes[proposal.anchor].origin.name);
    let node = Node { op: Arc::new(op), inputs, outputs: vec![proposal.result], origin };
    Some((proposal, node))
}

/// The old nodes stay for as long as something else reads their elements, such as the energy of the frames, or their
/// shapes.
fn replace(graph: &mut Graph, regions: Vec<(Proposal, Node)>) {
    let mut replaced = vec![false; graph.nodes.len()];
    regions.iter().flat_map(|(proposal, _)| &proposal.nodes).for_each(|&index| replaced[index] = true);
    let mut by_result: HashMap<_, _> = regions.into_iter().map(|(proposal, node)| (proposal.result, node)).collect();
    let mut is_spare = Vec::new();
    for (mut node, replaced) in std::mem::take(&mut graph.nodes).into_iter().zip(replaced) {
        let fused = node.outputs.first().and_then(|result| by_result.remove(result));
        if fused.is_some() {
            node.outputs[0] = graph.value();
        }
        is_spare.push(replaced);
        graph.nodes.extend([node].into_iter().chain(fused));
        is_spare.resize(graph.nodes.len(), false);
    }

    let mut is_read = vec![false; graph.constants.len()];
    graph.outputs.iter().for_each(|id| is_read[id.index()] = true);
    for (node, is_spare) in graph.nodes.iter_mut().zip(is_spare).rev() {
        if is_spare && node.outputs.iter().all(|id| !is_read[id.index()]) {
            node.op = Arc::new(ShapesOnly(node.op.clone()));
        } else if node.op.role() != Role::Measures {
            node.inputs.iter().for_each(|id| is_read[id.index()] = true);
        }
    }
}

/// An operator whose outputs are needed for their shapes alone, because a front end has taken over its work.
struct ShapesOnly(Arc<dyn Operator>);

impl Operator for ShapesOnly {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let outputs = inputs.for_types(|inputs| self.0.prepare(inputs))?.outputs;
        Ok(Prepared { outputs, work: Work::Skip, scratch: 0 })
    }
}

/// Joins each `AudioSpectrogram` with the `Mfcc` that is its only use.
fn join_spectrograms(graph: &mut Graph) {
    let (producers, uses) = (graph.producers(), graph.use_counts());
    for index in 0..graph.nodes.len() {
        let node = &graph.nodes[index];
        let spectrogram = node.input(0).index();
        let before = producers[spectrogram].filter(|_| uses[spectrogram] == 1).map(|at| &graph.nodes[at]);
        if let (Some(mfcc), Some(before)) = (node.op::<Mfcc>(), before)
            && let Some(mut op) = before.op::<AudioSpectrogram>().filter(|op| op.then.is_none()).cloned()
        {
            op.then = Some(mfcc.options);
            let (inputs, outputs) = (vec![before.input(0), node.input(1)], node.outputs.clone());
            graph.nodes[index] = Node { op: Arc::new(op), inputs, outputs, origin: origin(&before.origin.name) };
        }
    }
}
