//! Layers with weights, in floats, in integers or in both, and pooling.

use super::{
    call::{Call, Outputs},
    schema::{Field, batch_matmul, conv, depthwise_conv, fully_connected, padding, pool, transpose_conv, window},
};
use crate::{
    error::{Result, ensure, invalid, unsupported},
    runtime::{
        graph::{DataType, Tensor, ValueId},
        import::require,
        ops::{
            binary::Binary,
            conv::{Conv, TransposedConv},
            int8::{
                Dequantize, Granularity, HybridLayer, HybridRounding, IntegerLayer, Narrowing, Quantize, Rounding, Ties,
            },
            matmul::MatMul,
            pool::{Pool, Pooling},
            shape::Reshape,
            slice::SwapLastAxes,
            unary::Unary,
            vector::Clamp,
            window::{Padding, Sliding},
        },
    },
};

/// `dilations` are the fields for the height and the width, if the operator has them.
fn sliding(call: &Call, dilations: &[Field]) -> Result<Sliding> {
    let dilation = |&field| if call.options.has(field) { call.size(field) } else { Ok(1) };
    Ok(Sliding {
        strides: vec![call.size(window::STRIDE_H)?, call.size(window::STRIDE_W)?],
        dilations: dilations.iter().map(dilation).collect::<Result<_>>()?,
        padding: if call.options.byte(window::PADDING) == padding::SAME { Padding::Same } else { Padding::Valid },
        ceil: false,
    })
}

/// The weights of a depthwise convolution have their outputs last, and those of other layers first.
const DEPTHWISE_OUTPUT_AXIS: i64 = 3;

/// A layer whose inputs are the data, the weights and the bias.
struct Weighted {
    /// `None` for a dense layer.
    sliding: Option<Sliding>,
    /// The axis of the weights that runs over the outputs.
    output_axis: i64,
    /// The field of the fused activation.
    activation: Field,
    /// Whether float data is quantised with a zero point, for weights that are bytes.
    asymmetric: bool,
}

impl Weighted {
    /// The layer with an integer kernel, if its weights are constant bytes and its data is bytes or floats.
    fn in_integers(&self, call: &mut Call, x: ValueId) -> Result<Option<ValueId>> {
        let (data, declared, output, mut weights) =
            (call.declared(0)?, call.declared(1)?, call.output(0)?, call.input(1)?);
        let usable = declared.dtype()?.size() == 1 && call.graph.tensor(weights).is_some();
        let scales = call.scales(declared)?.filter(|found| found.scales.len() == 1 || found.axis == self.output_axis);
        let Some(scales) = scales.filter(|_| usable).map(|found| found.scales) else { return Ok(None) };
        require!(call.graph, "op-int8");
        if self.output_axis == DEPTHWISE_OUTPUT_AXIS {
            weights = call.graph.transpose(weights, &[3, 1, 2, 0]);
        }
        let (zeros, sliding) = (call.zeros(declared)?, self.sliding.clone());
        if data.dtype()? == DataType::F32 {
            // Old converters marked signed weights as unsigned here.
            if declared.dtype()? == DataType::U8 {
                weights = call.graph.cast(weights, DataType::I8);
            }
            let inputs = [x, weights, ValueId::NONE, call.graph.constant(Tensor::vector(&scales)), call.real(2)?];
            let clamp = call.clamp(self.activation);
            let result = call.graph.add(HybridLayer::new(sliding, self.asymmetric, clamp.unwrap_or_default()), &inputs);
            return if clamp.is_some() { Ok(Some(result)) } else { call.activated(self.activation, result).map(Some) };
        }
        let (Some(from), Some(to), Some(clamp)) =
            (call.byte_scale(data)?, call.byte_scale(output)?, call.clamp(self.activation))
        else {
            return Ok(None);
        };
        let factors: Vec<_> = scales.iter().map(|&scale| f64::from(from) * f64::from(scale) / f64::from(to)).collect();
        let [min, max] = [clamp.min, clamp.max].map(|end| (end / to).round() as i16);
        let rounding = if sliding.is_some() { Rounding::FixedPoint } else { Rounding::Float };
        let factors = call.graph.constant(Tensor::vector(&factors));
        let inputs = [x, weights, zeros, call.zeros(data)?, call.input(2)?, factors, call.zeros(output)?];
        Ok(Some(call.graph.add(IntegerLayer::new(sliding, Some(Narrowing { rounding, min, max })), &inputs)))
    }

    /// `x` stands for input 0, as it is.
    fn add(self, call: &mut Call, x: ValueId) -> Result<ValueId> {
        if let Some(result) = self.in_integers(call, x)? {
            return Ok(result);
        }
        let (x, weights, bias) = (call.dequantized(x, call.declared(0)?)?, call.real(1)?, call.real(2)?);
        let result = match self.sliding {
            None => call.graph.add(MatMul::new(true), &[x, weights]),
            Some(sliding) => {
                require!(call.graph, "op-conv");
                let order = if self.output_axis == DEPTHWISE_OUTPUT_AXIS { [1, 2, 0, 3] } else { [1, 2, 3, 0] };
                let weights = call.graph.transpose(weights, &order);
                call.graph.add(Conv::new(sliding), &[x, weights])
            }
        };
        let result = call.graph.with_optional(Binary::Add, result, bias);
        call.activated(self.activation, result)
    }
}

/// Whether LiteRT gives a zero point to the floats that a convolution takes with weights of bytes.
fn is_asymmetric(call: &Call) -> Result<bool> {
    let (data, weights) = (call.declared(0)?, call.declared(1)?);
    let scales_differ = call.scales(weights)?.is_some_and(|found| found.scales.windows(2).any(|two| two[0] != two[1]));
    let is_grouped = data.shape()?.last() != weights.shape()?.last();
    Ok(scales_differ || is_grouped)
}

pub(super) fn conv(call: &mut Call) -> Outputs {
    let layer = Weighted {
        sliding: Some(sliding(call, &[conv::DILATION_H, conv::DILATION_W])?),
        output_axis: 0,
        activation: conv::ACTIVATION,
        asymmetric: is_asymmetric(call)?,
    };
    let x = call.input(0)?;
    Ok(vec![layer.add(call, x)?])
}

pub(super) fn depthwise_conv(call: &mut Call) -> Outputs {
    let layer = Weighted {
        sliding: Some(sliding(call, &[depthwise_conv::DILATION_H, depthwise_conv::DILATION_W])?),
        output_axis: DEPTHWISE_OUTPUT_AXIS,
        activation: depthwise_conv::ACTIVATION,
        asymmetric: true,
    };
    let x = call.input(0)?;
    Ok(vec![layer.add(call, x)?])
}

pub(super) fn fully_connected(call: &mut Call) -> Outputs {
    if call.options.flag(fully_connected::WEIGHTS_FORMAT) || call.options.has(fully_connected::QUANT_SPEC) {
        return Err(unsupported!("shuffled or specially packed weights are not supported"));
    }
    let (mut x, weights) = (call.input(0)?, call.input(1)?);
    let (own, sizes) = (call.declared(0)?.signature()?, call.declared(1)?.signature()?);
    ensure!(call.has(1), "it has no weights");
    let fits = matches!((&own[..], &sizes[..]), ([_, Some(depth)], [_, Some(wanted)]) if depth == wanted);
    if !call.options.flag(fully_connected::KEEP_NUM_DIMS) && !fits {
        let (rows, sizes) = (call.graph.ints(&[-1]), call.graph.shape(weights));
        let depth = call.graph.slice(sizes, 0, 1, 2);
        let shape = call.graph.concat(&[rows, depth], 0);
        x = call.graph.add(Reshape::default(), &[x, shape]);
    }
    let asymmetric = call.options.flag(fully_connected::ASYMMETRIC_QUANTIZE_INPUTS);
    let layer = Weighted { sliding: None, output_axis: 0, activation: fully_connected::ACTIVATION, asymmetric };
    Ok(vec![layer.add(call, x)?])
}

/// Rounds `x`, which stands for the input `data`, as LiteRT does where that is floats and input 1 is bytes.
fn rounded_if_hybrid(call: &mut Call, x: ValueId, data: usize, rounding: HybridRounding) -> Result<ValueId> {
    if (call.declared(data)?.dtype()?, call.declared(1)?.dtype()?) != (DataType::F32, DataType::I8) {
        return Ok(x);
    }
    require!(call.graph, "op-int8");
    Ok(call.graph.add(rounding, &[x]))
}

pub(super) fn batch_matmul(call: &mut Call) -> Outputs {
    let (a, b) = (call.real(0)?, call.real(1)?);
    let a = if call.options.flag(batch_matmul::ADJ_X) { call.graph.add(SwapLastAxes, &[a]) } else { a };
    let asymmetric = call.options.flag(batch_matmul::ASYMMETRIC_QUANTIZE_INPUTS);
    let a = rounded_if_hybrid(call, a, 0, HybridRounding { axis: -1, asymmetric })?;
    call.give(MatMul::new(call.options.flag(batch_matmul::ADJ_Y)), &[a, b])
}

pub(super) fn transpose_conv(call: &mut Call) -> Outputs {
    let (weights, x, bias) = (call.real(1)?, call.real(2)?, call.real(3)?);
    let x = rounded_if_hybrid(call, x, 2, HybridRounding { axis: 1, asymmetric: true })?;
    let inputs = [x, call.graph.transpose(weights, &[1, 2, 0, 3]), bias, call.input(0)?];
    let result = call.graph.add(TransposedConv::new(sliding(call, &[])?, 1, Vec::new()), &inputs);
    Ok(vec![call.activated(transpose_conv::ACTIVATION, result)?])
}

pub(super) fn pool(call: &mut Call) -> Outputs {
    let kind = if call.is("MAX_POOL_2D") { Pooling::Max } else { Pooling::Average };
    let kernel = vec![call.size(pool::FILTER_HEIGHT)?, call.size(pool::FILTER_WIDTH)?];
    let op = Pool { kind, kernel, sliding: sliding(call, &[])? };
    let (input, output) = (call.declared(0)?, call.output(0)?);
    if let Some(scale) =
        call.byte_scale(output)?.filter(|&scale| call.byte_scale(input).is_ok_and(|own| own == Some(scale)))
    {
        return pool_bytes(call, op, scale);
    }
    let (mut x, squares) = (call.real(0)?, call.is("L2_POOL_2D"));
    x = if squares { call.graph.unary(Unary::Square, x) } else { x };
    x = call.graph.add(op, &[x]);
    x = if squares { call.graph.unary(Unary::Sqrt, x) } else { x };
    Ok(vec![call.activated(pool::ACTIVATION, x)?])
}

/// The bytes themselves are pooled, so their sums are exact and a mean is rounded as TFLite does it.
fn pool_bytes(call: &mut Call, op: Pool, scale: f32) -> Outputs {
    require!(call.graph, "op-int8");
    let (output, one) = (call.output(0)?, call.graph.float(1.0));
    let clamp = call.clamp(pool::ACTIVATION).ok_or_else(|| invalid!("its activation is no clamp"))?;
    let x = call.input(0)?;
    let numbers = call.graph.add(Dequantize(Granularity::default()), &[x, one]);
    let mut pooled = call.graph.add(op, &[numbers]);
    if call.options.flag(pool::ACTIVATION) {
        let zero = call.scales(output)?.map_or(0.0, |found| found.zeros[0] as f32);
        let [min, max] = [clamp.min, clamp.max].map(|end| (end / scale).round() + zero);
        pooled = call.graph.unary(Unary::Clamp(Clamp { min, max }), pooled);
    }
    call.give(
        Quantize { granularity: Granularity::default(), ties: Ties::Away, dtype: output.dtype()? },
        &[pooled, one],
    )
}
