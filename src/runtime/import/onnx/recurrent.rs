//! LSTM, GRU and plain recurrent layers.

use super::{
    call::{Call, Outputs},
    quantized,
};
use crate::{
    error::unsupported,
    runtime::{
        graph::ValueId,
        ops::{
            binary::Binary,
            int8::{Dequantize, DynamicRange, Granularity},
            recurrent::{Cell, Direction, Recurrent, Rounding},
            vector::Clamp,
        },
    },
};

pub(super) fn layer(call: &mut Call) -> Outputs {
    rounding_layer(call, None)
}

fn rounding_layer(call: &mut Call, rounding: Option<Rounding>) -> Outputs {
    // The size follows from the weights, and the usual activations take no parameters.
    call.pass_over(&["hidden_size", "activation_alpha", "activation_beta"]);
    call.forbid("input_forget")?;
    let (cell, usual): (_, &[&str]) = match &*call.node.op_type {
        "RNN" => (Cell::Simple, &["Tanh"]),
        "GRU" => (Cell::Gru { reset_after: call.flag("linear_before_reset", false) }, &["Sigmoid", "Tanh"]),
        _ => (Cell::Lstm { clip: Clamp::default() }, &["Sigmoid", "Tanh", "Tanh"]),
    };
    let named = call.attribute("activations").map_or(&[][..], |names| &names.strings);
    if !named.iter().zip(usual.iter().cycle()).all(|(name, usual)| name.eq_ignore_ascii_case(usual.as_bytes())) {
        return Err(unsupported!("`activations` other than {} are not supported", usual.join(", ")));
    }
    let directions = [Direction::Forward, Direction::Backward, Direction::Both];
    let direction = directions[call.choice("direction", "forward reverse bidirectional")?];
    let (mut inputs, batch_first) = (call.take::<8>(), call.flag("layout", false));
    for index in [0, 5, 6] {
        if batch_first && inputs[index] != ValueId::NONE {
            inputs[index] = call.graph.transpose(inputs[index], &[1, 0, 2]);
        }
    }
    let mut op = Recurrent::new(cell, direction);
    op.rounding = rounding;
    let mut outputs = call.graph.add_many(op, &inputs, 3);
    for (index, output) in outputs.iter_mut().enumerate().filter(|_| batch_first) {
        *output = call.graph.transpose(*output, if index == 0 { &[2, 0, 1, 3] } else { &[1, 0, 2] });
    }
    Ok(outputs)
}

/// What ONNX Runtime's dynamic quantisation makes of an LSTM. It runs in floats, on what the bytes of its weights, its
/// input and its state stand for.
pub(super) fn quantized_lstm(call: &mut Call) -> Outputs {
    let [_, weights, recurrent, .., scale, zero, recurrent_scale, recurrent_zero] = call.take::<12>();
    for (index, [bytes, scale, zero]) in
        [(1, [weights, scale, zero]), (2, [recurrent, recurrent_scale, recurrent_zero])]
    {
        // There is one scale for each direction, or for each column of each.
        let [scale, zero] = [scale, zero].map(|vector| call.graph.reshape(vector, &[0, 1, -1]));
        let [bytes, zero] = [bytes, zero].map(|value| call.graph.cast(value, crate::runtime::graph::DataType::F32));
        let levels = call.graph.binary(Binary::Sub, bytes, zero);
        let real = call.graph.binary(Binary::Mul, levels, scale);
        call.inputs.resize(12, ValueId::NONE);
        call.inputs[index] = call.graph.transpose(real, &[0, 2, 1]);
    }
    let bytes = quantized::dynamic_quantize(call)?;
    call.inputs[0] = call.graph.add(Dequantize(Granularity::default()), &bytes);
    rounding_layer(call, Some(DynamicRange::round))
}
