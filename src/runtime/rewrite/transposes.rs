//! Moves transposes down the graph until they meet and cancel, so that a channels-first model runs channels-last.

use super::Editor;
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
fn transposed(editor: &Editor, id: ValueId) -> Option<(ValueId, Vec<usize>)> {
    let node = editor.producer(id)?;
    Some((node.input(0), order_of(editor, node)?))
}

fn list(editor: &mut Editor, axes: impl IntoIterator<Item = usize>) -> ValueId {
    editor.graph.ints(&axes.into_iter().map(|axis| axis as i64).collect::<Vec<_>>())
}

fn transpose(editor: &mut Editor, id: ValueId, order: &[usize]) -> ValueId {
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

pub(super) fn sink(editor: &mut Editor, node: &Node) -> Option<Vec<ValueId>> {
    if let Some(second) = order_of(editor, node) {
        let first = transposed(editor, node.input(0)).filter(|(_, first)| first.len() == second.len());
        let Some((source, first)) = first else { return second.is_sorted().then(|| vec![node.input(0)]) };
        return Some(vec![transpose(editor, source, &second.iter().map(|&axis| first[axis]).collect::<Vec<_>>())]);
    }
    if node.is::<MatMul>() {
        return swap_factors(editor, node);
    }
    let operands = match () {
        () if node.is::<Binary>() => 2,
        () if node.is::<Concat>() => node.inputs.len().checked_sub(1)?,
        () => 1,
    };
    let (source, mut order) = node.inputs.iter().take(operands).find_map(|&id| transposed(editor, id))?;
    let (mut inputs, rank) = (node.inputs.clone(), order.len());
    inputs.resize(inputs.len().max(if node.is::<Pad>() || node.is::<Slice>() { 4 } else { operands }), ValueId::NONE);
    for id in &mut inputs[..operands] {
        // Only broadcasting lets a constant have fewer axes.
        editor
            .graph
            .tensor(*id)
            .is_none_or(|constant| node.is::<Binary>() || constant.ty.rank() == rank)
            .then_some(())?;
        *id = untransposed(editor, *id, &order)?;
    }
    if node.is::<ShapeOf>() {
        let (shape, order) = (editor.again(node, &[source])[0], list(editor, order));
        return Some(vec![editor.add(Gather::default(), &[shape, order])]);
    } else if let Some(&Softmax { axis, log }) = node.op() {
        let axis = order[resolve_axis(axis, rank).ok()?];
        // It is fastest along the last axis.
        let output = (axis + 1 == rank).then(|| editor.add(Softmax { axis: -1, log }, &[source]))?;
        return Some(vec![transpose(editor, output, &order)]);
    } else if let Some(reduce) = node.op::<Reduce>() {
        let gone: Vec<_> = resolve(editor, node.input(1), rank)?.into_iter().map(|axis| order[axis]).collect();
        inputs[1] = list(editor, gone.iter().copied());
        if !reduce.keep_axes {
            order = without(&order, &gone);
        }
    } else if node.op::<Gather>().is_some_and(|gather| gather.batch_axes == 0) {
        let axis = order[*resolve(editor, node.input(2), rank)?.first()?];
        inputs[2] = editor.graph.int(axis as i64);
        match editor.graph.tensor(node.input(1))?.ty.rank() {
            0 => order = without(&order, &[axis]),
            1 => {}
            _ => return None,
        }
    } else if node.is::<Concat>() || node.is::<Split>() {
        inputs[operands] = moved_axes(editor, node.input(operands), &order)?;
    } else if node.is::<Pad>() && inputs[3] == ValueId::NONE {
        inputs[3] = list(editor, order.iter().copied());
    } else if node.is::<Pad>() || node.is::<Slice>() {
        inputs[3] = moved_axes(editor, inputs[3], &order)?;
    } else if !(node.is::<Unary>() || node.is::<Binary>() || node.is::<Cast>()) {
        return None;
    }
    Some(editor.again(node, &inputs).into_iter().map(|output| transpose(editor, output, &order)).collect())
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
