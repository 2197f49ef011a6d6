//! One node on its way into the graph.

use std::cell::Cell;

use super::{
    proto::{AttributeProto, GraphProto, NodeProto},
    scope::{Import, Scope},
};
use crate::{
    error::{Result, invalid, unsupported},
    runtime::{
        graph::{Graph, Operator, Tensor, ValueId, to_size},
        ops::{
            extra::{MoveAxis, Regroup},
            sequence::Range,
        },
    },
};

pub(super) type Outputs = Result<Vec<ValueId>>;
pub(super) type Translate = for<'c, 'a> fn(&mut Call<'c, 'a>) -> Outputs;

/// A node's attributes. One that its translation does not read is refused, so none is ever ignored.
pub(super) struct Attributes<'a>(Vec<(&'a str, &'a AttributeProto, Cell<bool>)>);

impl<'a> Attributes<'a> {
    pub(super) fn new(all: Vec<(&'a str, &'a AttributeProto)>) -> Self {
        Self(all.into_iter().map(|(name, attribute)| (name, attribute, Cell::new(false))).collect())
    }

    pub(super) fn check_all_read(&self) -> Result<()> {
        let unread = self.0.iter().find(|(name, _, read)| !read.get() && !name.starts_with("__"));
        unread.map_or(Ok(()), |(name, ..)| Err(unsupported!("the attribute `{name}` is not supported")))
    }
}

pub(super) struct Call<'c, 'a> {
    pub graph: &'c mut Graph,
    pub import: &'c mut Import<'a>,
    pub scope: &'c Scope<'c, 'a>,
    pub node: &'a NodeProto,
    pub inputs: Vec<ValueId>,
    pub attributes: &'c Attributes<'a>,
}

impl<'a> Call<'_, 'a> {
    pub(super) fn is(&self, operator: &str) -> bool {
        self.node.op_type == operator
    }

    pub(super) fn attribute(&self, name: &str) -> Option<&'a AttributeProto> {
        let (_, attribute, read) = self.attributes.0.iter().find(|(own, ..)| *own == name)?;
        read.set(true);
        Some(attribute)
    }

    pub(super) fn required(&self, name: &str) -> Result<&'a AttributeProto> {
        self.attribute(name).ok_or_else(|| invalid!("the attribute `{name}` is missing"))
    }

    /// Accepts attributes that have no bearing on the results of inference.
    pub(super) fn pass_over(&self, names: &[&str]) {
        names.iter().for_each(|name| _ = self.attribute(name));
    }

    pub(super) fn int(&self, name: &str, default: i64) -> i64 {
        self.attribute(name).map_or(default, |attribute| attribute.i)
    }

    pub(super) fn flag(&self, name: &str, default: bool) -> bool {
        self.int(name, default.into()) != 0
    }

    pub(super) fn float(&self, name: &str, default: f32) -> f32 {
        self.attribute(name).map_or(default, |attribute| attribute.f)
    }

    pub(super) fn ints(&self, name: &str) -> &'a [i64] {
        self.attribute(name).map_or(&[], |attribute| &attribute.ints)
    }

    pub(super) fn sizes(&self, name: &str) -> Result<Vec<usize>> {
        self.ints(name).iter().map(|&size| to_size(size)).collect()
    }

    /// The place of a text attribute among words with spaces between them. The first is the default.
    pub(super) fn choice(&self, name: &str, words: &str) -> Result<usize> {
        let text = self.attribute(name).map(|attribute| String::from_utf8_lossy(&attribute.s));
        let Some(text) = text.filter(|text| !text.is_empty()) else { return Ok(0) };
        words
            .split(' ')
            .position(|word| word == text)
            .ok_or_else(|| unsupported!("the {name} `{text}` is not supported"))
    }

    /// Refuses a flag that is set.
    pub(super) fn forbid(&self, name: &str) -> Result<()> {
        if self.flag(name, false) { Err(unsupported!("`{name}` must be 0")) } else { Ok(()) }
    }

    pub(super) fn body(&self, name: &str) -> Result<&'a GraphProto> {
        self.required(name)?.g.as_deref().ok_or_else(|| invalid!("the attribute `{name}` is no graph"))
    }

    /// The first inputs, with [`ValueId::NONE`] for those that are left out.
    pub(super) fn take<const N: usize>(&self) -> [ValueId; N] {
        std::array::from_fn(|index| self.inputs.get(index).copied().unwrap_or(ValueId::NONE))
    }

    /// A list of integers that older operator sets have as an attribute, and newer ones as an input.
    pub(super) fn list(&mut self, name: &str, input: usize) -> ValueId {
        match self.attribute(name) {
            Some(attribute) => self.graph.ints(&attribute.ints),
            None => self.inputs.get(input).copied().unwrap_or(ValueId::NONE),
        }
    }

    /// The same for one float.
    pub(super) fn number(&mut self, name: &str, input: ValueId) -> ValueId {
        self.attribute(name).map_or(input, |attribute| self.graph.float(attribute.f))
    }

    /// An attribute that is an axis, as a value.
    pub(super) fn axis(&mut self, default: i64) -> ValueId {
        self.graph.int(self.int("axis", default))
    }

    pub(super) fn known_ints(&self, value: ValueId) -> Option<Vec<i64>> {
        self.graph.tensor(value).filter(|tensor| tensor.ty.len() <= 64).and_then(Tensor::ints)
    }

    pub(super) fn rank(&self, value: ValueId) -> Option<usize> {
        self.import.rank(self.graph, value)
    }

    pub(super) fn give(&mut self, op: impl Operator, inputs: &[ValueId]) -> Outputs {
        Ok(self.graph.add_many(op, inputs, 1))
    }

    /// The node is this operator, on the same inputs.
    pub(super) fn same(&mut self, op: impl Operator) -> Outputs {
        Ok(self.graph.add_many(op, &self.inputs, 1))
    }

    /// A transpose that the rewriter can cancel, if the number of axes is known.
    pub(super) fn move_axis(&mut self, x: ValueId, from: i64, to: i64, rank: Option<usize>) -> Result<ValueId> {
        let Some(rank) = rank else {
            let inputs = [x, self.graph.int(from), self.graph.int(to)];
            return Ok(self.graph.add(MoveAxis, &inputs));
        };
        let order = MoveAxis::order(from, to, rank)?;
        Ok(if order.is_sorted() {
            x
        } else {
            self.graph.transpose(x, &Vec::from_iter(order.iter().map(|&axis| axis as i64)))
        })
    }

    /// The axes of `x` from one on.
    pub(super) fn axes_from(&mut self, x: ValueId, first: i64) -> ValueId {
        let end = match self.rank(x) {
            _ if first < 0 => self.graph.int(0),
            Some(rank) => self.graph.int(rank as i64),
            None => {
                let shape = self.graph.shape(x);
                self.graph.shape(shape)
            }
        };
        let inputs = [self.graph.int(first), end, self.graph.int(1)];
        self.graph.add(Range, &inputs)
    }

    /// A vector in the shape that broadcasts along axis 1 of `x`.
    pub(super) fn along_channels(&mut self, vector: ValueId, x: ValueId) -> ValueId {
        if let Some(rank) = self.rank(x) {
            return self.graph.reshape(vector, &[&[-1], &vec![1; rank.saturating_sub(2)][..]].concat());
        }
        let shape = self.graph.shape(x);
        let column = |own: &[usize], other: &[usize]| Some([own, &vec![1; other.len().saturating_sub(2)]].concat());
        self.graph.add(Regroup::new(column), &[vector, shape])
    }
}
