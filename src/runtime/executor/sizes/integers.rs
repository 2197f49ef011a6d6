//! Following the lists of sizes that a graph computes from shapes.

use super::{Elements, Fact, Query, Size, query::LONGEST_LIST, with_slots};
use crate::runtime::{
    graph::{Context, DataType, Node, Role, Slot, Tensor, TensorType},
    ops::{
        binary::Binary,
        broadcast::broadcast_shapes,
        join::{Concat, Stack},
        pad::Pad,
        reduce::{Reduce, Reduction},
        shape::ShapeOf,
        unary::{Cast, Unary},
    },
};

fn is_followed(op: Binary) -> bool {
    use Binary::*;
    matches!(op, Add | Sub | Mul | Div | FloorDiv | FloorMod | TruncateMod | Min | Max)
}

/// Whether [`follow`] may know more of the node's outputs than their types.
pub(super) fn keeps_sizes(node: &Node) -> bool {
    node.op.role() == Role::Moves
        || node.is::<Binary>()
        || node.is::<Cast>()
        || node.is::<Reduce>()
        || node.is::<Unary>()
}

/// The type of an input that is a few integers wide enough for any size.
fn list_type(query: &Query, index: usize) -> Option<TensorType> {
    let is_list = |ty: &TensorType| matches!(ty.dtype, DataType::I32 | DataType::I64) && ty.len() <= LONGEST_LIST;
    query.fact(index).ty().filter(is_list)
}

pub(super) fn follow(query: &mut Query, context: &mut Context) -> Option<Vec<Fact>> {
    let node = query.node;
    if let Some(&ShapeOf(dtype)) = node.op() {
        let shape = query.shape(0)?;
        return Some(vec![Fact::of_sizes(TensorType::new(dtype, &[shape.len()]).ok()?, shape.to_vec())]);
    }
    let has_sizes = |index| matches!(query.fact(index).elements, Elements::Sizes(_));
    (0..node.inputs.len()).any(has_sizes).then_some(())?;
    let ty = list_type(query, 0)?;
    if node.op.role() == Role::Moves {
        return moved(query, ty.dtype, context);
    }
    let sizes = query.list(0)?;
    let (ty, sizes) = if let Some(&Cast(dtype @ (DataType::I32 | DataType::I64))) = node.op() {
        (TensorType { dtype, ..ty }, sizes)
    } else if let Some(Unary::Neg) = node.op() {
        (ty, sizes.into_iter().map(|size| query.formulas.binary(Binary::Sub, Size::ZERO, size)).collect())
    } else if let Some(&Reduce { kind: Reduction::Product, keep_axes }) = node.op() {
        let whole_vector = ty.rank() == 1 && (!query.has(1) || query.axes(1, 1)? == [0]);
        let shape: &[usize] = if keep_axes { &[1] } else { &[] };
        (ty.with_shape(shape).ok().filter(|_| whole_vector)?, vec![query.formulas.product(&sizes)])
    } else {
        let op = node.op::<Binary>().copied().filter(|&op| is_followed(op))?;
        let (other_type, others) = (list_type(query, 1)?, query.list(1)?);
        let output = ty.with_shape(&broadcast_shapes(&ty.shape, &other_type.shape).ok()?).ok()?;
        [&sizes, &others].iter().all(|list| [1, output.len()].contains(&list.len())).then_some(())?;
        let pairs = sizes.iter().cycle().zip(others.iter().cycle()).take(output.len());
        (output, pairs.map(|(&a, &b)| query.formulas.binary(op, a, b)).collect())
    };
    Some(vec![Fact::of_sizes(ty, sizes)])
}

/// An operator that only moves elements is run on the sizes' positions in a table.
fn moved(query: &mut Query, dtype: DataType, context: &mut Context) -> Option<Vec<Fact>> {
    let node = query.node;
    let lists = if node.is::<Concat>() {
        node.inputs.len() - 1
    } else if node.is::<Stack>() {
        node.inputs.len()
    } else if node.is::<Pad>() && query.has(2) {
        return None;
    } else {
        1
    };
    // Padding gives position 0.
    let (mut table, mut positions) = (vec![Size::ZERO], Vec::new());
    for index in 0..lists {
        let (ty, first) = (list_type(query, index)?, table.len() as i64);
        table.extend(query.list(index)?);
        positions.push(Tensor::new(&ty.shape, &Vec::from_iter(first..table.len() as i64)).ok()?);
    }
    let argument = |index: usize, _| positions.get(index).or(query.fact(index).constant()).cloned().map(Slot::from);
    let fact = |slot: Slot| {
        let moved = slot.fixed().filter(|tensor| tensor.ty.len() <= LONGEST_LIST)?;
        let sizes = moved.ints()?.into_iter().map(|at| table.get(at as usize).copied()).collect::<Option<_>>()?;
        Some(Fact::of_sizes(TensorType { dtype, ..moved.ty }, sizes))
    };
    with_slots(node, argument, context)?.into_iter().map(fact).collect()
}
