//! Rebuilds a graph node by node, letting rules replace each.

use std::mem;

use crate::runtime::graph::{Context, Graph, Node, Operator, Tensor, ValueId};

/// Gives the values that replace a node's outputs, after adding the nodes that compute them, or leaves it alone.
pub(super) type Rule = fn(&mut Editor, &Node) -> Option<Vec<ValueId>>;

pub(super) struct Editor<'a> {
    /// During a pass, it has the nodes before the present one.
    pub graph: Graph,
    pub context: &'a mut Context,
    pub fuse: bool,
    producers: Vec<Option<usize>>,
    uses: Vec<usize>,
}

impl<'a> Editor<'a> {
    pub(super) fn new(graph: Graph, context: &'a mut Context, fuse: bool) -> Self {
        Self { graph, context, fuse, producers: Vec::new(), uses: Vec::new() }
    }

    /// Offers each node to the rules, and tells whether any took one.
    pub(super) fn pass(&mut self, rules: &[Rule]) -> bool {
        (self.uses, self.producers) = (self.graph.use_counts(), vec![None; self.graph.constants.len()]);
        let mut replaced = vec![None; self.uses.len()];
        let mut changed = false;
        for mut node in mem::take(&mut self.graph.nodes) {
            node.inputs.iter_mut().for_each(|id| *id = replaced[id.index()].unwrap_or(*id));
            self.graph.origin = node.origin.clone();
            let first = self.graph.nodes.len();
            let Some(values) = rules.iter().find_map(|rule| rule(self, &node)) else {
                self.graph.nodes.push(node);
                self.index_from(first);
                continue;
            };
            self.index_from(first);
            for (old, new) in node.outputs.iter().zip(values) {
                replaced[old.index()] = Some(new);
                self.uses[new.index()] += self.uses[old.index()];
            }
            for id in self.graph.nodes[first..].iter().flat_map(|node| &node.inputs) {
                self.uses[id.index()] += 1;
            }
            self.release(&node.inputs);
            changed = true;
        }
        self.graph.outputs.iter_mut().for_each(|id| *id = replaced[id.index()].unwrap_or(*id));
        self.graph.prune(true);
        changed
    }

    fn index_from(&mut self, first: usize) {
        self.uses.resize(self.graph.constants.len(), 0);
        self.producers.resize(self.graph.constants.len(), None);
        for (index, node) in self.graph.nodes.iter().enumerate().skip(first) {
            node.outputs.iter().for_each(|id| self.producers[id.index()] = Some(index));
        }
    }

    /// Takes one use from each value. A constant that has none left is freed, and a node releases its own inputs.
    fn release(&mut self, ids: &[ValueId]) {
        let mut pending = ids.to_vec();
        while let Some(id) = pending.pop() {
            self.uses[id.index()] = self.uses[id.index()].saturating_sub(1);
            if self.uses[id.index()] > 0 || id == ValueId::NONE {
                continue;
            }
            self.graph.constants[id.index()] = None;
            if let Some(node) =
                self.producer(id).filter(|node| node.outputs.len() == 1 && node.op.subgraphs().is_empty())
            {
                pending.extend(&node.inputs);
                self.producers[id.index()] = None;
            }
        }
    }

    pub(super) fn producer(&self, id: ValueId) -> Option<&Node> {
        Some(&self.graph.nodes[self.position(id)?])
    }

    /// Where the node that gives a value stands in the graph.
    pub(super) fn position(&self, id: ValueId) -> Option<usize> {
        *self.producers.get(id.index())?
    }

    pub(super) fn use_count(&self, id: ValueId) -> usize {
        self.uses[id.index()]
    }

    /// The node that gives a value, if the present node is all that uses it.
    pub(super) fn sole_producer(&self, id: ValueId) -> Option<Node> {
        self.producer(id).filter(|_| self.uses[id.index()] == 1).cloned()
    }

    pub(super) fn ints(&self, id: ValueId) -> Option<Vec<i64>> {
        self.graph.tensor(id).filter(|tensor| tensor.ty.len() <= 64)?.ints()
    }

    /// Adds a node with one output, or computes it now if its inputs are constants.
    pub(super) fn add(&mut self, op: impl Operator, inputs: &[ValueId]) -> ValueId {
        let output = self.graph.add(op, inputs);
        self.fold_last(output)
    }

    fn fold_last(&mut self, output: ValueId) -> ValueId {
        let Some(node) = self.graph.nodes.pop() else { return output };
        super::simplify::fold(self, &node).map(|values| values[0]).unwrap_or_else(|| {
            self.graph.nodes.push(node);
            output
        })
    }

    /// Adds a node like this one, with other inputs.
    pub(super) fn again(&mut self, node: &Node, inputs: &[ValueId]) -> Vec<ValueId> {
        let present = mem::replace(&mut self.graph.origin, node.origin.clone());
        let outputs = self.graph.add_shared(node.op.clone(), inputs, node.outputs.len());
        self.graph.origin = present;
        outputs
    }

    /// The constant operand of a node with two, and which of them it is.
    pub(super) fn constant_operand(&self, node: &Node) -> Option<(usize, Tensor)> {
        [1, 0].into_iter().find_map(|side| Some((side, self.graph.tensor(node.input(side))?.clone())))
    }
}
