//! What a rule may ask about a node's inputs.

use super::{Fact, Formulas, Size};
use crate::runtime::graph::{Graph, Node, Tensor, ValueId, resolve_axis};

/// Longer vectors of integers are data, and not lists of sizes or axes.
pub(super) const LONGEST_LIST: usize = 64;

pub(super) struct Query<'a> {
    pub graph: &'a Graph,
    pub node: &'a Node,
    pub facts: &'a [Fact],
    pub formulas: &'a mut Formulas,
}

impl<'a> Query<'a> {
    pub(super) fn has(&self, index: usize) -> bool {
        self.node.input(index) != ValueId::NONE
    }

    pub(super) fn fact(&self, index: usize) -> &'a Fact {
        &self.facts[self.node.input(index).index()]
    }

    pub(super) fn shape(&self, index: usize) -> Option<&'a [Size]> {
        self.fact(index).shape.as_deref()
    }

    /// An input that is written in the graph itself, and not worked out.
    pub(super) fn literal(&self, index: usize) -> Option<&'a Tensor> {
        self.graph.tensor(self.node.input(index))
    }

    pub(super) fn ints(&self, index: usize) -> Option<Vec<i64>> {
        self.fact(index).constant().filter(|tensor| tensor.ty.len() <= LONGEST_LIST)?.ints()
    }

    pub(super) fn int(&self, index: usize) -> Option<i64> {
        if let [number] = self.ints(index)?[..] { Some(number) } else { None }
    }

    pub(super) fn axis(&self, index: usize, rank: usize) -> Option<usize> {
        resolve_axis(self.int(index)?, rank).ok()
    }

    pub(super) fn axes(&self, index: usize, rank: usize) -> Option<Vec<usize>> {
        self.ints(index)?.into_iter().map(|axis| resolve_axis(axis, rank).ok()).collect()
    }

    /// The elements of an input that is a few integers, as far as they are known.
    pub(super) fn list(&mut self, index: usize) -> Option<Vec<Size>> {
        let fact = self.fact(index);
        fact.sizes().or_else(|| {
            let count = fact.stated_shape()?.into_iter().try_fold(1usize, |count, size| count.checked_mul(size?))?;
            (count <= LONGEST_LIST).then(|| self.formulas.unknowns(count))
        })
    }

    /// An input that is one integer.
    pub(super) fn size(&mut self, index: usize) -> Size {
        match self.list(index).as_deref() {
            Some(&[size]) => size,
            _ => self.formulas.unknown(),
        }
    }
}
