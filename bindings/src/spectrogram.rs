//! Features of whole clips.

use std::sync::Arc;

use bytemuck::Pod;
use melwright::{AxisOrder, Features, Layout, LayoutValue, Recipe, Spectrogram};

use crate::{
    failure::{Failure, Result},
    handle::{Handle, find},
    jni::{Array, with_samples},
    numbers::{FEATURE_KINDS, bytes, floats, int, ordinal, unsigned},
    scratch::with_buffers,
};

#[derive(uniffi::Record)]
pub struct SpectrogramFacts {
    handle: Arc<Handle>,
    kind: i32,
    bins: i32,
    frame_rate: f64,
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

pub fn frames_for(id: i64, samples: i32) -> Result<usize> {
    Ok(find::<Spectrogram>(id)?.frames_for(unsigned("samples", samples)?)?)
}

/// Kotlin's `Layout`, with its enums as ordinals.
#[derive(Clone, Copy)]
pub struct Encoding {
    pub order: i32,
    pub data_type: i32,
    pub scale: f32,
    pub zero_point: i32,
}

// Ordinals of Kotlin's `DataType`.
const F32: i32 = 0;
const I8: i32 = 2;
const U8: i32 = 3;
const I16: i32 = 4;

pub fn compute(id: i64, samples: &Array, encoding: Encoding, out: &Array) -> Result<usize> {
    let spectrogram = find::<Spectrogram>(id)?;
    let order = [AxisOrder::FramesFirst, AxisOrder::BinsFirst][encoding.order as usize];
    let quantized = Some(Layout::new(order).quantized(encoding.scale, encoding.zero_point));
    match encoding.data_type {
        F32 if order == AxisOrder::FramesFirst => compute_as::<f32>(&spectrogram, samples, None, out),
        F32 => compute_as::<f32>(&spectrogram, samples, Some(Layout::new(order)), out),
        I8 => compute_as::<i8>(&spectrogram, samples, quantized, out),
        U8 => compute_as::<u8>(&spectrogram, samples, quantized, out),
        I16 => compute_as::<i16>(&spectrogram, samples, quantized, out),
        _ => Err(Failure::Invalid("features are quantized as I8, U8 or I16".into())),
    }
}

/// With no layout, `V` is `f32` and the frames are written as they come.
fn compute_as<V: LayoutValue + Pod>(
    spectrogram: &Spectrogram,
    samples: &Array,
    layout: Option<Layout>,
    out: &Array,
) -> Result<usize> {
    with_buffers(|input, output| {
        with_samples!(samples, input, |samples| {
            let needed = spectrogram.frames_for(samples.len())?.saturating_mul(spectrogram.values_per_frame());
            // If the caller's array is too short, so is this, and melwright says by how much.
            let values = output.room::<V>(needed.min(out.capacity::<V>()))?;
            let frames = match layout {
                Some(layout) => spectrogram.compute_into_layout(samples, layout, values)?,
                None => spectrogram.compute_into(samples, bytemuck::cast_slice_mut(values))?,
            };
            out.write(values).map(|()| frames)
        })
    })
}
