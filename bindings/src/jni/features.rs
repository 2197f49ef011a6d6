//! Samples and features through Kotlin's arrays.

use bytemuck::Pod;
use melwright::{AxisOrder, InverseStftStream, Layout, Palette, Spectrogram, SpectrogramStream};

use super::{array::Array, scratch::with_buffers};
use crate::{
    kotlin::{
        handle::{exclusively, find},
        numbers::unsigned,
    },
    logic::{Failure, Result, Samples, WavWriter, features, pcm::Pcm},
};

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

pub fn frames_for(id: i64, samples: i32) -> Result<usize> {
    Ok(find::<Spectrogram>(id)?.frames_for(unsigned("samples", samples)?)?)
}

pub fn compute(id: i64, samples: &Array, encoding: Encoding, out: &Array) -> Result<usize> {
    let plan = &*find::<Spectrogram>(id)?;
    let order = [AxisOrder::FramesFirst, AxisOrder::BinsFirst][encoding.order as usize];
    let layout = Layout::new(order).quantized(encoding.scale, encoding.zero_point);
    match encoding.data_type {
        F32 => staged::<f32>(plan, samples, out, |samples, to| features::compute(plan, samples, order, to)),
        I8 => staged::<i8>(plan, samples, out, |samples, to| features::compute_as(plan, samples, layout, to)),
        U8 => staged::<u8>(plan, samples, out, |samples, to| features::compute_as(plan, samples, layout, to)),
        I16 => staged::<i16>(plan, samples, out, |samples, to| features::compute_as(plan, samples, layout, to)),
        _ => Err(Failure::Invalid("features are quantized as I8, U8 or I16".into())),
    }
}

fn staged<V: Pod>(
    spectrogram: &Spectrogram,
    samples: &Array,
    out: &Array,
    compute: impl FnOnce(Samples, &mut [V]) -> Result<usize>,
) -> Result<usize> {
    with_buffers(|input, output| {
        let samples = samples.read_samples(input)?;
        let values = out.staging(features::values_for(spectrogram, samples)?, output)?;
        let frames = compute(samples, values)?;
        out.write(values).map(|()| frames)
    })
}

pub fn paint(id: i64, (low, high): (f32, f32), values: &Array, out: &Array) -> Result<usize> {
    let (spectrogram, palette) = (find::<Spectrogram>(id)?, Palette::new(low, high)?);
    with_buffers(|input, output| {
        let values = values.read::<f32>(input)?;
        let pixels = out.staging(values.len() / spectrogram.values_per_frame() * spectrogram.bins(), output)?;
        let frames = spectrogram.paint(values, palette, pixels)?;
        out.write(pixels).map(|()| frames)
    })
}

pub fn frames_for_push(id: i64, samples: i32) -> Result<usize> {
    exclusively(id, |stream: &mut SpectrogramStream| Ok(stream.frames_for_push(unsigned("samples", samples)?)))
}

pub fn frames_for_finish(id: i64) -> Result<usize> {
    exclusively(id, |stream: &mut SpectrogramStream| Ok(stream.frames_for_finish()?))
}

pub fn push(id: i64, samples: &Array, out: &Array) -> Result<usize> {
    exclusively(id, |stream| {
        with_buffers(|input, output| {
            let samples = samples.read_samples(input)?;
            let values = out.staging(features::values_for_push(stream, samples), output)?;
            let frames = features::push(stream, samples, values)?;
            out.write(values).map(|()| frames)
        })
    })
}

pub fn finish(id: i64, out: &Array) -> Result<usize> {
    exclusively(id, |stream| {
        with_buffers(|_, output| {
            let values = out.staging(features::values_for_finish(stream), output)?;
            let frames = stream.finish(values)?;
            out.write(values).map(|()| frames)
        })
    })
}

pub fn push_to_inverse(id: i64, frame_count: i32, frames: &Array, out: &Array) -> Result<usize> {
    exclusively(id, |stream: &mut InverseStftStream| {
        with_buffers(|input, output| {
            let samples = out.staging(stream.samples_for_push(unsigned("frames", frame_count)?), output)?;
            let count = stream.push(frames.read(input)?, samples)?;
            out.write(samples).map(|()| count)
        })
    })
}

pub fn write_wav(id: i64, samples: &Array) -> Result<usize> {
    exclusively(id, |writer: &mut WavWriter| with_buffers(|input, _| writer.write(samples.read_samples(input)?)))
}

pub fn flush_wav(id: i64) -> Result<usize> {
    exclusively(id, |writer: &mut WavWriter| Ok(writer.0.flush().map(|()| 0)?))
}

/// Returns how many mono samples then wait to be taken.
pub fn push_pcm(id: i64, bytes: &Array) -> Result<usize> {
    exclusively(id, |pcm: &mut Pcm| with_buffers(|input, _| pcm.push(bytes.read(input)?).map(|()| pcm.waiting.len())))
}

pub fn take_pcm(id: i64, out: &Array) -> Result<usize> {
    exclusively(id, |pcm: &mut Pcm| {
        out.write(&pcm.waiting)?;
        Ok(pcm.waiting.drain(..).len())
    })
}
