//! Features of whole clips.

use std::sync::Arc;

use melwright::{Features, Recipe, Spectrogram};

use crate::{
    kotlin::{
        handle::{Handle, find},
        numbers::{FEATURE_KINDS, bytes, floats, int, ordinal, unsigned},
    },
    logic::Result,
};

#[derive(uniffi::Record)]
pub struct SpectrogramFacts {
    handle: Arc<Handle>,
    kind: i32,
    bins: i32,
    frame_rate: f64,
    first_frame_time: Option<f64>,
    bin_frequencies: Option<Vec<u8>>,
    decibel_factor: Option<f32>,
}

#[derive(uniffi::Record)]
pub struct FeatureData {
    kind: i32,
    bins: i32,
    values: Vec<u8>,
}

impl FeatureData {
    pub fn new(features: &Features) -> Result<Self> {
        let kind = ordinal(&FEATURE_KINDS, features.kind())?;
        Ok(Self { kind, bins: int(features.bins())?, values: bytes(features.values()) })
    }
}

#[uniffi::export]
fn open_spectrogram(recipe: &str, source_rate: i32) -> Result<SpectrogramFacts> {
    let spectrogram = Spectrogram::with_source_rate(&Recipe::from_json(recipe)?, unsigned("sourceRate", source_rate)?)?;
    Ok(SpectrogramFacts {
        kind: ordinal(&FEATURE_KINDS, spectrogram.kind())?,
        bins: int(spectrogram.bins())?,
        frame_rate: spectrogram.frame_rate(),
        first_frame_time: spectrogram.frame_time(0),
        bin_frequencies: spectrogram.bin_frequencies().as_deref().map(bytes),
        decibel_factor: spectrogram.decibel_factor(),
        handle: Handle::open(spectrogram),
    })
}

#[uniffi::export]
fn spectrogram_samples_for(id: i64, frames: i32) -> Result<Option<i32>> {
    find::<Spectrogram>(id)?.samples_for(unsigned("frames", frames)?).map(int).transpose()
}

#[uniffi::export]
fn spectrogram_complete(id: i64, partial_frames: Vec<u8>) -> Result<FeatureData> {
    FeatureData::new(&find::<Spectrogram>(id)?.complete(&floats(&partial_frames))?)
}

/// The low end and the high one.
#[uniffi::export]
fn spectrogram_palette_for(id: i64, values: Vec<u8>) -> Result<Vec<u8>> {
    let palette = find::<Spectrogram>(id)?.palette_for(&floats(&values))?;
    Ok(bytes(&[palette.low(), palette.high()]))
}
