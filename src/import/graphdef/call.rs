//! One node on its way into the graph, with short ways to add the usual operators.

use super::{functions::Library, proto::NodeDef};
use crate::{
    Result,
    error::ensure,
    graph::{DataType, Graph, Operator, ValueId},
    ops::{
        binary::Binary,
        join::Concat,
        reduce::{Reduce, Reduction},
        shape::{Reshape, ShapeOf, Unsqueeze},
        slice::{Broadcast, Slice, Transpose},
        unary::{Cast, Unary},
    },
};

pub(super) type Outputs = Result<Vec<ValueId>>;

pub(super) struct Call<'a> {
    pub graph: &'a mut Graph,
    pub node: &'a NodeDef,
    pub inputs: Vec<ValueId>,
    pub library: &'a Library<'a>,
    /// How many calls, loops and branches lie around the node.
    pub depth: usize,
    /// The node that made the `TensorArray` that this one works on.
    pub array: Option<&'a NodeDef>,
}

impl Call<'_> {
    /// The inputs, which must be so many.
    pub(super) fn take<const N: usize>(&self) -> Result<[ValueId; N]> {
        self.expect(N).map(|()| std::array::from_fn(|index| self.inputs[index]))
    }

    fn expect(&self, count: usize) -> Result<()> {
        ensure!(self.inputs.len() == count, "it has {} inputs, not {count}", self.inputs.len());
        Ok(())
    }

    /// The node is this operator, on the same inputs.
    pub(super) fn same(&mut self, op: impl Operator) -> Outputs {
        self.same_with(op, 1)
    }

    pub(super) fn same_with(&mut self, op: impl Operator, outputs: usize) -> Outputs {
        self.graph.check_room(outputs)?;
        Ok(self.graph.add_many(op, &self.inputs, outputs))
    }

    /// The node is this operator, on other inputs.
    pub(super) fn give(&mut self, op: impl Operator, inputs: &[ValueId]) -> Outputs {
        Ok(self.graph.add_many(op, inputs, 1))
    }

    pub(super) fn unary(&mut self, op: Unary, x: ValueId) -> ValueId {
        self.graph.add(op, &[x])
    }

    pub(super) fn binary(&mut self, op: Binary, a: ValueId, b: ValueId) -> ValueId {
        self.graph.add(op, &[a, b])
    }

    pub(super) fn with_float(&mut self, op: Binary, a: ValueId, b: f32) -> ValueId {
        let b = self.graph.float(b);
        self.binary(op, a, b)
    }

    /// The result is `I64`.
    pub(super) fn with_int(&mut self, op: Binary, a: ValueId, b: i64) -> ValueId {
        let (a, b) = (self.cast(a, DataType::I64), self.graph.int(b));
        self.binary(op, a, b)
    }

    pub(super) fn cast(&mut self, x: ValueId, dtype: DataType) -> ValueId {
        self.graph.add(Cast(dtype), &[x])
    }

    pub(super) fn shape(&mut self, x: ValueId) -> ValueId {
        self.graph.add(ShapeOf(DataType::I64), &[x])
    }

    /// An operator whose second input is a constant list.
    pub(super) fn with_ints(&mut self, op: impl Operator, x: ValueId, list: &[i64]) -> ValueId {
        let list = self.graph.ints(list);
        self.graph.add(op, &[x, list])
    }

    pub(super) fn reshape(&mut self, x: ValueId, shape: &[i64]) -> ValueId {
        self.with_ints(Reshape { zero_copies: true }, x, shape)
    }

    pub(super) fn unsqueeze(&mut self, x: ValueId, axis: i64) -> ValueId {
        self.with_ints(Unsqueeze, x, &[axis])
    }

    pub(super) fn transpose(&mut self, x: ValueId, order: &[i64]) -> ValueId {
        self.with_ints(Transpose, x, order)
    }

    pub(super) fn reduce_all(&mut self, kind: Reduction, x: ValueId) -> ValueId {
        self.graph.add(Reduce { kind, keep_axes: false }, &[x])
    }

    /// `x[begin:end]`
    pub(super) fn slice(&mut self, x: ValueId, begin: i64, end: i64) -> ValueId {
        let (begin, end) = (self.graph.ints(&[begin]), self.graph.ints(&[end]));
        self.graph.add(Slice, &[x, begin, end])
    }

    pub(super) fn concat(&mut self, parts: &[ValueId], axis: i64) -> ValueId {
        let axis = self.graph.int(axis);
        self.graph.add(Concat, &[parts, &[axis]].concat())
    }

    /// Zeros of the node's type `T`.
    pub(super) fn zeros(&mut self, shape: ValueId) -> Result<ValueId> {
        let zero = self.graph.int(0);
        let zero = self.cast(zero, self.node.dtype("T", DataType::F32)?);
        Ok(self.graph.add(Broadcast, &[zero, shape]))
    }
}
