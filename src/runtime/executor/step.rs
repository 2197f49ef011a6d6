//! A prepared node, with the buffers that it writes.

use std::{
    mem,
    time::{Duration, Instant},
};

use crate::{
    error::Result,
    runtime::graph::{
        Buffer, Context, Inputs, Kernel, Memory, Node, Outputs, Slot, TensorType, ValueId, Variable, Work,
    },
};

#[derive(Default)]
pub(super) struct Step {
    pub node: usize,
    pub kernel: Option<Kernel>,
    /// The inputs that `prepare` read and that can change from run to run, as they were then.
    pub assumed: Vec<(ValueId, Vec<u8>)>,
    /// Each has its buffer only while the kernel runs, so that the kernel can read the pool meanwhile.
    pub outputs: Vec<Variable>,
    pub buffers: Vec<usize>,
    pub scratch: usize,
    /// Whether its buffer is that of input 0.
    pub in_place: bool,
    pub starts_as_copy: bool,
    pub resizes: bool,
}

/// The kernel that does this work into buffers of its own, unless there is nothing to do.
pub(super) fn kernel_of(work: Work, outputs: &[TensorType]) -> Option<Kernel> {
    match work {
        Work::Fill(_) | Work::Copy(..) | Work::Update(_) if outputs.iter().all(|ty| ty.len() == 0) => None,
        Work::Fill(kernel)
        | Work::Copy(kernel, _)
        | Work::Update(kernel)
        | Work::Resize(kernel)
        | Work::Extend(kernel) => Some(kernel),
        Work::View(offsets) => Some(Box::new(move |inputs, outputs| {
            for (tensor, &offset) in outputs.tensors.iter_mut().zip(&offsets) {
                let to = tensor.bytes_mut();
                to.copy_from_slice(&inputs.bytes(0)[offset..][..to.len()]);
            }
            Ok(())
        })),
        Work::Known(_) | Work::Skip => None,
    }
}

impl Step {
    /// Whether a run has nothing to do or to check for it.
    pub(super) fn is_idle(&self) -> bool {
        self.kernel.is_none() && self.assumed.is_empty()
    }

    #[inline]
    pub(super) fn assumptions_hold(&self, slots: &[Slot], memory: Memory) -> bool {
        self.assumed.iter().all(|(id, bytes)| slots[id.index()].bytes(&memory) == bytes)
    }

    #[inline]
    pub(super) fn run(
        &mut self,
        node: &Node,
        slots: &[Slot],
        (pool, outer): (&mut [Buffer], Option<&Inputs>),
        scratch: &mut Buffer,
        context: &mut Context,
    ) -> Result<()> {
        let Some(kernel) = &mut self.kernel else { return Ok(()) };
        let started = context.profile.is_some().then(|| (profiled_time(context), Instant::now()));
        swap_buffers(&mut self.outputs, &self.buffers, pool);
        let inputs = Inputs::new(slots, &node.inputs, Memory { pool, outer }, None);
        if self.starts_as_copy {
            self.outputs[0].bytes_mut().copy_from_slice(inputs.bytes(0));
        }
        let scratch = &mut scratch.bytes_mut()[..self.scratch];
        let outcome = kernel(&inputs, &mut Outputs { tensors: &mut self.outputs, scratch, context });
        swap_buffers(&mut self.outputs, &self.buffers, pool);
        if let Some((before, start)) = started {
            record(node, start.elapsed(), before, context);
        }
        outcome
    }
}

#[inline]
fn swap_buffers(outputs: &mut [Variable], buffers: &[usize], pool: &mut [Buffer]) {
    outputs.iter_mut().zip(buffers).for_each(|(output, &index)| mem::swap(&mut output.buffer, &mut pool[index]));
}

#[cold]
fn profiled_time(context: &Context) -> Duration {
    context.profile.iter().flatten().map(|(_, (time, _))| *time).sum()
}

/// Counts a node's time, less what the nodes of its subgraphs have counted meanwhile.
#[cold]
fn record(node: &Node, elapsed: Duration, before: Duration, context: &mut Context) {
    let own = elapsed.saturating_sub(profiled_time(context) - before);
    if let Some(profile) = &mut context.profile {
        let (time, calls) = profile.entry(node.origin.operator.clone()).or_default();
        (*time, *calls) = (*time + own, *calls + 1);
    }
}
