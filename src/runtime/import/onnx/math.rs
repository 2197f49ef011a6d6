//! Functions of elements, reductions and searches.

use super::{
    call::{Call, Outputs},
    tensors::computed,
};
use crate::{
    error::unsupported,
    runtime::{
        graph::{DataType, ValueId},
        ops::{
            binary::Binary,
            extra::{AxesOrAll, CastLike},
            normalize::Softmax,
            reduce::{Reduce, Reduction},
            search::{ArgExtreme, TopK},
            select::Select,
            sequence::{Cumulative, Random},
            shape::{FillLike, Flatten},
            unary::Unary,
            vector::Clamp,
        },
    },
};

pub(super) fn fold(call: &mut Call, op: Binary) -> Outputs {
    let total = call.graph.combine(op, &call.inputs);
    Ok(vec![if call.is("Mean") { call.graph.with_float(Binary::Div, total, call.inputs.len() as f32) } else { total }])
}

pub(super) fn cast(call: &mut Call) -> Outputs {
    // These are for floats of eight bits, which are refused.
    call.pass_over(&["saturate", "round_mode"]);
    if call.is("CastLike") {
        return call.same(CastLike);
    }
    let ([x], to) = (call.take(), computed(call.required("to")?.i)?);
    let result = call.graph.cast(x, to.dtype());
    Ok(vec![to.rounded(call.graph, result)])
}

pub(super) fn clip(call: &mut Call) -> Outputs {
    let [x, min, max] = call.take();
    let (min, max) = (call.number("min", min), call.number("max", max));
    let known = |end: ValueId, default: f32| match call.graph.tensor(end).map(|tensor| tensor.values::<f32>()) {
        Some(Some(&[value])) => Some(value),
        _ => (end == ValueId::NONE).then_some(default),
    };
    if let (Some(min), Some(max)) = (known(min, f32::NEG_INFINITY), known(max, f32::INFINITY)) {
        return call.give(Unary::Clamp(Clamp { min, max }), &[x]);
    }
    let raised = call.graph.with_optional(Binary::Max, x, min);
    Ok(vec![call.graph.with_optional(Binary::Min, raised, max)])
}

/// `x` times functions of itself, one after another.
pub(super) fn gated(call: &mut Call, factor: f32, functions: &[Unary]) -> Outputs {
    let [x] = call.take();
    let scaled = if factor == 1.0 { x } else { call.graph.with_float(Binary::Mul, x, factor) };
    let gate = functions.iter().fold(scaled, |value, &function| call.graph.unary(function, value));
    call.give(Binary::Mul, &[x, gate])
}

pub(super) fn celu(call: &mut Call) -> Outputs {
    let ([x], alpha) = (call.take(), call.float("alpha", 1.0));
    let scaled = call.graph.with_float(Binary::Div, x, alpha);
    call.give(Unary::Elu { alpha: 1.0, scale: alpha }, &[scaled])
}

pub(super) fn thresholded_relu(call: &mut Call) -> Outputs {
    let [x] = call.take();
    let inputs =
        [call.graph.with_float(Binary::Greater, x, call.float("alpha", 1.0)), x, call.graph.add(FillLike(0), &[x])];
    call.give(Select::default(), &inputs)
}

pub(super) fn is_inf(call: &mut Call) -> Outputs {
    call.same(Unary::Test(match (call.flag("detect_negative", true), call.flag("detect_positive", true)) {
        (true, true) => f64::is_infinite,
        (true, false) => |x| x == f64::NEG_INFINITY,
        (false, true) => |x| x == f64::INFINITY,
        (false, false) => |_| false,
    }))
}

pub(super) fn bitwise_not(call: &mut Call) -> Outputs {
    let [x] = call.take();
    let ones = call.graph.add(FillLike(-1), &[x]);
    call.give(Binary::Xor, &[x, ones])
}

pub(super) fn dropout(call: &mut Call) -> Outputs {
    call.pass_over(&["ratio", "seed"]);
    let [x, _, training] = call.take();
    if training != ValueId::NONE && call.known_ints(training) != Some(vec![0]) {
        return Err(unsupported!("`training_mode` must be a constant 0"));
    }
    let ones = call.graph.add(FillLike(1), &[x]);
    Ok(vec![x, call.graph.cast(ones, DataType::Bool)])
}

pub(super) fn random(call: &mut Call) -> Outputs {
    // No two runtimes draw the same numbers from a seed.
    call.pass_over(&["seed"]);
    if !matches!(call.int("dtype", 1), 1 | 10) {
        return Err(unsupported!("only float32 and float16 can be drawn"));
    }
    let ([like], normal) = (call.take(), call.node.op_type.contains("Normal"));
    let shape = if like == ValueId::NONE { call.list("shape", 0) } else { call.graph.shape(like) };
    let start = call.float(if normal { "mean" } else { "low" }, 0.0);
    let width = if normal { call.float("scale", 1.0) } else { call.float("high", 1.0) - start };
    let standard = call.graph.add(Random { normal }, &[shape]);
    let spread = call.graph.with_float(Binary::Mul, standard, width);
    Ok(vec![call.graph.with_float(Binary::Add, spread, start)])
}

fn reduced_axes(call: &mut Call) -> ValueId {
    let ([x], axes) = (call.take(), call.list("axes", 1));
    match (call.flag("noop_with_empty_axes", false), call.known_ints(axes)) {
        (true, _) if axes == ValueId::NONE => call.graph.ints(&[]),
        (false, Some(known)) if known.is_empty() => ValueId::NONE,
        (false, None) if axes != ValueId::NONE => {
            let shape = call.graph.shape(x);
            call.graph.add(AxesOrAll, &[axes, shape])
        }
        _ => axes,
    }
}

/// With a function of each element before it, and one after it.
pub(super) fn reduce(call: &mut Call, before: Option<Unary>, kind: Reduction, after: Option<Unary>) -> Outputs {
    let ([x], axes, keep_axes) = (call.take(), reduced_axes(call), call.flag("keepdims", true));
    let x = before.map_or(x, |function| call.graph.unary(function, x));
    let result = call.graph.add(Reduce { kind, keep_axes }, &[x, axes]);
    Ok(vec![after.map_or(result, |function| call.graph.unary(function, result))])
}

pub(super) fn log_sum_exp(call: &mut Call) -> Outputs {
    let ([x], axes, keep_axes) = (call.take(), reduced_axes(call), call.flag("keepdims", true));
    let graph = &mut *call.graph;
    // The largest is taken out first, so that nothing overflows. It must be finite for that.
    let largest = graph.reduce(Reduction::Max, x, axes);
    let largest = graph.unary(Unary::Scalar(|x| if x.is_finite() { x } else { 0.0 }), largest);
    let rest = graph.binary(Binary::Sub, x, largest);
    let powers = graph.unary(Unary::Exp, rest);
    let total = graph.add(Reduce { kind: Reduction::Sum, keep_axes }, &[powers, axes]);
    let terms = [graph.unary(Unary::Ln, total), graph.reshape_like(largest, total)];
    call.give(Binary::Add, &terms)
}

pub(super) fn arg_extreme(call: &mut Call) -> Outputs {
    let ([x], axis) = (call.take(), call.axis(0));
    let (last, keep_axis) = (call.flag("select_last_index", false), call.flag("keepdims", true));
    call.give(ArgExtreme { largest: call.is("ArgMax"), last, keep_axis, dtype: DataType::I64 }, &[x, axis])
}

pub(super) fn top_k(call: &mut Call) -> Outputs {
    call.pass_over(&["sorted"]);
    let op = TopK { axis: call.int("axis", -1), largest: call.flag("largest", true), dtype: DataType::I64 };
    Ok(call.graph.add_many(op, &call.inputs, 2))
}

pub(super) fn cumulative(call: &mut Call) -> Outputs {
    let (exclusive, reverse) = (call.flag("exclusive", false), call.flag("reverse", false));
    call.same(Cumulative { product: call.is("CumProd"), exclusive, reverse })
}

pub(super) fn softmax(call: &mut Call) -> Outputs {
    let old = call.import.opset < 13;
    softmax_along(call, call.int("axis", if old { 1 } else { -1 }), old)
}

pub(super) fn softmax_along(call: &mut Call, axis: i64, old: bool) -> Outputs {
    let ([x], log) = (call.take(), call.is("LogSoftmax"));
    if !old || axis == -1 {
        return call.same(Softmax { axis, log });
    }
    // It used to be over all the axes from this one on.
    let rows = call.graph.add(Flatten(axis), &[x]);
    let result = call.graph.add(Softmax { axis: -1, log }, &[rows]);
    Ok(vec![call.graph.reshape_like(result, x)])
}
