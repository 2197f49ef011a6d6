//! Quantising, and the layers that compute in integers.

use super::{
    call::{Call, Outputs},
    layers,
    tensors::computed,
};
use crate::{
    error::{Result, unsupported},
    runtime::{
        graph::{DataType, Graph, ValueId, to_size},
        ops::{
            binary::Binary,
            extra::IntegerMatMul,
            int8::{Dequantize, DynamicRange, Granularity, IntegerLayer, Narrowing, Quantize, Rounding, Ties},
            slice::SwapLastAxes,
        },
    },
};

const NARROWING: Narrowing = Narrowing { rounding: Rounding::Float, min: i16::MIN, max: i16::MAX };

fn granularity(call: &Call) -> Result<Granularity> {
    Ok(Granularity { axis: call.int("axis", 1), block: to_size(call.int("block_size", 0))? })
}

pub(super) fn quantized(graph: &mut Graph, inputs: [ValueId; 3]) -> ValueId {
    graph.add(Quantize { granularity: Granularity::default(), ties: Ties::Even, dtype: DataType::U8 }, &inputs)
}

pub(super) fn quantize(call: &mut Call) -> Outputs {
    // It is for floats of eight bits, which are refused.
    call.pass_over(&["saturate"]);
    if call.import.nibbles.contains(&call.take::<3>()[2]) || !matches!(call.int("precision", 0), 0 | 1) {
        return Err(unsupported!("four-bit results, and a `precision` other than float32, are not supported"));
    }
    let dtype = Some(call.int("output_dtype", 0)).filter(|&code| code != 0).map(computed).transpose()?;
    let dtype = dtype.map_or(DataType::U8, |stored| stored.dtype());
    call.same(Quantize { granularity: granularity(call)?, ties: Ties::Even, dtype })
}

pub(super) fn dequantize(call: &mut Call) -> Outputs {
    let (real, stored) = (call.same(Dequantize(granularity(call)?))?[0], computed(call.int("output_dtype", 0).max(1))?);
    Ok(vec![stored.rounded(call.graph, real)])
}

pub(super) fn dynamic_quantize(call: &mut Call) -> Outputs {
    let [x] = call.take();
    let chosen = call.graph.add_many(DynamicRange, &[x], 2);
    Ok(vec![quantized(call.graph, [x, chosen[0], chosen[1]]), chosen[0], chosen[1]])
}

/// The inputs of a layer that gives sums, or of one that gives bytes.
struct Operands {
    x: [ValueId; 2],
    weights: [ValueId; 2],
    bias: ValueId,
    /// The factor from sums to outputs, and the outputs' zero point.
    output: Option<[ValueId; 2]>,
}

impl Operands {
    fn of(call: &mut Call) -> Self {
        if call.node.op_type.ends_with("Integer") {
            let [x, weights, x_zero, weight_zero] = call.take();
            return Self { x: [x, x_zero], weights: [weights, weight_zero], bias: ValueId::NONE, output: None };
        }
        let [x, x_scale, x_zero, weights, weight_scale, weight_zero, scale, zero, bias] = call.take();
        let product = call.graph.binary(Binary::Mul, x_scale, weight_scale);
        let output = Some([call.graph.binary(Binary::Div, product, scale), zero]);
        Self { x: [x, x_zero], weights: [weights, weight_zero], bias, output }
    }

    /// The inputs of an [`IntegerLayer`] after its first.
    fn after_first(&self, weights: ValueId) -> [ValueId; 6] {
        let [factor, zero] = self.output.unwrap_or([ValueId::NONE; 2]);
        [weights, self.weights[1], self.x[1], self.bias, factor, zero]
    }
}

pub(super) fn conv(call: &mut Call) -> Outputs {
    // The groups follow from the shapes.
    call.pass_over(&["group"]);
    let operands = Operands::of(call);
    let rank = layers::rank(call, operands.weights[0]);
    let weights = call.move_axis(operands.weights[0], 1, -1, rank)?;
    let op = IntegerLayer::new(Some(layers::sliding(call)?), operands.output.map(|_| NARROWING));
    layers::channels_last(call, op, &operands.after_first(weights), rank)
}

pub(super) fn matmul(call: &mut Call) -> Outputs {
    let operands = Operands::of(call);
    product(call, operands, false)
}

/// The exact product of two tensors of bytes, each with its zero point?.
pub(super) fn sums_of(call: &mut Call, x: [ValueId; 2], weights: [ValueId; 2], transposed: bool) -> Result<ValueId> {
    Ok(product(call, Operands { x, weights, bias: ValueId::NONE, output: None }, transposed)?[0])
}

/// The same as floats, where each comes with its scale and then its zero point?.
pub(super) fn scaled_product(call: &mut Call, x: [ValueId; 3], weights: [ValueId; 3]) -> Result<ValueId> {
    let sums = sums_of(call, [x[0], x[2]], [weights[0], weights[2]], false)?;
    let (floats, scale) = (call.graph.cast(sums, DataType::F32), call.graph.binary(Binary::Mul, x[1], weights[1]));
    Ok(call.graph.binary(Binary::Mul, floats, scale))
}

/// With `transposed`, the weights are `[columns, depth]`.
fn product(call: &mut Call, mut operands: Operands, transposed: bool) -> Outputs {
    let ([x, x_zero], [weights, _]) = (operands.x, operands.weights);
    let by_row = call.graph.tensor(x_zero).is_some_and(|zeros| zeros.ty.len() > 1);
    if !by_row && call.graph.tensor(weights).is_some_and(|weights| weights.ty.rank() == 2) {
        let others = operands.after_first(if transposed { weights } else { call.graph.transpose(weights, &[1, 0]) });
        return call.give(IntegerLayer::new(None, operands.output.map(|_| NARROWING)), &[&[x], &others[..]].concat());
    }
    let graph = &mut *call.graph;
    if transposed {
        operands.weights[0] = graph.add(SwapLastAxes, &[weights]);
    }
    let x_zero = if by_row && graph.tensor(x_zero).is_some_and(|zeros| zeros.ty.rank() == 1) {
        graph.unsqueeze(x_zero, 1)
    } else {
        x_zero
    };
    let factors = [[x, x_zero], operands.weights].map(|pair| {
        let [bytes, zero] = pair.map(|id| if id == ValueId::NONE { id } else { graph.cast(id, DataType::I32) });
        graph.with_optional(Binary::Sub, bytes, zero)
    });
    let sums = graph.add(IntegerMatMul, &factors);
    let Some([factor, zero]) = operands.output else { return Ok(vec![sums]) };
    if by_row {
        return Err(unsupported!("a scale for each row is not supported"));
    }
    let sums = graph.cast(sums, DataType::F32);
    let inputs = [graph.binary(Binary::Mul, sums, factor), graph.float(1.0), zero];
    Ok(vec![quantized(graph, inputs)])
}
