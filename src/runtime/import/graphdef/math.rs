//! Arithmetic that is more than one operator of the intermediate form, or has attributes.

use super::{
    call::{Call, Outputs},
    parts,
};
use crate::{
    error::{ensure, invalid, unsupported},
    runtime::{
        graph::{DataType, Graph},
        ops::{
            binary::Binary,
            quantize::FakeQuantize,
            reduce::{Reduce, Reduction},
            search::{ArgExtreme, TopK},
            select::Select,
            sequence::{Cumulative, Random},
            shape::FillLike,
            unary::Unary,
        },
    },
    signal::design::window::bessel_i0,
};

pub(super) fn scaled_bessel_i0(x: f64) -> f64 {
    let x = x.abs();
    // The series overflows for large arguments, where the asymptotic form is exact enough.
    if x < 100.0 {
        bessel_i0(x) * (-x).exp()
    } else {
        (1.0 + 0.125 / x + 0.070_312_5 / (x * x)) / (std::f64::consts::TAU * x).sqrt()
    }
}

pub(super) fn reduce(call: &mut Call, kind: Reduction) -> Outputs {
    let keep_axes = call.node.flag("keep_dims", false);
    if !call.is_complex() || !matches!(kind, Reduction::Product | Reduction::Norm) {
        return call.same(Reduce { kind, keep_axes });
    }
    let [z, axes] = call.take()?;
    let over_axes = |kind| move |graph: &mut Graph, x| graph.add(Reduce { kind, keep_axes }, &[x, axes]);
    if kind == Reduction::Product {
        return Ok(vec![parts::product(call.graph, z, &over_axes(kind), &over_axes(Reduction::Sum))]);
    }
    let magnitudes = call.graph.unary(Unary::Abs, z);
    let norm = over_axes(kind)(call.graph, magnitudes);
    Ok(vec![call.graph.cast(norm, DataType::Complex64)])
}

pub(super) fn add_all(call: &mut Call) -> Outputs {
    let sum = call.inputs.clone().into_iter().reduce(|sum, term| call.graph.binary(Binary::Add, sum, term));
    Ok(vec![sum.ok_or_else(|| invalid!("it has no inputs"))?])
}

pub(super) fn clip(call: &mut Call) -> Outputs {
    let [x, low, high] = call.take()?;
    let capped = call.graph.binary(Binary::Min, x, high);
    call.give(Binary::Max, &[capped, low])
}

pub(super) fn fake_quantize(call: &mut Call) -> Outputs {
    let (node, bits) = (call.node, call.node.int("num_bits", 8));
    ensure!((2..=16).contains(&bits), "num_bits is {bits}, not from 2 to 16");
    if node.op.ends_with("Args") {
        call.inputs.extend([call.graph.float(node.float("min", -6.0)), call.graph.float(node.float("max", 6.0))]);
    }
    call.same(FakeQuantize { lowest: f32::from(node.flag("narrow_range", false)), highest: ((1 << bits) - 1) as f32 })
}

/// Weights that TensorFlow 1's tools stored as bytes.
pub(super) fn dequantize(call: &mut Call) -> Outputs {
    let ([levels, mut min, max], mode) = (call.take()?, call.node.text("mode"));
    if call.node.dtype("T", DataType::U8)? != DataType::U8 || mode == "SCALED" || call.node.int("axis", -1) != -1 {
        return Err(unsupported!("only quint8 with one range and the mode MIN_COMBINED or MIN_FIRST is supported"));
    }
    let range = call.graph.binary(Binary::Sub, max, min);
    let step = call.graph.with_float(Binary::Div, range, 255.0);
    if mode == "MIN_FIRST" {
        let steps = call.graph.binary(Binary::DivNoNan, min, step);
        let whole = call.graph.unary(Unary::Scalar(f64::round), steps);
        let excess = call.graph.binary(Binary::Sub, whole, steps);
        let shift = call.graph.binary(Binary::Mul, excess, step);
        min = call.graph.binary(Binary::Add, min, shift);
    }
    let levels = call.graph.cast(levels, DataType::F32);
    let scaled = call.graph.binary(Binary::Mul, levels, step);
    call.give(Binary::Add, &[scaled, min])
}

pub(super) fn arg_extreme(call: &mut Call) -> Outputs {
    let dtype = call.node.dtype("output_type", DataType::I64)?;
    call.same(ArgExtreme { largest: call.node.op == "ArgMax", last: false, keep_axis: false, dtype })
}

pub(super) fn top_k(call: &mut Call) -> Outputs {
    if call.node.op == "TopK" {
        call.inputs.push(call.graph.int(call.node.required("k")?.i));
    }
    call.same_with(TopK { axis: -1, largest: true, dtype: call.node.dtype("index_type", DataType::I32)? }, 2)
}

pub(super) fn cumulative(call: &mut Call) -> Outputs {
    let (exclusive, reverse) = (call.node.flag("exclusive", false), call.node.flag("reverse", false));
    let ([x, axis], product) = (call.take()?, call.node.op == "Cumprod");
    let running =
        |product| move |graph: &mut Graph, x| graph.add(Cumulative { product, exclusive, reverse }, &[x, axis]);
    Ok(vec![match (call.is_complex(), product) {
        (false, _) => running(product)(call.graph, x),
        (true, false) => parts::sum(call.graph, x, &running(false)),
        (true, true) => parts::product(call.graph, x, &running(true), &running(false)),
    }])
}

pub(super) fn random(call: &mut Call) -> Outputs {
    let values = call.same(Random { normal: call.node.op == "RandomStandardNormal" })?;
    Ok(vec![call.graph.cast(values[0], call.node.dtype("dtype", DataType::F32)?)])
}

pub(super) fn truncated_quotient(call: &mut Call) -> Outputs {
    let quotient = call.same(Binary::Div)?;
    if call.node.likely_type(0).is_float() { call.give(Unary::Scalar(f64::trunc), &quotient) } else { Ok(quotient) }
}

/// `x * log(y)`, `x * log(1 + y)` or `x / y`, which is 0 wherever `x` is.
pub(super) fn unless_zero(call: &mut Call) -> Outputs {
    let [x, y] = call.take()?;
    let (op, operand) = match &*call.node.op {
        "Xlogy" => (Binary::Mul, call.graph.unary(Unary::Ln, y)),
        "Xlog1py" => (Binary::Mul, call.graph.unary(Unary::Ln1p, y)),
        _ => (Binary::Div, y),
    };
    let zeros = call.graph.add(FillLike(0), &[x]);
    let inputs = [call.graph.binary(Binary::NotEqual, x, zeros), call.graph.binary(op, x, operand), x];
    call.give(Select::default(), &inputs)
}

pub(super) fn half_sum_of_squares(call: &mut Call) -> Outputs {
    let squares = call.same(Unary::Square)?[0];
    let sum = call.reduce_all(Reduction::Sum, squares);
    Ok(vec![call.graph.with_float(Binary::Mul, sum, 0.5)])
}
