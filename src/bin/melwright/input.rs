//! The audio and the recipe that a command is given.

use std::{io, path::Path};

use anyhow::{Context, Result};
use melwright::{AudioReader, Recipe, Spectrogram};

use crate::output::note;

/// A file, or a preset's name where no such file exists.
pub fn recipe(name: &Path) -> Result<Recipe> {
    match name.to_str() {
        Some(preset) if !name.is_file() && !preset.contains(['.', '/', '\\']) => {
            Recipe::preset(preset).with_context(|| format!("no file is named {preset}"))
        }
        _ => Ok(Recipe::from_file(name)?),
    }
}

/// A file, or `-` for a WAV on standard input.
pub fn audio(name: &Path) -> Result<AudioReader> {
    if name == Path::new("-") {
        return AudioReader::from_wav_stream(io::stdin()).context("standard input");
    }
    Ok(AudioReader::open(name)?)
}

/// Plans a recipe for audio at this rate, and says so if that means resampling.
pub fn plan(recipe: &Recipe, source_rate: u32) -> Result<Spectrogram> {
    if source_rate != recipe.sample_rate() {
        note(format_args!("resampling from {source_rate} Hz to the recipe's {} Hz", recipe.sample_rate()));
    }
    Ok(Spectrogram::with_source_rate(recipe, source_rate)?)
}
