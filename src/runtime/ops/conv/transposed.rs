//! Transposed convolutions, channels last.

use std::ops::AddAssign;

use super::{Conv, doubles::bias};
use crate::{
    error::{Result, ensure, invalid},
    runtime::{
        graph::{DataType, Inputs, Operator, Outputs, Prepared, Tensor, TensorType, elements_mut, to_size, volume},
        ops::{
            cache::Cache,
            copy::{for_each_index, strides},
            gemm::{Packed, Rows, Target},
            matmul::{check_bias, floats},
            window::{Padding, Sliding, Span},
        },
    },
};

/// Inputs: `[batch, spatial…, channels]`, weights `[kernel…, outputs of a group, channels]`, a bias?, and the
/// output's shape?, whole or of its spatial axes.
///
/// The padding is what the forward convolution had, so it is cut from the output.
#[derive(Clone)]
pub(crate) struct TransposedConv {
    sliding: Sliding,
    groups: usize,
    /// Added at the end of each spatial axis of the output. Empty for none.
    extra: Vec<usize>,
    packed: Cache<Tensor, Vec<Packed>>,
    forward: Cache<Tensor, (Tensor, Conv)>,
}

impl TransposedConv {
    pub(crate) fn new(sliding: Sliding, groups: usize, extra: Vec<usize>) -> Self {
        Self { sliding, groups, extra, packed: Cache::default(), forward: Cache::default() }
    }

    /// Each axis, with `before` being what is cut from the start of the full output.
    fn spans(&self, inputs: &Inputs, kernel: &[usize]) -> Result<Vec<Span>> {
        let mut spans = self.sliding.axes(inputs.ty(0)?, kernel)?;
        let wanted = inputs.has(3).then(|| inputs.sizes(3)).transpose()?;
        let wanted = wanted
            .as_deref()
            .map(|sizes| if sizes.len() == kernel.len() + 2 { &sizes[1..sizes.len() - 1] } else { sizes });
        ensure!(wanted.is_none_or(|sizes| sizes.len() == kernel.len()), "the output's shape has the wrong length");
        for (axis, span) in spans.iter_mut().enumerate() {
            let extra = to_size(self.extra.get(axis).map_or(0, |&extra| extra as i64))? as i64;
            let full = (span.input as i64 - 1) * span.stride as i64 + span.extent() + extra;
            let same = matches!(self.sliding.padding, Padding::Same | Padding::SameLower);
            let natural = if same { span.input as i64 * span.stride as i64 } else { full - span.before - span.after };
            span.output = wanted.map_or_else(|| to_size(natural), |sizes| Ok(sizes[axis]))?;
            if same {
                let total = (full - span.output as i64).max(0);
                span.before = if self.sliding.padding == Padding::Same { total / 2 } else { total - total / 2 };
            }
        }
        Ok(spans)
    }

    /// With strides of 1, this is a convolution with the kernel reversed.
    fn as_convolution(&self, inputs: &Inputs, weights: Tensor, spans: &[Span]) -> Result<Prepared> {
        let forward = self.forward.get(weights, |weights| {
            let (from, mut shape) = (weights.values::<f32>().unwrap_or_default(), weights.ty.shape.clone());
            let (columns, channels) = (shape[spans.len()], shape[spans.len() + 1]);
            let (depth, outputs, taps) = (channels / self.groups, columns * self.groups, volume(&shape[..spans.len()]));
            let value = |at: usize| {
                let (tap, k, output) = (at / outputs / depth, at / outputs % depth, at % outputs);
                from[((taps - 1 - tap) * columns + output % columns) * channels + output / columns * depth + k]
            };
            shape.splice(spans.len().., [depth, outputs]);
            Ok((Tensor::new(&shape, &(0..from.len()).map(value).collect::<Vec<_>>())?, Conv::default()))
        })?;
        let amounts =
            |span: &Span| (span.extent() - 1 - span.before, span.output as i64 - span.input as i64 + span.before);
        let padding = Padding::Explicit(spans.iter().map(amounts).collect());
        let conv = Conv { sliding: Sliding { padding, ..self.sliding.clone() }, ..forward.1.clone() };
        conv.prepare_with(inputs, &forward.0.ty.shape, Some(forward.0.clone()))
    }
}

impl Operator for TransposedConv {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, groups) = (floats(inputs)?, self.groups);
        let (weights, is_double) = (inputs.of(1, input.dtype)?, input.dtype == DataType::F64);
        let &[ref kernel @ .., columns, channels] = &weights.shape[..] else {
            return Err(invalid!("the weights have too few axes"));
        };
        let spans = self.spans(inputs, kernel)?;
        let fits = input.last()? == channels && weights.len() > 0 && groups > 0 && channels % groups == 0;
        ensure!(fits, "an input of shape {:?} does not fit weights of shape {:?}", input.shape, weights.shape);
        let (depth, outputs, taps) = (channels / groups, columns * groups, volume(kernel));
        check_bias(inputs, outputs)?;
        if let Some(weights) = inputs.fixed(1).filter(|_| !is_double && spans.iter().all(|span| span.stride == 1)) {
            return self.as_convolution(inputs, weights, &spans);
        }
        let mut shape = input.shape.clone();
        shape.splice(1.., spans.iter().map(|span| span.output).chain([outputs]));
        let (output, pixels) = (input.with_shape(&shape)?, input.len() / channels);
        let mut positions = Vec::new();
        for_each_index(kernel, &mut |index| positions.extend_from_slice(index));
        let spreader = Spreader { spans, positions, steps: strides(&shape), columns };
        if is_double {
            return spread_doubles(output, spreader, taps, groups, depth);
        }
        inputs.afford_packing(1, Packed::size(depth, taps * columns).saturating_mul(groups))?;
        let pack = move |weights: &[f32], packed: &mut Vec<Packed>| {
            packed.resize_with(groups, Packed::default);
            for (group, packed) in packed.iter_mut().enumerate() {
                packed.fill(1, depth, taps * columns, |k, column| weights[column * channels + group * depth + k]);
            }
        };
        let make = |weights: &Tensor| {
            let mut packed = Vec::new();
            pack(weights.values().unwrap_or_default(), &mut packed);
            Ok(packed)
        };
        let (fixed, mut own) = (inputs.fixed(1).map(|weights| self.packed.get(weights, make)).transpose()?, Vec::new());
        let block = (16_384 / (taps * columns)).clamp(6, 96);
        let prepared = Prepared::new(output, move |inputs, Outputs { tensors, scratch, context }| {
            let packed = fixed.as_deref().unwrap_or_else(|| {
                pack(inputs.get(1), &mut own);
                &own
            });
            let (to, products) = (elements_mut::<f32>(tensors[0].bytes_mut()), elements_mut::<f32>(scratch));
            match inputs.optional::<f32>(2) {
                Some(bias) => to.chunks_exact_mut(outputs).for_each(|pixel| pixel.copy_from_slice(bias)),
                None => to.fill(0.0),
            }
            for first in (0..pixels).step_by(block) {
                context.cancellation.check()?;
                let count = block.min(pixels - first);
                for (group, packed) in packed.iter().enumerate() {
                    let rows = Rows::dense(&inputs.get(0)[first * channels + group * depth..], count, channels);
                    packed.multiply(rows, Target::plain(products, taps * columns, None));
                    for (pixel, products) in (first..first + count).zip(products.chunks_exact(taps * columns)) {
                        spreader.add(pixel, products, &mut to[group * columns..]);
                    }
                }
            }
            Ok(())
        });
        Ok(prepared?.scratch::<f32>(block.saturating_mul(taps * columns)))
    }
}

/// The same by plain loops, for groups of `depth` input channels.
fn spread_doubles(
    output: TensorType,
    spreader: Spreader,
    taps: usize,
    groups: usize,
    depth: usize,
) -> Result<Prepared> {
    let (columns, channels) = (spreader.columns, groups * depth);
    let prepared = Prepared::new(output, move |inputs, outputs| {
        let (to, products) = outputs.with_scratch::<f64, f64>(0);
        to.iter_mut().zip((0..groups * columns).cycle()).for_each(|(to, channel)| *to = bias(inputs, channel));
        for (index, values) in inputs.get::<f64>(0).chunks_exact(depth).enumerate() {
            let (pixel, group) = (index / groups, index % groups);
            for (product, weights) in products.iter_mut().zip(inputs.get::<f64>(1).chunks_exact(channels)) {
                *product = values.iter().zip(&weights[group * depth..]).map(|(x, weight)| x * weight).sum();
            }
            spreader.add(pixel, &products[..taps * columns], &mut to[group * columns..]);
        }
        Ok(())
    })?;
    Ok(prepared.scratch::<f64>(taps * columns))
}

/// Adds what one input position gives to the output positions that it reaches.
struct Spreader {
    spans: Vec<Span>,
    /// For each tap, its index along each axis.
    positions: Vec<usize>,
    steps: Vec<isize>,
    columns: usize,
}

impl Spreader {
    fn add<T: Copy + AddAssign>(&self, mut pixel: usize, products: &[T], to: &mut [T]) {
        let mut origin = [0; 12];
        for (origin, span) in origin.iter_mut().zip(&self.spans).rev() {
            *origin = (pixel % span.input) as i64 * span.stride as i64 - span.before;
            pixel /= span.input;
        }
        let rank = self.spans.len();
        'taps: for (tap, products) in products.chunks_exact(self.columns).enumerate() {
            let mut start = pixel * self.steps[0] as usize;
            for (axis, span) in self.spans.iter().enumerate() {
                let at = origin[axis] + self.positions[tap * rank + axis] as i64 * span.dilation as i64;
                if !(0..span.output as i64).contains(&at) {
                    continue 'taps;
                }
                start += at as usize * self.steps[axis + 1] as usize;
            }
            to[start..][..self.columns].iter_mut().zip(products).for_each(|(sum, &product)| *sum += product);
        }
    }
}
