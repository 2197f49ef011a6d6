//! Convolutions and dense layers from bytes to bytes, or to their exact sums.

use std::sync::Arc;

use super::{
    kernel::PANEL,
    product::{Layer, flip_of, of_channel, per_channel},
    scaling::{Bytes, Factors, Rounding},
};
use crate::{
    error::{Result, ensure},
    runtime::{
        graph::{DataType, Encoded, Inputs, Keeping, Operator, Outputs, Prepared, Tensor},
        ops::window::Sliding,
    },
};

/// Inputs: bytes; weights `[outputs, kernel…, channels of a group]`; their zero points?; the input's zero point?; an
/// integer bias?. With [`Narrowing`] also the factor from each channel's sums to its outputs, and their zero point,
/// whose type they take.
pub(crate) struct IntegerLayer {
    pub(super) layer: Layer,
    pub(super) narrowing: Option<Narrowing>,
}

/// How sums become bytes.
#[derive(Clone, Copy)]
pub(crate) struct Narrowing {
    pub rounding: Rounding,
    /// The range of the outputs, less their zero point: a fused activation.
    pub min: i16,
    pub max: i16,
}

impl IntegerLayer {
    pub(crate) fn sliding(&self) -> Option<&Sliding> {
        self.layer.sliding.as_ref()
    }

    /// It is dense without `sliding`, and gives `I32` sums without `narrowing`.
    pub(crate) fn new(sliding: Option<Sliding>, narrowing: Option<Narrowing>) -> Self {
        Self { layer: Layer::new(sliding), narrowing }
    }
}

impl Operator for IntegerLayer {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, mut dtype) = (inputs.ty(0)?.dtype, DataType::I32);
        let (flip, product) = (flip_of(input)?, self.layer.prepare(inputs)?);
        ensure!(!inputs.has(3) || inputs.of(3, input)?.len() == 1, "the input must have one zero point");
        let bias = per_channel(inputs, 4, product.channels)?;
        let (mut factors, mut bytes) = (Vec::<Factors>::new(), None);
        if let Some(Narrowing { rounding, min, max }) = self.narrowing {
            let scales = per_channel(inputs, 5, product.channels)?;
            ensure!(scales.iter().all(|scale| (0.0..1e30).contains(scale)), "a scale is not a positive number");
            product.fill(&mut factors, |factors, lane, channel| factors.set(lane, of_channel(&scales, channel)));
            dtype = inputs.ty(6)?.dtype;
            let flip = flip_of(dtype)?;
            let zero = inputs.int(6)? - i64::from(flip);
            let [min, max] = [min, max].map(|end| (zero + i64::from(end)).clamp(-128, 127) as i8);
            bytes = Some(Bytes { rounding, zero: zero as i8, min, max, flip });
        }
        let (output, staging) = (product.output(dtype)?, product.scratch());
        let scratch = staging.saturating_add(product.windows.scratch());
        let (mut biases, mut biases_for) = (Vec::<[i32; PANEL]>::new(), None);
        product.fill(&mut biases, |_, _, _| {});
        let prepared = Prepared::new(output, move |inputs, Outputs { tensors, scratch, context }| {
            // The kernels multiply the bytes as they are, so the bias makes up for their zero point.
            let zero = inputs.optional::<u8>(3).map_or(0, |zero| zero[0]);
            if biases_for.replace(zero) != Some(zero) {
                product.fill(&mut biases, |biases, lane, channel| {
                    let share = product.totals[channel].wrapping_mul(((zero ^ flip) as i8).into());
                    biases[lane] = (of_channel(&bias, channel) as i32).wrapping_sub(share);
                });
            }
            let (staged, padded) = scratch.split_at_mut(staging);
            let input = product.windows.padded(inputs.bytes(0), zero, padded);
            let narrowing = bytes.map(|bytes| (&factors[..], bytes));
            product.run((input, flip), &biases, narrowing, [staged, tensors[0].bytes_mut()], context)
        })?;
        Ok(prepared.scratch::<u8>(scratch))
    }

    fn keeping(&self, input: usize, weights: &Tensor) -> Keeping {
        self.layer.keeping(input, weights)
    }

    fn pack(&self, weights: &Tensor) -> Result<Arc<dyn Encoded>> {
        self.layer.pack(weights)
    }
}
