//! Features to a `.npy` file, in constant memory where the recipe can stream.

use std::{
    io::{Seek, Write},
    num::NonZeroUsize,
    path::Path,
};

use anyhow::{Result, ensure};
use melwright::{FeatureKind, Spectrogram};
use ndarray_npy::{
    WritableElement,
    npy::header::{Header, Layout},
};
use num_complex::Complex32;

use super::compute;
use crate::{input::Recording, output::Staged};

/// Returns the number of frames.
pub fn write(spectrogram: &Spectrogram, audio: Recording, chunk: Option<NonZeroUsize>, path: &Path) -> Result<usize> {
    let stream = if chunk.is_some() { Some(spectrogram.stream()?) } else { spectrogram.stream().ok() };
    let mut frames = 0;
    let staged = Staged::write(path, |file| {
        // The number of frames is known last, so the header is written twice.
        let placeholder = header(spectrogram, 0)?;
        file.write_all(&placeholder)?;
        let mut emit = |values: &[f32]| {
            frames += values.len() / spectrogram.values_per_frame();
            Ok(values.iter().try_for_each(|value| file.write_all(&value.to_ne_bytes()))?)
        };
        match stream {
            Some(stream) => compute::streamed(stream, audio, chunk, &mut emit)?,
            None => emit(compute::whole(spectrogram, audio)?.values())?,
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
