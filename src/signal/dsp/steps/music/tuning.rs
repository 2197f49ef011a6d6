//! `librosa.estimate_tuning`: how far the stronger half of a clip's spectral peaks lies from the scale on A440.

use super::vertex;
use crate::{
    error::{Result, ensure, over_limit},
    signal::dsp::{design::chroma::LOWEST_A, music::Scale},
};

/// Where peaks are looked for, in hertz.
const LOWEST: f64 = 150.0;
const HIGHEST: f64 = 4000.0;
/// A peak passes this share of its frame's largest value.
const THRESHOLD: f32 = 0.1;
/// The tunings that are told apart.
const CHOICES: usize = 100;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Peak {
    hertz: f32,
    height: f32,
}

/// In fractions of a step, from -0.5 to below 0.5. `peaks` is working memory.
pub(crate) fn estimate(spectra: &[f32], bins: usize, scale: Scale, peaks: &mut Vec<Peak>) -> Result<f64> {
    peaks.clear();
    for spectrum in spectra.chunks_exact(bins) {
        peaks
            .try_reserve(bins)
            .map_err(|_| over_limit!("the clip's peaks are past the limit of this process's memory"))?;
        find_peaks(spectrum, scale.sample_rate, peaks)?;
    }
    if peaks.is_empty() {
        return Ok(0.0);
    }
    let (middle, is_even) = (peaks.len() / 2, peaks.len().is_multiple_of(2));
    let (lower, upper_middle, _) = peaks.select_nth_unstable_by(middle, |a, b| a.height.total_cmp(&b.height));
    let lower_middle = lower.iter().map(|peak| peak.height).fold(f32::NEG_INFINITY, f32::max);
    let median = if is_even { (lower_middle + upper_middle.height) / 2.0 } else { upper_middle.height };
    let mut votes = [0usize; CHOICES];
    for peak in peaks.iter().filter(|peak| peak.height >= median) {
        // In `f32`, as librosa has it: the rounding moves some peaks to the next choice.
        let steps = scale.steps_per_octave as f32 * libm::log2((peak.hertz / LOWEST_A as f32).into()) as f32;
        let above_half_step = (f64::from(steps) + 0.5).fract();
        votes[(above_half_step * CHOICES as f64) as usize % CHOICES] += 1;
    }
    let first_of_most = (0..CHOICES).rev().max_by_key(|choice| votes[*choice]).unwrap_or(0);
    Ok(first_of_most as f64 / CHOICES as f64 - 0.5)
}

fn find_peaks(spectrum: &[f32], sample_rate: f64, peaks: &mut Vec<Peak>) -> Result<()> {
    // The bits of magnitudes rank as they do, and integers have a maximum that vectors can take.
    let largest = f32::from_bits(spectrum.iter().map(|value| value.abs().to_bits() as i32).fold(0, i32::max) as u32);
    ensure!(largest.is_finite(), "the audio is not finite, so its tuning cannot be estimated");
    let last = spectrum.len() - 1;
    let hertz_per_bin = sample_rate / (2 * last) as f64;
    let bin_from = |hertz: f64| ((hertz / hertz_per_bin).ceil() as usize).max(1);
    for bin in bin_from(LOWEST)..bin_from(HIGHEST).min(last) {
        let [before, middle, after] = [spectrum[bin - 1].abs(), spectrum[bin].abs(), spectrum[bin + 1].abs()];
        if (middle > THRESHOLD * largest) & (middle > before) & (middle >= after) {
            let shift = vertex(before.into(), middle.into(), after.into()) as f32;
            let hertz = ((bin as f64 + f64::from(shift)) * hertz_per_bin) as f32;
            peaks.push(Peak { hertz, height: middle + 0.25 * (after - before) * shift });
        }
    }
    Ok(())
}
