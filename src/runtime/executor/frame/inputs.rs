//! A frame's inputs: set, borrowed from the graph around it, or carried over from its own outputs.

use std::{mem, sync::Arc};

use super::{Frame, is_near};
use crate::{
    error::Result,
    runtime::{
        graph::{Budget, Buffer, DataType, Graph, Inputs, Place, Room, Slot, TensorType, Variable},
        ops::transformer::Append,
    },
};

impl Frame {
    fn input_slot(&self, index: usize) -> &Slot {
        &self.slots[self.graph.inputs[index].index()]
    }

    /// The type and bytes of an input, once it is set.
    pub(crate) fn input(&self, index: usize) -> Option<(&TensorType, &[u8])> {
        let slot = self.input_slot(index);
        matches!(slot.place, Place::Pool { .. }).then(|| (&slot.ty, slot.bytes(&self.memory(None))))
    }

    #[cold]
    fn change_input(&mut self, index: usize, slot: Slot, budget: &Budget) {
        if !is_near(&self.input_slot(index).ty, &slot.ty) {
            self.forget_from(0);
            if budget.is_tight() {
                self.pool.shrink();
                self.scratch = Buffer::default();
            }
        }
        self.change(self.graph.inputs[index], slot);
    }

    /// Gives an input its type, and hands out its bytes to be filled. They are kept if the type stays the same.
    pub(crate) fn input_mut(
        &mut self,
        index: usize,
        dtype: DataType,
        shape: &[usize],
        budget: &Budget,
    ) -> Result<&mut [u8]> {
        if self.input_slot(index).room.is_some() {
            self.close_room(index);
        }
        if !self.input(index).is_some_and(|(ty, _)| ty.is(dtype, shape)) {
            let slot = Slot::new(TensorType::new(dtype, shape)?, Place::Pool { buffer: index, offset: 0 });
            if budget.afford(slot.byte_len).is_err() {
                self.forget_from(0);
                self.pool.shrink();
                self.scratch = Buffer::default();
            }
            budget.grow(&mut self.pool.buffers[index], slot.byte_len)?;
            self.change_input(index, slot, budget);
        }
        let len = self.input_slot(index).byte_len;
        Ok(&mut self.pool.buffers[index].bytes_mut()[..len])
    }

    pub(crate) fn set_input(&mut self, index: usize, ty: &TensorType, bytes: &[u8], budget: &Budget) -> Result<()> {
        self.input_mut(index, ty.dtype, &ty.shape, budget).map(|to| to.copy_from_slice(bytes))
    }

    /// Lets an input be input number `input` of the node that runs this frame, with no copy.
    #[inline]
    pub(crate) fn borrow(&mut self, index: usize, outer: &Inputs, input: usize, budget: &Budget) -> Result<()> {
        let (own, given) = (self.input_slot(index), outer.slot(input));
        if given.room.is_some() {
            given.copy_plain(outer.bytes(input), self.input_mut(index, given.ty.dtype, &given.ty.shape, budget)?);
        } else if !(matches!(own.place, Place::Outer { .. }) && own.ty.is(given.ty.dtype, &given.ty.shape)) {
            self.change_input(index, Slot::new(given.ty.clone(), Place::Outer { input, offset: 0 }), budget);
        }
        Ok(())
    }

    /// Goes on with another graph that has the same inputs, and keeps their values.
    pub(crate) fn switch_to(&mut self, graph: &Arc<Graph>) {
        if Arc::ptr_eq(&self.graph, graph) {
            return;
        }
        let mut next = Self { reports: self.reports, ..Self::new(graph.clone(), self.expendable) };
        for (index, id) in graph.inputs.iter().enumerate() {
            self.close_room(index);
            next.slots[id.index()] = self.input_slot(index).clone();
            next.pool.buffers[index] = mem::take(&mut self.pool.buffers[index]);
        }
        *self = next;
    }

    /// Moves an input's elements together.
    fn close_room(&mut self, index: usize) {
        let slot = self.input_slot(index).clone();
        let Some(Room { axis, .. }) = slot.room else { return };
        let ((len, pitch), bytes) = (slot.blocks(axis), self.pool.buffers[index].bytes_mut());
        (0..slot.ty.around(axis).0)
            .for_each(|block| bytes.copy_within(block * pitch..block * pitch + len, block * len));
        self.change(self.graph.inputs[index], Slot::new(slot.ty, slot.place));
    }

    /// Puts an output into `value`, on its way to an input.
    ///
    /// A large one that changes the input's shape gives up its buffer, as the graph must be planned again anyway.
    pub(crate) fn take_output(
        &mut self,
        output: usize,
        input: usize,
        is_read_again: &dyn Fn() -> bool,
        value: &mut Variable,
        budget: &Budget,
    ) -> Result<()> {
        const LARGE: usize = 1 << 18;
        let (slot, bytes) = self.output_slot(output, None);
        let outputs_in = |buffer: usize| {
            let places = self.graph.outputs.iter().map(|id| &self.slots[id.index()].place);
            places.filter(|place| matches!(place, Place::Pool { buffer: own, .. } if *own == buffer)).count()
        };
        if let Place::Pool { buffer, offset: 0 } = slot.place
            && bytes.len() >= LARGE
            && !is_near(&self.input_slot(input).ty, &slot.ty)
            && buffer >= self.graph.inputs.len()
            && outputs_in(buffer) == 1
            && !is_read_again()
        {
            *value = Variable {
                ty: slot.ty.clone(),
                byte_len: slot.byte_len,
                buffer: mem::take(&mut self.pool.buffers[buffer]),
            };
            self.forget_from(0);
            return Ok(());
        }
        value.resize(slot.ty.dtype, &slot.ty.shape, budget).map(|to| slot.copy_plain(bytes, to))
    }

    /// Makes `value` an input, and leaves it the buffer that the input had.
    pub(crate) fn swap_input(&mut self, index: usize, value: &mut Variable, budget: &Budget) {
        mem::swap(&mut self.pool.buffers[index], &mut value.buffer);
        value.byte_len = 0;
        let own = self.input_slot(index);
        if own.room.is_some() || !matches!(own.place, Place::Pool { .. }) || !own.ty.is(value.ty.dtype, &value.ty.shape)
        {
            self.change_input(index, Slot::new(value.ty.clone(), Place::Pool { buffer: index, offset: 0 }), budget);
        }
    }

    /// Makes an output the value of an input, if it is that input with more entries.
    ///
    /// The input gets room for the next entries, so that the next run adds them where it lies.
    pub(crate) fn carry_grown(&mut self, output: usize, input: usize, budget: &Budget) -> Result<()> {
        let Some(axis) = self.growing_axis(output, input) else { return Ok(()) };
        let (grown, bytes) = self.output_slot(output, None);
        let count = grown.ty.shape[axis];
        let step = count.saturating_sub(self.input_slot(input).ty.shape.get(axis).copied().unwrap_or(0)).max(1);
        let mut slot = Slot { place: Place::Pool { buffer: input, offset: 0 }, ..grown.clone() };
        if grown.room.is_none_or(|room| room.capacity < count + step) {
            // Doubling makes the copies a constant share of the growth. Near the memory limit, little is kept spare.
            let spare = if budget.is_tight() { count / 8 } else { count.max(16) };
            let room = Room { axis, capacity: count + spare.max(step) };
            let byte_len = grown.ty.resized(axis, room.capacity)?.byte_len();
            (slot.room, slot.byte_len) = (Some(room), byte_len);
            let (mut buffer, (len, pitch)) = (Buffer::default(), grown.blocks(axis));
            budget.grow(&mut buffer, byte_len)?;
            for (to, from) in buffer.bytes_mut().chunks_mut(slot.blocks(axis).1).zip(bytes.chunks(pitch)) {
                to[..len].copy_from_slice(&from[..len]);
            }
            self.pool.buffers[input] = buffer;
        }
        self.change(self.graph.inputs[input], slot);
        Ok(())
    }

    /// The axis along which an output is an input with more entries, if the graph can take both with room.
    pub(crate) fn growing_axis(&self, output: usize, input: usize) -> Option<usize> {
        let (input, output) = (self.graph.inputs[input], self.graph.outputs[output]);
        let node = &self.graph.nodes[self.producers[output.index()]?];
        let append = node.op::<Append>().filter(|append| append.grows && node.input(0) == input)?;
        let ty = &self.slots[output.index()].ty;
        append.axis_of(ty).ok().filter(|_| cfg!(feature = "op-transformer") && ty.len() > 0)
    }
}
