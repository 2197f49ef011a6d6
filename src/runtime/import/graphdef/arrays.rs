//! Constants, shapes, and operators that move elements.

use super::call::{Call, Outputs};
use crate::{
    error::{Result, ensure, invalid, unsupported},
    runtime::{
        graph::{DataType, Operator, ValueId, volume},
        ops::{
            binary::Binary,
            blocks::{BatchToSpace, DepthBlocks, SpaceToBatch},
            gather::{Gather, OneHot, ReverseSequence, ScatterNd},
            join::{Concat, Split},
            pad::{Pad, PadMode},
            reduce::Reduction,
            search::{NonZero, TopK},
            sequence::Range,
            shape::{Reshape, ShapeOf, Squeeze},
            slice::{Broadcast, Reverse, Slice, StridedSlice, Transpose},
            unary::Unary,
        },
    },
};

pub(super) fn constant(call: &mut Call) -> Outputs {
    let (tensor, shape) = call.library.constant(call.node)?;
    let (missing, whole) = (volume(&shape) - tensor.ty.len(), tensor.ty.shape == shape);
    let held = call.graph.constant(tensor);
    if whole {
        return Ok(vec![held]);
    }
    // Left to the executor, so that the memory limit applies to a size that only the header gives.
    let filled = call.graph.with_ints(Pad(PadMode::Edge), held, &[0, missing as i64]);
    Ok(vec![call.graph.with_ints(
        Reshape::default(),
        filled,
        &shape.iter().map(|&size| size as i64).collect::<Vec<_>>(),
    )])
}

pub(super) fn shapes(call: &mut Call) -> Outputs {
    let dtype = call.node.dtype("out_type", DataType::I32)?;
    Ok(call.inputs.iter().map(|&input| call.graph.add(ShapeOf(dtype), &[input])).collect())
}

pub(super) fn size(call: &mut Call) -> Outputs {
    let [mut x] = call.take()?;
    if call.node.op == "Rank" {
        x = call.graph.shape(x);
    }
    let shape = call.graph.add(ShapeOf(call.node.dtype("out_type", DataType::I32)?), &[x]);
    Ok(vec![call.reduce_all(Reduction::Product, shape)])
}

/// A string tensor is always one string, whatever shape the graph gives it.
pub(super) fn unless_string(call: &mut Call, op: impl Operator) -> Outputs {
    match call.node.likely_type(0) {
        DataType::String => Ok(call.inputs.first().copied().into_iter().collect()),
        _ => call.same(op),
    }
}

pub(super) fn squeeze(call: &mut Call) -> Outputs {
    let axes = call.node.ints("squeeze_dims");
    if !axes.is_empty() {
        call.inputs.push(call.graph.ints(axes));
    }
    unless_string(call, Squeeze)
}

pub(super) fn strided_slice(call: &mut Call) -> Outputs {
    let masks = ["begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"];
    let [begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask] =
        masks.map(|name| call.node.int(name, 0));
    unless_string(call, StridedSlice { begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask })
}

pub(super) fn reverse_by_flags(call: &mut Call) -> Outputs {
    let [x, flags] = call.take()?;
    let axes = call.graph.add(NonZero, &[flags]);
    call.give(Reverse, &[x, axes])
}

pub(super) fn reverse_sequence(call: &mut Call) -> Outputs {
    call.same(ReverseSequence {
        batch_axis: call.node.int("batch_dim", 0),
        time_axis: call.node.required("seq_dim")?.i,
    })
}

pub(super) fn roll(call: &mut Call) -> Outputs {
    let [mut x, shifts, axes] = call.take()?;
    let axes = call.graph.tensor(axes).and_then(|axes| axes.ints()).filter(|axes| axes.len() <= 12);
    let (shifts, zero, one) = (call.graph.reshape(shifts, &[-1]), call.graph.int(0), call.graph.int(1));
    for (index, axis) in (0..).zip(axes.ok_or_else(|| unsupported!("its axes must be a constant"))?) {
        let (shape, index, axis) = (call.graph.shape(x), call.graph.int(index), call.graph.int(axis));
        let (size, shift) =
            (call.graph.add(Gather::default(), &[shape, axis]), call.graph.add(Gather::default(), &[shifts, index]));
        let (places, shift) = (call.graph.add(Range, &[zero, size, one]), call.graph.cast(shift, DataType::I64));
        let moved = call.graph.binary(Binary::Sub, places, shift);
        let sources = call.graph.binary(Binary::FloorMod, moved, size);
        x = call.graph.add(Gather::default(), &[x, sources, axis]);
    }
    Ok(vec![x])
}

pub(super) fn concat_after_axis(call: &mut Call) -> Outputs {
    ensure!(!call.inputs.is_empty(), "it has no inputs");
    call.inputs.rotate_left(1);
    call.same(Concat)
}

pub(super) fn split(call: &mut Call) -> Outputs {
    call.inputs = match call.inputs[..] {
        [axis, x] => vec![x, axis],
        [x, sizes, axis] => vec![x, axis, sizes],
        _ => return Err(invalid!("it has {} inputs", call.inputs.len())),
    };
    let count = call.node.size("num_split")?;
    call.same_with(Split(count), count)
}

pub(super) fn mirror_mode(call: &Call) -> Result<PadMode> {
    match call.node.text("mode") {
        "REFLECT" => Ok(PadMode::Reflect),
        "SYMMETRIC" => Ok(PadMode::Symmetric),
        other => Err(unsupported!("the mode `{other}` is not supported")),
    }
}

/// The tensor, the block sizes, the amounts to pad or crop, and the spatial axes.
fn block_inputs(call: &mut Call) -> Result<[ValueId; 4]> {
    if !call.node.op.ends_with("ND") && !call.inputs.is_empty() {
        call.inputs.insert(1, call.graph.ints(&[call.node.required("block_size")?.i; 2]));
    }
    let [x, blocks, amounts] = call.take()?;
    let (one, count) = (call.graph.int(1), call.graph.shape(blocks));
    let end = call.graph.binary(Binary::Add, count, one);
    Ok([x, blocks, amounts, call.graph.add(Range, &[one, end, one])])
}

pub(super) fn space_to_batch(call: &mut Call) -> Outputs {
    let [x, blocks, amounts, axes] = block_inputs(call)?;
    let padded = call.graph.add(Pad(PadMode::Constant), &[x, amounts, ValueId::NONE, axes]);
    call.give(SpaceToBatch, &[padded, blocks])
}

pub(super) fn batch_to_space(call: &mut Call) -> Outputs {
    let [x, blocks, amounts, axes] = block_inputs(call)?;
    let (spread, crops) = (call.graph.add(BatchToSpace, &[x, blocks]), call.graph.unary(Unary::Neg, amounts));
    call.give(Pad(PadMode::Constant), &[spread, crops, ValueId::NONE, axes])
}

pub(super) fn depth_blocks(call: &mut Call) -> Outputs {
    let ([x], op) =
        (call.take()?, DepthBlocks { block: call.node.size("block_size")?, to_space: call.node.op == "DepthToSpace" });
    super::layers::channels_last(call, x, |call, x| Ok(call.graph.add(op, &[x])))
}

pub(super) fn gather(call: &mut Call) -> Outputs {
    call.same(Gather { batch_axes: call.node.int("batch_dims", 0) })
}

pub(super) fn scatter_into_zeros(call: &mut Call) -> Outputs {
    let [indices, values, shape] = call.take()?;
    let zeros = call.zeros(shape)?;
    call.give(ScatterNd(Some(Binary::Add)), &[zeros, indices, values])
}

pub(super) fn segment_sum(call: &mut Call) -> Outputs {
    let [values, segments, count] = call.take()?;
    // Negative segments are dropped, by way of one more segment at the end.
    let (segments, count) = (call.with_int(Binary::Max, segments, -1), call.with_int(Binary::Add, count, 1));
    let (whole, leading, end) = (call.graph.shape(values), call.graph.shape(segments), call.graph.ints(&[i64::MAX]));
    let rank = call.graph.shape(leading);
    let parts = [call.graph.reshape(count, &[1]), call.graph.add(Slice, &[whole, rank, end])];
    let (shape, indices) = (call.graph.concat(&parts, 0), call.graph.unsqueeze(segments, -1));
    let zeros = call.zeros(shape)?;
    let sums = call.graph.add(ScatterNd(Some(Binary::Add)), &[zeros, indices, values]);
    Ok(vec![call.graph.slice(sums, 0, 0, -1)])
}

pub(super) fn sparse_to_dense(call: &mut Call) -> Outputs {
    let [indices, shape, values, default] = call.take()?;
    let parts = [call.graph.ints(&[-1]), call.graph.shape(shape)];
    let rows = call.graph.concat(&parts, 0);
    let inputs =
        [call.graph.add(Broadcast, &[default, shape]), call.graph.add(Reshape::default(), &[indices, rows]), values];
    call.give(ScatterNd(None), &inputs)
}

pub(super) fn one_hot(call: &mut Call) -> Outputs {
    call.same(OneHot { axis: call.node.int("axis", -1), wraps: false })
}

pub(super) fn invert_permutation(call: &mut Call) -> Outputs {
    let ([order], dtype) = (call.take()?, call.node.dtype("T", DataType::I32)?);
    let count = call.graph.shape(order);
    Ok(call.graph.add_many(TopK { axis: 0, largest: false, dtype }, &[order, count], 2).split_off(1))
}

pub(super) fn conjugate_transpose(call: &mut Call) -> Outputs {
    let [x, order] = call.take()?;
    let conjugate = call.graph.unary(Unary::Conj, x);
    call.give(Transpose, &[conjugate, order])
}
