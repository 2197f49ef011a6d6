//! Convolutions over any number of spatial axes, channels last.

use super::{
    cache::Cache,
    depthwise::{self, Combine},
    gemm::{Packed, Rows, Starts, Target},
    matmul::check_bias,
    vector::Clamp,
    window::{Sliding, Windows},
    winograd,
};
use crate::{
    Result,
    error::{ensure, invalid},
    graph::{Inputs, Operator, Prepared, Tensor, volume},
};

/// Inputs: `[batch, spatial…, channels]`, weights `[kernel…, channels of a group, outputs]`, and a bias?.
///
/// The number of groups follows from the shapes. A depthwise convolution has one channel in each.
#[derive(Clone, Default)]
pub(crate) struct Conv {
    pub sliding: Sliding,
    pub clamp: Clamp,
    pub packed: Cache<(Tensor, Layout), Vec<Packed>>,
    pub tiled: Cache<Tensor, Vec<Packed>>,
}

impl Conv {
    pub(crate) fn new(sliding: Sliding) -> Self {
        Self { sliding, ..Self::default() }
    }
}

/// How the weights are cut up for the matrix product.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Layout {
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
        self.prepare_with(inputs, &inputs.f32(1)?.shape, inputs.fixed(1))
    }
}

impl Conv {
    /// Prepares for weights of this shape, which are input 1 unless they are `fixed`.
    pub(super) fn prepare_with(&self, inputs: &Inputs, shape: &[usize], fixed: Option<Tensor>) -> Result<Prepared> {
        let (input, clamp) = (inputs.f32(0)?, self.clamp);
        let &[ref kernel @ .., depth, outputs] = shape else { return Err(invalid!("the weights have too few axes")) };
        let spans = self.sliding.spans(input, kernel)?;
        let channels = input.last()?;
        let groups = channels.checked_div(depth).unwrap_or(0);
        let fits = groups > 0 && groups * depth == channels && outputs % groups == 0;
        ensure!(fits, "an input of shape {:?} does not fit weights of shape {shape:?}", input.shape);
        check_bias(inputs, outputs)?;
        let sizes = [input.shape[0]].into_iter().chain(spans.iter().map(|span| span.output)).chain([outputs]);
        let output = input.with_shape(&sizes.collect::<Vec<_>>())?;
        if let Some(weights) = fixed.clone().filter(|_| groups == 1 && winograd::pays(&spans, channels, outputs)) {
            let pack = |weights: &Tensor| Ok(winograd::pack(weights.values().unwrap_or_default(), channels, outputs));
            return winograd::prepare(inputs, &spans, output, self.tiled.get(weights, pack)?, clamp);
        }
        let mut windows = Windows::new(inputs, kernel, &self.sliding)?;
        let scratch = windows.scratch();
        if depth == 1 && outputs == channels && channels > 1 {
            let prepared = Prepared::new(output, move |inputs, results| {
                let (to, scratch) = results.with_scratch(0);
                let values = windows.padded(inputs.get(0), 0.0, scratch);
                let rows = Rows { values, starts: Starts::Listed(&windows.starts), taps: &windows.taps };
                let weights = fixed.as_ref().and_then(Tensor::values).unwrap_or_else(|| inputs.get(1));
                let target = Target { values: to, step: outputs, bias: inputs.optional(2), clamp };
                depthwise::run(rows, Combine::Weighted(weights), target);
                Ok(())
            });
            return Ok(prepared?.scratch::<f32>(scratch));
        }
        // Neighbours along the last spatial axis follow each other in memory, and make one longer run.
        let joined =
            windows.spans.last().filter(|span| span.dilation == 1 && groups == 1).map_or(1, |span| span.kernel);
        windows.taps = windows.taps.iter().copied().step_by(joined).collect();
        let layout = Layout { groups, taps: volume(kernel) / joined, run: depth * joined, outputs };
        inputs.afford_packing(1, Packed::size(layout.taps * layout.run, outputs / groups).saturating_mul(groups))?;
        let make = |(weights, _): &(Tensor, Layout)| {
            let mut packed = Vec::new();
            layout.pack(weights.values().unwrap_or_default(), &mut packed);
            Ok(packed)
        };
        let (fixed, mut own) = (fixed.map(|weights| self.packed.get((weights, layout), make)).transpose()?, Vec::new());
        let prepared = Prepared::new(output, move |inputs, results| {
            let packed = fixed.as_deref().unwrap_or_else(|| {
                layout.pack(inputs.get(1), &mut own);
                &own
            });
            let (to, scratch) = results.with_scratch::<f32, f32>(0);
            let (values, columns) = (windows.padded(inputs.get(0), 0.0, scratch), outputs / groups);
            for (group, packed) in packed.iter().enumerate() {
                let (values, bias) =
                    (&values[group * depth..], inputs.optional(2).map(|bias| &bias[group * columns..]));
                let rows = Rows { values, starts: Starts::Listed(&windows.starts), taps: &windows.taps };
                packed.multiply(rows, Target { values: &mut to[group * columns..], step: outputs, bias, clamp });
            }
            Ok(())
        });
        Ok(prepared?.scratch::<f32>(scratch))
    }
}
