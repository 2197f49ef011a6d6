//! Matching the operators before a node, and putting one kernel in their place.

use std::{any::Any, collections::BTreeSet, sync::Arc};

use super::{Editor, layers::least_rank};
use crate::runtime::{
    executor::control::Fused,
    graph::{Graph, Node, Operator, Role, ValueId},
    ops::{binary::Binary, unary::Unary},
};

/// The kernel of a node: its own, or the one that was fused into it.
pub(super) fn kernel_of<T: Operator>(node: &Node) -> Option<&T> {
    node.op::<Fused>().map_or(node.op(), |fused| (&*fused.kernel as &dyn Any).downcast_ref())
}

/// The operands of a node, if it is this operator.
pub(super) fn operands(node: &Node, op: Binary) -> Option<[ValueId; 2]> {
    (node.op() == Some(&op)).then(|| [node.input(0), node.input(1)])
}

/// What `find` makes of two operands in either order.
pub(super) fn either_way<T>([a, b]: [ValueId; 2], find: impl Fn(ValueId, ValueId) -> Option<T>) -> Option<T> {
    find(a, b).or_else(|| find(b, a))
}

impl Editor<'_> {
    /// The operands of the node that gives a value, if it is this operator.
    pub(super) fn binary(&self, id: ValueId, op: Binary) -> Option<[ValueId; 2]> {
        operands(self.producer(id)?, op)
    }

    /// The operand of the node that gives a value, if it is this function.
    pub(super) fn unary(&self, id: ValueId, function: Unary) -> Option<ValueId> {
        let node = self.producer(id)?;
        (std::mem::discriminant(node.op::<Unary>()?) == std::mem::discriminant(&function)).then(|| node.input(0))
    }

    /// A constant of one float that adds no axes to `beside`.
    pub(super) fn number(&self, id: ValueId, beside: ValueId) -> Option<f32> {
        let tensor = self.graph.tensor(id).filter(|tensor| tensor.ty.len() == 1)?;
        tensor.values().filter(|_| tensor.ty.rank() <= least_rank(self, beside)).map(|values| values[0])
    }

    /// Adds a kernel that gives from `inputs` what `last` does, with the nodes in between as its fallback.
    pub(super) fn fuse(&mut self, kernel: impl Operator, inputs: &[ValueId], last: &Node) -> Option<Vec<ValueId>> {
        self.fuse_all(kernel, inputs, std::slice::from_ref(last))
    }

    /// The same for a chain of last nodes, each but the first of which reads only the one before it and constants.
    pub(super) fn fuse_all(
        &mut self,
        kernel: impl Operator,
        inputs: &[ValueId],
        last: &[Node],
    ) -> Option<Vec<ValueId>> {
        self.enclosed(inputs, last).map(|plain| vec![self.graph.add(Fused { kernel: Arc::new(kernel), plain }, inputs)])
    }

    fn enclosed(&self, inputs: &[ValueId], last: &[Node]) -> Option<Arc<Graph>> {
        const MOST_NODES: usize = 64;
        let (mut pending, mut between) = (last.first()?.inputs.clone(), BTreeSet::new());
        while let Some(id) = pending.pop() {
            let is_given = id == ValueId::NONE || inputs.contains(&id) || self.graph.tensor(id).is_some();
            if !is_given && between.insert(self.position(id)?) {
                let node =
                    self.producer(id).filter(|node| node.op.role() <= Role::Computes && between.len() <= MOST_NODES)?;
                pending.extend(&node.inputs);
            }
        }
        let nodes = between.into_iter().map(|index| &self.graph.nodes[index]).chain(last).cloned().collect();
        Some(Arc::new(self.graph.enclose(nodes, inputs, last.last()?.outputs.get(..1)?).graph))
    }

    /// Lets a profile and an error name the nodes that are added next for what they compute.
    pub(super) fn name_operator(&mut self, operator: &str) {
        Arc::make_mut(&mut self.graph.origin).operator = operator.into();
    }
}
