//! TensorFlow 1's recurrent cells in one operator, which give every gate as an output.

use super::call::{Call, Outputs};
use crate::runtime::{
    executor::control::repeat,
    graph::{DataType, ValueId},
    import::require,
    ops::{binary::Binary, gather::Gather, join::Split, list::DenseList, matmul::MatMul, unary::Unary, vector::Clamp},
};

/// `[x, h] × weights + bias`, cut into so many gates.
fn gates<const N: usize>(call: &mut Call, x: ValueId, h: ValueId, weights: ValueId, bias: ValueId) -> [ValueId; N] {
    let joined = call.graph.concat(&[x, h], 1);
    let inputs = [call.graph.add(MatMul::default(), &[joined, weights, bias]), call.graph.int(1)];
    let parts = call.graph.add_many(Split(N), &inputs, N);
    std::array::from_fn(|index| parts[index])
}

pub(super) fn gru_cell(call: &mut Call) -> Outputs {
    let [x, h, gate_weights, candidate_weights, gate_bias, candidate_bias] = call.take()?;
    let [reset, update] = gates(call, x, h, gate_weights, gate_bias).map(|gate| call.graph.unary(Unary::Sigmoid, gate));
    let kept = call.graph.binary(Binary::Mul, h, reset);
    let [candidate] =
        gates(call, x, kept, candidate_weights, candidate_bias).map(|gate| call.graph.unary(Unary::Tanh, gate));
    let change = call.graph.binary(Binary::Sub, h, candidate);
    let change = call.graph.binary(Binary::Mul, change, update);
    Ok(vec![reset, update, candidate, call.graph.binary(Binary::Add, candidate, change)])
}

pub(super) fn lstm_cell(call: &mut Call) -> Outputs {
    let ([x, cell, h, weights, input_peep, forget_peep, output_peep, bias], node) = (call.take()?, call.node);
    let [input, mut candidate, mut forget, output] = gates(call, x, h, weights, bias);
    let second_version = node.op.ends_with("V2");
    if second_version {
        std::mem::swap(&mut candidate, &mut forget);
    } else {
        forget = call.graph.with_float(Binary::Add, forget, node.float("forget_bias", 1.0));
    }
    let gate = |call: &mut Call, mut sum, peephole, cell| {
        if node.flag("use_peephole", false) {
            let seen = call.graph.binary(Binary::Mul, peephole, cell);
            sum = call.graph.binary(Binary::Add, sum, seen);
        }
        call.graph.unary(Unary::Sigmoid, sum)
    };
    let (input, forget) = (gate(call, input, input_peep, cell), gate(call, forget, forget_peep, cell));
    let candidate = call.graph.unary(Unary::Tanh, candidate);
    let (new, old) = (call.graph.binary(Binary::Mul, candidate, input), call.graph.binary(Binary::Mul, cell, forget));
    let (mut cell, clip) =
        (call.graph.binary(Binary::Add, new, old), node.float("cell_clip", if second_version { 0.0 } else { 3.0 }));
    if clip > 0.0 {
        cell = call.graph.unary(Unary::Clamp(Clamp { min: -clip, max: clip }), cell);
    }
    let (output, squashed) = (gate(call, output, output_peep, cell), call.graph.unary(Unary::Tanh, cell));
    Ok(vec![input, cell, forget, output, candidate, squashed, call.graph.binary(Binary::Mul, squashed, output)])
}

/// The same cell in a loop. The steps after the given length are zeros.
pub(super) fn lstm_sequence(call: &mut Call) -> Outputs {
    require!(call.graph, "op-control-flow");
    let [length, sequence, first_cell, first_h, ..] = call.take::<9>()?;
    let (zero, length) = (call.graph.int(0), call.graph.cast(length, DataType::I64));
    let start = call.graph.binary(Binary::Less, zero, length);
    let (first, parameters) = (call.graph.nodes.len(), call.graph.values(3));
    let x = call.graph.add(Gather::default(), &[sequence, parameters[0]]);
    call.inputs.splice(..4, [x, parameters[1], parameters[2]]);
    let (step, next) = (lstm_cell(call)?, call.with_int(Binary::Add, parameters[0], 1));
    let results = [&[call.graph.binary(Binary::Less, next, length), next, step[1], step[6]], &step[..]].concat();
    let body = call.graph.split_off(first, &parameters, &results);
    let collected = repeat(call.graph, start, &[zero, first_cell, first_h], body)?.split_off(3);
    let shape = call.graph.shape(sequence);
    let steps = call.graph.slice(shape, 0, 0, 1);
    Ok(collected
        .into_iter()
        .map(|gate| call.graph.add(DenseList(DataType::F32), &[gate, ValueId::NONE, steps]))
        .collect())
}
