//! Matrix products, convolutions, pooling and normalisation.

use super::call::{Call, Outputs};
use crate::{
    error::{Result, ensure, unsupported},
    runtime::{
        graph::{DataType, ValueId, to_size},
        ops::{
            self,
            binary::Binary,
            conv::{Conv, TransposedConv},
            image::{DecodeJpeg, Patches, Resize},
            matmul::MatMul,
            pad::{Pad, PadMode},
            pool::{Pool, Pooling},
            reduce::{Reduce, Reduction},
            shape::Reshape,
            slice::{Frames, SwapLastAxes},
            unary::Unary,
            window::{Padding, Sliding},
        },
    },
};

pub(super) fn matmul(call: &mut Call) -> Outputs {
    let ([mut a, mut b], node) = (call.take()?, call.node);
    let dtype = node.likely_type(0);
    for (factor, own_type, adjoint) in [(&mut a, "Ta", "adj_x"), (&mut b, "Tb", "adj_y")] {
        // Factors of bytes give a product of a wider type.
        if node.dtype(own_type, dtype)? != dtype {
            *factor = call.graph.cast(*factor, dtype);
        }
        if dtype == DataType::Complex64 && node.flag(adjoint, false) {
            *factor = call.graph.unary(Unary::Conj, *factor);
        }
    }
    if node.flag("transpose_a", false) || node.flag("adj_x", false) {
        a = call.graph.add(SwapLastAxes, &[a]);
    }
    call.give(MatMul::new(node.flag("transpose_b", false) || node.flag("adj_y", false)), &[a, b])
}

pub(super) fn einsum(call: &mut Call) -> Outputs {
    Ok(vec![ops::einsum::add(call.graph, call.node.text("equation"), &call.inputs)?])
}

/// The number of spatial axes if the node's channels come first.
fn channels_first(call: &Call) -> Result<Option<i64>> {
    match call.node.text("data_format") {
        "" | "NHWC" | "NDHWC" => Ok(None),
        "NCHW" => Ok(Some(2)),
        "NCDHW" => Ok(Some(3)),
        other => Err(unsupported!("the data_format `{other}` is not supported")),
    }
}

/// Adds a layer that wants its channels last, whatever the node's `data_format` is.
pub(super) fn channels_last(
    call: &mut Call,
    x: ValueId,
    layer: impl FnOnce(&mut Call, ValueId) -> Result<ValueId>,
) -> Outputs {
    let Some(spatial) = channels_first(call)? else { return Ok(vec![layer(call, x)?]) };
    let x = call.graph.transpose(x, &[0].into_iter().chain(2..spatial + 2).chain([1]).collect::<Vec<_>>());
    let y = layer(call, x)?;
    Ok(vec![call.graph.transpose(y, &[0, spatial + 1].into_iter().chain(1..=spatial).collect::<Vec<_>>())])
}

/// The entries for the spatial axes in an attribute that has `width` for every axis, with `neutral` for the others.
fn spatial<'a>(call: &Call, name: &str, list: &'a [i64], width: usize, neutral: i64) -> Result<&'a [i64]> {
    if list.is_empty() {
        return Ok(list);
    }
    ensure!(list.len() > 2 * width && list.len().is_multiple_of(width), "`{name}` has {} entries", list.len());
    let range = if channels_first(call)?.is_some() { 2 * width..list.len() } else { width..list.len() - width };
    if list.iter().enumerate().any(|(index, &entry)| !range.contains(&index) && entry != neutral) {
        return Err(unsupported!("`{name}` {list:?} reaches along the batch or the channels"));
    }
    Ok(&list[range])
}

fn sizes(call: &Call, name: &str, list: &[i64]) -> Result<Vec<usize>> {
    spatial(call, name, list, 1, 1)?.iter().map(|&size| to_size(size)).collect()
}

fn sliding(call: &Call, strides: &[i64]) -> Result<Sliding> {
    let padding = match call.node.text("padding") {
        "VALID" => Padding::Valid,
        "SAME" => Padding::Same,
        "EXPLICIT" => {
            let amounts = spatial(call, "explicit_paddings", call.node.ints("explicit_paddings"), 2, 0)?;
            Padding::Explicit(amounts.chunks_exact(2).map(|pair| (pair[0], pair[1])).collect())
        }
        other => return Err(unsupported!("the padding `{other}` is not supported")),
    };
    let (strides, dilations) =
        (sizes(call, "strides", strides)?, sizes(call, "dilations", call.node.ints("dilations"))?);
    Ok(Sliding { strides, dilations, padding, ceil: false })
}

pub(super) fn conv(call: &mut Call) -> Outputs {
    let ([x, mut weights], op) = (call.take()?, Conv::new(sliding(call, call.node.ints("strides"))?));
    if call.node.op == "DepthwiseConv2dNative" {
        weights = call.graph.reshape(weights, &[0, 0, 1, -1]);
    }
    channels_last(call, x, |call, x| Ok(call.graph.add(op, &[x, weights])))
}

pub(super) fn padded_conv(call: &mut Call) -> Outputs {
    let [x, amounts, weights] = call.take()?;
    call.inputs = vec![call.graph.add(Pad(super::arrays::mirror_mode(call)?), &[x, amounts]), weights];
    conv(call)
}

pub(super) fn transposed_conv(call: &mut Call) -> Outputs {
    let [mut shape, weights, x] = call.take()?;
    let op = TransposedConv::new(sliding(call, call.node.ints("strides"))?, 1, Vec::new());
    if let Some(spatial) = channels_first(call)? {
        shape = call.graph.slice(shape, 0, -spatial, i64::MAX);
    }
    channels_last(call, x, |call, x| Ok(call.graph.add(op, &[x, weights, ValueId::NONE, shape])))
}

pub(super) fn pool(call: &mut Call, kind: Pooling) -> Outputs {
    let list = |index: usize, name: &str| match call.inputs.get(index) {
        Some(&input) => call
            .graph
            .tensor(input)
            .and_then(|list| list.ints())
            .ok_or_else(|| unsupported!("`{name}` must be a constant")),
        None => Ok(call.node.ints(name).to_vec()),
    };
    let op =
        Pool { kind, kernel: sizes(call, "ksize", &list(1, "ksize")?)?, sliding: sliding(call, &list(2, "strides")?)? };
    call.inputs.truncate(1);
    let [x] = call.take()?;
    channels_last(call, x, |call, x| Ok(call.graph.add(op, &[x])))
}

pub(super) fn bias_add(call: &mut Call) -> Outputs {
    let [x, mut bias] = call.take()?;
    if channels_first(call)?.is_some() {
        // One axis of size 1 for each spatial axis, however many there are.
        let shape = call.graph.shape(x);
        let spatial = call.graph.slice(shape, 0, 2, i64::MAX);
        let parts = [call.graph.ints(&[-1]), call.with_int(Binary::Pow, spatial, 0)];
        let shape = call.graph.concat(&parts, 0);
        bias = call.graph.add(Reshape::default(), &[bias, shape]);
    }
    call.give(Binary::Add, &[x, bias])
}

/// `x * factor + shift`, in which both are constants that can go into the layer before.
fn normalize(
    call: &mut Call,
    x: ValueId,
    [mean, variance, offset]: [ValueId; 3],
    scale: Option<ValueId>,
    epsilon: f32,
) -> ValueId {
    let variance = call.graph.with_float(Binary::Add, variance, epsilon);
    let inverse = call.graph.unary(Unary::Rsqrt, variance);
    let factor = scale.map_or(inverse, |scale| call.graph.binary(Binary::Mul, inverse, scale));
    let (scaled, centre) = (call.graph.binary(Binary::Mul, x, factor), call.graph.binary(Binary::Mul, mean, factor));
    let shift = call.graph.binary(Binary::Sub, offset, centre);
    call.graph.binary(Binary::Add, scaled, shift)
}

pub(super) fn batch_norm(call: &mut Call) -> Outputs {
    let ([x, scale, offset, mut mean, mut variance], node) = (call.take()?, call.node);
    let axes: &[i64] = if node.text("data_format").contains('D') { &[0, 1, 2, 3] } else { &[0, 1, 2] };
    let (training, mut count) = (node.flag("is_training", true), ValueId::NONE);
    let mut outputs = channels_last(call, x, |call, x| {
        // Keras's layer normalisation is this operator in training mode.
        if training {
            let average = Reduce { kind: Reduction::Mean, keep_axes: false };
            mean = call.graph.with_ints(average, x, axes);
            let squares = call.graph.binary(Binary::SquaredDifference, x, mean);
            variance = call.graph.with_ints(average, squares, axes);
            let shape = call.graph.shape(x);
            let sizes = call.graph.slice(shape, 0, 0, -1);
            count = call.reduce_all(Reduction::Product, sizes);
        }
        Ok(normalize(call, x, [mean, variance, offset], Some(scale), node.float("epsilon", 1e-4)))
    })?;
    if !training {
        outputs.extend([mean, variance]);
    } else if node.float("exponential_avg_factor", 1.0) == 1.0 {
        let count = call.graph.cast(count, DataType::F32);
        let (total, fewer) =
            (call.graph.binary(Binary::Mul, variance, count), call.graph.with_float(Binary::Sub, count, 1.0));
        outputs.extend([mean, call.graph.binary(Binary::DivNoNan, total, fewer)]);
    }
    Ok(outputs)
}

pub(super) fn global_batch_norm(call: &mut Call) -> Outputs {
    let [x, mean, variance, offset, scale] = call.take()?;
    let (scale, epsilon) = (
        call.node.required("scale_after_normalization")?.b.then_some(scale),
        call.node.required("variance_epsilon")?.f,
    );
    Ok(vec![normalize(call, x, [mean, variance, offset], scale, epsilon)])
}

pub(super) fn local_response_norm(call: &mut Call) -> Outputs {
    let ([x], node) = (call.take()?, call.node);
    let radius = to_size(node.int("depth_radius", 5))? as i64;
    let squares = call.graph.unary(Unary::Square, x);
    let padded = call.graph.with_ints(Pad(PadMode::Constant), squares, &[0, 0, 0, radius, 0, 0, 0, radius]);
    let inputs = [padded, call.graph.int(2 * radius + 1), call.graph.int(1)];
    let neighbours = call.graph.add(Frames, &inputs);
    let mut divisor = call.graph.with_ints(Reduce { kind: Reduction::Sum, keep_axes: false }, neighbours, &[-1]);
    for (op, name, default) in [(Binary::Mul, "alpha", 1.0), (Binary::Add, "bias", 1.0), (Binary::Pow, "beta", 0.5)] {
        divisor = call.graph.with_float(op, divisor, node.float(name, default));
    }
    call.give(Binary::Div, &[x, divisor])
}

pub(super) fn resize(call: &mut Call) -> Outputs {
    let ([mut image, size], nearest) = (call.take()?, call.node.op == "ResizeNearestNeighbor");
    if !nearest {
        image = call.graph.cast(image, DataType::F32);
    }
    let [align_corners, half_pixel_centers] =
        ["align_corners", "half_pixel_centers"].map(|name| call.node.flag(name, false));
    call.give(Resize { nearest, align_corners, half_pixel_centers }, &[image, size])
}

pub(super) fn decode_jpeg(call: &mut Call) -> Outputs {
    match (call.node.int("channels", 0), call.node.int("ratio", 1)) {
        (channels @ (0 | 1 | 3), 1) => call.same(DecodeJpeg(channels as usize)),
        (channels, ratio) => Err(unsupported!("channels {channels} with ratio {ratio} is not supported")),
    }
}

pub(super) fn image_patches(call: &mut Call) -> Outputs {
    let (kernel, dilations) =
        (sizes(call, "ksizes", call.node.ints("ksizes"))?, sizes(call, "rates", call.node.ints("rates"))?);
    let sliding = Sliding { dilations, ..sliding(call, call.node.ints("strides"))? };
    call.same(Patches { kernel, sliding })
}
