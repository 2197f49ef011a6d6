//! The front end's limits. `docs/limits.md` states them to users.

use crate::error::{Result, over_limit};

pub(crate) const FFT_LENGTH: usize = 1 << 17;
pub(crate) const HOP: usize = 1 << 24;
pub(crate) const BANDS: usize = 4096;
/// Weights of all the matrices of one recipe, zeros included.
pub(crate) const MATRIX_WEIGHTS: usize = 1 << 25;
/// Values that the steps of one recipe hold back as context.
pub(crate) const CONTEXT_VALUES: usize = 1 << 24;
pub(crate) const DELTA_WIDTH: usize = 513;
pub(crate) const PADDED_LENGTH: usize = 1 << 27;
/// Values that one call returns, or holds between steps.
pub(crate) const VALUES: usize = 1 << 30;
pub(crate) const SAMPLE_RATE: usize = 768_000;
pub(crate) const RESAMPLING_RATIO: usize = 256;
pub(crate) const RESAMPLING_TAPS: usize = 1 << 16;
pub(crate) const CHANNELS: usize = 256;
/// Chunks of an audio file before its samples.
pub(crate) const AUDIO_CHUNKS: usize = 10_000;
/// An index, a header or a packet of an audio file, which is held whole.
pub(crate) const AUDIO_HEADER_BYTES: usize = 1 << 27;
/// Notes on one recording.
pub(crate) const NOTES: usize = 100;
/// Silence that stands in for lost audio, in one recording. A few bytes can state a gap of years.
pub(crate) const FILLED_SECONDS: f64 = 3600.0;
pub(crate) const SETTINGS_BYTES: usize = 16 << 20;
/// Each takes 72 bytes once it is read, from as few as two of text.
pub(crate) const JSON_VALUES: usize = 1 << 22;
#[cfg(feature = "executor")]
pub(crate) const LABELS: usize = 1 << 20;
/// Of a speech model: its vocabulary, one token's spelling, and what a decoder writes for a window.
pub(crate) const TOKENS: usize = 1 << 20;
pub(crate) const TOKEN_BYTES: usize = 1024;
pub(crate) const TOKENS_OF_A_WINDOW: usize = 4096;
pub(crate) const RECIPE_STEPS: usize = 64;

pub(crate) fn check(what: &str, value: usize, limit: usize) -> Result<()> {
    if value > limit { Err(over_limit!("{what} is {value}, past the limit of {limit}")) } else { Ok(()) }
}

/// Makes `values` `len` long, with an error in place of an abort when that is too much.
pub(crate) fn resize<T: Copy + Default>(values: &mut Vec<T>, len: usize) -> Result<()> {
    check("the number of values to hold at once", len, VALUES)?;
    values
        .try_reserve(len.saturating_sub(values.len()))
        .map_err(|_| over_limit!("{len} values are past the limit of this process's memory"))?;
    values.resize(len, T::default());
    Ok(())
}

/// Collects `len` values, with an error in place of an abort when they are too many.
pub(crate) fn collect<T: Copy + Default>(len: usize, values: impl Iterator<Item = T>) -> Result<Vec<T>> {
    let mut collected = Vec::new();
    resize(&mut collected, len)?;
    collected.iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
    Ok(collected)
}
