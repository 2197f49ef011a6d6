//! What Kaldi does to each frame before its window.

use crate::{
    signal::dsp::Conditioning,
    simd::{Isa, SimdBase, SimdFloat, Vector},
};

impl Conditioning {
    /// Writes the conditioned frame, and returns its log energy if that is wanted.
    #[inline(always)]
    pub(super) fn apply<S: Isa>(&self, simd: S, frame: &[f32], window: &[f32], out: &mut [f32]) -> f32 {
        let mean = if self.remove_mean { sum(simd, frame) / frame.len() as f32 } else { 0.0 };
        out[0] = (frame[0] - mean) - self.preemphasis * (frame[0] - mean);
        let (later, rest) = (&frame[1..], &mut out[1..]);
        if later.len() < S::LANES {
            for ((slot, value), previous) in rest.iter_mut().zip(later).zip(frame) {
                *slot = (value - mean) - self.preemphasis * (previous - mean);
            }
        } else {
            let vectors = later.chunks_exact(S::LANES).zip(frame.chunks_exact(S::LANES));
            for ((values, previous), to) in vectors.zip(rest.chunks_exact_mut(S::LANES)) {
                self.emphasised(simd, values, previous, mean).store_slice(to);
            }
            let last = later.len() - S::LANES..later.len();
            self.emphasised(simd, &later[last.clone()], &frame[last.clone()], mean).store_slice(&mut rest[last]);
        }
        let Some(energy) = self.energy else { return 0.0 };
        let total = if energy.raw { squares(simd, frame, mean, None) } else { squares(simd, out, 0.0, Some(window)) };
        (if total < energy.floor { energy.floor } else { total }).ln()
    }

    #[inline(always)]
    fn emphasised<S: Isa>(&self, simd: S, values: &[f32], previous: &[f32], mean: f32) -> Vector<S> {
        let centred = Vector::<S>::from_slice(simd, values) - mean;
        (Vector::<S>::from_slice(simd, previous) - mean).mul_add(-self.preemphasis, centred)
    }
}

#[inline(always)]
fn sum<S: Isa>(simd: S, values: &[f32]) -> f32 {
    let mut sums = [Vector::<S>::splat(simd, 0.0); 2];
    let pairs = values.chunks_exact(2 * S::LANES);
    let rest: f32 = pairs.remainder().iter().sum();
    for pair in pairs {
        sums[0] += Vector::<S>::from_slice(simd, &pair[..S::LANES]);
        sums[1] += Vector::<S>::from_slice(simd, &pair[S::LANES..]);
    }
    (sums[0] + sums[1]).reduce_sum() + rest
}

#[inline(always)]
fn squares<S: Isa>(simd: S, values: &[f32], mean: f32, weights: Option<&[f32]>) -> f32 {
    let whole = values.len() / S::LANES * S::LANES;
    let mut total = Vector::<S>::splat(simd, 0.0);
    for (index, chunk) in values.chunks_exact(S::LANES).enumerate() {
        let mut value = Vector::<S>::from_slice(simd, chunk) - mean;
        if let Some(weights) = weights {
            value *= Vector::<S>::from_slice(simd, &weights[index * S::LANES..][..S::LANES]);
        }
        total = value.mul_add(value, total);
    }
    let rest = (whole..values.len()).map(|at| ((values[at] - mean) * weights.map_or(1.0, |all| all[at])).powi(2));
    total.reduce_sum() + rest.sum::<f32>()
}
