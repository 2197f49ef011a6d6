//! Everything that keeps a model from loading, and the ways round it.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use super::UnsupportedOperator;
use crate::{
    error::{Error, ErrorKind},
    runtime::{
        executor::Probe,
        graph::{Graph, Node, Origin, ValueId},
        import::{Named, Refused},
        ops::{conv::Conv, matmul::MatMul},
    },
};

/// Whether any node could not be translated.
pub(super) fn is_refused(graph: &Graph) -> bool {
    let mut found = false;
    graph.visit(&mut |_, node| found |= node.is::<Refused>());
    found
}

#[derive(Default)]
pub(super) struct Problems {
    by_operator: BTreeMap<String, UnsupportedOperator>,
    /// That of a damaged node or a limit, if there is one.
    pub other_kind: Option<ErrorKind>,
}

impl Problems {
    fn add(&mut self, origin: &Origin, error: &Error) -> &mut UnsupportedOperator {
        self.other_kind = self.other_kind.or(Some(error.kind()).filter(|&kind| kind != ErrorKind::Unsupported));
        let entry = self.by_operator.entry(origin.operator.to_string()).or_insert_with(|| UnsupportedOperator {
            operator: origin.operator.to_string(),
            nodes: Vec::new(),
            reasons: Vec::new(),
            feed_instead: None,
            fetch_instead: None,
        });
        let reason = error.to_string();
        if entry.reasons.len() < 16 && !entry.reasons.contains(&reason) {
            entry.reasons.push(reason);
        }
        entry.nodes.push(origin.name.to_string());
        entry
    }

    /// Finds the nodes that could not be translated, but for those in a branch that rewriting has shown to be dead.
    pub(super) fn find_refused(&mut self, graph: &Graph, rewritten: &Graph, tensors: &[Named]) {
        let (mut detours, mut live) = (None, HashSet::new());
        rewritten.visit(&mut |_, node| live.extend(node.is::<Refused>().then_some(Arc::as_ptr(&node.origin))));
        graph.visit(&mut |owner, node| {
            let Some(Refused(error)) = node.op().filter(|_| live.remove(&Arc::as_ptr(&node.origin))) else { return };
            let entry = self.add(&node.origin, error);
            // A way round one of several nodes is no way round the operator.
            (entry.feed_instead, entry.fetch_instead) = (None, None);
            if entry.nodes.len() == 1 && std::ptr::eq(owner, graph) {
                let detours = detours.get_or_insert_with(|| Detours::new(graph, tensors));
                (entry.feed_instead, entry.fetch_instead) = (detours.feed_after(node), detours.fetch_before(node));
            }
        });
    }

    /// Finds the nodes that have no kernel for the element types of their inputs, which are the same at any size.
    pub(super) fn find_refused_types(&mut self, graph: &Graph, probe: &Probe) {
        for (index, error) in &probe.failures {
            let node = &graph.nodes[*index];
            let known = node.is::<Refused>() || node.op.subgraphs().into_iter().any(is_refused);
            if error.kind() == ErrorKind::Unsupported && !known {
                self.add(&node.origin, error);
            }
        }
    }

    pub(super) fn into_list(self) -> Vec<UnsupportedOperator> {
        self.by_operator.into_values().collect()
    }
}

struct Detours<'a> {
    graph: &'a Graph,
    names: HashMap<ValueId, &'a str>,
    uses: Vec<usize>,
    consumers: HashMap<ValueId, &'a Node>,
}

impl<'a> Detours<'a> {
    fn new(graph: &'a Graph, tensors: &'a [Named]) -> Self {
        let names = tensors.iter().rev().map(|tensor| (tensor.value, &*tensor.name)).collect();
        let consumers = graph.nodes.iter().flat_map(|node| node.inputs.iter().map(move |&id| (id, node))).collect();
        Self { graph, names, uses: graph.use_counts(), consumers }
    }

    /// The last tensor that all of the node's results flow through before the first layer with weights.
    fn feed_after(&self, mut node: &'a Node) -> Option<String> {
        let mut found = None;
        for _ in 0..64 {
            let used: Vec<_> = node.outputs.iter().filter(|id| self.uses[id.index()] > 0).collect();
            let [id] = used[..] else { break };
            if self.graph.outputs.contains(id) {
                return None;
            }
            found = self.names.get(id).or(found);
            node = self.consumers.get(id)?;
            if self.uses[id.index()] > 1 || node.is::<Conv>() || node.is::<MatMul>() {
                break;
            }
        }
        found.map(|name| name.to_string())
    }

    fn fetch_before(&self, node: &Node) -> Option<String> {
        let computed = |id: &&ValueId| self.graph.tensor(**id).is_none() && !self.graph.inputs.contains(id);
        node.inputs.iter().filter(computed).find_map(|id| self.names.get(id)).map(|name| name.to_string())
    }
}
