//! Preparing one node, and computing it outside a run.

use crate::{
    error::{Result, ensure},
    runtime::graph::{
        Buffer, Context, Graph, Inputs, Keeping, Node, Outputs, Place, Prepared, Role, Slot, Tensor, TensorType,
        ValueId, Variable, Work,
    },
};

/// One slot for each value of a graph, with the constants filled in.
pub(crate) fn slots_of(graph: &Graph) -> Vec<Slot> {
    graph.constants.iter().map(|constant| constant.clone().map(Slot::from).unwrap_or_default()).collect()
}

pub(crate) fn prepare(node: &Node, inputs: &Inputs) -> Result<Prepared> {
    // Only an operator that computes may pack its weights as it prepares.
    let computes = node.op.role() >= Role::Computes;
    if computes {
        decode_inputs(node, inputs)?;
    }
    let prepared = node.op.prepare(inputs)?;
    let shares_input = matches!(&prepared.work, Work::View(offsets) if offsets.iter().all(|&offset| offset == 0));
    if !(computes || shares_input || matches!(prepared.work, Work::Known(_))) {
        decode_inputs(node, inputs)?;
    }
    let (named, given) = (node.outputs.len(), prepared.outputs.len());
    ensure!(named <= given || matches!(prepared.work, Work::Resize(_)), "it has {given} outputs, not {named}");
    Ok(prepared)
}

/// Decodes the encoded weights that the node reads as plain bytes.
fn decode_inputs(node: &Node, inputs: &Inputs) -> Result<()> {
    for index in (0..inputs.len()).filter(|_| !inputs.types_only) {
        if matches!(&inputs.slot(index).place, Place::Fixed(data) if data.plain().is_none())
            && let Some(weights) = inputs.fixed(index)
            && matches!(node.op.keeping(index, &weights), Keeping::Plain)
        {
            weights.data.decode()?;
        }
    }
    Ok(())
}

fn all_fixed(inputs: &Inputs) -> bool {
    (0..inputs.len()).all(|index| !inputs.has(index) || matches!(inputs.slot(index).place, Place::Fixed(_)))
}

/// Whether the node gives the same in every run with these input shapes.
pub(super) fn is_fixed(node: &Node, inputs: &Inputs, prepared: &Prepared) -> bool {
    match prepared.work {
        Work::Known(_) => true,
        Work::Skip => false,
        _ => node.op.role() <= Role::Computes && all_fixed(inputs),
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
    Ok(tensors.into_iter().map(|Variable { ty, buffer, .. }| Tensor::from_buffer(ty, buffer)).collect())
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
    let inputs = Inputs::new(&slots, &ids, Default::default(), Some(&budget));
    compute(node, &inputs, prepare(node, &inputs)?, context)
}

/// What is known of a node's outputs without any data: their elements if they are fixed, or else their types.
/// The second value says whether those types are only likely ones.
pub(super) fn foresee(
    node: &Node,
    slots: &[Slot],
    ids: &[ValueId],
    probe: Option<usize>,
    context: &mut Context,
) -> Result<(Vec<Slot>, bool)> {
    let budget = context.budget.clone();
    let mut inputs = Inputs::new(slots, ids, Default::default(), Some(&budget));
    inputs.probe = probe;
    inputs.types_only = !all_fixed(&inputs);
    let prepared = prepare(node, &inputs)?;
    if is_fixed(node, &inputs, &prepared) {
        return Ok((compute(node, &inputs, prepared, context)?.into_iter().map(Slot::from).collect(), false));
    }
    let likely = matches!(prepared.work, Work::Resize(_));
    Ok((prepared.outputs.into_iter().map(|ty| Slot::new(ty, Place::Nowhere)).collect(), likely))
}

/// The limits on what is computed while a graph is only being followed.
pub(super) fn context_without_data() -> Context {
    Context::new(64 << 20, 10_000)
}
