//! Features beside a reference from training.

use super::{audio::AudioData, recipe::RecipeFacts, spectrogram::FeatureData};
use crate::logic::Result;

#[derive(uniffi::Record)]
pub struct VerificationFacts {
    agrees: bool,
    worst_error: f32,
    causes: Vec<String>,
    mended_recipe: Option<RecipeFacts>,
    observations: Vec<String>,
    computed: FeatureData,
    expected: FeatureData,
    report: String,
}

/// `expected` is a `.npy` file, or with a `shape` the bytes of floats.
#[uniffi::export]
fn verify(recipe: &str, audio: AudioData, expected: Vec<u8>, shape: Option<Vec<i32>>) -> Result<VerificationFacts> {
    needs!("verify", (recipe, audio, expected, shape), run(recipe, audio, &expected, shape))
}

#[cfg(feature = "verify")]
fn run(recipe: &str, audio: AudioData, expected: &[u8], shape: Option<Vec<i32>>) -> Result<VerificationFacts> {
    use melwright::{Expected, Recipe, Verification};

    use crate::kotlin::numbers::{floats, sizes};

    let expected = match shape {
        Some(shape) => Expected::new(&sizes(&shape)?, floats(expected)),
        None => Expected::from_npy(expected),
    };
    let verification = Verification::run(&Recipe::from_json(recipe)?, &audio.into_audio()?, &expected?)?;
    Ok(VerificationFacts {
        agrees: verification.agrees(),
        worst_error: verification.worst_error(),
        causes: verification.causes().to_vec(),
        mended_recipe: verification.mended_recipe().map(Into::into),
        observations: verification.observations().to_vec(),
        computed: FeatureData::new(verification.computed())?,
        expected: FeatureData::new(verification.expected())?,
        report: verification.to_string(),
    })
}
