//! Layers with their activations, normalisations with their residuals, and the GELUs.

use crate::{
    error::{Result, ensure, unsupported},
    runtime::{
        graph::{DataType, ValueId},
        import::{
            onnx::{
                attention::size_along,
                call::{Call, Outputs},
                layers, normalize,
            },
            require,
        },
        ops::{
            binary::Binary,
            gather::Gather,
            matmul::MatMul,
            reduce::{Reduce, Reduction},
            sequence::Range,
            shape::FillLike,
            slice::SwapLastAxes,
            unary::Unary,
            vector::Clamp,
        },
    },
};

/// Applies the attribute `activation`. Its parameters, where they are left out, are those of ONNX's operator.
fn activated(call: &mut Call, x: ValueId, parameters: [Option<f32>; 2]) -> Result<ValueId> {
    let (name, [first, second]) = (call.attribute("activation").map_or(&[][..], |name| &name.s), parameters);
    let function = match name {
        b"" => return Ok(x),
        b"Relu" => Unary::Clamp(Clamp::RELU),
        b"Tanh" => Unary::Tanh,
        b"Sigmoid" => Unary::Sigmoid,
        b"Softplus" => Unary::Softplus,
        b"Softsign" => Unary::Softsign,
        b"LeakyRelu" => Unary::LeakyRelu(first.unwrap_or(0.01)),
        b"Elu" => Unary::Elu { alpha: first.unwrap_or(1.0), scale: 1.0 },
        b"HardSigmoid" => Unary::HardSigmoid { alpha: first.unwrap_or(0.2), beta: second.unwrap_or(0.5) },
        b"Clip" => {
            Unary::Clamp(Clamp { min: first.unwrap_or(f32::NEG_INFINITY), max: second.unwrap_or(f32::INFINITY) })
        }
        b"Selu" => Unary::Elu { alpha: first.unwrap_or(1.673_263_2), scale: call.float("activation_gamma", 1.050_701) },
        _ => return Err(unsupported!("the activation `{}` is not supported", String::from_utf8_lossy(name))),
    };
    Ok(call.graph.unary(function, x))
}

pub(in super::super) fn conv(call: &mut Call) -> Outputs {
    require!(call.graph, "op-conv");
    let (convolved, [.., residual]) = (layers::conv(call)?[0], call.take::<4>());
    let sum = call.graph.with_optional(Binary::Add, convolved, residual);
    let parameters = call.attribute("activation_params").map_or(&[][..], |list| &list.floats);
    Ok(vec![activated(call, sum, [0, 1].map(|index| parameters.get(index).copied()))?])
}

pub(in super::super) fn gemm(call: &mut Call) -> Outputs {
    let product = layers::gemm(call)?[0];
    let parameters = ["activation_alpha", "activation_beta"].map(|name| call.attribute(name).map(|number| number.f));
    Ok(vec![activated(call, product, parameters)?])
}

pub(in super::super) fn matmul(call: &mut Call) -> Outputs {
    let ([mut a, mut b], alpha) = (call.take(), call.float("alpha", 1.0));
    for (x, name) in [(&mut a, "transBatchA"), (&mut b, "transBatchB")] {
        if call.flag(name, false) {
            *x = call.move_axis(*x, 0, -2, call.rank(*x))?;
        }
    }
    // A vector has nothing to transpose.
    if call.flag("transA", false) && call.rank(call.take::<1>()[0]) != Some(1) {
        a = call.graph.add(SwapLastAxes, &[a]);
    }
    let product = call.graph.add(MatMul::new(call.flag("transB", false)), &[a, b]);
    Ok(vec![if alpha == 1.0 { product } else { call.graph.with_float(Binary::Mul, product, alpha) }])
}

/// With a bias?.
pub(in super::super) fn gelu(call: &mut Call) -> Outputs {
    let [x, bias] = call.take();
    let biased = call.graph.with_optional(Binary::Add, x, bias);
    call.give(if call.is("FastGelu") { Unary::GeluTanh } else { Unary::Gelu }, &[biased])
}

pub(in super::super) fn skip_norm(call: &mut Call) -> Outputs {
    let ([x, skip, scale, fourth, fifth], epsilon) = (call.take(), call.float("epsilon", 1e-12));
    let centres = call.is("SkipLayerNormalization");
    let (offset, bias) = if centres { (fourth, fifth) } else { (ValueId::NONE, fourth) };
    // The bias comes first, so that the layer before can take it in.
    let biased = call.graph.with_optional(Binary::Add, x, bias);
    let sum = call.graph.binary(Binary::Add, biased, skip);
    let [result, mean, inverse] = match centres {
        true => normalize::centred(call, [sum, scale, offset], -1, epsilon),
        false => {
            let [result, inverse] = normalize::uncentred(call, [sum, scale], -1, epsilon);
            [result, call.graph.with_float(Binary::MulNoNan, inverse, 0.0), inverse]
        }
    };
    Ok(vec![result, mean, inverse, sum])
}

pub(in super::super) fn embed_norm(call: &mut Call) -> Outputs {
    let [words, segments, of_words, of_positions, of_segments, scale, offset, mask, mut positions] = call.take();
    let (epsilon, graph) = (call.float("epsilon", 1e-12), &mut *call.graph);
    ensure!(
        (segments == ValueId::NONE) == (of_segments == ValueId::NONE),
        "it needs both the segments and their table"
    );
    if positions == ValueId::NONE {
        let count = size_along(graph, words, 1);
        let inputs = [graph.int(0), graph.squeeze(count, 0), graph.int(1)];
        positions = graph.add(Range, &inputs);
    }
    let tables = [[of_words, words], [of_positions, positions], [of_segments, segments]];
    let rows: Vec<_> =
        tables.iter().filter(|pair| pair[0] != ValueId::NONE).map(|pair| graph.add(Gather::default(), pair)).collect();
    let sum = graph.combine(Binary::Add, &rows);
    let mask = if mask == ValueId::NONE { graph.add(FillLike(0), &[words]) } else { mask };
    let counts = graph.with_ints(Reduce { kind: Reduction::Sum, keep_axes: false }, mask, &[1]);
    let counts = graph.cast(counts, DataType::I32);
    call.pass_over(&["mask_index_type"]);
    Ok(vec![normalize::centred(call, [sum, scale, offset], -1, epsilon)[0], counts, sum])
}
