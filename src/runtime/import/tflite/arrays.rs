//! Operators that move elements.

use super::{
    call::{Call, Outputs},
    schema::{
        concatenation, gather, mirror_pad, mirror_pad_mode, pack, reshape, resize_bilinear, resize_nearest,
        reverse_sequence, shape, squeeze, strided_slice, tensor_type, unpack,
    },
};
use crate::{
    error::Result,
    runtime::{
        graph::{DataType, ValueId},
        ops::{
            binary::Binary,
            blocks::{BatchToSpace, SpaceToBatch},
            extra::CastLike,
            gather::{Gather, ReverseSequence, ScatterNd},
            image::Resize,
            join::{Split, Stack, Unstack},
            pad::{Pad, PadMode},
            sequence::Range,
            shape::{Reshape, ShapeOf, Squeeze},
            slice::{Broadcast, StridedSlice},
            unary::Unary,
        },
    },
};

pub(super) fn reshape(call: &mut Call) -> Outputs {
    let (x, shape) = (call.input(0)?, call.input(1)?);
    if call.has(1) && (call.declared(1)?.shape()?.len() == 1 || !call.options.has(reshape::NEW_SHAPE)) {
        return call.give(Reshape::default(), &[x, shape]);
    }
    // Old converters wrote the shape of a scalar as `[0]`.
    let sizes = Some(call.options.ints(reshape::NEW_SHAPE)?).filter(|sizes| *sizes != [0]).unwrap_or_default();
    call.import.file.charge(8 * sizes.len())?;
    Ok(vec![call.graph.with_ints(Reshape::default(), x, &sizes)])
}

pub(super) fn squeeze(call: &mut Call) -> Outputs {
    let axes = call.options.ints(squeeze::SQUEEZE_DIMS)?;
    call.import.file.charge(8 * axes.len())?;
    let inputs = [call.input(0)?, if axes.is_empty() { ValueId::NONE } else { call.graph.ints(&axes) }];
    call.give(Squeeze, &inputs)
}

pub(super) fn shape(call: &mut Call) -> Outputs {
    let is_long = call.options.byte(shape::OUT_TYPE) == tensor_type::INT64;
    call.same(ShapeOf(if is_long { DataType::I64 } else { DataType::I32 }))
}

pub(super) fn rank(call: &mut Call) -> Outputs {
    let x = call.input(0)?;
    let shape = call.graph.shape(x);
    let rank = call.graph.shape(shape);
    let rank = call.graph.squeeze(rank, 0);
    Ok(vec![call.graph.cast(rank, DataType::I32)])
}

fn parts(call: &mut Call) -> Outputs {
    (0..call.operation.inputs.len()).map(|index| call.rescaled(index)).collect()
}

pub(super) fn concatenation(call: &mut Call) -> Outputs {
    let parts = if call.options.flag(concatenation::ACTIVATION) { call.reals() } else { parts(call) }?;
    let whole = call.graph.concat(&parts, call.options.int(concatenation::AXIS));
    Ok(vec![call.activated(concatenation::ACTIVATION, whole)?])
}

pub(super) fn pack(call: &mut Call) -> Outputs {
    let parts = parts(call)?;
    call.give(Stack(call.options.int(pack::AXIS)), &parts)
}

pub(super) fn unpack(call: &mut Call) -> Outputs {
    call.same(Unstack { axis: call.options.int(unpack::AXIS), count: call.operation.outputs.len() })
}

pub(super) fn split(call: &mut Call) -> Outputs {
    let order = if call.is("SPLIT") { &[1, 0][..] } else { &[0, 2, 1] };
    let inputs = order.iter().map(|&index| call.input(index)).collect::<Outputs>()?;
    call.give(Split(call.operation.outputs.len()), &inputs)
}

pub(super) fn strided_slice(call: &mut Call) -> Outputs {
    let op = StridedSlice {
        begin_mask: call.options.int(strided_slice::BEGIN_MASK),
        end_mask: call.options.int(strided_slice::END_MASK),
        ellipsis_mask: call.options.int(strided_slice::ELLIPSIS_MASK),
        new_axis_mask: call.options.int(strided_slice::NEW_AXIS_MASK),
        shrink_axis_mask: call.options.int(strided_slice::SHRINK_AXIS_MASK),
    };
    let mut inputs = [call.input(0)?, call.input(1)?, call.input(2)?, call.input(3)?];
    // The ends may count from the begins.
    if call.options.flag(strided_slice::OFFSET) {
        inputs[2] = call.graph.binary(Binary::Add, inputs[1], inputs[2]);
    }
    call.give(op, &inputs)
}

pub(super) fn pad(call: &mut Call) -> Outputs {
    let filler = if call.has(2) { call.rescaled(2) } else { call.zeros(call.output(0)?) }?;
    let inputs = [call.input(0)?, call.input(1)?, filler];
    call.give(Pad(PadMode::Constant), &inputs)
}

pub(super) fn mirror_pad(call: &mut Call) -> Outputs {
    let is_symmetric = call.options.byte(mirror_pad::MODE) == mirror_pad_mode::SYMMETRIC;
    call.same(Pad(if is_symmetric { PadMode::Symmetric } else { PadMode::Reflect }))
}

pub(super) fn reverse_sequence(call: &mut Call) -> Outputs {
    let time_axis = call.options.int(reverse_sequence::SEQ_DIM);
    let batch_axis = call.options.int(reverse_sequence::BATCH_DIM);
    call.same(ReverseSequence { time_axis, batch_axis })
}

pub(super) fn gather(call: &mut Call) -> Outputs {
    let inputs = [call.input(0)?, call.input(1)?, call.graph.int(call.options.int(gather::AXIS))];
    call.give(Gather { batch_axes: call.options.int(gather::BATCH_DIMS) }, &inputs)
}

pub(super) fn embedding_lookup(call: &mut Call) -> Outputs {
    let inputs = [call.real(1)?, call.input(0)?];
    call.give(Gather::default(), &inputs)
}

pub(super) fn fill(call: &mut Call) -> Outputs {
    let inputs = [call.rescaled(1)?, call.input(0)?];
    call.give(Broadcast, &inputs)
}

pub(super) fn scatter_nd(call: &mut Call) -> Outputs {
    let (zero, values) = (call.graph.int(0), call.real(1)?);
    let inputs = [call.graph.add(CastLike, &[zero, values]), call.input(2)?];
    let inputs = [call.graph.add(Broadcast, &inputs), call.input(0)?, values];
    call.give(ScatterNd(Some(Binary::Add)), &inputs)
}

/// The axes that the block sizes are for.
fn spatial_axes(call: &mut Call) -> Result<ValueId> {
    let (blocks, one) = (call.input(1)?, call.graph.int(1));
    let count = call.graph.shape(blocks);
    let end = call.graph.binary(Binary::Add, count, one);
    Ok(call.graph.add(Range, &[one, end, one]))
}

pub(super) fn space_to_batch(call: &mut Call) -> Outputs {
    let inputs = [call.input(0)?, call.input(2)?, call.zeros(call.output(0)?)?, spatial_axes(call)?];
    let inputs = [call.graph.add(Pad(PadMode::Constant), &inputs), call.input(1)?];
    call.give(SpaceToBatch, &inputs)
}

pub(super) fn batch_to_space(call: &mut Call) -> Outputs {
    let (inputs, crops) = ([call.input(0)?, call.input(1)?], call.input(2)?);
    let (spread, amounts) = (call.graph.add(BatchToSpace, &inputs), call.graph.unary(Unary::Neg, crops));
    let inputs = [spread, amounts, ValueId::NONE, spatial_axes(call)?];
    call.give(Pad(PadMode::Constant), &inputs)
}

pub(super) fn resize(call: &mut Call) -> Outputs {
    let nearest = call.is("RESIZE_NEAREST_NEIGHBOR");
    let fields = if nearest {
        [resize_nearest::ALIGN_CORNERS, resize_nearest::HALF_PIXEL_CENTERS]
    } else {
        [resize_bilinear::ALIGN_CORNERS, resize_bilinear::HALF_PIXEL_CENTERS]
    };
    let [align_corners, half_pixel_centers] = fields.map(|field| call.options.flag(field));
    call.computes(Resize { nearest, align_corners, half_pixel_centers })
}
