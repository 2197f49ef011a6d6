//! Moves transposes down the graph until they meet and cancel, so that a channels-first model runs channels-last.

use super::{Editor, Rule};
use crate::runtime::{
    graph::{Node, Tensor, ValueId, resolve_axis},
    ops::{
        binary::Binary,
        gather::Gather,
        join::{Concat, Split},
        matmul::MatMul,
        normalize::Softmax,
        pad::Pad,
        reduce::Reduce,
        shape::ShapeOf,
        slice::{Slice, Transpose},
        unary::{Cast, Unary},
    },
};

/// The order of the axes, if the node is a transpose by a constant one.
pub(super) fn order_of(editor: &Editor, node: &Node) -> Option<Vec<usize>> {
    node.op::<Transpose>()?;
    let order = resolve(editor, node.input(1), editor.ints(node.input(1))?.len())?;
    (0..order.len()).all(|axis| order.contains(&axis)).then_some(order)
}

fn resolve(editor: &Editor, axes: ValueId, rank: usize) -> Option<Vec<usize>> {
    editor.ints(axes)?.into_iter().map(|axis| resolve_axis(axis, rank).ok()).collect()
}

/// What a value is the transpose of, and by which order.
pub(super) fn transposed(editor: &Editor, id: ValueId) -> Option<(ValueId, Vec<usize>)> {
    let node = editor.producer(id)?;
    Some((node.input(0), order_of(editor, node)?))
}

fn list(editor: &mut Editor, axes: impl IntoIterator<Item = usize>) -> ValueId {
    editor.graph.ints(&axes.into_iter().map(|axis| axis as i64).collect::<Vec<_>>())
}

pub(super) fn transpose(editor: &mut Editor, id: ValueId, order: &[usize]) -> ValueId {
    if order.is_sorted() {
        return id;
    }
    let order = list(editor, order.iter().copied());
    editor.add(Transpose, &[id, order])
}

/// Where the axes that an input names lie before the transpose.
fn moved_axes(editor: &mut Editor, axes: ValueId, order: &[usize]) -> Option<ValueId> {
    let axes = resolve(editor, axes, order.len())?;
    Some(list(editor, axes.into_iter().map(|axis| order[axis])))
}

/// An operand as it would be before a transpose by `order`, if that costs nothing in a run.
fn untransposed(editor: &mut Editor, id: ValueId, order: &[usize]) -> Option<ValueId> {
    let Some(constant) = editor.graph.tensor(id) else {
        return transposed(editor, id).filter(|(_, own)| own == order).map(|(source, _)| source);
    };
    let shape = [&vec![1; order.len().checked_sub(constant.ty.rank())?][..], &constant.ty.shape].concat();
    if constant.ty.rank() == 0 {
        return Some(id);
    }
    let widened: Tensor = constant.reshaped(&shape).ok()?;
    let widened = editor.graph.constant(widened);
    let inverse: Vec<_> = (0..order.len()).filter_map(|axis| order.iter().position(|&from| from == axis)).collect();
    Some(transpose(editor, widened, &inverse))
}

/// An order, after these axes of its source are gone.
fn without(order: &[usize], gone: &[usize]) -> Vec<usize> {
    let kept_before = |axis: usize| (0..axis).filter(|earlier| !gone.contains(earlier)).count();
    order.iter().filter(|axis| !gone.contains(axis)).map(|&axis| kept_before(axis)).collect()
}

/// Moves the transpose before a node to after it.
pub(super) fn sink(editor: &mut Editor, node: &Node) -> Option<Vec<ValueId>> {
    let rules: [Rule; 4] = [merge, swap_factors, past_operands, past_axes];
    rules.iter().find_map(|rule| rule(editor, node))
}

/// Two transposes are one, or none.
fn merge(editor: &mut Editor, node: &Node) -> Option<Vec<ValueId>> {
    let second = order_of(editor, node)?;
    let first = transposed(editor, node.input(0)).filter(|(_, first)| first.len() == second.len());
    let Some((source, first)) = first else { return second.is_sorted().then(|| vec![node.input(0)]) };
    let both: Vec<_> = second.iter().map(|&axis| first[axis]).collect();
    Some(vec![transpose(editor, source, &both)])
}

/// The node again with other inputs, and with each output transposed.
fn then_transposed(editor: &mut Editor, node: &Node, inputs: &[ValueId], order: &[usize]) -> Vec<ValueId> {
    editor.again(node, inputs).into_iter().map(|output| transpose(editor, output, order)).collect()
}

/// Arithmetic and joins, if each operand is transposed alike or is a constant.
fn past_operands(editor: &mut Editor, node: &Node) -> Option<Vec<ValueId>> {
    let (operands, axis) = match node.is::<Concat>() {
        true => node.inputs.split_last().map(|(&axis, parts)| (parts, Some(axis)))?,
        false => (node.inputs.get(..2).filter(|_| node.is::<Binary>())?, None),
    };
    let (_, order) = operands.iter().find_map(|&id| transposed(editor, id))?;
    // Only broadcasting lets a constant have fewer axes.
    let has_all_axes = |&id: &ValueId| editor.graph.tensor(id).is_none_or(|constant| constant.ty.rank() == order.len());
    (axis.is_none() || operands.iter().all(has_all_axes)).then_some(())?;
    let mut inputs: Vec<_> = operands.iter().map(|&id| untransposed(editor, id, &order)).collect::<Option<_>>()?;
    if let Some(axis) = axis {
        inputs.push(moved_axes(editor, axis, &order)?);
    }
    Some(then_transposed(editor, node, &inputs, &order))
}

/// Operators on one tensor, which are told where their axes lay before.
fn past_axes(editor: &mut Editor, node: &Node) -> Option<Vec<ValueId>> {
    let (source, order) = transposed(editor, node.input(0))?;
    let [first, second, third, fourth] = [1, 2, 3, 4].map(|index| node.input(index));
    let inputs = if node.is::<Unary>() || node.is::<Cast>() {
        vec![source]
    } else if node.is::<Split>() {
        let (axis, sizes) = (first, second);
        vec![source, moved_axes(editor, axis, &order)?, sizes]
    } else if node.is::<Slice>() {
        let (begins, ends, axes, steps) = (first, second, third, fourth);
        vec![source, begins, ends, moved_axes(editor, axes, &order)?, steps]
    } else if node.is::<Pad>() {
        let (amounts, constant, axes) = (first, second, third);
        let axes = if axes == ValueId::NONE { list(editor, order.clone()) } else { moved_axes(editor, axes, &order)? };
        vec![source, amounts, constant, axes]
    } else {
        let rules = [past_shape, past_softmax, past_reduction, past_gather];
        return rules.iter().find_map(|rule| rule(editor, node, source, &order));
    };
    Some(then_transposed(editor, node, &inputs, &order))
}

fn past_shape(editor: &mut Editor, node: &Node, source: ValueId, order: &[usize]) -> Option<Vec<ValueId>> {
    node.op::<ShapeOf>()?;
    let (shape, order) = (editor.again(node, &[source])[0], list(editor, order.iter().copied()));
    Some(vec![editor.add(Gather::default(), &[shape, order])])
}

/// Only to the last axis, along which it is fastest.
fn past_softmax(editor: &mut Editor, node: &Node, source: ValueId, order: &[usize]) -> Option<Vec<ValueId>> {
    let &Softmax { axis, log } = node.op()?;
    let is_last = order[resolve_axis(axis, order.len()).ok()?] + 1 == order.len();
    let output = is_last.then(|| editor.add(Softmax { axis: -1, log }, &[source]))?;
    Some(vec![transpose(editor, output, order)])
}

fn past_reduction(editor: &mut Editor, node: &Node, source: ValueId, order: &[usize]) -> Option<Vec<ValueId>> {
    let &Reduce { keep_axes, .. } = node.op()?;
    let reduced: Vec<_> = resolve(editor, node.input(1), order.len())?.into_iter().map(|axis| order[axis]).collect();
    let inputs = [source, list(editor, reduced.iter().copied())];
    Some(then_transposed(editor, node, &inputs, &without(order, if keep_axes { &[] } else { &reduced })))
}

/// For one index, which drops its axis, or for a vector of them.
fn past_gather(editor: &mut Editor, node: &Node, source: ValueId, order: &[usize]) -> Option<Vec<ValueId>> {
    node.op::<Gather>().filter(|gather| gather.batch_axes == 0)?;
    let (indices, axis) = (node.input(1), order[*resolve(editor, node.input(2), order.len())?.first()?]);
    let gone = match editor.graph.tensor(indices)?.ty.rank() {
        0 => vec![axis],
        1 => Vec::new(),
        _ => return None,
    };
    let inputs = [source, indices, editor.graph.int(axis as i64)];
    Some(then_transposed(editor, node, &inputs, &without(order, &gone)))
}

/// `W × xᵀ` is `(x × Wᵀ)ᵀ`, which has the constant on the side that is packed.
fn swap_factors(editor: &mut Editor, node: &Node) -> Option<Vec<ValueId>> {
    let matmul = node.op::<MatMul>().filter(|matmul| !matmul.transposed && node.input(2) == ValueId::NONE)?;
    let weights = editor.graph.tensor(node.input(0))?.ty.rank();
    let (source, order) =
        transposed(editor, node.input(1)).filter(|(_, order)| (2..=order.len()).contains(&weights))?;
    let mut swapped: Vec<_> = (0..order.len()).collect();
    swapped.swap(order.len() - 2, order.len() - 1);
    let left = transpose(editor, source, &swapped.iter().map(|&axis| order[axis]).collect::<Vec<_>>());
    let product = editor.add(MatMul { clamp: matmul.clamp, ..MatMul::new(true) }, &[left, node.input(0)]);
    Some(vec![transpose(editor, product, &swapped)])
}
