//! Comparisons that say nothing of a recipe, because there is no sound in one side of them.

use super::distance::Distance;
use crate::{
    error::Result,
    limits,
    signal::{
        recipe::Recipe,
        spectrogram::{Features, Spectrogram},
    },
};

/// Why no cause can be learnt from these samples and this reference, if that is so.
pub(super) fn reason(recipe: &Recipe, samples: &[f32], readings: &[Features]) -> Result<Option<String>> {
    if samples.iter().all(|sample| *sample == 0.0) {
        return Ok(Some("the audio is silent, which hides most mistakes: verify on a clip with sound".into()));
    }
    let advice = "check that the training code was given this audio";
    let values = readings[0].values();
    let constant = values.first().filter(|first| values.len() > 1 && values.iter().all(|value| same(*value, **first)));
    Ok(match (constant, silence_agrees(recipe, samples.len(), readings)?) {
        (Some(value), true) => Some(format!(
            "the reference is constant, all {value}, which is what the recipe gives for silence: {advice}"
        )),
        (Some(value), false) => Some(format!("the reference is constant, all {value}, so it holds no sound: {advice}")),
        (None, true) => Some(format!("the reference is what the recipe gives for silence: {advice}")),
        (None, false) => None,
    })
}

fn same(a: f32, b: f32) -> bool {
    a == b || (a.is_nan() && b.is_nan())
}

/// Whether the recipe gives the reference for silence of this length.
pub(super) fn silence_agrees(recipe: &Recipe, length: usize, readings: &[Features]) -> Result<bool> {
    let mut silence = Vec::<f32>::new();
    limits::resize(&mut silence, length)?;
    let features = Spectrogram::new(recipe)?.compute(&silence)?;
    Ok(readings.iter().any(|reading| Distance::between(&features, reading).matches()))
}
