//! Short ways for a translation to add the usual operators.

use crate::runtime::{
    graph::{DataType, Graph, Operator, ValueId},
    ops::{
        binary::Binary,
        join::Concat,
        reduce::{Reduce, Reduction},
        shape::{Reshape, ShapeOf, Squeeze, Unsqueeze},
        slice::{Slice, Transpose},
        unary::{Cast, Unary},
    },
};

impl Graph {
    pub(super) fn unary(&mut self, op: Unary, x: ValueId) -> ValueId {
        self.add(op, &[x])
    }

    pub(super) fn binary(&mut self, op: Binary, a: ValueId, b: ValueId) -> ValueId {
        self.add(op, &[a, b])
    }

    pub(super) fn with_float(&mut self, op: Binary, a: ValueId, b: f32) -> ValueId {
        let b = self.float(b);
        self.binary(op, a, b)
    }

    /// `a` is `I64`.
    pub(super) fn with_int(&mut self, op: Binary, a: ValueId, b: i64) -> ValueId {
        let b = self.int(b);
        self.binary(op, a, b)
    }

    /// `op(a, b)`, or `a` alone if `b` is left out.
    pub(super) fn with_optional(&mut self, op: Binary, a: ValueId, b: ValueId) -> ValueId {
        if b == ValueId::NONE { a } else { self.binary(op, a, b) }
    }

    /// An operator whose second input is a constant list.
    pub(super) fn with_ints(&mut self, op: impl Operator, x: ValueId, list: &[i64]) -> ValueId {
        let list = self.ints(list);
        self.add(op, &[x, list])
    }

    pub(super) fn cast(&mut self, x: ValueId, dtype: DataType) -> ValueId {
        self.add(Cast(dtype), &[x])
    }

    pub(super) fn shape(&mut self, x: ValueId) -> ValueId {
        self.add(ShapeOf(DataType::I64), &[x])
    }

    /// A size of 0 stands for the input's own.
    pub(super) fn reshape(&mut self, x: ValueId, shape: &[i64]) -> ValueId {
        self.with_ints(Reshape { zero_copies: true }, x, shape)
    }

    pub(super) fn reshape_like(&mut self, x: ValueId, like: ValueId) -> ValueId {
        let shape = self.shape(like);
        self.add(Reshape::default(), &[x, shape])
    }

    pub(super) fn squeeze(&mut self, x: ValueId, axis: i64) -> ValueId {
        self.with_ints(Squeeze, x, &[axis])
    }

    pub(super) fn unsqueeze(&mut self, x: ValueId, axis: i64) -> ValueId {
        self.with_ints(Unsqueeze, x, &[axis])
    }

    pub(super) fn transpose(&mut self, x: ValueId, order: &[i64]) -> ValueId {
        self.with_ints(Transpose, x, order)
    }

    /// The axes stay, with a size of 1.
    pub(super) fn reduce(&mut self, kind: Reduction, x: ValueId, axes: ValueId) -> ValueId {
        self.add(Reduce { kind, keep_axes: true }, &[x, axes])
    }

    /// `begin:end` along an axis.
    pub(super) fn slice(&mut self, x: ValueId, axis: i64, begin: i64, end: i64) -> ValueId {
        let [begin, end, axis] = [begin, end, axis].map(|number| self.ints(&[number]));
        self.add(Slice, &[x, begin, end, axis])
    }

    pub(super) fn concat(&mut self, parts: &[ValueId], axis: i64) -> ValueId {
        let axis = self.int(axis);
        self.add(Concat, &[parts, &[axis]].concat())
    }

    /// `op` over one or more values, from the left.
    pub(super) fn combine(&mut self, op: Binary, values: &[ValueId]) -> ValueId {
        values.iter().copied().reduce(|a, b| self.binary(op, a, b)).unwrap_or(ValueId::NONE)
    }
}
