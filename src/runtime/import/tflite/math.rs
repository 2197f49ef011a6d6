//! Functions of elements, reductions and searches.

use super::{
    call::{Call, Outputs},
    schema::{arithmetic, cumsum, fake_quant, l2_norm, reducer, softmax},
};
use crate::{
    error::ensure,
    runtime::{
        graph::DataType,
        ops::{
            binary::Binary,
            fourier::{Fourier, Transform},
            gather::Gather,
            normalize::Softmax,
            quantize::FakeQuantize,
            reduce::{Reduce, Reduction},
            search::ArgExtreme,
            sequence::Cumulative,
            slice::SwapLastAxes,
            unary::Unary,
            vector::Clamp,
        },
    },
};

pub(super) fn unary(call: &mut Call, op: Unary) -> Outputs {
    Ok(vec![call.map(0, &|graph, x| graph.unary(op, x))?])
}

pub(super) fn clamp(call: &mut Call, min: f32, max: f32) -> Outputs {
    unary(call, Unary::Clamp(Clamp { min, max }))
}

pub(super) fn hard_swish(call: &mut Call) -> Outputs {
    Ok(vec![call.map(0, &|graph, x| {
        let gate = graph.unary(Unary::HardSigmoid { alpha: 1.0 / 6.0, beta: 0.5 }, x);
        graph.binary(Binary::Mul, x, gate)
    })?])
}

/// With a fused activation.
pub(super) fn arithmetic(call: &mut Call, op: Binary) -> Outputs {
    let (a, b) = (call.real(0)?, call.real(1)?);
    let result = call.graph.binary(op, a, b);
    Ok(vec![call.activated(arithmetic::ACTIVATION, result)?])
}

pub(super) fn add_n(call: &mut Call) -> Outputs {
    let terms = call.reals()?;
    Ok(vec![call.graph.combine(Binary::Add, &terms)])
}

pub(super) fn convert(call: &mut Call) -> Outputs {
    Ok(vec![call.map(0, &|_, x| x)?])
}

pub(super) fn cast(call: &mut Call) -> Outputs {
    let (x, output) = (call.input(0)?, call.output(0)?);
    let Some(mask) = output.unsigned_mask() else {
        let result = call.graph.cast(x, output.dtype()?);
        return Ok(vec![output.stored()?.rounded(call.graph, result)]);
    };
    let wide = call.graph.cast(x, DataType::I64);
    Ok(vec![call.graph.with_int(Binary::And, wide, mask)])
}

pub(super) fn fake_quantize(call: &mut Call) -> Outputs {
    let (options, bits) = (call.options, call.options.int(fake_quant::NUM_BITS));
    ensure!((2..=16).contains(&bits), "num_bits is {bits}, not from 2 to 16");
    let [min, max] = [fake_quant::MIN, fake_quant::MAX].map(|field| call.graph.float(options.float(field)));
    let (inputs, lowest) = ([call.real(0)?, min, max], options.flag(fake_quant::NARROW_RANGE).into());
    call.give(FakeQuantize { lowest, highest: ((1 << bits) - 1) as f32 }, &inputs)
}

pub(super) fn reduce(call: &mut Call, kind: Reduction) -> Outputs {
    call.computes(Reduce { kind, keep_axes: call.options.flag(reducer::KEEP_DIMS) })
}

pub(super) fn cumsum(call: &mut Call) -> Outputs {
    let (exclusive, reverse) = (call.options.flag(cumsum::EXCLUSIVE), call.options.flag(cumsum::REVERSE));
    call.computes(Cumulative { product: false, exclusive, reverse })
}

pub(super) fn arg_extreme(call: &mut Call) -> Outputs {
    let (largest, dtype) = (call.is("ARG_MAX"), call.output(0)?.dtype()?);
    call.same(ArgExtreme { largest, last: false, keep_axis: false, dtype })
}

pub(super) fn softmax(call: &mut Call) -> Outputs {
    let (mut x, log) = (call.real(0)?, call.is("LOG_SOFTMAX"));
    let beta = call.options.float(softmax::BETA);
    if !log && beta != 1.0 {
        x = call.graph.with_float(Binary::Mul, x, beta);
    }
    call.give(Softmax { axis: -1, log }, &[x])
}

pub(super) fn l2_normalization(call: &mut Call) -> Outputs {
    let (x, last) = (call.real(0)?, call.graph.ints(&[-1]));
    let norm = call.graph.reduce(Reduction::Norm, x, last);
    let norm = call.graph.with_float(Binary::Max, norm, 1e-6);
    let result = call.graph.binary(Binary::Div, x, norm);
    Ok(vec![call.activated(l2_norm::ACTIVATION, result)?])
}

/// The converter spells a transform of one axis as one of a single row.
pub(super) fn rfft2d(call: &mut Call) -> Outputs {
    let (mut x, lengths) = (call.real(0)?, call.input(1)?);
    let known = call.graph.tensor(lengths).and_then(|lengths| lengths.ints());
    let single_row = matches!(known.as_deref(), Some([1, _]));
    if single_row && !matches!(call.declared(0)?.signature()?[..], [.., Some(1), _]) {
        x = call.graph.slice(x, -2, 0, 1);
    }
    let [rows, columns] = [0, 1].map(|axis| call.graph.with_ints(Gather::default(), lengths, &[axis]));
    let spectra = call.graph.add(Fourier::new(Transform::Real), &[x, columns]);
    if single_row {
        return Ok(vec![spectra]);
    }
    let spectra = call.graph.add(SwapLastAxes, &[spectra]);
    let both = call.graph.add(Fourier::new(Transform::Complex), &[spectra, rows]);
    call.give(SwapLastAxes, &[both])
}
