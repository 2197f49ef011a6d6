//! Moving nodes into subgraphs and out of them.

use std::collections::{HashMap, HashSet};

use super::{Graph, MAX_VALUES, Node, Role, ValueId};
use crate::error::{Result, ensure, over_limit};

/// A subgraph whose inputs are its parameters, followed by the values that it uses from the graph around it.
pub(crate) struct Closure {
    pub graph: Graph,
    pub captures: Vec<ValueId>,
}

impl Graph {
    /// Moves the nodes from index `first` on into a subgraph.
    ///
    /// To translate a loop's body or a branch: note `nodes.len()`, make its parameters with [`Graph::value`], add its
    /// nodes as if they stood in this graph, using any of its values, and call this.
    pub(crate) fn split_off(&mut self, first: usize, parameters: &[ValueId], results: &[ValueId]) -> Closure {
        let nodes = self.nodes.split_off(first);
        self.enclose(nodes, parameters, results)
    }

    /// Makes a subgraph of those of `nodes` that the results need.
    pub(crate) fn enclose(&self, mut nodes: Vec<Node>, parameters: &[ValueId], results: &[ValueId]) -> Closure {
        let mut needed: HashSet<_> = results.iter().copied().collect();
        nodes.reverse();
        nodes.retain(|node| {
            let live = node.outputs.iter().any(|id| needed.contains(id)) || node.op.role() == Role::WritesState;
            needed.extend(node.inputs.iter().filter(|_| live));
            live
        });
        let (mut graph, mut captures) = (Graph::default(), Vec::new());
        graph.inputs = graph.values(parameters.len());
        let mut inner: HashMap<_, _> = parameters.iter().copied().zip(graph.inputs.iter().copied()).collect();
        inner.insert(ValueId::NONE, ValueId::NONE);
        let mut bring = |graph: &mut Graph, inner: &mut HashMap<_, _>, ids: &[ValueId]| -> Vec<ValueId> {
            let mut fetch = |id: ValueId| match self.tensor(id) {
                Some(tensor) => graph.constant(tensor.clone()),
                None => {
                    let input = graph.value();
                    graph.inputs.push(input);
                    captures.push(id);
                    input
                }
            };
            ids.iter().map(|&id| *inner.entry(id).or_insert_with(|| fetch(id))).collect()
        };
        for node in nodes.into_iter().rev() {
            let inputs = bring(&mut graph, &mut inner, &node.inputs);
            let outputs = graph.values(node.outputs.len());
            inner.extend(node.outputs.iter().copied().zip(outputs.iter().copied()));
            graph.nodes.push(Node { inputs, outputs, ..node });
        }
        graph.outputs = bring(&mut graph, &mut inner, results);
        Closure { graph, captures }
    }

    /// Appends a copy of another graph's nodes, and gives its outputs.
    pub(crate) fn inline(&mut self, other: &Graph, arguments: &[ValueId]) -> Result<Vec<ValueId>> {
        let (wanted, given) = (other.inputs.len(), arguments.len());
        ensure!(wanted == given, "a subgraph takes {wanted} inputs, but gets {given}");
        self.check_room(other.constants.len())?;
        let mut outer = vec![ValueId::NONE; other.constants.len()];
        for (id, tensor) in outer.iter_mut().zip(&other.constants) {
            if let Some(tensor) = tensor {
                *id = self.constant(tensor.clone());
            }
        }
        other.inputs.iter().zip(arguments).for_each(|(input, &argument)| outer[input.index()] = argument);
        for node in &other.nodes {
            let inputs = node.inputs.iter().map(|id| outer[id.index()]).collect();
            let outputs = self.values(node.outputs.len());
            node.outputs.iter().zip(&outputs).for_each(|(old, &new)| outer[old.index()] = new);
            self.nodes.push(Node { op: node.op.clone(), inputs, outputs, origin: node.origin.clone() });
        }
        Ok(other.outputs.iter().map(|id| outer[id.index()]).collect())
    }

    /// An error if there are too many nodes. Subgraphs can be shared, and each counts wherever it is used.
    pub(crate) fn check_size(&self) -> Result<()> {
        fn take_room(graph: &Graph, room: usize) -> Option<usize> {
            let mut subgraphs = graph.nodes.iter().flat_map(|node| node.op.subgraphs());
            subgraphs.try_fold(room.checked_sub(graph.nodes.len())?, |room, subgraph| take_room(subgraph, room))
        }
        self.check_room(0)?;
        take_room(self, MAX_VALUES)
            .map(drop)
            .ok_or_else(|| over_limit!("the graph is past the limit of {MAX_VALUES} nodes"))
    }

    /// How many levels of subgraphs lie within this graph.
    pub(crate) fn depth(&self) -> usize {
        self.nodes.iter().flat_map(|node| node.op.subgraphs()).map(|subgraph| subgraph.depth() + 1).max().unwrap_or(0)
    }
}
