//! Products of bytes that give floats, and the `QLinear` family: floats between a dequantising and a quantising.

use crate::{
    error::ensure,
    runtime::{
        graph::{DataType, Graph, ValueId},
        import::{
            onnx::{
                call::{Call, Outputs},
                layers, math,
                quantized::{self, dynamic_quantize, quantized, scaled_product, sums_of},
            },
            require,
        },
        ops::{
            binary::Binary,
            extra::CastLike,
            int8::{Dequantize, Granularity},
            reduce::{Reduce, Reduction},
            select::Select,
            slice::SwapLastAxes,
            unary::Unary,
        },
    },
};

/// Of bytes, their scale and their zero point?.
fn real(graph: &mut Graph, operand: &[ValueId]) -> ValueId {
    graph.add(Dequantize(Granularity::default()), operand)
}

/// Quantises the result, to the type of `like` if it has no zero point.
fn give_bytes(call: &mut Call, result: ValueId, [scale, mut zero]: [ValueId; 2], like: ValueId) -> Outputs {
    require!(call.graph, "op-int8");
    if zero == ValueId::NONE {
        let number = call.graph.int(0);
        zero = call.graph.add(CastLike, &[number, like]);
    }
    Ok(vec![quantized(call.graph, [result, scale, zero])])
}

/// A float operator of one input, which `translate` adds as if the node had just that input.
fn in_floats(call: &mut Call, translate: impl FnOnce(&mut Call) -> Outputs) -> Outputs {
    let [x, x_scale, x_zero, scale, zero] = call.take();
    let floats = real(call.graph, &[x, x_scale, x_zero]);
    call.import.ranks.extend(call.rank(x).map(|rank| (floats, rank)));
    call.inputs = vec![floats];
    let result = translate(call)?[0];
    give_bytes(call, result, [scale, zero], x)
}

/// Lets a layer that has its channels first stand for one that, by the attribute `channels_last`, has them last.
fn either_layout(call: &mut Call, translate: impl FnOnce(&mut Call) -> Outputs) -> Outputs {
    let ([x], is_last) = (call.take(), call.flag("channels_last", false));
    if !is_last {
        return translate(call);
    }
    let rank = call.rank(x);
    ensure!(!call.inputs.is_empty(), "it has no input");
    call.inputs[0] = call.move_axis(x, -1, 1, rank)?;
    call.import.ranks.extend(rank.map(|rank| (call.inputs[0], rank)));
    let result = translate(call)?[0];
    Ok(vec![call.move_axis(result, 1, -1, rank)?])
}

pub(in super::super) fn conv(call: &mut Call) -> Outputs {
    require!(call.graph, "op-int8");
    either_layout(call, quantized::conv)
}

pub(in super::super) fn binary(call: &mut Call) -> Outputs {
    let inputs = call.take::<8>();
    let [a, b] = [&inputs[..3], &inputs[3..6]].map(|operand| real(call.graph, operand));
    let result = call.graph.binary(if call.is("QLinearAdd") { Binary::Add } else { Binary::Mul }, a, b);
    give_bytes(call, result, [inputs[6], inputs[7]], inputs[0])
}

pub(in super::super) fn sigmoid(call: &mut Call) -> Outputs {
    in_floats(call, |call| call.same(Unary::Sigmoid))
}

pub(in super::super) fn leaky_relu(call: &mut Call) -> Outputs {
    in_floats(call, |call| call.same(Unary::LeakyRelu(call.float("alpha", 0.01))))
}

pub(in super::super) fn softmax(call: &mut Call) -> Outputs {
    in_floats(call, |call| math::softmax_along(call, call.int("axis", -1), call.required("opset")?.i < 13))
}

pub(in super::super) fn mean(call: &mut Call) -> Outputs {
    in_floats(call, |call| {
        let ([x], axes) = (call.take(), call.ints("axes"));
        let axes = if axes.is_empty() { ValueId::NONE } else { call.graph.ints(axes) };
        call.give(Reduce { kind: Reduction::Mean, keep_axes: call.flag("keepdims", true) }, &[x, axes])
    })
}

pub(in super::super) fn pool(call: &mut Call) -> Outputs {
    require!(call.graph, "op-pool");
    in_floats(call, |call| either_layout(call, layers::pool))
}

pub(in super::super) fn global_pool(call: &mut Call) -> Outputs {
    in_floats(call, |call| either_layout(call, |call| layers::global_pool(call, Reduction::Mean)))
}

pub(in super::super) fn concat(call: &mut Call) -> Outputs {
    let ([scale, zero, first], axis) = (call.take(), call.required("axis")?.i);
    ensure!(call.inputs.len() >= 5 && call.inputs.len() % 3 == 2, "each part needs its scale and its zero point");
    let parts: Vec<_> = call.inputs[2..].chunks(3).map(|part| real(call.graph, part)).collect();
    let joined = call.graph.concat(&parts, axis);
    give_bytes(call, joined, [scale, zero], first)
}

pub(in super::super) fn select(call: &mut Call) -> Outputs {
    let inputs = call.take::<9>();
    let [yes, no] = [&inputs[1..4], &inputs[4..7]].map(|operand| real(call.graph, operand));
    let chosen = call.graph.add(Select::default(), &[inputs[0], yes, no]);
    give_bytes(call, chosen, [inputs[7], inputs[8]], inputs[1])
}

pub(in super::super) fn gemm(call: &mut Call) -> Outputs {
    require!(call.graph, "op-int8");
    let [a, a_scale, a_zero, b, b_scale, b_zero, bias, scale, zero] = call.take();
    let left = if call.flag("transA", false) { call.graph.add(SwapLastAxes, &[a]) } else { a };
    let sums = sums_of(call, [left, a_zero], [b, b_zero], call.flag("transB", false))?;
    let (alpha, graph) = (call.float("alpha", 1.0), &mut *call.graph);
    let (sums, both) = (graph.with_optional(Binary::Add, sums, bias), graph.binary(Binary::Mul, a_scale, b_scale));
    let (floats, factor) = (graph.cast(sums, DataType::F32), graph.with_float(Binary::Mul, both, alpha));
    let result = graph.binary(Binary::Mul, floats, factor);
    if scale == ValueId::NONE { Ok(vec![result]) } else { give_bytes(call, result, [scale, zero], a) }
}

/// `MatMulIntegerToFloat`, and `DynamicQuantizeMatMul`, which first quantises its input.
pub(in super::super) fn matmul(call: &mut Call) -> Outputs {
    require!(call.graph, "op-int8");
    let (x, weights, bias) = if call.is("DynamicQuantizeMatMul") {
        let ([_, weights, scale, zero, bias], x) = (call.take(), dynamic_quantize(call)?);
        ([x[0], x[1], x[2]], [weights, scale, zero], bias)
    } else {
        let [x, weights, x_scale, scale, x_zero, zero, bias] = call.take();
        ([x, x_scale, x_zero], [weights, scale, zero], bias)
    };
    let product = scaled_product(call, x, weights)?;
    Ok(vec![call.graph.with_optional(Binary::Add, product, bias)])
}
