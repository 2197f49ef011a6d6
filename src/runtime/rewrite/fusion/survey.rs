//! Questions about a graph, and trial runs of its parts.

use std::collections::HashMap;

use crate::runtime::{
    executor::{Probe, evaluate, probe},
    graph::{Closure, Context, DataType, Graph, Node, Role, Tensor, TensorType, ValueId},
    ops::{
        binary::Binary,
        shape::{Flatten, Reshape, Squeeze, Unsqueeze},
        unary::Cast,
    },
    rewrite::Probes,
};

/// Up to this, every position in a tensor is a distinct `f32`.
const MAX_RAMP: usize = 1 << 24;

pub(super) struct Survey<'a> {
    pub graph: &'a Graph,
    pub probes: &'a Probes,
    pub producers: Vec<Option<usize>>,
    /// For each value, the nodes that read its elements.
    pub readers: Vec<Vec<usize>>,
    /// Whether each value depends on the data, and not just on shapes.
    varies: Vec<bool>,
}

impl<'a> Survey<'a> {
    pub(super) fn new(graph: &'a Graph, probes: &'a Probes) -> Self {
        let (mut varies, mut readers) = (vec![false; graph.constants.len()], vec![Vec::new(); graph.constants.len()]);
        graph.inputs.iter().for_each(|id| varies[id.index()] = true);
        for (index, node) in graph.nodes.iter().enumerate().filter(|(_, node)| node.op.role() != Role::Measures) {
            let any = node.op.role() > Role::Computes || node.inputs.iter().any(|id| varies[id.index()]);
            node.outputs.iter().for_each(|id| varies[id.index()] = any);
            for id in &node.inputs {
                let readers = &mut readers[id.index()];
                readers.extend((readers.last() != Some(&index)).then_some(index));
            }
        }
        Self { graph, probes, producers: graph.producers(), readers, varies }
    }

    pub(super) fn data_inputs<'n>(&'n self, node: &'n Node) -> impl Iterator<Item = ValueId> + 'n {
        node.inputs.iter().copied().filter(|id| self.varies[id.index()])
    }

    /// The probes in which a value has elements, with its type in each.
    pub(super) fn reaching(&self, id: ValueId) -> impl Iterator<Item = (&'a Probe, &'a TensorType)> {
        self.probes.all.iter().filter_map(move |probe| Some((probe, probe.ty(id).filter(|ty| ty.len() > 0)?)))
    }

    pub(super) fn dtype(&self, id: ValueId) -> Option<DataType> {
        self.reaching(id).next().map(|(_, ty)| ty.dtype)
    }

    /// The size of a value's last axis, if that is always the same.
    pub(super) fn columns(&self, id: ValueId) -> Option<usize> {
        agreed(self.reaching(id).map(|(_, ty)| ty.shape.last().copied()))
    }

    /// Whether a node leaves every element as and where it is.
    pub(super) fn only_reshapes(&self, node: &Node) -> bool {
        let same_type = node.op().is_some_and(|Cast(to)| self.dtype(node.input(0)) == Some(*to));
        let reshapes = node.is::<Reshape>() || node.is::<Squeeze>() || node.is::<Unsqueeze>() || node.is::<Flatten>();
        (same_type || reshapes) && self.data_inputs(node).eq([node.input(0)])
    }

    /// The operator, the constant and its side, for arithmetic between data and a constant that adds no elements.
    pub(super) fn with_constant(&self, node: &Node) -> Option<(Binary, Tensor, usize)> {
        let side = (0..2).find(|&side| !self.varies[node.input(side).index()])?;
        let (op, data) = (*node.op::<Binary>()?, node.input(1 - side));
        let same_size =
            self.reaching(node.outputs[0]).all(|(probe, ty)| probe.ty(data).is_some_and(|data| data.len() == ty.len()));
        Some((op, self.probes.constant(node.input(side)).filter(|_| same_size)?, side))
    }

    /// Runs some nodes, in the graph's order, with `tensor` as the value `from`, and gives the value `to`.
    ///
    /// Unless `weighted`, products with a constant are left out.
    pub(super) fn run(
        &self,
        probe: &Probe,
        nodes: &[usize],
        (from, tensor): (ValueId, Tensor),
        to: ValueId,
        weighted: bool,
    ) -> Option<Tensor> {
        let (mut values, mut context) = (HashMap::from([(from, tensor)]), Context::new(512 << 20, 0));
        for node in nodes.iter().map(|&index| &self.graph.nodes[index]) {
            let tensor = |id: ValueId| values.get(&id).cloned().or_else(|| probe.slots[id.index()].fixed());
            node.inputs.iter().all(|&id| id == ValueId::NONE || tensor(id).is_some()).then_some(())?;
            let outputs = match self.data_inputs(node).next().filter(|_| !weighted && node.is::<Binary>()) {
                Some(data) => vec![tensor(data)?.reshaped(&probe.ty(node.outputs[0])?.shape).ok()?],
                None => evaluate(node, &tensor, &mut context).ok()?,
            };
            values.extend(node.outputs.iter().copied().zip(outputs));
        }
        values.remove(&to)
    }

    /// Whether the output of some nodes keeps growing in step with their input, far past the probed lengths.
    ///
    /// It tells a choice of bins from a crop to at most so many frames, which a short probe does not show.
    pub(super) fn scales(&self, nodes: &[usize], from: ValueId, to: ValueId) -> bool {
        let (Some((_, first)), Some((probe, last))) = (self.reaching(from).next(), self.reaching(from).last()) else {
            return false;
        };
        let Some(axis) = (0..last.rank()).rfind(|&axis| first.shape.get(axis) != Some(&last.shape[axis])) else {
            return true;
        };
        let nodes = nodes.iter().map(|&index| self.graph.nodes[index].clone()).collect();
        let (Closure { graph, .. }, factor) =
            (self.graph.enclose(nodes, &[from], &[to]), ((1 << 25) / last.len()).max(2));
        let long = self::probe(&graph, &[last.resized(axis, last.shape[axis].saturating_mul(factor)).ok()], 0);
        let lengths = long.ty(graph.outputs[0]).zip(probe.ty(to));
        lengths.is_some_and(|(long, short)| long.len() == short.len().saturating_mul(factor))
    }
}

/// The one value that all of these are.
pub(super) fn agreed<T: PartialEq>(mut values: impl Iterator<Item = Option<T>>) -> Option<T> {
    let first = values.next()??;
    values.all(|value| value.as_ref() == Some(&first)).then_some(first)
}

/// A float or complex tensor of this type, with each float made from its position.
pub(super) fn filled(ty: &TensorType, value: impl Fn(usize) -> f32) -> Option<Tensor> {
    (ty.len() < MAX_RAMP && matches!(ty.dtype, DataType::F32 | DataType::Complex64)).then_some(())?;
    let values: Vec<_> = (0..ty.byte_len() / size_of::<f32>()).map(value).collect();
    Tensor::from_bytes(ty.dtype, &ty.shape, bytemuck::cast_slice(&values)).ok()
}

/// Counts from 1, so that padding shows.
pub(super) fn ramp(position: usize) -> f32 {
    (position + 1) as f32
}

/// Numbers between -1 and 1 with no pattern that a graph would follow.
pub(super) fn noise(position: usize) -> f32 {
    let mixed = (position as u32 + 1).wrapping_mul(0x9e37_79b9);
    (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) as i32 as f32 / i32::MAX as f32
}
