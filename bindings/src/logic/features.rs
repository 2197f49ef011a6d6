//! Features into a caller's memory, and samples back from them.

use melwright::{AxisOrder, InverseStftStream, Layout, LayoutValue, Spectrogram, SpectrogramStream};

use super::{Failure, Result, Samples, samples::typed};

/// The values that the features of these samples have.
pub fn values_for(spectrogram: &Spectrogram, samples: Samples) -> Result<usize> {
    Ok(spectrogram.frames_for(samples.len())?.saturating_mul(spectrogram.values_per_frame()))
}

/// Returns the frames.
pub fn compute(spectrogram: &Spectrogram, samples: Samples, order: AxisOrder, out: &mut [f32]) -> Result<usize> {
    match order {
        // These need no second pass.
        AxisOrder::FramesFirst => Ok(typed!(samples => spectrogram.compute_into(samples, out))?),
        _ => compute_as(spectrogram, samples, Layout::new(order), out),
    }
}

/// Returns the frames.
pub fn compute_as<V: LayoutValue>(
    spectrogram: &Spectrogram,
    samples: Samples,
    layout: Layout,
    out: &mut [V],
) -> Result<usize> {
    Ok(typed!(samples => spectrogram.compute_into_layout(samples, layout, out))?)
}

pub fn values_for_push(stream: &SpectrogramStream, samples: Samples) -> usize {
    stream.frames_for_push(samples.len()).saturating_mul(stream.values_per_frame())
}

/// Returns the frames.
pub fn push(stream: &mut SpectrogramStream, samples: Samples, out: &mut [f32]) -> Result<usize> {
    Ok(typed!(samples => stream.push(samples, out))?)
}

/// A signal that is too short needs none: it fails in `finish`, which also starts afresh.
pub fn values_for_finish(stream: &SpectrogramStream) -> usize {
    stream.frames_for_finish().unwrap_or(0).saturating_mul(stream.values_per_frame())
}

/// All the last samples.
pub fn finish_inverse(stream: &mut InverseStftStream, length: Option<usize>) -> Result<Vec<f32>> {
    let (count, mut samples) = (stream.samples_for_finish(length), Vec::new());
    samples.try_reserve_exact(count).map_err(|_| Failure::out_of_memory(count))?;
    samples.resize(count, 0.0);
    stream.finish(length, &mut samples)?;
    Ok(samples)
}
