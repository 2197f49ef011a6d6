//! Per-channel energy normalisation.

use super::{Rows, State, Step};
use crate::{
    signal::dsp::Pcen,
    simd::{
        Isa, Select, SimdBase, Vector, dispatch, load_partial,
        math::{exp, ln},
        store_partial,
    },
};

impl Step for Pcen {
    fn state(&self, width: usize) -> State {
        State { sums: vec![0.0; width], ..State::default() }
    }

    fn run(&self, input: &Rows, first: i64, out: &mut [f32], state: &mut State) {
        if first == 0 {
            state.sums.copy_from_slice(&self.initial);
        }
        let energies = input.rows(first, out.len() / input.width);
        for (row, smoothed) in energies.chunks_exact(input.width).zip(out.chunks_exact_mut(input.width)) {
            smoothed.copy_from_slice(row);
            if self.max_size > 1 {
                // Mirroring at the edges brings no new values, so cutting the window there gives the same maximum.
                for (bin, slot) in smoothed.iter_mut().enumerate() {
                    let end = (bin + self.max_size.div_ceil(2)).min(row.len());
                    let mirrored = (self.max_size / 2).saturating_sub(bin).min(row.len());
                    let window = &row[bin.saturating_sub(self.max_size / 2)..end.max(mirrored)];
                    *slot = window.iter().fold(*slot, |most, value| most.max(*value));
                }
            }
            for (slot, delayed) in smoothed.iter_mut().zip(&mut state.sums) {
                let level = self.b * f64::from(*slot) + *delayed;
                // Left alone, the level would decay into slow subnormal numbers during silence.
                *delayed = if level.abs() < 1e-100 { 0.0 } else { (1.0 - self.b) * level };
                *slot = level as f32;
            }
        }
        dispatch!(simd => self.compress(simd, energies, out));
    }
}

impl Pcen {
    #[inline(always)]
    fn compress<S: Isa>(&self, simd: S, energies: &[f32], smoothed: &mut [f32]) {
        let floor = libm::powf(self.bias, self.power);
        for (energy, out) in energies.chunks(S::LANES).zip(smoothed.chunks_mut(S::LANES)) {
            let gain = exp(simd, ln(simd, load_partial(simd, out) + self.eps) * -self.gain);
            let level = load_partial(simd, energy) * gain;
            let value = if self.power == 0.0 {
                ln_1p(simd, level)
            } else if self.bias == 0.0 {
                exp(simd, ln(simd, level) * self.power)
            } else {
                exp_m1(simd, ln_1p(simd, level / self.bias) * self.power) * floor
            };
            store_partial::<S>(out, value);
        }
    }
}

// Both cancel the rounding of the sum with 1 by dividing by the same rounded value.
#[inline(always)]
fn ln_1p<S: Isa>(simd: S, x: Vector<S>) -> Vector<S> {
    let sum = x + 1.0;
    sum.simd_eq(1.0).select(x, ln(simd, sum) * (x / (sum - 1.0)))
}

#[inline(always)]
fn exp_m1<S: Isa>(simd: S, x: Vector<S>) -> Vector<S> {
    let grown = exp(simd, x);
    grown.simd_eq(1.0).select(x, (grown - 1.0) * (x / ln(simd, grown)))
}
