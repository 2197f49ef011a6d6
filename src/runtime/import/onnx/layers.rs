//! Matrix products, convolutions and pooling. ONNX has channels first, so layers stand between two transposes.

use super::call::{Call, Outputs};
use crate::{
    error::{Result, ensure, unsupported},
    runtime::{
        graph::{Operator, ValueId, to_size},
        ops::{
            binary::Binary,
            conv::{Conv, TransposedConv},
            einsum,
            matmul::MatMul,
            pool::{Pool, Pooling},
            reduce::Reduction,
            slice::SwapLastAxes,
            window::{Padding, Sliding},
        },
    },
};

pub(super) fn gemm(call: &mut Call) -> Outputs {
    let ([a, b, c], alpha, beta) = (call.take(), call.float("alpha", 1.0), call.float("beta", 1.0));
    let a = if call.flag("transA", false) { call.graph.add(SwapLastAxes, &[a]) } else { a };
    let product = call.graph.add(MatMul::new(call.flag("transB", false)), &[a, b]);
    let c = if beta == 0.0 { ValueId::NONE } else { c };
    let [product, c] = [(product, alpha), (c, beta)].map(|(term, factor)| {
        if factor == 1.0 || term == ValueId::NONE { term } else { call.graph.with_float(Binary::Mul, term, factor) }
    });
    Ok(vec![call.graph.with_optional(Binary::Add, product, c)])
}

pub(super) fn einsum(call: &mut Call) -> Outputs {
    let equation = String::from_utf8_lossy(&call.required("equation")?.s);
    Ok(vec![einsum::add(call.graph, &equation, &call.inputs)?])
}

pub(super) fn sliding(call: &Call) -> Result<Sliding> {
    let pads = call.ints("pads");
    ensure!(pads.len().is_multiple_of(2), "`pads` has an odd length");
    let (before, after) = pads.split_at(pads.len() / 2);
    let padding = match call.choice("auto_pad", "NOTSET VALID SAME_UPPER SAME_LOWER")? {
        0 => Padding::Explicit(before.iter().copied().zip(after.iter().copied()).collect()),
        1 => Padding::Valid,
        2 => Padding::Same,
        _ => Padding::SameLower,
    };
    Ok(Sliding { strides: call.sizes("strides")?, dilations: call.sizes("dilations")?, padding, ceil: false })
}

/// The number of axes of a layer's input, weights and output.
pub(super) fn rank(call: &Call, weights: ValueId) -> Option<usize> {
    let listed = ["kernel_shape", "strides", "dilations"].map(|name| call.ints(name).len());
    let listed = listed.into_iter().find(|len| (1..64).contains(len)).map(|len| len + 2);
    call.rank(weights).or(listed).or(call.rank(call.take::<1>()[0]))
}

/// Adds a layer that wants its channels last. `others` are its inputs after the node's first.
pub(super) fn channels_last(call: &mut Call, op: impl Operator, others: &[ValueId], rank: Option<usize>) -> Outputs {
    let x = call.move_axis(call.take::<1>()[0], 1, -1, rank)?;
    let y = call.graph.add(op, &[&[x], others].concat());
    Ok(vec![call.move_axis(y, -1, 1, rank)?])
}

/// From `[a, b, kernel…]` to `[kernel…, b, a]`.
fn kernel_first(call: &mut Call, weights: ValueId, rank: Option<usize>) -> Result<ValueId> {
    let weights = call.move_axis(weights, 1, -1, rank)?;
    call.move_axis(weights, 0, -1, rank)
}

pub(super) fn conv(call: &mut Call) -> Outputs {
    // The groups follow from the shapes.
    call.pass_over(&["group"]);
    let [_, weights, bias] = call.take();
    let rank = rank(call, weights);
    let weights = kernel_first(call, weights, rank)?;
    channels_last(call, Conv::new(sliding(call)?), &[weights, bias], rank)
}

pub(super) fn conv_transpose(call: &mut Call) -> Outputs {
    let ([_, weights, bias], mut sliding, shape) = (call.take(), sliding(call)?, call.list("output_shape", 3));
    if shape != ValueId::NONE && sliding.padding != Padding::Same {
        sliding.padding = Padding::SameLower;
    }
    let op = TransposedConv::new(sliding, to_size(call.int("group", 1))?, call.sizes("output_padding")?);
    let rank = rank(call, weights);
    let weights = kernel_first(call, weights, rank)?;
    channels_last(call, op, &[weights, bias, shape], rank)
}

pub(super) fn pool(call: &mut Call) -> Outputs {
    // It is only for the indices, which are refused.
    call.pass_over(&["storage_order"]);
    let kind = match call.flag("count_include_pad", false) {
        _ if call.is("MaxPool") => Pooling::Max,
        true => Pooling::AverageWithPadding,
        false => Pooling::Average,
    };
    let sliding = Sliding { ceil: call.flag("ceil_mode", false), ..sliding(call)? };
    // The standard's tests count what hangs over the padding in this case alone, and its text does not.
    if kind == Pooling::AverageWithPadding && sliding.ceil && sliding.dilations.iter().any(|&dilation| dilation > 1) {
        return Err(unsupported!("`count_include_pad`, `ceil_mode` and `dilations` together are not supported"));
    }
    channels_last(call, Pool { kind, kernel: call.sizes("kernel_shape")?, sliding }, &[], rank(call, ValueId::NONE))
}

pub(super) fn global_pool(call: &mut Call, kind: Reduction) -> Outputs {
    let [x] = call.take();
    let axes = call.axes_from(x, 2);
    Ok(vec![call.graph.reduce(kind, x, axes)])
}
