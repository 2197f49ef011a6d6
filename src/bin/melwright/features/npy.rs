//! Features to a `.npy` file, in constant memory where the recipe can stream.

use std::{
    io::{Seek, Write},
    num::NonZeroUsize,
    path::Path,
};

use anyhow::{Result, ensure};
use melwright::{AudioReader, FeatureKind, Spectrogram, SpectrogramStream};
use ndarray_npy::{
    WritableElement,
    npy::header::{Header, Layout},
};
use num_complex::Complex32;

use crate::output::Staged;

/// Without `--chunk`, a push is cut until it gives about this many values.
const VALUES_PER_PUSH: usize = 1 << 18;

/// Returns the number of frames.
pub fn write(spectrogram: &Spectrogram, audio: AudioReader, chunk: Option<NonZeroUsize>, path: &Path) -> Result<usize> {
    let stream = if chunk.is_some() { Some(spectrogram.stream()?) } else { spectrogram.stream().ok() };
    let mut frames = 0;
    let staged = Staged::write(path, |file| {
        // The number of frames is known last, so the header is written twice.
        let placeholder = header(spectrogram, 0)?;
        file.write_all(&placeholder)?;
        let mut emit = |values: &[f32]| {
            frames += values.len() / spectrogram.values_per_frame();
            values.iter().try_for_each(|value| file.write_all(&value.to_ne_bytes()))
        };
        match stream {
            Some(stream) => through_stream(stream, audio, chunk, &mut emit)?,
            None => emit(spectrogram.compute(audio.read_to_end()?.samples())?.values())?,
        }
        let header = header(spectrogram, frames)?;
        ensure!(header.len() == placeholder.len(), "{frames} frames are too many for a .npy header");
        file.rewind()?;
        Ok(file.write_all(&header)?)
    })?;
    staged.publish().map(|()| frames)
}

fn header(spectrogram: &Spectrogram, frames: usize) -> Result<Vec<u8>> {
    let (type_descriptor, shape) = match spectrogram.kind() {
        FeatureKind::Samples => (f32::type_descriptor(), vec![frames]),
        FeatureKind::Complex => (Complex32::type_descriptor(), vec![frames, spectrogram.bins()]),
        _ => (f32::type_descriptor(), vec![frames, spectrogram.bins()]),
    };
    Ok(Header { type_descriptor, layout: Layout::Standard, shape }.to_bytes()?)
}

fn through_stream(
    mut stream: SpectrogramStream,
    mut audio: AudioReader,
    chunk: Option<NonZeroUsize>,
    emit: &mut impl FnMut(&[f32]) -> std::io::Result<()>,
) -> Result<()> {
    let width = stream.values_per_frame();
    let fits =
        |samples: &usize| stream.max_frames(*samples).saturating_sub(stream.max_frames(0)) * width <= VALUES_PER_PUSH;
    let chunk = chunk.map_or_else(|| (0..15).rev().map(|power| 1 << power).find(fits).unwrap_or(1), NonZeroUsize::get);
    let (mut pending, mut out) = (Vec::new(), Vec::new());
    let room = |frames: usize, out: &mut Vec<f32>| -> Result<()> {
        let values = frames.saturating_mul(width);
        ensure!(
            out.try_reserve(values.saturating_sub(out.len())).is_ok(),
            "{frames} frames at once do not fit in memory"
        );
        out.resize(values, 0.0);
        Ok(())
    };
    let mut ended = false;
    while !ended {
        match audio.next_chunk()? {
            Some(samples) => pending.extend_from_slice(samples),
            None => ended = true,
        }
        let ready = if ended { pending.len() } else { pending.len() / chunk * chunk };
        for samples in pending[..ready].chunks(chunk) {
            room(stream.frames_for_push(samples.len()), &mut out)?;
            stream.push(samples, &mut out)?;
            emit(&out)?;
        }
        pending.drain(..ready);
    }
    room(stream.frames_for_finish()?, &mut out)?;
    stream.finish(&mut out)?;
    Ok(emit(&out)?)
}
