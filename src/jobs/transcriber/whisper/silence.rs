//! Telling a window of noise, for which Whisper would invent a word or two.

/// Whisper's own thresholds.
const NO_SPEECH_PROBABILITY: f32 = 0.6;
const SURE_LOG_PROBABILITY: f32 = -1.0;
/// Syllables change the power of a tenth of a second by far more than this factor.
const STEADY_POWER_RATIO: f32 = 2.0;

/// The model has to say so. Its own rule also asks that it is unsure of its text, but it is often sure of "you" for a
/// hiss, so a level that never changes counts as well.
pub(super) fn is_no_speech(no_speech: f32, mean_log_probability: f32, samples: &[f32], sample_rate: f64) -> bool {
    let is_unsure = mean_log_probability < SURE_LOG_PROBABILITY;
    no_speech > NO_SPEECH_PROBABILITY && (is_unsure || is_steady(samples, (sample_rate / 10.0) as usize + 2))
}

fn is_steady(samples: &[f32], block: usize) -> bool {
    // Differences of neighbours leave out rumble, whose power wanders.
    let power = |block: &[f32]| block.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)).sum::<f32>();
    let powers = samples.chunks_exact(block).map(power);
    let (least, most) = powers.fold((f32::MAX, 0.0), |(least, most), power| (power.min(least), power.max(most)));
    most <= STEADY_POWER_RATIO * least
}
