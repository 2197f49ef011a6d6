//! Convolutions of doubles, by plain loops. Few models have them.

use crate::{
    error::Result,
    runtime::{
        graph::{Inputs, Prepared, TensorType},
        ops::{binary::Binary, vector::Clamp, window::Windows},
    },
};

/// The bias of a channel, from the optional input 2.
pub(super) fn bias(inputs: &Inputs, channel: usize) -> f64 {
    if inputs.has(2) { inputs.element(2, channel) } else { 0.0 }
}

/// The inputs are those of a [`Conv`](super::Conv).
pub(super) struct DoubleConv {
    pub windows: Windows,
    /// How many consecutive windows make one output, which is the greatest of theirs.
    pub pooled: usize,
    pub groups: usize,
    /// The input channels of a group.
    pub depth: usize,
    pub clamp: Clamp,
}

impl DoubleConv {
    pub(super) fn prepare(self, output: TensorType) -> Result<Prepared> {
        let Self { windows, pooled, groups, depth, clamp } = self;
        let (channels, scratch) = (output.last()?, windows.scratch());
        let prepared = Prepared::new(output, move |inputs, outputs| {
            let (to, scratch) = outputs.with_scratch::<f64, f64>(0);
            let (values, weights) = (windows.padded(inputs.get(0), 0.0, scratch), inputs.get::<f64>(1));
            let convolve = |start: u32, channel: usize| {
                let first = start as usize + channel / (channels / groups) * depth;
                let seen = windows.taps.iter().flat_map(|&tap| &values[first + tap as usize..][..depth]);
                let products = seen.zip(weights[channel..].iter().step_by(channels)).map(|(x, weight)| x * weight);
                clamp.of_double(products.sum::<f64>() + bias(inputs, channel))
            };
            for (pixel, starts) in to.chunks_exact_mut(channels).zip(windows.starts.chunks_exact(pooled)) {
                for (channel, to) in pixel.iter_mut().enumerate() {
                    let results = starts.iter().map(|&start| convolve(start, channel));
                    *to = results.fold(f64::NEG_INFINITY, |greatest, x| Binary::Max.of_floats(greatest, x, false));
                }
            }
            Ok(())
        })?;
        Ok(prepared.scratch::<f64>(scratch))
    }
}
