//! The buffers that the values of a graph take turns in.

use std::{cmp::Reverse, collections::BinaryHeap};

use crate::{
    error::Result,
    runtime::graph::{Budget, Buffer},
};

/// How many idle buffers are compared. With all of them, planning a very wide graph would take quadratic time.
const CANDIDATES: usize = 64;

pub(super) struct Pool {
    /// The first belong to the graph's inputs, one each, and are never lent.
    pub buffers: Vec<Buffer>,
    /// For each buffer, the first node that may overwrite it.
    free_from: Vec<usize>,
    reserved: usize,
    /// The buffers that may be in use, each behind the node at which to look at it again.
    lent: BinaryHeap<Reverse<(usize, usize)>>,
    idle: Vec<usize>,
}

impl Pool {
    pub(super) fn new(reserved: usize) -> Self {
        let buffers = (0..reserved).map(|_| Buffer::default()).collect();
        Self { buffers, free_from: vec![0; reserved], reserved, lent: BinaryHeap::new(), idle: Vec::new() }
    }

    /// A buffer of at least `len` bytes for an output of this node: the tightest fit, or else the largest, grown.
    pub(super) fn take(&mut self, len: usize, node: usize, budget: &Budget) -> Result<usize> {
        while let Some(&Reverse((_, index))) = self.lent.peek().filter(|Reverse((due, _))| *due <= node) {
            self.lent.pop();
            match self.free_from[index] {
                later if later > node => self.lent.push(Reverse((later, index))),
                _ => self.idle.push(index),
            }
        }
        let misfit = |&place: &usize| {
            let held = self.buffers[self.idle[place]].len();
            (held < len, held.abs_diff(len), self.idle[place])
        };
        let best = (self.idle.len().saturating_sub(CANDIDATES)..self.idle.len()).min_by_key(misfit);
        let index = best.map(|place| self.idle.remove(place)).unwrap_or_else(|| {
            self.buffers.push(Buffer::default());
            self.free_from.push(0);
            self.buffers.len() - 1
        });
        self.hold(index, node);
        self.lent.push(Reverse((node + 1, index)));
        budget.grow(&mut self.buffers[index], len).map(|()| index)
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
        self.idle.clear();
        self.lent.clear();
        (self.reserved..self.buffers.len()).for_each(|index| self.lent.push(Reverse((0, index))));
    }

    /// Gives back the memory of every buffer but the inputs'.
    pub(super) fn shrink(&mut self) {
        self.buffers.truncate(self.reserved);
        self.free_from.truncate(self.reserved);
        self.release_all();
    }
}
