//! The buffers that the values of a graph take turns in.

use crate::{
    Result,
    graph::{Budget, Buffer},
};

pub(super) struct Pool {
    /// The first belong to the graph's inputs, one each, and are never lent.
    pub buffers: Vec<Buffer>,
    /// For each buffer, the first node that may overwrite it.
    free_from: Vec<usize>,
    reserved: usize,
}

impl Pool {
    pub(super) fn new(reserved: usize) -> Self {
        Self { buffers: (0..reserved).map(|_| Buffer::default()).collect(), free_from: vec![0; reserved], reserved }
    }

    /// A buffer of at least `len` bytes for an output of this node: the tightest fit, or else the largest, grown.
    pub(super) fn take(&mut self, len: usize, node: usize, budget: &Budget) -> Result<usize> {
        let free = (self.reserved..self.buffers.len()).filter(|&index| self.free_from[index] <= node);
        let best = free.min_by_key(|&index| (self.buffers[index].len() < len, self.buffers[index].len().abs_diff(len)));
        let index = best.unwrap_or_else(|| {
            self.buffers.push(Buffer::default());
            self.free_from.push(0);
            self.buffers.len() - 1
        });
        budget.grow(&mut self.buffers[index], len)?;
        self.hold(index, node);
        Ok(index)
    }

    /// Keeps a buffer's contents until this node has run.
    pub(super) fn hold(&mut self, buffer: usize, until: usize) {
        self.free_from[buffer] = self.free_from[buffer].max(until + 1);
    }

    pub(super) fn is_free_after(&self, buffer: usize, node: usize) -> bool {
        self.free_from[buffer] <= node + 1
    }

    pub(super) fn release_all(&mut self) {
        self.free_from.fill(0);
    }

    /// Gives back the memory of every buffer but the inputs'.
    pub(super) fn shrink(&mut self) {
        self.buffers.truncate(self.reserved);
        self.free_from.truncate(self.reserved);
    }
}
