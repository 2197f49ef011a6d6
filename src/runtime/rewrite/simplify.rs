//! Rules that are always applied.

use std::sync::Arc;

use super::Editor;
use crate::runtime::{
    executor::{
        control::{If, Loop},
        evaluate,
    },
    graph::{Graph, Node, Role, ValueId, numbers::Wide},
    ops::shape::Identity,
};

pub(super) fn skip_identity(_: &mut Editor, node: &Node) -> Option<Vec<ValueId>> {
    (node.is::<Identity>() && node.input(0) != ValueId::NONE).then(|| vec![node.input(0)])
}

/// A node that fails stays, to fail with its name if a run reaches it.
pub(super) fn fold(editor: &mut Editor, node: &Node) -> Option<Vec<ValueId>> {
    if let Some(view) = super::stored::view_of_weights(editor, node) {
        return Some(vec![editor.graph.constant(view)]);
    }
    let graph = &mut editor.graph;
    let constant = |&id: &ValueId| id == ValueId::NONE || graph.tensor(id).is_some();
    if node.op.role() > Role::Computes || !node.inputs.iter().all(constant) {
        return None;
    }
    // What is far larger than its inputs is left to each session, whose memory limit then applies.
    let given = node
        .inputs
        .iter()
        .filter_map(|&id| graph.tensor(id))
        .fold(0usize, |sum, tensor| sum.saturating_add(tensor.ty.byte_len()));
    let capped = editor.context.budget.capped(given.saturating_mul(8).saturating_add(16 << 20));
    let whole = std::mem::replace(&mut editor.context.budget, capped);
    let tensors = evaluate(node, &|id| graph.tensor(id).cloned(), editor.context);
    editor.context.budget = whole;
    let tensors = tensors.ok()?;
    Some(tensors.into_iter().take(node.outputs.len()).map(|tensor| graph.constant(tensor)).collect())
}

pub(super) fn take_branch(editor: &mut Editor, node: &Node) -> Option<Vec<ValueId>> {
    let [yes, no] = &node.op::<If>()?.branches;
    let condition = editor.graph.tensor(node.input(0)).filter(|tensor| tensor.ty.len() == 1)?;
    let (of_yes, of_no) = node.inputs[1..].split_at(yes.inputs.len());
    match f64::get(condition.ty.dtype, condition.bytes(), 0) != 0.0 {
        true => editor.graph.inline(yes, of_yes).ok(),
        false => editor.graph.inline(no, of_no).ok(),
    }
}

/// Moves constants into loops and branches, where weights can then be packed once, and optimises them.
pub(super) fn optimize_subgraphs(editor: &mut Editor, node: &Node) -> Option<Vec<ValueId>> {
    if !cfg!(feature = "op-control-flow") {
        return None;
    }
    if let Some(If { branches }) = node.op() {
        let (of_yes, of_no) = node.inputs[1..].split_at(branches[0].inputs.len());
        let (yes, of_yes) = specialize(editor, Graph::clone(&branches[0]), of_yes, 0);
        let (no, of_no) = specialize(editor, Graph::clone(&branches[1]), of_no, 0);
        let inputs = [&node.inputs[..1], &of_yes, &of_no].concat();
        return Some(editor.graph.add_many(If { branches: [yes, no] }, &inputs, node.outputs.len()));
    }
    let &Loop { ref body, carried } = node.op()?;
    let mut body = Editor::new(Graph::clone(body), editor.context, false);
    body.pass(&[skip_identity]);
    let mut body = body.graph;
    // A variable that the body hands on unchanged is only read, as TensorFlow 2 passes weights.
    let changes: Vec<_> = (0..carried).map(|index| body.inputs[index] != body.outputs[index + 1]).collect();
    let is_carried = |index: &usize| changes.get(*index) == Some(&true);
    let (mut order, others): (Vec<_>, Vec<_>) = (0..body.inputs.len()).partition(is_carried);
    let still_carried = order.len();
    order.extend(others);
    let arguments: Vec<_> = order.iter().map(|&index| node.inputs[index + 1]).collect();
    body.inputs = order.iter().map(|&index| body.inputs[index]).collect();
    let given = |index: usize| changes.get(index) != Some(&false);
    body.outputs = (0..body.outputs.len()).filter(|&at| at == 0 || given(at - 1)).map(|at| body.outputs[at]).collect();
    let count = body.outputs.len() - 1;
    let (body, arguments) = specialize(editor, body, &arguments, still_carried);
    let inputs = [&node.inputs[..1], &arguments].concat();
    let mut outputs = editor.graph.add_many(Loop { body, carried: still_carried }, &inputs, count).into_iter();
    (0..node.outputs.len())
        .map(|index| if given(index) { outputs.next() } else { Some(node.inputs[index + 1]) })
        .collect()
}

/// Optimises a subgraph for its arguments, and gives those that it still takes, among them the first `kept`.
fn specialize(editor: &mut Editor, mut graph: Graph, arguments: &[ValueId], kept: usize) -> (Arc<Graph>, Vec<ValueId>) {
    for (input, &argument) in graph.inputs.iter().zip(arguments).skip(kept) {
        graph.constants[input.index()] = editor.graph.tensor(argument).cloned();
    }
    let mut graph = super::optimize(graph, editor.fuse, editor.context);
    let uses = graph.use_counts();
    let needed =
        |&(index, input): &(usize, ValueId)| index < kept || (uses[input.index()] > 0 && graph.tensor(input).is_none());
    let remaining = graph.inputs.iter().copied().enumerate().filter(needed);
    let (inputs, arguments) = remaining.map(|(index, input)| (input, arguments[index])).unzip();
    graph.inputs = inputs;
    (Arc::new(graph), arguments)
}
