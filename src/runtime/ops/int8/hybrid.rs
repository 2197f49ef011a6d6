//! Layers with float inputs and outputs, and bytes for weights. Each entry of a batch is quantised as it comes.

use super::{
    kernel::PANEL,
    product::{Layer, of_channel, per_channel},
    quantize::{Ties, range_of, to_bytes},
};
use crate::{
    error::Result,
    runtime::{
        graph::{DataType, Inputs, Operator, Prepared, elements_mut},
        ops::window::Sliding,
    },
};

/// Inputs: floats; weights and their zero points?, as for an [`IntegerLayer`](super::IntegerLayer); the weights'
/// scales; a bias?.
pub(crate) struct HybridLayer {
    layer: Layer,
    dense: bool,
    /// Whether the input gets a zero point, and so the whole range of a byte.
    asymmetric: bool,
}

impl HybridLayer {
    /// It is dense without `sliding`.
    pub(crate) fn new(sliding: Option<Sliding>, asymmetric: bool) -> Self {
        Self { dense: sliding.is_none(), layer: Layer::new(sliding), asymmetric }
    }
}

/// The scale and the zero point for some values.
fn parameters(values: &[f32], asymmetric: bool) -> (f32, f32) {
    let (low, high) = range_of(values);
    if low == high {
        (1.0, 0.0)
    } else if asymmetric {
        let scale = (f64::from(high) - f64::from(low)) / 255.0;
        (scale as f32, (-128.0 - f64::from(low) / scale).round() as f32)
    } else {
        (high.max(-low) / 127.0, 0.0)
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
        let floats = (product.windows.scratch() + 2 * batch).saturating_mul(4);
        let prepared = Prepared::new(output, move |inputs, outputs| {
            let (to, scratch) = outputs.with_scratch::<u8, u8>(0);
            let (staged, scratch) = scratch.split_at_mut(staging);
            let (floats, bytes) = scratch.split_at_mut(floats);
            let (chosen, padded) = elements_mut::<f32>(floats).split_at_mut(2 * batch);
            let (chosen, size) = (chosen.as_chunks_mut::<2>().0, len / batch);
            let padded = product.windows.padded(inputs.get(0), 0.0, padded);
            for (entry, chosen) in chosen.iter_mut().enumerate() {
                let (from, to) = (&padded[entry * size..][..size], &mut bytes[entry * size..][..size]);
                let (scale, zero) = parameters(from, asymmetric);
                to_bytes(from, to, scale, zero, -128.0, Ties::Away);
                *chosen = [scale, zero];
            }
            product.run((&bytes[..len], 0), &no_bias, None, staged, to);
            let (sums, totals) = (elements_mut::<i32>(to), &product.packed.totals);
            let size = sums.len() / batch;
            for (entry, &mut [scale, zero]) in sums.chunks_exact_mut(size).zip(chosen) {
                for row in entry.chunks_exact_mut(channels) {
                    for ((sum, total), (own, bias)) in row.iter_mut().zip(totals).zip(scales.iter().zip(&bias)) {
                        let exact = sum.wrapping_sub(total.wrapping_mul(zero as i32));
                        *sum = bytemuck::cast(exact as f32 * (scale * own) + bias);
                    }
                }
            }
            Ok(())
        })?;
        Ok(prepared.scratch::<u8>(staging.saturating_add(floats).saturating_add(len)))
    }
}
