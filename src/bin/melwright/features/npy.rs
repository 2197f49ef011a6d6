//! Features to a `.npy` file, in constant memory where the recipe can stream.

use std::{num::NonZeroUsize, path::Path};

use anyhow::Result;
use melwright::{FeatureKind, Spectrogram};
use num_complex::Complex32;

use super::compute;
use crate::{input::Recording, npy::write_rows};

/// Returns the number of frames.
pub fn write(spectrogram: &Spectrogram, audio: Recording, chunk: Option<NonZeroUsize>, path: &Path) -> Result<usize> {
    let stream = if chunk.is_some() { Some(spectrogram.stream()?) } else { spectrogram.stream().ok() };
    let fill = |emit: &mut dyn FnMut(&[f32]) -> Result<()>| match stream {
        Some(stream) => compute::streamed(stream, audio, chunk, emit),
        None => emit(compute::whole(spectrogram, audio)?.values()),
    };
    match spectrogram.kind() {
        FeatureKind::Samples => write_rows::<f32>(path, &[], fill),
        FeatureKind::Complex => write_rows::<Complex32>(path, &[spectrogram.bins()], fill),
        _ => write_rows::<f32>(path, &[spectrogram.bins()], fill),
    }
}
