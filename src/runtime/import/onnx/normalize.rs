//! Normalisation layers.

use super::call::{Call, Outputs};
use crate::{
    error::{ensure, unsupported},
    runtime::{
        graph::{DataType, Graph, ValueId},
        ops::{binary::Binary, extra::CastLike, normalize::Standardize, reduce::Reduction, unary::Unary},
    },
};

fn epsilon(call: &Call) -> f32 {
    // The statistics are in the precision of the input whatever it asks for.
    call.pass_over(&["stash_type"]);
    call.float("epsilon", 1e-5)
}

/// `x * scale + bias`, with vectors along the channels of `like`.
fn scale_channels(call: &mut Call, x: ValueId, [scale, bias]: [ValueId; 2], like: ValueId) -> ValueId {
    let [scale, bias] = [scale, bias].map(|vector| call.along_channels(vector, like));
    let scaled = call.graph.binary(Binary::Mul, x, scale);
    call.graph.binary(Binary::Add, scaled, bias)
}

/// `1 / sqrt(mean(x²) + epsilon)`
fn inverse_rms(graph: &mut Graph, x: ValueId, axes: ValueId, epsilon: f32) -> ValueId {
    let squares = graph.unary(Unary::Square, x);
    let mean = graph.reduce(Reduction::Mean, squares, axes);
    let raised = graph.with_float(Binary::Add, mean, epsilon);
    graph.unary(Unary::Rsqrt, raised)
}

pub(super) fn batch(call: &mut Call) -> Outputs {
    call.forbid("training_mode")?;
    call.pass_over(&["momentum"]);
    if !call.flag("spatial", true) || call.node.output.iter().skip(1).any(|name| !name.is_empty()) {
        return Err(unsupported!("only inference, with statistics for each channel, is supported"));
    }
    let [x, scale, bias, mean, variance] = call.take();
    let raised = call.graph.with_float(Binary::Add, variance, epsilon(call));
    let deviation = call.graph.unary(Unary::Sqrt, raised);
    let factor = call.graph.binary(Binary::Div, scale, deviation);
    let shift = call.graph.binary(Binary::Mul, mean, factor);
    let offset = call.graph.binary(Binary::Sub, bias, shift);
    Ok(vec![scale_channels(call, x, [factor, offset], x)])
}

pub(super) fn instance(call: &mut Call) -> Outputs {
    let [x, scale, bias] = call.take();
    let standard = call.graph.add(Standardize { axis: 2, epsilon: epsilon(call) }, &[x]);
    Ok(vec![scale_channels(call, standard, [scale, bias], x)])
}

pub(super) fn group(call: &mut Call) -> Outputs {
    let ([x, scale, bias], groups) = (call.take(), call.required("num_groups")?.i);
    ensure!(groups > 0, "it has no groups");
    let grouped = call.graph.reshape(x, &[0, groups, -1]);
    let standard = call.graph.add(Standardize { axis: 2, epsilon: epsilon(call) }, &[grouped]);
    // It used to have a scale for each group, not for each channel.
    if call.import.opset < 21 {
        let scaled = scale_channels(call, standard, [scale, bias], grouped);
        return Ok(vec![call.graph.reshape_like(scaled, x)]);
    }
    let standard = call.graph.reshape_like(standard, x);
    Ok(vec![scale_channels(call, standard, [scale, bias], x)])
}

pub(super) fn layer(call: &mut Call) -> Outputs {
    Ok(centred(call, call.take(), call.int("axis", -1), epsilon(call)).into())
}

/// Gives the result, the mean, and the inverse of the deviation.
pub(super) fn centred(call: &mut Call, [x, scale, bias]: [ValueId; 3], axis: i64, epsilon: f32) -> [ValueId; 3] {
    let (axes, graph) = (call.axes_from(x, axis), &mut *call.graph);
    let standard = graph.add(Standardize { axis, epsilon }, &[x]);
    let (scaled, mean) = (graph.binary(Binary::Mul, standard, scale), graph.reduce(Reduction::Mean, x, axes));
    let centred = graph.binary(Binary::Sub, x, mean);
    let statistics = [mean, inverse_rms(graph, centred, axes, epsilon)];
    let [mean, inverse] = statistics.map(|statistic| graph.cast(statistic, DataType::F32));
    [graph.with_optional(Binary::Add, scaled, bias), mean, inverse]
}

pub(super) fn rms(call: &mut Call) -> Outputs {
    Ok(uncentred(call, call.take(), call.int("axis", -1), epsilon(call)).into())
}

/// Gives the result, and the inverse of the root mean square.
pub(super) fn uncentred(call: &mut Call, [x, scale]: [ValueId; 2], axis: i64, epsilon: f32) -> [ValueId; 2] {
    let axes = call.axes_from(x, axis);
    let factor = inverse_rms(call.graph, x, axes, epsilon);
    [call.graph.combine(Binary::Mul, &[x, factor, scale]), factor]
}

pub(super) fn mean_variance(call: &mut Call) -> Outputs {
    let ([x], epsilon) = (call.take(), call.float("epsilon", 1e-9));
    let axes = call.graph.ints(call.attribute("axes").map_or(&[0, 2, 3], |axes| &axes.ints));
    let mean = call.graph.reduce(Reduction::Mean, x, axes);
    let centred = call.graph.binary(Binary::Sub, x, mean);
    let squares = call.graph.unary(Unary::Square, centred);
    let (variance, epsilon) = (call.graph.reduce(Reduction::Mean, squares, axes), call.graph.float(epsilon));
    let terms = [call.graph.unary(Unary::Sqrt, variance), call.graph.add(CastLike, &[epsilon, x])];
    let raised = call.graph.combine(Binary::Add, &terms);
    call.give(Binary::Div, &[centred, raised])
}

pub(super) fn lp(call: &mut Call) -> Outputs {
    let ([x], axis) = (call.take(), call.axis(-1));
    let (terms, kind) = match call.int("p", 2) {
        1 => (call.graph.unary(Unary::Abs, x), Reduction::Sum),
        2 => (x, Reduction::Norm),
        other => return Err(unsupported!("`p` is {other}, not 1 or 2")),
    };
    let norm = call.graph.reduce(kind, terms, axis);
    call.give(Binary::DivNoNan, &[x, norm])
}
