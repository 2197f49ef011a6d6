//! Planning a frame's nodes: afresh, or again in the buffers that they have.

use std::{mem, sync::Arc};

use super::{Frame, Outer};
use crate::{
    error::{ErrorKind, Result},
    runtime::{
        executor::{
            evaluate::{compute, is_fixed, prepare},
            step::{Step, kernel_of},
        },
        graph::{Budget, Buffer, Context, Inputs, Node, Place, Prepared, Slot, TensorType, ValueId, Variable, Work},
    },
};

/// What a node's outputs turn out to be.
enum Outcome {
    /// Known, views or never read, so they need no buffers.
    Placed(Vec<Slot>),
    Computed(Prepared),
}

impl Frame {
    /// Runs the nodes from this one on, and plans those that need it.
    #[cold]
    pub(super) fn plan_from(&mut self, first: usize, outer: Outer, context: &mut Context) -> Result<()> {
        let graph = self.graph.clone();
        for (index, node) in graph.nodes.iter().enumerate().skip(first) {
            if !self.has_stale || index >= self.planned {
                break;
            }
            self.revise_and_run(index, node, outer, context).map_err(|error| error.within(&node.origin))?;
        }
        if self.planned < graph.nodes.len() {
            self.plan_rest(outer, context)?;
        }
        self.stale.fill(false);
        self.has_stale = false;
        Ok(())
    }

    fn plan_rest(&mut self, outer: Outer, context: &mut Context) -> Result<()> {
        let graph = self.graph.clone();
        self.pool.release_all();
        let earlier = graph.nodes[..self.planned].iter().flat_map(|node| &node.outputs);
        graph.inputs.iter().chain(earlier).for_each(|&id| self.hold(id));
        for id in graph.nodes[self.planned..].iter().flat_map(|node| &node.outputs) {
            self.slots[id.index()].place = Place::Unknown;
        }
        for (index, node) in graph.nodes.iter().enumerate().skip(self.planned) {
            if let Err(error) = self.plan_and_run(index, node, outer, context) {
                self.forget_from(index);
                return Err(error.within(&node.origin));
            }
            self.planned = index + 1;
        }
        Ok(())
    }

    fn hold(&mut self, id: ValueId) {
        if let Some(buffer) = buffer_of(&self.slots[id.index()]) {
            self.pool.hold(buffer, self.last_use[id.index()]);
        }
    }

    /// Prepares a node. Its step has no kernel yet.
    fn outcome(&self, index: usize, node: &Node, outer: Outer, context: &mut Context) -> Result<(Step, Outcome)> {
        let budget = context.budget.clone();
        let inputs = Inputs::new(&self.slots, &node.inputs, self.memory(outer), Some(&budget));
        let mut prepared = prepare(node, &inputs)?;
        let step = Step { node: index, assumed: assumptions(node, &inputs), ..Step::default() };
        let source = &self.slots[node.input(0).index()].place;
        let slots = match (&prepared.work, source) {
            _ if is_fixed(node, &inputs, &prepared) => {
                compute(node, &inputs, prepared, context)?.into_iter().map(Slot::from).collect()
            }
            (Work::Skip, _) => prepared.outputs.into_iter().map(|ty| Slot::new(ty, Place::Nowhere)).collect(),
            (Work::View(offsets), &(Place::Pool { offset, .. } | Place::Outer { offset, .. }))
                if step.assumed.is_empty()
                    && offsets.iter().zip(&prepared.outputs).all(|(at, ty)| {
                        // All that is certain of a borrowed value is that it is aligned for its own elements.
                        let is_wider = ty.dtype.size() > inputs.slot(0).ty.dtype.size();
                        (offset + at) % ty.dtype.size() == 0 && !(is_wider && matches!(source, Place::Outer { .. }))
                    }) =>
            {
                let place = |within: &usize| match *source {
                    Place::Outer { input, .. } => Place::Outer { input, offset: offset + within },
                    Place::Pool { buffer, .. } => Place::Pool { buffer, offset: offset + within },
                    _ => Place::Unknown,
                };
                let places = offsets.iter().map(place);
                mem::take(&mut prepared.outputs).into_iter().zip(places).map(|(ty, at)| Slot::new(ty, at)).collect()
            }
            _ => return Ok((step, Outcome::Computed(prepared))),
        };
        Ok((step, Outcome::Placed(slots)))
    }

    fn plan_and_run(&mut self, index: usize, node: &Node, outer: Outer, context: &mut Context) -> Result<()> {
        let (mut step, outcome) = self.outcome(index, node, outer, context)?;
        let slots = match outcome {
            Outcome::Placed(slots) => slots,
            Outcome::Computed(prepared) => {
                let in_place = match prepared.work {
                    Work::Update(_) if step.assumed.is_empty() => self.overwritable(node, index),
                    Work::Extend(_) => buffer_of(&self.slots[node.input(0).index()]),
                    _ => None,
                };
                step.in_place = in_place.is_some();
                step.buffers.extend(in_place);
                self.complete(&mut step, node, prepared, &context.budget)?
            }
        };
        for (&id, slot) in node.outputs.iter().zip(slots) {
            self.slots[id.index()] = slot;
            self.hold(id);
        }
        if step.is_idle() {
            return Ok(());
        }
        self.steps.push(step);
        self.execute(self.steps.len() - 1, outer, context)
    }

    /// Gives a step its kernel, and buffers where it has none yet.
    fn complete(&mut self, step: &mut Step, node: &Node, prepared: Prepared, budget: &Budget) -> Result<Vec<Slot>> {
        let Prepared { mut outputs, work, scratch } = prepared;
        step.resizes = matches!(work, Work::Resize(_));
        if step.resizes {
            outputs = vec![TensorType::default(); node.outputs.len()];
        }
        step.starts_as_copy = matches!(work, Work::Update(_)) && !step.in_place;
        let extended = matches!(work, Work::Extend(_)).then(|| self.slots[node.input(0).index()].clone());
        budget.grow(&mut self.scratch, scratch)?;
        (step.kernel, step.scratch) = (kernel_of(work, &outputs), scratch);
        let mut slots = Vec::new();
        for (index, ty) in outputs.into_iter().enumerate() {
            match step.buffers.get(index) {
                Some(&buffer) => budget.grow(&mut self.pool.buffers[buffer], ty.byte_len())?,
                None => step.buffers.push(self.pool.take(ty.byte_len(), step.node, budget)?),
            }
            let slot = match &extended {
                Some(input) => Slot { ty: ty.clone(), ..input.clone() },
                None => Slot::new(ty.clone(), Place::Pool { buffer: step.buffers[index], offset: 0 }),
            };
            step.outputs.push(Variable { byte_len: slot.byte_len, ty, buffer: Buffer::default() });
            slots.push(slot);
        }
        Ok(slots)
    }

    /// The buffer of a node's first input, if nothing else needs it.
    fn overwritable(&self, node: &Node, index: usize) -> Option<usize> {
        let Place::Pool { buffer, offset: 0 } = self.slots[node.input(0).index()].place else { return None };
        let shares = |id: &ValueId| buffer_of(&self.slots[id.index()]) == Some(buffer);
        let kept_input = (self.expendable..self.graph.inputs.len()).contains(&buffer);
        (self.pool.is_free_after(buffer, index) && !kept_input && !node.inputs[1..].iter().any(shares))
            .then_some(buffer)
    }

    /// Runs a node that has been planned. If it no longer fits its buffers, the plan ends before it.
    fn revise_and_run(&mut self, index: usize, node: &Node, outer: Outer, context: &mut Context) -> Result<()> {
        let at = self.steps.partition_point(|step| step.node < index);
        let step = self.steps.get(at).filter(|step| step.node == index);
        let is_stale = node.inputs.iter().any(|id| self.stale[id.index()])
            && !(step.is_some_and(|step| step.resizes) && node.op.takes_any_shape());
        if is_stale || step.is_some_and(|step| !step.assumptions_hold(&self.slots, self.memory(outer))) {
            let fits = self.revise(index, at, node, outer, context);
            if !matches!(fits, Ok(true)) {
                self.forget_from(index);
                // A fresh plan may need less memory.
                return fits
                    .map(drop)
                    .or_else(|error| if error.kind() == ErrorKind::Limit { Ok(()) } else { Err(error) });
            }
        }
        match self.steps.get(at) {
            Some(step) if step.node == index => self.execute(at, outer, context),
            _ => Ok(()),
        }
    }

    /// Plans a node again, whose step is or would be number `at`. False if it needs buffers that it does not hold.
    fn revise(&mut self, index: usize, at: usize, node: &Node, outer: Outer, context: &mut Context) -> Result<bool> {
        let (mut step, outcome) = self.outcome(index, node, outer, context)?;
        let has_step = self.steps.get(at).is_some_and(|step| step.node == index);
        let slots = match outcome {
            Outcome::Placed(slots) => slots,
            Outcome::Computed(_) if !has_step => return Ok(false),
            Outcome::Computed(prepared) => {
                let (old, source) = (&self.steps[at], &self.slots[node.input(0).index()].place);
                let stays = matches!(*source, Place::Pool { buffer, offset: 0 } if old.buffers == [buffer]);
                let fits = match prepared.work {
                    Work::Extend(_) => old.in_place && stays,
                    Work::Update(_) if old.in_place => stays && step.assumed.is_empty(),
                    Work::Resize(_) => old.resizes,
                    _ => !old.in_place && !old.resizes && old.buffers.len() == prepared.outputs.len(),
                };
                if !fits {
                    return Ok(false);
                }
                (step.in_place, step.buffers) = (old.in_place, old.buffers.clone());
                let slots = self.complete(&mut step, node, prepared, &context.budget)?;
                if step.resizes { Vec::new() } else { slots }
            }
        };
        for (&id, slot) in node.outputs.iter().zip(slots) {
            let old = &self.slots[id.index()];
            if buffer_of(&slot).is_some_and(|buffer| Some(buffer) != buffer_of(old)) {
                return Ok(false);
            } else if !is_same(old, &slot) {
                self.change(id, slot);
            }
        }
        self.steps.splice(at..at + usize::from(has_step), Some(step).filter(|step| !step.is_idle()));
        Ok(true)
    }
}

fn buffer_of(slot: &Slot) -> Option<usize> {
    if let Place::Pool { buffer, .. } = slot.place { Some(buffer) } else { None }
}

/// Whether what was planned for the one holds for the other.
fn is_same(old: &Slot, new: &Slot) -> bool {
    let same_place = match (&old.place, &new.place) {
        (Place::Fixed(old_data), Place::Fixed(new_data)) => {
            Arc::ptr_eq(old_data, new_data) || old.fixed() == new.fixed()
        }
        (Place::Pool { buffer, offset }, Place::Pool { buffer: other, offset: within })
        | (Place::Outer { input: buffer, offset }, Place::Outer { input: other, offset: within }) => {
            (buffer, offset) == (other, within)
        }
        (Place::Nowhere, Place::Nowhere) => true,
        _ => false,
    };
    same_place && old.ty == new.ty && old.room == new.room
}

fn assumptions(node: &Node, inputs: &Inputs) -> Vec<(ValueId, Vec<u8>)> {
    let varies = |&index: &usize| inputs.was_read(index) && !matches!(inputs.slot(index).place, Place::Fixed(_));
    (0..inputs.len()).filter(varies).map(|index| (node.inputs[index], inputs.bytes(index).to_vec())).collect()
}
