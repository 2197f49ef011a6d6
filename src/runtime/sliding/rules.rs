//! Which operators give moved rows for moved rows.

use crate::runtime::{
    executor::Probe,
    graph::{Graph, Inputs, Node, TensorType, ValueId, volume},
    ops::{
        binary::Binary,
        conv::Conv,
        pad::Pad,
        pool::Pool,
        shape::{Flatten, Identity, Reshape, Squeeze, Unsqueeze},
        slice::Transpose,
        unary::{Cast, Unary},
        window::Span,
    },
};

/// From one window to the next, a value moves toward the start of `axis` by `step` rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Motion {
    pub axis: usize,
    pub step: usize,
}

impl Motion {
    /// The shape of the rows that are new.
    pub(super) fn newest(self, whole: &TensorType) -> Vec<usize> {
        let mut shape = whole.shape.to_vec();
        shape[self.axis] = self.step;
        shape
    }
}

/// How a node gives its newest rows.
pub(super) struct Sliding {
    pub motion: Motion,
    /// The last rows of input 0 that it needs, where those are not just the new ones.
    pub reads: Option<usize>,
    /// Whether it only renames axes, with sizes that have to change.
    pub reshapes: bool,
}

impl From<Motion> for Sliding {
    fn from(motion: Motion) -> Self {
        Self { motion, reads: None, reshapes: false }
    }
}

/// `graph` has the constants, and `whole` the types that a whole window gives.
pub(super) fn follow(node: &Node, graph: &Graph, whole: &Probe, motions: &[Option<Motion>]) -> Option<Sliding> {
    let &[output] = &node.outputs[..] else { return None };
    let output = whole.ty(output).filter(|ty| whole.is_data(output) && ty.len() > 0)?;
    let is_fixed = |id: &ValueId| *id == ValueId::NONE || graph.tensor(*id).is_some();
    if node.is::<Binary>() {
        return elementwise(node, output, graph, whole, motions).map(Sliding::from);
    }
    let (input, motion) = (whole.ty(node.input(0))?, motions[node.input(0).index()]?);
    if !node.inputs[1..].iter().all(is_fixed) {
        return None;
    }
    let inputs = Inputs::new(&whole.slots, &node.inputs, Default::default(), None);
    let renames =
        [Node::is::<Reshape>, Node::is::<Squeeze>, Node::is::<Unsqueeze>, Node::is::<Flatten>, Node::is::<Identity>];
    if node.is::<Unary>() || node.is::<Cast>() {
        (input.shape == output.shape).then(|| motion.into())
    } else if node.is::<Pad>() {
        (Pad::amounts(&inputs).ok()?[motion.axis] == (0, 0)).then(|| motion.into())
    } else if node.is::<Transpose>() {
        let axis = inputs.axes(1, input.rank()).ok()?.iter().position(|&from| from == motion.axis)?;
        Some(Motion { axis, ..motion }.into())
    } else if renames.iter().any(|is| is(node)) {
        renamed(input, output, motion)
    } else {
        windowed(&spans(node, input, &inputs)?, motion)
    }
}

/// Each operand moves as the others do, or is fixed and the same in every row.
fn elementwise(
    node: &Node,
    output: &TensorType,
    graph: &Graph,
    whole: &Probe,
    motions: &[Option<Motion>],
) -> Option<Motion> {
    let in_output = |id: &ValueId| {
        let (motion, operand) = (motions[id.index()]?, whole.ty(*id)?);
        let axis = motion.axis + output.rank().checked_sub(operand.rank())?;
        (operand.shape[motion.axis] == output.shape[axis]).then_some(Motion { axis, ..motion })
    };
    let motion = node.inputs.iter().find_map(in_output)?;
    let is_level = |id: &ValueId| {
        let from_end = output.rank() - 1 - motion.axis;
        graph.tensor(*id).is_some_and(|tensor| tensor.ty.shape.iter().rev().nth(from_end).is_none_or(|&size| size == 1))
    };
    node.inputs.iter().all(|id| in_output(id) == Some(motion) || is_level(id)).then_some(motion)
}

/// The rows stay an axis of their own if the same number of elements lies around them.
fn renamed(input: &TensorType, output: &TensorType, motion: Motion) -> Option<Sliding> {
    let (rows, outer) = (input.shape[motion.axis], volume(&input.shape[..motion.axis]));
    let axis = (0..output.rank()).find(|&axis| output.shape[axis] == rows && volume(&output.shape[..axis]) == outer)?;
    Some(Sliding { reshapes: true, ..Motion { axis, ..motion }.into() })
}

/// The windows of each layer that a node applies, for each spatial axis.
fn spans(node: &Node, input: &TensorType, inputs: &Inputs) -> Option<Vec<Vec<Span>>> {
    if let Some(pool) = node.op::<Pool>().filter(|_| cfg!(feature = "op-pool")) {
        return Some(vec![pool.sliding.spans(input, &pool.kernel).ok()?]);
    }
    let conv = node.op::<Conv>().filter(|_| cfg!(feature = "op-conv"))?;
    let [kernel @ .., _, _] = &inputs.ty(1).ok()?.shape[..] else { return None };
    let mut layers = vec![conv.sliding.spans(input, kernel).ok()?];
    if let Some(pool) = &conv.pool {
        let sizes = [1].into_iter().chain(layers[0].iter().map(|span| span.output)).chain([1]);
        let between = input.with_shape(&sizes.collect::<Vec<_>>()).ok()?;
        layers.push(pool.sliding.spans(&between, &pool.kernel).ok()?);
    }
    Some(layers)
}

/// Windows that lie within the input, and whose stride divides its step, move along with it.
fn windowed(layers: &[Vec<Span>], motion: Motion) -> Option<Sliding> {
    let spatial_axis = motion.axis.checked_sub(1)?;
    let along: Vec<Span> = layers.iter().map(|spans| spans.get(spatial_axis).copied()).collect::<Option<_>>()?;
    let mut step = motion.step;
    for span in &along {
        let reach = (span.output as i64 - 1) * span.stride as i64 + span.extent();
        let is_unpadded = (span.before, span.after) == (0, 0) && reach <= span.input as i64;
        step = (is_unpadded && step.is_multiple_of(span.stride)).then_some(step / span.stride)?;
    }
    // Leaving out the old outputs leaves out whole strides at the start, so the other windows stay where they are.
    let old_outputs = along.last()?.output.checked_sub(step)?;
    let reads = along[0].input - old_outputs * (motion.step / step);
    Some(Sliding { reads: Some(reads), ..Motion { step, ..motion }.into() })
}
