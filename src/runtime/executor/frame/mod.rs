//! One graph being run: its values, and the steps planned for the present input shapes.
//!
//! The first run plans each node just before it runs it. What depends only on shapes is computed then and leaves no
//! step, and neither do views. Later runs go through the steps alone. When a shape changes a little, at an input or
//! because it depends on the data, the value is marked as stale, and only the nodes that read stale values are
//! planned again, in the buffers that they have.

mod inputs;
mod planning;

use std::sync::Arc;

use super::{evaluate::slots_of, pool::Pool, step::Step};
use crate::{
    error::Result,
    runtime::graph::{Buffer, Context, Graph, Inputs, Memory, Place, Slot, TensorType, ValueId, Variable},
};

/// The inputs of the node that runs a graph, which the graph's own may be borrowed from.
pub(crate) type Outer<'a> = Option<&'a Inputs<'a>>;

pub(crate) struct Frame {
    graph: Arc<Graph>,
    /// For each value, the last node that needs it.
    last_use: Vec<usize>,
    producers: Vec<Option<usize>>,
    slots: Vec<Slot>,
    pool: Pool,
    scratch: Buffer,
    steps: Vec<Step>,
    /// How many nodes the steps stand for.
    planned: usize,
    /// For each value, whether it has changed since the nodes that read it were planned.
    stale: Vec<bool>,
    has_stale: bool,
    /// How many of the first inputs are set afresh before every run, so that a run may overwrite them.
    expendable: usize,
    /// Whether it tells the context of its progress.
    pub reports: bool,
}

impl Frame {
    pub(crate) fn new(graph: Arc<Graph>, expendable: usize) -> Self {
        let mut last_use = vec![0; graph.constants.len()];
        for (index, node) in graph.nodes.iter().enumerate() {
            node.inputs.iter().chain(&node.outputs).for_each(|id| last_use[id.index()] = index);
        }
        graph.outputs.iter().for_each(|id| last_use[id.index()] = graph.nodes.len());
        let (slots, pool, stale) = (slots_of(&graph), Pool::new(graph.inputs.len()), vec![false; last_use.len()]);
        let (scratch, steps) = Default::default();
        Self {
            producers: graph.producers(),
            graph,
            last_use,
            slots,
            pool,
            scratch,
            steps,
            planned: 0,
            stale,
            has_stale: false,
            expendable,
            reports: false,
        }
    }

    #[inline]
    fn memory<'a>(&'a self, outer: Outer<'a>) -> Memory<'a> {
        Memory { pool: &self.pool.buffers, outer }
    }

    /// An output and the bytes that it lies in, after a run that succeeded and before an input changes its type.
    #[inline]
    pub(crate) fn output_slot<'a>(&'a self, index: usize, outer: Outer<'a>) -> (&'a Slot, &'a [u8]) {
        let slot = &self.slots[self.graph.outputs[index].index()];
        (slot, slot.bytes(&self.memory(outer)))
    }

    /// The same for a subgraph, whose values have no room.
    #[inline]
    pub(crate) fn output<'a>(&'a self, index: usize, outer: &'a Inputs<'a>) -> (&'a TensorType, &'a [u8]) {
        let (slot, bytes) = self.output_slot(index, Some(outer));
        (&slot.ty, bytes)
    }

    /// Whether an output lies just where an input does, having been passed through or updated in place.
    pub(super) fn output_is_input(&self, output: usize, input: usize) -> bool {
        let slot = &self.slots[self.graph.outputs[output].index()];
        matches!(slot.place, Place::Pool { buffer, offset: 0 } if buffer == input)
            && self.input(input).is_some_and(|(ty, _)| ty.is(slot.ty.dtype, &slot.ty.shape))
    }

    /// Runs the graph. Every input has been set, or borrowed from `outer`.
    pub(crate) fn run(&mut self, outer: Outer, context: &mut Context) -> Result<()> {
        let (mut next, mut first_unrun) = (0, 0);
        while let Some(step) = self.steps.get(next).filter(|_| !self.has_stale) {
            let node = step.node;
            if !step.assumptions_hold(&self.slots, self.memory(outer)) {
                self.has_stale = true;
                break;
            }
            self.execute(next, outer, context).map_err(|error| error.within(&self.graph.nodes[node].origin))?;
            (next, first_unrun) = (next + 1, node + 1);
        }
        if self.has_stale || self.planned < self.graph.nodes.len() {
            self.plan_from(first_unrun, outer, context)?;
        }
        Ok(())
    }

    #[inline]
    fn execute(&mut self, index: usize, outer: Outer, context: &mut Context) -> Result<()> {
        context.cancellation.check()?;
        let step = &mut self.steps[index];
        let node = &self.graph.nodes[step.node];
        step.run(node, &self.slots, (&mut self.pool.buffers, outer), &mut self.scratch, context)?;
        if let Some(report) = context.progress.as_mut().filter(|_| self.reports) {
            report(step.node as f64 / self.graph.nodes.len() as f64);
        }
        if step.resizes {
            self.take_sizes(index);
        }
        Ok(())
    }

    /// Gives a step's values the types that its kernel has chosen.
    fn take_sizes(&mut self, index: usize) {
        let (step, mut is_far) = (&self.steps[index], false);
        for (id, Variable { ty, byte_len, .. }) in self.graph.nodes[step.node].outputs.iter().zip(&step.outputs) {
            let slot = &mut self.slots[id.index()];
            if !slot.ty.is(ty.dtype, &ty.shape) {
                is_far |= !is_near(&slot.ty, ty);
                slot.ty.assign(ty.dtype, &ty.shape);
                (self.stale[id.index()], self.has_stale) = (true, true);
            }
            slot.byte_len = *byte_len;
        }
        if is_far {
            self.forget_from(step.node + 1);
        }
    }

    /// Gives a value another slot, and marks it as stale.
    fn change(&mut self, id: ValueId, slot: Slot) {
        self.slots[id.index()] = slot;
        (self.stale[id.index()], self.has_stale) = (true, true);
    }

    fn forget_from(&mut self, node: usize) {
        self.steps.truncate(self.steps.partition_point(|step| step.node < node));
        self.planned = self.planned.min(node);
    }
}

/// Whether the buffers that suit the one type will do for the other.
fn is_near(old: &TensorType, new: &TensorType) -> bool {
    let (old_len, new_len) = (old.len(), new.len());
    old.dtype == new.dtype && old.rank() == new.rank() && old_len.max(new_len) <= old_len.min(new_len).saturating_mul(2)
}
