//! One node on its way into the graph.

use super::{functions::Library, proto::NodeDef};
use crate::{
    error::{Result, ensure},
    runtime::{
        graph::{DataType, Graph, Operator, ValueId},
        ops::{
            binary::Binary,
            reduce::{Reduce, Reduction},
            slice::Broadcast,
        },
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

    /// Whether the node's type `T` is complex.
    pub(super) fn is_complex(&self) -> bool {
        self.node.dtype("T", DataType::F32).is_ok_and(|dtype| dtype == DataType::Complex64)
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

    /// `a` is of any integer type, and the result is `I64`.
    pub(super) fn with_int(&mut self, op: Binary, a: ValueId, b: i64) -> ValueId {
        let (a, b) = (self.graph.cast(a, DataType::I64), self.graph.int(b));
        self.graph.binary(op, a, b)
    }

    pub(super) fn reduce_all(&mut self, kind: Reduction, x: ValueId) -> ValueId {
        self.graph.add(Reduce { kind, keep_axes: false }, &[x])
    }

    /// Zeros of the node's type `T`.
    pub(super) fn zeros(&mut self, shape: ValueId) -> Result<ValueId> {
        let zero = self.graph.int(0);
        let zero = self.graph.cast(zero, self.node.dtype("T", DataType::F32)?);
        Ok(self.graph.add(Broadcast, &[zero, shape]))
    }
}
