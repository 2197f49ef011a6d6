//! One graph being run: its values, and the steps planned for the present input shapes.
//!
//! The first run plans each node just before it runs it. What depends only on shapes is computed then and leaves no
//! step, and neither do views. Later runs go through the steps alone. If a shape turns out to depend on the data and
//! changes, the nodes after it are planned again.

use std::{mem, sync::Arc};

use super::{
    evaluate::{compute, is_fixed, prepare, slots_of},
    pool::Pool,
    step::{Step, kernel_of},
};
use crate::{
    error::Result,
    runtime::graph::{
        Budget, Buffer, Context, DataType, Graph, Inputs, Node, Place, Prepared, Slot, TensorType, ValueId, Variable,
        Work,
    },
};

pub(crate) struct Frame {
    graph: Arc<Graph>,
    /// For each value, the last node that needs it.
    last_use: Vec<usize>,
    slots: Vec<Slot>,
    pool: Pool,
    scratch: Buffer,
    steps: Vec<Step>,
    /// How many nodes the steps stand for.
    planned: usize,
    /// How many of the first inputs are set afresh before every run, so that a run may overwrite them.
    expendable: usize,
}

impl Frame {
    pub(crate) fn new(graph: Arc<Graph>, expendable: usize) -> Self {
        let mut last_use = vec![0; graph.constants.len()];
        for (index, node) in graph.nodes.iter().enumerate() {
            node.inputs.iter().chain(&node.outputs).for_each(|id| last_use[id.index()] = index);
        }
        graph.outputs.iter().for_each(|id| last_use[id.index()] = graph.nodes.len());
        let (slots, pool) = (slots_of(&graph), Pool::new(graph.inputs.len()));
        Self { graph, last_use, slots, pool, scratch: Buffer::default(), steps: Vec::new(), planned: 0, expendable }
    }

    /// The type and bytes of an input, once it is set.
    pub(crate) fn input(&self, index: usize) -> Option<(&TensorType, &[u8])> {
        let slot = &self.slots[self.graph.inputs[index].index()];
        matches!(slot.place, Place::Pool { .. }).then(|| (&slot.ty, slot.bytes(&self.pool.buffers)))
    }

    /// Gives an input its type, and hands out its bytes to be filled.
    pub(crate) fn input_mut(
        &mut self,
        index: usize,
        dtype: DataType,
        shape: &[usize],
        budget: &Budget,
    ) -> Result<&mut [u8]> {
        let id = self.graph.inputs[index].index();
        if !self.input(index).is_some_and(|(ty, _)| ty.is(dtype, shape)) {
            let ty = TensorType::new(dtype, shape)?;
            self.steps.clear();
            self.planned = 0;
            if budget.is_tight() {
                self.pool.shrink();
                self.scratch = Buffer::default();
            }
            budget.grow(&mut self.pool.buffers[index], ty.byte_len())?;
            self.slots[id] = Slot::new(ty, Place::Pool { buffer: index, offset: 0 });
        }
        Ok(&mut self.pool.buffers[index].bytes_mut()[..self.slots[id].byte_len])
    }

    pub(crate) fn set_input(&mut self, index: usize, ty: &TensorType, bytes: &[u8], budget: &Budget) -> Result<()> {
        self.input_mut(index, ty.dtype, &ty.shape, budget).map(|to| to.copy_from_slice(bytes))
    }

    /// The type and bytes of an output, after a run that succeeded and before an input changes its type.
    #[inline]
    pub(crate) fn output(&self, index: usize) -> (&TensorType, &[u8]) {
        let slot = &self.slots[self.graph.outputs[index].index()];
        (&slot.ty, slot.bytes(&self.pool.buffers))
    }

    /// Whether an output lies just where an input does, having been passed through or updated in place.
    pub(super) fn output_is_input(&self, output: usize, input: usize) -> bool {
        let slot = &self.slots[self.graph.outputs[output].index()];
        matches!(slot.place, Place::Pool { buffer, offset: 0 } if buffer == input)
            && self.input(input).is_some_and(|(ty, _)| ty.is(slot.ty.dtype, &slot.ty.shape))
    }

    /// Runs the graph. Every input has been set.
    pub(crate) fn run(&mut self, context: &mut Context) -> Result<()> {
        let mut next = 0;
        while let Some(step) = self.steps.get(next) {
            let node = step.node;
            if !(step.assumptions_hold(&self.slots, &self.pool.buffers) || self.prepare_again(next, context)) {
                self.forget_from(node);
                break;
            }
            self.execute(next, context).map_err(|error| error.within(&self.graph.nodes[node].origin))?;
            next += 1;
        }
        if self.planned < self.graph.nodes.len() { self.plan_rest(context) } else { Ok(()) }
    }

    #[inline]
    fn execute(&mut self, index: usize, context: &mut Context) -> Result<()> {
        context.cancellation.check()?;
        let step = &mut self.steps[index];
        let node = &self.graph.nodes[step.node];
        step.run(node, &self.slots, &mut self.pool.buffers, &mut self.scratch, context)?;
        if step.resizes {
            let mut changed = false;
            for (id, Variable { ty, byte_len, .. }) in node.outputs.iter().zip(&step.outputs) {
                let slot = &mut self.slots[id.index()];
                if !slot.ty.is(ty.dtype, &ty.shape) {
                    slot.ty.assign(ty.dtype, &ty.shape);
                    changed = true;
                }
                slot.byte_len = *byte_len;
            }
            if changed {
                let after = step.node + 1;
                self.forget_from(after);
            }
        }
        Ok(())
    }

    fn forget_from(&mut self, node: usize) {
        self.steps.truncate(self.steps.partition_point(|step| step.node < node));
        self.planned = node;
    }

    /// Gives a step a kernel for new values of what it assumed. False if the nodes after it are affected too.
    #[cold]
    fn prepare_again(&mut self, index: usize, context: &mut Context) -> bool {
        let step = &mut self.steps[index];
        let node = &self.graph.nodes[step.node];
        let inputs = Inputs::new(&self.slots, &node.inputs, &self.pool.buffers, Some(&context.budget));
        let Ok(prepared) = prepare(node, &inputs) else { return false };
        let fits = matches!(prepared.work, Work::Fill(_) | Work::Copy(..) | Work::View(_))
            && prepared.outputs.iter().eq(step.outputs.iter().map(|output| &output.ty))
            && prepared.scratch <= self.scratch.len()
            && !(step.resizes || step.starts_as_copy);
        if fits {
            (step.assumed, step.scratch) = (assumptions(node, &inputs), prepared.scratch);
            step.kernel = kernel_of(prepared.work, &prepared.outputs);
        }
        fits
    }

    #[cold]
    fn plan_rest(&mut self, context: &mut Context) -> Result<()> {
        let graph = self.graph.clone();
        self.pool.release_all();
        let earlier = graph.nodes[..self.planned].iter().flat_map(|node| &node.outputs);
        graph.inputs.iter().chain(earlier).for_each(|&id| self.hold(id));
        for id in graph.nodes[self.planned..].iter().flat_map(|node| &node.outputs) {
            self.slots[id.index()].place = Place::Unknown;
        }
        for (index, node) in graph.nodes.iter().enumerate().skip(self.planned) {
            if let Err(error) = self.plan(index, node, context) {
                self.forget_from(index);
                return Err(error.within(&node.origin));
            }
            self.planned = index + 1;
        }
        Ok(())
    }

    fn hold(&mut self, id: ValueId) {
        if let Place::Pool { buffer, .. } = self.slots[id.index()].place {
            self.pool.hold(buffer, self.last_use[id.index()]);
        }
    }

    /// Plans one node, and runs it.
    fn plan(&mut self, index: usize, node: &Node, context: &mut Context) -> Result<()> {
        let budget = context.budget.clone();
        let inputs = Inputs::new(&self.slots, &node.inputs, &self.pool.buffers, Some(&budget));
        let mut prepared = prepare(node, &inputs)?;
        let mut step = Step { node: index, assumed: assumptions(node, &inputs), ..Step::default() };
        let source = &self.slots[node.input(0).index()].place;
        let slots: Vec<_> = match (&prepared.work, source) {
            _ if is_fixed(node, &inputs, &prepared) => {
                compute(node, &inputs, prepared, context)?.into_iter().map(Slot::from).collect()
            }
            (Work::Skip, _) => prepared.outputs.into_iter().map(|ty| Slot::new(ty, Place::Nowhere)).collect(),
            (Work::View(offsets), &Place::Pool { buffer, offset })
                if step.assumed.is_empty()
                    && offsets.iter().zip(&prepared.outputs).all(|(at, ty)| (offset + at) % ty.dtype.size() == 0) =>
            {
                let places = offsets.iter().map(|within| Place::Pool { buffer, offset: offset + within });
                mem::take(&mut prepared.outputs).into_iter().zip(places).map(|(ty, at)| Slot::new(ty, at)).collect()
            }
            _ => self.assign_buffers(&mut step, node, prepared, &budget)?,
        };
        for (&id, slot) in node.outputs.iter().zip(slots) {
            self.slots[id.index()] = slot;
            self.hold(id);
        }
        if step.kernel.is_none() && step.assumed.is_empty() {
            return Ok(());
        }
        self.steps.push(step);
        self.execute(self.steps.len() - 1, context)
    }

    fn assign_buffers(
        &mut self,
        step: &mut Step,
        node: &Node,
        prepared: Prepared,
        budget: &Budget,
    ) -> Result<Vec<Slot>> {
        let Prepared { mut outputs, work, scratch } = prepared;
        step.resizes = matches!(work, Work::Resize(_));
        if step.resizes {
            outputs = vec![TensorType::default(); node.outputs.len()];
        }
        let updates = matches!(work, Work::Update(_));
        let in_place = self.overwritable(node, step.node).filter(|_| updates && step.assumed.is_empty());
        step.starts_as_copy = updates && in_place.is_none();
        budget.grow(&mut self.scratch, scratch)?;
        (step.kernel, step.scratch) = (kernel_of(work, &outputs), scratch);
        let mut slots = Vec::new();
        for ty in outputs {
            let buffer = in_place.map_or_else(|| self.pool.take(ty.byte_len(), step.node, budget), Ok)?;
            slots.push(Slot::new(ty.clone(), Place::Pool { buffer, offset: 0 }));
            step.buffers.push(buffer);
            step.outputs.push(Variable { byte_len: ty.byte_len(), ty, buffer: Buffer::default() });
        }
        Ok(slots)
    }

    /// The buffer of a node's first input, if nothing else needs it.
    fn overwritable(&self, node: &Node, index: usize) -> Option<usize> {
        let Place::Pool { buffer, offset: 0 } = self.slots[node.input(0).index()].place else { return None };
        let shares =
            |id: &ValueId| matches!(self.slots[id.index()].place, Place::Pool { buffer: b, .. } if b == buffer);
        let kept_input = (self.expendable..self.graph.inputs.len()).contains(&buffer);
        (self.pool.is_free_after(buffer, index) && !kept_input && !node.inputs[1..].iter().any(shares))
            .then_some(buffer)
    }
}

fn assumptions(node: &Node, inputs: &Inputs) -> Vec<(ValueId, Vec<u8>)> {
    let varies = |&index: &usize| inputs.was_read(index) && !matches!(inputs.slot(index).place, Place::Fixed(_));
    (0..inputs.len()).filter(varies).map(|index| (node.inputs[index], inputs.bytes(index).to_vec())).collect()
}
