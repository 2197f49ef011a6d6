//! What Kaldi does to each frame before its window.

use crate::{
    signal::dsp::Conditioning,
    simd::{
        Isa, MAX_LANES, SimdBase, SimdFloat, Vector,
        sums::{add_up, eight_at, sum},
    },
};

impl Conditioning {
    /// Writes the conditioned frame, and returns its log energy if that is wanted.
    #[inline(always)]
    pub(super) fn apply<S: Isa>(&self, simd: S, frame: &[f32], window: &[f32], out: &mut [f32]) -> f32 {
        let mean = if self.remove_mean { sum(simd, frame) / frame.len() as f32 } else { 0.0 };
        out[0] = (frame[0] - mean) - self.preemphasis * (frame[0] - mean);
        let (later, rest) = (&frame[1..], &mut out[1..]);
        if later.len() < MAX_LANES {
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
        libm::logf(if total < energy.floor { energy.floor } else { total })
    }

    #[inline(always)]
    fn emphasised<S: Isa>(&self, simd: S, values: &[f32], previous: &[f32], mean: f32) -> Vector<S> {
        let centred = Vector::<S>::from_slice(simd, values) - mean;
        (Vector::<S>::from_slice(simd, previous) - mean).mul_add(-self.preemphasis, centred)
    }
}

#[inline(always)]
fn squares<S: Isa>(simd: S, values: &[f32], mean: f32, weights: Option<&[f32]>) -> f32 {
    add_up(
        simd,
        values.len(),
        #[inline(always)]
        |at, sum| {
            let mut value = eight_at(simd, values, at) - mean;
            if let Some(weights) = weights {
                value *= eight_at(simd, weights, at);
            }
            value.mul_add(value, sum)
        },
        |at| ((values[at] - mean) * weights.map_or(1.0, |all| all[at])).powi(2),
    )
}
