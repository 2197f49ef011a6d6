//! The resampling kernel for odd pairs of rates: each output blends the two nearest of a fixed set of phases.

use super::filter::Filter;
use crate::{
    signal::dsp::steps::Rows,
    simd::{dispatch, sums::dot},
};

/// Phases for each sample of the lower rate. Blending them errs by about (π / 512)² / 8, which is -106 dB.
const PHASES: i64 = 512;

#[derive(Debug)]
pub(super) struct Interpolated {
    phases: i64,
    /// `[phases + 1, taps]`
    weights: Vec<f32>,
}

impl Interpolated {
    pub fn new(filter: &Filter) -> Self {
        let phases = (PHASES * filter.up / filter.down).clamp(2, PHASES);
        let row = |phase: i64| {
            (1 - filter.reach..=filter.reach)
                .map(move |tap| filter.at_distance(tap as f64 - phase as f64 / phases as f64))
        };
        Self { phases, weights: (0..=phases).flat_map(row).collect() }
    }

    pub fn run(&self, filter: &Filter, input: &Rows, first: i64, out: &mut [f32], staged: &mut [f32]) {
        let taps = filter.taps();
        for (output, slot) in (first..).zip(out) {
            let start = filter.first_tap(output);
            let samples = if start >= input.start && start + taps as i64 <= input.end() {
                input.rows(start, taps)
            } else {
                input.copy_with_zeros(start, staged);
                &*staged
            };
            let between = output % filter.up * filter.down % filter.up * self.phases;
            let (earlier, later) = self.weights[(between / filter.up) as usize * taps..].split_at(taps);
            let blend = (between % filter.up) as f32 / filter.up as f32;
            *slot = dispatch!(simd => {
                let sum = dot(simd, samples, earlier);
                sum + blend * (dot(simd, samples, &later[..taps]) - sum)
            });
        }
    }
}
