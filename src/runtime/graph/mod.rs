//! The one intermediate form, into which every model format is translated.
//!
//! - A graph is a list of nodes in running order. Each value is an input, a constant or the output of one node.
//! - Shapes are not part of it: they follow from the inputs of each run.
//! - Convolutions and pooling are channels-last. A channels-first format wraps them in transposes, which the
//!   rewriter cancels.
//! - A quantised tensor is plain integers. The operators that compute on it hold its scales.
//! - A large constant may be encoded: it has its plain type, but lies as its file or its kernel has it.
//! - A subgraph is a whole graph that takes all it needs as inputs.
//! - State is numbered variables in the session, read and written by nodes in their order.

mod buffer;
mod cancellation;
mod context;
mod crew;
mod data;
mod info;
mod io;
pub(crate) mod numbers;
mod operator;
mod slot;
mod subgraph;
mod tensor;
mod workers;

use std::{any::Any, fmt, sync::Arc};

pub(crate) use buffer::{Budget, Buffer};
pub use cancellation::Cancellation;
pub(crate) use context::{Context, Variable};
pub(crate) use data::{Data, Encoded, Keeping};
pub(crate) use info::describe_shape;
pub use info::{FrontEndInfo, Quantization, TensorInfo};
pub(crate) use io::{Inputs, LIKELY_COUNT, Outputs};
pub(crate) use operator::{Kernel, Operator, Prepared, Role, Strided, Work};
pub(crate) use slot::{Memory, Place, Room, Slot};
pub(crate) use subgraph::Closure;
pub use tensor::{DataType, Element};
pub(crate) use tensor::{MAX_RANK, Tensor, TensorType, elements, elements_mut, resolve_axis, to_size, volume};
pub(crate) use workers::{Disjoint, PIECE, Workers, piece};

use crate::error::{Result, over_limit};

const MAX_VALUES: usize = 1_000_000;
/// How deep loops, branches and calls may nest.
pub(crate) const MAX_DEPTH: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ValueId(u32);

impl ValueId {
    /// An optional input that is left out.
    pub(crate) const NONE: Self = Self(0);

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// The node of the model file that a node was made from.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origin {
    pub name: Box<str>,
    pub operator: Arc<str>,
    /// The cargo features that bring the operator.
    pub features: Vec<&'static str>,
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} node `{}`", self.operator, self.name)
    }
}

#[derive(Clone)]
pub(crate) struct Node {
    pub op: Arc<dyn Operator>,
    pub inputs: Vec<ValueId>,
    pub outputs: Vec<ValueId>,
    pub origin: Arc<Origin>,
}

impl Node {
    /// The operator, if it is a `T`.
    pub(crate) fn op<T: Operator>(&self) -> Option<&T> {
        (&*self.op as &dyn Any).downcast_ref()
    }

    pub(crate) fn is<T: Operator>(&self) -> bool {
        self.op::<T>().is_some()
    }

    pub(crate) fn input(&self, index: usize) -> ValueId {
        self.inputs.get(index).copied().unwrap_or(ValueId::NONE)
    }
}

#[derive(Clone)]
pub(crate) struct Graph {
    /// One entry for each value: its tensor, if it is a constant.
    pub constants: Vec<Option<Tensor>>,
    pub nodes: Vec<Node>,
    pub inputs: Vec<ValueId>,
    pub outputs: Vec<ValueId>,
    /// What the nodes added next are made from.
    pub origin: Arc<Origin>,
}

impl Default for Graph {
    fn default() -> Self {
        let (nodes, inputs, outputs, origin) = Default::default();
        Self { constants: vec![None], nodes, inputs, outputs, origin }
    }
}

impl Graph {
    /// A value that no node gives yet: an input, or a parameter of a subgraph.
    pub(crate) fn value(&mut self) -> ValueId {
        self.constants.push(None);
        ValueId(self.constants.len() as u32 - 1)
    }

    pub(crate) fn values(&mut self, count: usize) -> Vec<ValueId> {
        (0..count).map(|_| self.value()).collect()
    }

    pub(crate) fn constant(&mut self, tensor: Tensor) -> ValueId {
        let id = self.value();
        self.constants[id.index()] = Some(tensor);
        id
    }

    pub(crate) fn int(&mut self, value: i64) -> ValueId {
        self.constant(Tensor::scalar(value))
    }

    pub(crate) fn ints(&mut self, values: &[i64]) -> ValueId {
        self.constant(Tensor::vector(values))
    }

    pub(crate) fn float(&mut self, value: f32) -> ValueId {
        self.constant(Tensor::scalar(value))
    }

    /// The tensor of a constant value.
    pub(crate) fn tensor(&self, id: ValueId) -> Option<&Tensor> {
        self.constants[id.index()].as_ref()
    }

    /// Appends a node with one output.
    pub(crate) fn add(&mut self, op: impl Operator, inputs: &[ValueId]) -> ValueId {
        self.add_shared(Arc::new(op), inputs, 1)[0]
    }

    /// Appends a node. It may name fewer outputs than its operator gives.
    pub(crate) fn add_many(&mut self, op: impl Operator, inputs: &[ValueId], outputs: usize) -> Vec<ValueId> {
        self.add_shared(Arc::new(op), inputs, outputs)
    }

    #[inline(never)]
    pub(crate) fn add_shared(&mut self, op: Arc<dyn Operator>, inputs: &[ValueId], outputs: usize) -> Vec<ValueId> {
        let outputs = self.values(outputs);
        self.nodes.push(Node { op, inputs: inputs.to_vec(), outputs: outputs.clone(), origin: self.origin.clone() });
        outputs
    }

    /// An error unless `more` values would keep the graph within its limit.
    pub(crate) fn check_room(&self, more: usize) -> Result<()> {
        if self.constants.len().saturating_add(more) > MAX_VALUES {
            return Err(over_limit!("the graph is past the limit of {MAX_VALUES} tensors"));
        }
        Ok(())
    }

    /// Calls `visit` on every node, those of subgraphs included.
    pub(crate) fn visit<'a>(&'a self, visit: &mut dyn FnMut(&'a Graph, &'a Node)) {
        for node in &self.nodes {
            visit(self, node);
            node.op.subgraphs().into_iter().for_each(|subgraph| subgraph.visit(visit));
        }
    }

    /// The role of a node that runs this graph.
    pub(crate) fn role(&self) -> Role {
        self.nodes.iter().map(|node| node.op.role()).fold(Role::Computes, Role::max)
    }

    /// For each value, the index of the node that gives it.
    pub(crate) fn producers(&self) -> Vec<Option<usize>> {
        let mut producers = vec![None; self.constants.len()];
        for (index, node) in self.nodes.iter().enumerate() {
            node.outputs.iter().for_each(|id| producers[id.index()] = Some(index));
        }
        producers
    }

    /// For each value, how many node inputs and graph outputs it is.
    pub(crate) fn use_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.constants.len()];
        let uses = self.nodes.iter().flat_map(|node| &node.inputs).chain(&self.outputs);
        uses.for_each(|id| counts[id.index()] += 1);
        counts
    }

    /// Drops the nodes and constants that neither the outputs nor, if `keep_writes`, the variables need.
    pub(crate) fn prune(&mut self, keep_writes: bool) {
        let mut needed = vec![false; self.constants.len()];
        self.outputs.iter().for_each(|id| needed[id.index()] = true);
        self.nodes.reverse();
        self.nodes.retain(|node| {
            let live = node.outputs.iter().any(|id| needed[id.index()])
                || (keep_writes && node.op.role() == Role::WritesState);
            if live {
                node.inputs.iter().for_each(|id| needed[id.index()] = true);
            }
            live
        });
        self.nodes.reverse();
        self.constants.iter_mut().zip(needed).filter(|(_, needed)| !needed).for_each(|(constant, _)| *constant = None);
    }
}
