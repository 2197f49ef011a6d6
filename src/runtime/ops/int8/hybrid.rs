//! Layers with float inputs and outputs, and bytes for weights. Each entry of a batch is quantised as it comes.

use std::sync::Arc;

use super::{
    kernel::PANEL,
    product::{Layer, of_channel, per_channel},
    quantize::{low_byte, range_of},
};
use crate::{
    error::Result,
    runtime::{
        graph::{
            DataType, Encoded, Inputs, Keeping, Operator, Outputs, Prepared, Tensor, elements_mut, resolve_axis, volume,
        },
        ops::{vector::Clamp, window::Sliding},
    },
    simd::dispatch,
};

/// Inputs: floats; weights and their zero points?, as for an [`IntegerLayer`](super::IntegerLayer); the weights'
/// scales; a bias?.
pub(crate) struct HybridLayer {
    layer: Layer,
    dense: bool,
    /// Whether the input gets a zero point, and so the whole range of a byte.
    asymmetric: bool,
    clamp: Clamp,
}

impl HybridLayer {
    pub(crate) fn sliding(&self) -> Option<&Sliding> {
        self.layer.sliding.as_ref()
    }

    /// It is dense without `sliding`.
    pub(crate) fn new(sliding: Option<Sliding>, asymmetric: bool, clamp: Clamp) -> Self {
        Self { dense: sliding.is_none(), layer: Layer::new(sliding), asymmetric, clamp }
    }
}

/// How the floats of one entry become bytes.
#[derive(Clone, Copy)]
struct Steps {
    scale: f32,
    /// LiteRT multiplies by this, which rounds otherwise than dividing by the scale.
    per_unit: f32,
    zero: f32,
}

impl Steps {
    fn covering(values: &[f32], asymmetric: bool) -> Self {
        let (low, high) = range_of(values);
        if low == high {
            return Self { scale: 1.0, per_unit: 1.0, zero: 0.0 };
        }
        if !asymmetric {
            let reach = high.max(-low);
            return Self { scale: reach / 127.0, per_unit: 127.0 / reach, zero: 0.0 };
        }
        let scale = f64::from(high - low) / 255.0;
        let (below, above) = (-f64::from(low) / scale, f64::from(high) / scale);
        // The two are equal but for rounding, which decides a range that is even about 0.
        let zero = if 128.0 + below < 127.0 + above { below - 128.0 } else { 127.0 - above };
        Self { scale: scale as f32, per_unit: (scale as f32).recip(), zero: zero.round() as f32 }
    }

    #[inline(always)]
    fn level(self, x: f32) -> f32 {
        ((x * self.per_unit).round() + self.zero).clamp(-128.0, 127.0)
    }

    fn quantize(self, from: &[f32], to: &mut [u8]) {
        dispatch!(_simd => for (to, &x) in to.iter_mut().zip(from) {
            *to = low_byte(self.level(x));
        });
    }

    fn round(self, from: &[f32], to: &mut [f32]) {
        dispatch!(_simd => for (to, &x) in to.iter_mut().zip(from) {
            *to = (self.level(x) - self.zero) * self.scale;
        });
    }
}

/// Rounds floats to what a hybrid layer's bytes would stand for, so that a layer in floats gives its results.
/// Inputs: floats.
#[derive(Clone, Copy)]
pub(crate) struct HybridRounding {
    /// Each entry has the axes from this one on.
    pub axis: i64,
    pub asymmetric: bool,
}

impl HybridRounding {
    /// The same for one entry, within another kernel.
    pub(crate) fn of_entry(self) -> fn(&[f32], &mut [f32]) {
        if self.asymmetric {
            |from, to| Steps::covering(from, true).round(from, to)
        } else {
            |from, to| Steps::covering(from, false).round(from, to)
        }
    }
}

impl Operator for HybridRounding {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, round) = (inputs.f32(0)?, self.of_entry());
        let size = volume(&input.shape[resolve_axis(self.axis, input.rank())?..]);
        Prepared::new(input.clone(), move |inputs, outputs| {
            for (from, to) in inputs.get(0).chunks_exact(size).zip(outputs.get::<f32>(0).chunks_exact_mut(size)) {
                round(from, to);
            }
            Ok(())
        })
    }
}

impl Operator for HybridLayer {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, product, asymmetric) = (inputs.f32(0)?, self.layer.prepare(inputs)?, self.asymmetric);
        let (channels, batch) =
            (product.channels, if self.dense { product.windows.starts.len() } else { input.shape[0] });
        let each = |index| -> Result<Vec<f32>> {
            let values = per_channel(inputs, index, channels)?;
            Ok((0..channels).map(|channel| of_channel(&values, channel) as f32).collect())
        };
        let (scales, bias, no_bias) = (each(3)?, each(4)?, vec![[0; PANEL]; product.packed.panels.len()]);
        let (output, staging, len) = (product.output(DataType::F32)?, product.scratch(), product.input_len);
        let (entry_len, Clamp { min, max }) = (input.len() / batch.max(1), self.clamp);
        let floats = (product.windows.scratch() + 2 * batch).saturating_mul(4);
        let prepared = Prepared::new(output, move |inputs, Outputs { tensors, scratch, context }| {
            let to = tensors[0].bytes_mut();
            let (staged, scratch) = scratch.split_at_mut(staging);
            let (floats, bytes) = scratch.split_at_mut(floats);
            let (chosen, padded) = elements_mut::<f32>(floats).split_at_mut(2 * batch);
            let (chosen, size) = (chosen.as_chunks_mut::<2>().0, len / batch);
            let padded = product.windows.padded(inputs.get(0), 0.0, padded);
            for (entry, chosen) in chosen.iter_mut().enumerate() {
                let (from, to) = (&padded[entry * size..][..size], &mut bytes[entry * size..][..size]);
                // The range is that of the whole entry, with any values that no window reaches.
                let steps = Steps::covering(&inputs.get(0)[entry * entry_len..][..entry_len], asymmetric);
                steps.quantize(from, to);
                *chosen = [steps.scale, steps.zero];
            }
            product.run((&bytes[..len], 0), &no_bias, None, [staged, to], context)?;
            let (sums, totals) = (elements_mut::<i32>(to), &product.totals);
            let size = sums.len() / batch;
            for (entry, &mut [scale, zero]) in sums.chunks_exact_mut(size).zip(chosen) {
                for row in entry.chunks_exact_mut(channels) {
                    for ((sum, total), (own, bias)) in row.iter_mut().zip(totals).zip(scales.iter().zip(&bias)) {
                        let exact = sum.wrapping_sub(total.wrapping_mul(zero as i32));
                        let real = exact as f32 * (scale * own) + bias;
                        // Comparisons, so that NaN stays NaN.
                        let raised = if real < min { min } else { real };
                        *sum = bytemuck::cast(if raised > max { max } else { raised });
                    }
                }
            }
            Ok(())
        })?;
        Ok(prepared.scratch::<u8>(staging.saturating_add(floats).saturating_add(len)))
    }

    fn keeping(&self, input: usize, weights: &Tensor) -> Keeping {
        self.layer.keeping(input, weights)
    }

    fn pack(&self, weights: &Tensor) -> Result<Arc<dyn Encoded>> {
        self.layer.pack(weights)
    }
}
