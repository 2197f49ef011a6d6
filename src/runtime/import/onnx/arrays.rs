//! Constants, shapes, and operators that move elements.

use super::call::{Call, Outputs};
use crate::{
    error::{Result, ensure, invalid, unsupported},
    runtime::{
        graph::{Operator, Tensor, ValueId, to_size},
        ops::{
            binary::Binary,
            extra::{Aspect, Coordinates, Interpolation, Nearest, Regroup, Resize},
            gather::{Gather, GatherNd, OneHot},
            join::Split,
            pad::{Pad, PadMode},
            reduce::{Reduce, Reduction},
            search::NonZero,
            slice::{Broadcast, Slice},
        },
    },
};

pub(super) fn constant(call: &mut Call) -> Outputs {
    let forms = ["value", "value_float", "value_floats", "value_int", "value_ints"];
    let tensor = match forms.iter().enumerate().find_map(|(form, name)| Some((form, call.attribute(name)?))) {
        Some((0, value)) => {
            let proto = value.t.as_deref().ok_or_else(|| invalid!("its value is no tensor"))?;
            return Ok(vec![call.import.constant(call.graph, proto)?]);
        }
        Some((1, value)) => Tensor::scalar(value.f),
        Some((2, value)) => Tensor::vector(&value.floats),
        Some((3, value)) => Tensor::scalar(value.i),
        Some((_, value)) => Tensor::vector(&value.ints),
        None => return Err(unsupported!("strings and sparse tensors are not supported")),
    };
    Ok(vec![call.graph.constant(tensor)])
}

pub(super) fn constant_of_shape(call: &mut Call) -> Outputs {
    let value = if call.attribute("value").is_some() { constant(call)?[0] } else { call.graph.float(0.0) };
    let ([shape], scalar) = (call.take(), call.graph.reshape(value, &[]));
    call.give(Broadcast, &[scalar, shape])
}

pub(super) fn shape(call: &mut Call) -> Outputs {
    let ([x], range) = (call.take(), (call.int("start", 0), call.int("end", i64::MAX)));
    let shape = call.graph.shape(x);
    Ok(vec![if range == (0, i64::MAX) { shape } else { call.graph.slice(shape, 0, range.0, range.1) }])
}

pub(super) fn size(call: &mut Call) -> Outputs {
    let shape = shape(call)?;
    call.give(Reduce { kind: Reduction::Product, keep_axes: false }, &shape)
}

/// An operator that takes a tensor and a list.
pub(super) fn with_list(call: &mut Call, op: impl Operator, name: &str) -> Outputs {
    let ([x], list) = (call.take(), call.list(name, 1));
    call.give(op, &[x, list])
}

pub(super) fn slice(call: &mut Call) -> Outputs {
    let [x, .., steps] = call.take::<5>();
    let (starts, ends, mut axes) = (call.list("starts", 1), call.list("ends", 2), call.list("axes", 3));
    if let Some(starts) = call.known_ints(starts).filter(|_| axes == ValueId::NONE) {
        axes = call.graph.ints(&Vec::from_iter(0..starts.len() as i64));
    }
    call.give(Slice, &[x, starts, ends, axes, steps])
}

pub(super) fn split(call: &mut Call) -> Outputs {
    let ([x], axis, sizes, count) = (call.take(), call.axis(0), call.list("split", 1), call.node.output.len());
    ensure!(call.int("num_outputs", count as i64) == count as i64, "`num_outputs` is not the number of its outputs");
    Ok(call.graph.add_many(Split(count), &[x, axis, sizes], count))
}

pub(super) fn pad(call: &mut Call) -> Outputs {
    let modes = [PadMode::Constant, PadMode::Reflect, PadMode::Edge, PadMode::Wrap];
    let (mode, [x, _, filler, axes]) = (modes[call.choice("mode", "constant reflect edge wrap")?], call.take());
    let (mut x, mut amounts) = (x, call.list("pads", 1));
    // What is cropped is gone before any edge is repeated.
    if mode != PadMode::Constant && !call.known_ints(amounts).is_some_and(|all| all.iter().all(|&amount| amount >= 0)) {
        let crops = call.graph.with_int(Binary::Min, amounts, 0);
        x = call.graph.add(Pad(PadMode::Constant), &[x, crops, ValueId::NONE, axes]);
        amounts = call.graph.with_int(Binary::Max, amounts, 0);
    }
    let inputs = [x, amounts, call.number("value", filler), axes];
    call.give(Pad(mode), &inputs)
}

pub(super) fn gather(call: &mut Call) -> Outputs {
    let ([x, indices], axis) = (call.take(), call.axis(0));
    call.give(Gather::default(), &[x, indices, axis])
}

pub(super) fn gather_nd(call: &mut Call) -> Outputs {
    call.same(GatherNd { batch_axes: to_size(call.int("batch_dims", 0))? })
}

/// How a scatter joins its values with what is there.
pub(super) fn reduction(call: &Call) -> Result<Option<Binary>> {
    let all = [None, Some(Binary::Add), Some(Binary::Mul), Some(Binary::Max), Some(Binary::Min)];
    Ok(all[call.choice("reduction", "none add mul max min")?])
}

pub(super) fn non_zero(call: &mut Call) -> Outputs {
    let rows = call.same(NonZero)?[0];
    Ok(vec![call.graph.transpose(rows, &[1, 0])])
}

pub(super) fn compress(call: &mut Call) -> Outputs {
    let [x, condition] = call.take();
    let x = if call.attribute("axis").is_some() { x } else { call.graph.reshape(x, &[-1]) };
    let rows = call.graph.add(NonZero, &[condition]);
    let inputs = [x, call.graph.squeeze(rows, 1), call.axis(0)];
    call.give(Gather::default(), &inputs)
}

pub(super) fn one_hot(call: &mut Call) -> Outputs {
    let [indices, depth, values] = call.take();
    let [off, on] = [0, 1].map(|index| call.graph.with_ints(Gather::default(), values, &[index]));
    call.give(OneHot { axis: call.int("axis", -1), wraps: true }, &[indices, depth, on, off])
}

pub(super) fn depth_blocks(call: &mut Call) -> Outputs {
    let ([x], block, to_space) = (call.take(), to_size(call.required("blocksize")?.i)?, call.is("DepthToSpace"));
    let depth_first = call.choice("mode", "DCR CRD")? == 0;
    let split = move |shape: &[usize], _: &[usize]| {
        let &[batch, channels, height, width] = shape else { return None };
        let depth = channels.checked_div(block)? / block;
        Some(match (to_space, depth_first) {
            (true, true) => vec![batch, block, block, depth, height, width],
            (true, false) => vec![batch, depth, block, block, height, width],
            (false, _) => vec![batch, channels, height / block, block, width / block, block],
        })
    };
    let order = match (to_space, depth_first) {
        (true, true) => [0, 3, 4, 1, 5, 2],
        (true, false) => [0, 1, 4, 2, 5, 3],
        (false, true) => [0, 3, 5, 1, 2, 4],
        (false, false) => [0, 1, 3, 5, 2, 4],
    };
    let join = move |s: &[usize], _: &[usize]| {
        Some(if to_space {
            vec![s[0], s[1], s[2] * s[3], s[4] * s[5]]
        } else {
            vec![s[0], s[1] * s[2] * s[3], s[4], s[5]]
        })
    };
    let blocks = call.graph.add(Regroup::new(split), &[x]);
    let moved = call.graph.transpose(blocks, &order);
    call.give(Regroup::new(join), &[moved])
}

pub(super) fn resize(call: &mut Call) -> Outputs {
    use {Coordinates::*, Nearest::*};
    // It is only for `tf_crop_and_resize`, which is refused.
    call.pass_over(&["extrapolation_value"]);
    let (old, [x, first, scales, sizes]) = (call.import.opset < 11, call.take());
    let nearest = [HalfDown, HalfUp, Floor, Ceil]
        [call.choice("nearest_mode", "round_prefer_floor round_prefer_ceil floor ceil")?];
    let (nearest, cubic) = (if old { CeilIfShrinking } else { nearest }, call.float("cubic_coeff_a", -0.75));
    let modes = [Interpolation::Nearest(nearest), Interpolation::Linear, Interpolation::Cubic(cubic)];
    let coordinates = [HalfPixel, HalfPixelSymmetric, PyTorchHalfPixel, HalfPixelForward, AlignCorners, Asymmetric];
    let words = "half_pixel half_pixel_symmetric pytorch_half_pixel tf_half_pixel_for_nn align_corners asymmetric";
    let aspects = [Aspect::Stretch, Aspect::NotLarger, Aspect::NotSmaller];
    let op = Resize {
        interpolation: modes[call.choice("mode", "nearest linear cubic")?],
        coordinates: if old {
            Asymmetric
        } else {
            coordinates[call.choice("coordinate_transformation_mode", words)?]
        },
        aspect: aspects[call.choice("keep_aspect_ratio_policy", "stretch not_larger not_smaller")?],
        axes: call.attribute("axes").map(|axes| axes.ints.clone()),
        antialias: call.flag("antialias", false),
        exclude_outside: call.flag("exclude_outside", false),
    };
    let scales = match call.attribute("scales") {
        Some(listed) => call.graph.constant(Tensor::vector(&listed.floats)),
        None if old => first,
        None => scales,
    };
    call.give(op, &[x, scales, sizes])
}
