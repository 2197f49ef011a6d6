//! Working on a graph without its inputs: computing constants, and following shapes.

use std::sync::Arc;

use crate::{
    error::{Error, Result, ensure},
    runtime::graph::{
        Buffer, Context, Graph, Inputs, Node, Outputs, Place, Prepared, Role, Slot, Tensor, TensorType, ValueId,
        Variable, Work,
    },
};

/// One slot for each value of a graph, with the constants filled in.
pub(super) fn slots_of(graph: &Graph) -> Vec<Slot> {
    graph.constants.iter().map(|constant| constant.clone().map(Slot::from).unwrap_or_default()).collect()
}

pub(super) fn prepare(node: &Node, inputs: &Inputs) -> Result<Prepared> {
    let prepared = node.op.prepare(inputs)?;
    let (named, given) = (node.outputs.len(), prepared.outputs.len());
    ensure!(named <= given || matches!(prepared.work, Work::Resize(_)), "it has {given} outputs, not {named}");
    Ok(prepared)
}

/// Whether the node gives the same in every run with these input shapes.
pub(super) fn is_fixed(node: &Node, inputs: &Inputs, prepared: &Prepared) -> bool {
    let fixed = |index| !inputs.has(index) || matches!(inputs.slot(index).place, Place::Fixed(_));
    match prepared.work {
        Work::Known(_) => true,
        Work::Skip => false,
        _ => node.op.role() <= Role::Computes && (0..inputs.len()).all(fixed),
    }
}

/// Runs a prepared node once, into tensors of their own.
pub(super) fn compute(node: &Node, inputs: &Inputs, prepared: Prepared, context: &mut Context) -> Result<Vec<Tensor>> {
    let Prepared { outputs: mut types, mut work, scratch: scratch_len } = prepared;
    match &mut work {
        Work::Known(tensors) => return Ok(std::mem::take(tensors)),
        Work::View(offsets) if offsets.iter().all(|&offset| offset == 0) => {
            if let Some(Tensor { data, .. }) = inputs.fixed(0) {
                return Ok(types.into_iter().map(|ty| Tensor { ty, data: data.clone() }).collect());
            }
        }
        Work::Resize(_) => types = vec![TensorType::default(); node.outputs.len()],
        _ => {}
    }
    let mut tensors: Vec<_> = types.iter().map(|_| Variable::default()).collect();
    for (tensor, ty) in tensors.iter_mut().zip(&types) {
        tensor.resize(ty.dtype, &ty.shape, &context.budget)?;
    }
    let mut scratch = Buffer::default();
    context.budget.grow(&mut scratch, scratch_len)?;
    if let Work::Update(_) = work {
        tensors[0].bytes_mut().copy_from_slice(inputs.bytes(0));
    }
    if let Some(mut kernel) = super::step::kernel_of(work, &types) {
        kernel(inputs, &mut Outputs { tensors: &mut tensors, scratch: scratch.bytes_mut(), context })?;
    }
    Ok(tensors.into_iter().map(|Variable { ty, buffer, .. }| Tensor { ty, data: Arc::new(buffer) }).collect())
}

/// The outputs of a node, given a tensor for each of its inputs.
pub(crate) fn evaluate(
    node: &Node,
    tensor: &dyn Fn(ValueId) -> Option<Tensor>,
    context: &mut Context,
) -> Result<Vec<Tensor>> {
    let mut arguments = Graph::default();
    let mut ids = Vec::new();
    for &id in &node.inputs {
        ids.push(tensor(id).map_or(ValueId::NONE, |tensor| arguments.constant(tensor)));
    }
    let (slots, budget) = (slots_of(&arguments), context.budget.clone());
    let inputs = Inputs::new(&slots, &ids, &[], Some(&budget));
    compute(node, &inputs, prepare(node, &inputs)?, context)
}

/// What is known of each value when the inputs have certain types.
pub(crate) struct Probe {
    pub slots: Vec<Slot>,
    /// The nodes that refused their inputs, by index. What follows from them stays unknown.
    pub failures: Vec<(usize, Error)>,
    /// Whether some shape depends on the data, and is only a likely one.
    pub guessed: bool,
}

impl Probe {
    pub(crate) fn ty(&self, id: ValueId) -> Option<&TensorType> {
        let slot = &self.slots[id.index()];
        (!matches!(slot.place, Place::Unknown)).then_some(&slot.ty)
    }
}

/// Follows types through a graph, computing only what depends on shapes. `length` is [`Inputs::probe`].
pub(crate) fn probe(graph: &Graph, types: &[Option<TensorType>], length: usize) -> Probe {
    let mut context = Context::new(64 << 20, 10_000);
    let mut found = Probe { slots: slots_of(graph), failures: Vec::new(), guessed: false };
    for (id, ty) in graph.inputs.iter().zip(types) {
        found.slots[id.index()] = ty.clone().map(|ty| Slot::new(ty, Place::Nowhere)).unwrap_or_default();
    }
    for (index, node) in graph.nodes.iter().enumerate() {
        if node.inputs.iter().any(|&id| id != ValueId::NONE && found.ty(id).is_none()) {
            continue;
        }
        match follow(node, &mut found, length, &mut context) {
            Ok(slots) => node.outputs.iter().zip(slots).for_each(|(id, slot)| found.slots[id.index()] = slot),
            Err(error) => found.failures.push((index, error)),
        }
    }
    found
}

fn follow(node: &Node, found: &mut Probe, length: usize, context: &mut Context) -> Result<Vec<Slot>> {
    let budget = context.budget.clone();
    let mut inputs = Inputs::new(&found.slots, &node.inputs, &[], Some(&budget));
    inputs.probe = Some(length);
    let prepared = prepare(node, &inputs)?;
    if is_fixed(node, &inputs, &prepared) {
        return Ok(compute(node, &inputs, prepared, context)?.into_iter().map(Slot::from).collect());
    }
    let assumed = (0..inputs.len()).any(|index| inputs.was_read(index) && inputs.fixed(index).is_none());
    found.guessed |= assumed || matches!(prepared.work, Work::Resize(_));
    Ok(prepared.outputs.into_iter().map(|ty| Slot::new(ty, Place::Nowhere)).collect())
}
