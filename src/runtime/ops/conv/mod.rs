//! Convolutions over any number of spatial axes, channels last.

mod doubles;
mod pooled;
mod transposed;
mod winograd;

use doubles::DoubleConv;
use pooled::Pooler;
pub(crate) use transposed::TransposedConv;

use super::{
    cache::Cache,
    depthwise::{self, Combine},
    gemm::{Packed, Rows, Starts, Target},
    matmul::{check_bias, floats},
    pool::{Pool, Pooling},
    vector::Clamp,
    window::{Padding, Sliding, Span, Windows},
};
use crate::{
    error::{Result, ensure, invalid},
    runtime::graph::{DataType, Inputs, Operator, Prepared, Tensor, TensorType, volume},
};

/// Inputs: `[batch, spatial…, channels]`, weights `[kernel…, channels of a group, outputs]`, and a bias?.
///
/// The number of groups follows from the shapes. A depthwise convolution has one channel in each.
#[derive(Clone, Default)]
pub(crate) struct Conv {
    pub sliding: Sliding,
    pub clamp: Clamp,
    /// What follows the clamp, if [`Conv::can_take`] it.
    pub pool: Option<Pool>,
    packed: Cache<(Tensor, Layout), Vec<Packed>>,
    tiled: Cache<Tensor, Vec<Packed>>,
}

impl Conv {
    pub(crate) fn new(sliding: Sliding) -> Self {
        Self { sliding, ..Self::default() }
    }

    /// The same with another end, and with none of its packed weights.
    pub(crate) fn ending_in(&self, clamp: Clamp, pool: Option<Pool>) -> Self {
        Self { clamp, pool, ..Self::new(self.sliding.clone()) }
    }

    /// Whether this, with weights of this shape, can do the pooling after it with no output computed twice.
    pub(crate) fn can_take(&self, pool: &Pool, weights: &[usize]) -> bool {
        let Pool { kind, kernel, sliding } = pool;
        let within = match &sliding.padding {
            Padding::Explicit(amounts) => amounts.iter().all(|&amount| amount == (0, 0)),
            padding => *padding != Padding::SameLower,
        };
        let apart = sliding.strides == *kernel && sliding.dilations.iter().all(|&dilation| dilation == 1);
        let suits_tiles = *kernel == winograd::TILE || !winograd::suits(weights, &self.sliding);
        self.pool.is_none() && *kind == Pooling::Max && volume(kernel) <= 64 && within && apart && suits_tiles
    }
}

/// The type of the output of windows over `input`.
fn output_of(input: &TensorType, spans: &[Span], channels: usize) -> Result<TensorType> {
    let sizes = [input.shape[0]].into_iter().chain(spans.iter().map(|span| span.output)).chain([channels]);
    input.with_shape(&sizes.collect::<Vec<_>>())
}

/// How the weights are cut up for the matrix product.
#[derive(Clone, Copy, PartialEq)]
struct Layout {
    groups: usize,
    taps: usize,
    run: usize,
    outputs: usize,
}

impl Layout {
    fn pack(self, weights: &[f32], packed: &mut Vec<Packed>) {
        let Self { groups, taps, run, outputs } = self;
        let columns = outputs / groups;
        packed.resize_with(groups, Packed::default);
        for (group, packed) in packed.iter_mut().enumerate() {
            packed.fill(taps, run, columns, |k, column| weights[k * outputs + group * columns + column]);
        }
    }
}

impl Operator for Conv {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        self.prepare_with(inputs, &inputs.of(1, floats(inputs)?.dtype)?.shape, inputs.fixed(1))
    }
}

impl Conv {
    /// Prepares for weights of this shape, which are input 1 unless they are `fixed`.
    fn prepare_with(&self, inputs: &Inputs, shape: &[usize], fixed: Option<Tensor>) -> Result<Prepared> {
        let (input, clamp) = (inputs.ty(0)?, self.clamp);
        let &[ref kernel @ .., depth, outputs] = shape else { return Err(invalid!("the weights have too few axes")) };
        let spans = self.sliding.spans(input, kernel)?;
        let channels = input.last()?;
        let groups = channels.checked_div(depth).unwrap_or(0);
        let fits = groups > 0 && groups * depth == channels && outputs % groups == 0;
        ensure!(fits, "an input of shape {:?} does not fit weights of shape {shape:?}", input.shape);
        check_bias(inputs, outputs)?;
        let unpooled = output_of(input, &spans, outputs)?;
        let pooling = self.pool.as_ref().map(|pool| pool.sliding.spans(&unpooled, &pool.kernel)).transpose()?;
        let output = output_of(input, pooling.as_ref().unwrap_or(&spans), outputs)?;
        if inputs.types_only {
            return Prepared::type_only(output);
        }
        let is_double = input.dtype == DataType::F64;
        let tiled = !is_double && groups == 1 && winograd::suits(shape, &self.sliding) && winograd::pays(&spans);
        if let Some(weights) = fixed.clone().filter(|_| tiled) {
            inputs.afford_packing(1, Packed::size(channels, outputs).saturating_mul(16))?;
            let pack = |weights: &Tensor| Ok(winograd::pack(weights.values().unwrap_or_default(), channels, outputs));
            return winograd::prepare(inputs, &spans, output, self.tiled.get(weights, pack)?, clamp, pooling.is_some());
        }
        let mut windows = Windows::new(inputs, kernel, &self.sliding)?;
        let pooler = pooling.map(|pooling| Pooler::new(inputs, &mut windows, &pooling, outputs)).transpose()?;
        if is_double {
            let pooled = self.pool.as_ref().map_or(1, |pool| volume(&pool.kernel));
            return DoubleConv { windows, pooled, groups, depth, clamp }.prepare(output);
        }
        let (block, padded) = (pooler.as_ref().map_or(0, Pooler::scratch), windows.scratch());
        let is_depthwise = depth == 1 && outputs == channels && channels > 1;
        // Neighbours along the last spatial axis follow each other in memory, and make one longer run.
        let joined = spans.last().filter(|span| span.dilation == 1 && groups == 1).map_or(1, |span| span.kernel);
        windows.taps = windows.taps.iter().copied().step_by(joined).collect();
        let layout = Layout { groups, taps: volume(kernel) / joined, run: depth * joined, outputs };
        let (mut shared, mut own) = (None, Vec::new());
        if !is_depthwise {
            inputs
                .afford_packing(1, Packed::size(layout.taps * layout.run, outputs / groups).saturating_mul(groups))?;
            let make = |(weights, _): &(Tensor, Layout)| {
                let mut packed = Vec::new();
                layout.pack(weights.values().unwrap_or_default(), &mut packed);
                Ok(packed)
            };
            shared = fixed.clone().map(|weights| self.packed.get((weights, layout), make)).transpose()?;
        }
        let prepared = Prepared::new(output, move |inputs, results| {
            let weights = fixed.as_ref().and_then(Tensor::values).unwrap_or_else(|| inputs.get(1));
            if !is_depthwise && shared.is_none() {
                layout.pack(weights, &mut own);
            }
            let (to, scratch) = results.with_scratch::<f32, f32>(0);
            let (block, scratch) = scratch.split_at_mut(block);
            let (values, bias) = (windows.padded(inputs.get(0), 0.0, scratch), inputs.optional::<f32>(2));
            let convolve = |starts: &[u32], to: &mut [f32]| {
                let rows = Rows { values, starts: Starts::Listed(starts), taps: &windows.taps };
                if is_depthwise {
                    let target = Target { values: to, step: outputs, bias, clamp };
                    return depthwise::run(rows, Combine::Weighted(weights), target);
                }
                for (group, packed) in shared.as_deref().unwrap_or(&own).iter().enumerate() {
                    let (rows, first) = (Rows { values: &values[group * depth..], ..rows }, group * (outputs / groups));
                    let bias = bias.map(|bias| &bias[first..]);
                    packed.multiply(rows, Target { values: &mut to[first..], step: outputs, bias, clamp });
                }
            };
            match &pooler {
                Some(pooler) => pooler.run(&windows.starts, &convolve, block, to),
                None => convolve(&windows.starts, to),
            }
            Ok(())
        });
        Ok(prepared?.scratch::<f32>(block.saturating_add(padded)))
    }
}
