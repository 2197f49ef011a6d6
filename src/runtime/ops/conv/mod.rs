//! Convolutions over any number of spatial axes, channels last.

mod doubles;
mod pooled;
mod transposed;
mod winograd;

use std::{ops::Range, sync::Arc};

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
    weights::{self, Right, keeping_for_product, multiply},
    window::{Padding, Sliding, Span, Windows},
};
use crate::{
    error::{Result, ensure, invalid},
    runtime::graph::{
        DataType, Encoded, Inputs, Keeping, Operator, Outputs, Prepared, Tensor, TensorType, elements, elements_mut,
        volume,
    },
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
    fn columns(self, group: usize) -> Range<usize> {
        let count = self.outputs / self.groups;
        group * count..(group + 1) * count
    }

    fn pack(self, weights: &[f32], group: usize, packed: &mut Packed) {
        let columns = self.columns(group);
        packed.fill(self.taps, self.run, columns.len(), |k, column| weights[k * self.outputs + columns.start + column]);
    }
}

impl Operator for Conv {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        self.prepare_with(inputs, &inputs.of(1, floats(inputs)?.dtype)?.shape, inputs.fixed(1))
    }

    fn keeping(&self, input: usize, weights: &Tensor) -> Keeping {
        match weights.ty.shape[..] {
            // With one channel in a group, it may be depthwise.
            [.., depth, outputs] if input == 1 && depth > 1 => keeping_for_product(weights, outputs, false),
            _ => Keeping::Plain,
        }
    }

    fn pack(&self, weights: &Tensor) -> Result<Arc<dyn Encoded>> {
        weights::pack(weights, weights.ty.last()?, false)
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
            let pack = |weights: &Tensor| Ok(winograd::pack(elements(weights.decoded()?.bytes()), channels, outputs));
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
        let (varies, mut rights) = (fixed.is_none() && !is_depthwise, Vec::new());
        if !is_depthwise {
            rights = self.rights(inputs, fixed.as_ref(), layout)?;
        }
        let prepared = Prepared::new(output, move |inputs, Outputs { tensors, scratch, context }| {
            let weights = || fixed.as_ref().and_then(Tensor::values).unwrap_or_else(|| inputs.get(1));
            for (group, right) in rights.iter_mut().enumerate().filter(|_| varies) {
                if let Right::Packed(packed) = right {
                    layout.pack(weights(), group, packed);
                }
            }
            let (block, scratch) = elements_mut(scratch).split_at_mut(block);
            let (values, bias) = (windows.padded(inputs.get(0), 0.0, scratch), inputs.optional::<f32>(2));
            let mut convolve = |starts: &[u32], to: &mut [f32]| {
                let rows = Rows { values, starts: Starts::Listed(starts), taps: &windows.taps };
                if is_depthwise {
                    depthwise::run(
                        rows,
                        Combine::Weighted(weights()),
                        Target { values: to, step: outputs, bias, clamp },
                    );
                }
                for (group, right) in rights.iter().enumerate() {
                    let (rows, first) =
                        (Rows { values: &values[group * depth..], ..rows }, layout.columns(group).start);
                    let bias = bias.map(|bias| &bias[first..]);
                    multiply(rows, right, Target { values: &mut to[first..], step: outputs, bias, clamp }, context)?;
                }
                context.cancellation.check()
            };
            let to = elements_mut(tensors[0].bytes_mut());
            match &pooler {
                Some(pooler) => pooler.run(&windows.starts, &mut convolve, block, to),
                None => convolve(&windows.starts, to),
            }
        });
        Ok(prepared?.scratch::<f32>(block.saturating_add(padded)))
    }

    /// The weights of each group. Those that are not fixed are left for each run to pack.
    fn rights(&self, inputs: &Inputs, fixed: Option<&Tensor>, layout: Layout) -> Result<Vec<Right>> {
        let Layout { groups, taps, run, outputs } = layout;
        let in_place = |group| Right::in_place(fixed?, false, [taps, run], layout.columns(group));
        if let Some(rights) = (0..groups).map(in_place).collect() {
            return Ok(rights);
        }
        inputs.afford_packing(1, Packed::size(taps * run, outputs / groups).saturating_mul(groups))?;
        let Some(weights) = fixed else { return Ok((0..groups).map(|_| Right::Packed(Packed::default())).collect()) };
        let packed = self.packed.get((weights.clone(), layout), |_| {
            let (plain, mut packed) = (weights.decoded()?, Vec::new());
            packed.resize_with(groups, Packed::default);
            packed.iter_mut().enumerate().for_each(|(group, to)| layout.pack(elements(plain.bytes()), group, to));
            Ok(packed)
        })?;
        Ok(packed.iter().cloned().map(Right::Packed).collect())
    }
}
