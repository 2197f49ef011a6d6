//! The audio, the recipe and the settings that a command is given.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use melwright::{Audio, AudioReader, PcmType, PipelineSettings, Recipe, Spectrogram};

use crate::output::note;

pub fn recipe(name: &Path) -> Result<Recipe> {
    file_or_preset(name, |path| Recipe::from_file(path), Recipe::preset)
}

pub fn settings(name: &Path) -> Result<PipelineSettings> {
    file_or_preset(name, |path| PipelineSettings::from_file(path), PipelineSettings::preset)
}

/// Whether it could be a preset's name.
pub fn is_word(name: &Path) -> bool {
    !name.to_string_lossy().contains(['.', '/', '\\'])
}

/// A file, or a preset's name where no such file exists.
fn file_or_preset<T>(
    name: &Path,
    from_file: fn(&Path) -> melwright::Result<T>,
    preset: fn(&str) -> melwright::Result<T>,
) -> Result<T> {
    match name.to_str() {
        Some(word) if !name.is_file() && is_word(name) => {
            preset(word).with_context(|| format!("no file is named {word}"))
        }
        _ => Ok(from_file(name)?),
    }
}

/// The format of audio that has no header.
#[derive(clap::Args)]
#[command(next_help_heading = "Raw PCM")]
pub struct Raw {
    /// The audio has no header, and this rate
    #[arg(long, value_name = "HZ", requires_all = ["raw_channels", "raw_type"])]
    raw_rate: Option<u32>,
    /// Its channels, which take turns sample by sample
    #[arg(long, value_name = "N", requires = "raw_rate")]
    raw_channels: Option<usize>,
    /// Its samples, with the lowest byte first
    #[arg(long, value_name = "TYPE", requires = "raw_rate")]
    raw_type: Option<RawType>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum RawType {
    U8,
    #[value(aliases = ["s16", "s16le"])]
    I16,
    #[value(aliases = ["s24", "s24le"])]
    I24,
    #[value(aliases = ["s32", "s32le"])]
    I32,
    #[value(alias = "f32le")]
    F32,
}

impl Raw {
    pub fn format(&self) -> Option<(u32, usize, PcmType)> {
        let sample_type = match self.raw_type? {
            RawType::U8 => PcmType::U8,
            RawType::I16 => PcmType::I16,
            RawType::I24 => PcmType::I24,
            RawType::I32 => PcmType::I32,
            RawType::F32 => PcmType::F32,
        };
        Some((self.raw_rate?, self.raw_channels?, sample_type))
    }
}

/// Audio whose notes are printed as they arise.
pub struct Recording {
    reader: AudioReader,
    name: String,
    notes_printed: usize,
    /// A bar that makes way for the notes.
    pub progress: ProgressBar,
}

impl Recording {
    /// A file, or `-` for standard input.
    pub fn open(path: &Path, raw: &Raw) -> Result<Self> {
        let is_piped = path == "-";
        let name = if is_piped { "standard input".to_owned() } else { path.display().to_string() };
        let reader = match raw.format() {
            Some((rate, channels, sample_type)) => {
                let source: Box<dyn Read + Send> =
                    if is_piped { Box::new(io::stdin()) } else { Box::new(File::open(path).context(name.clone())?) };
                AudioReader::from_raw(source, rate, channels, sample_type).context(name.clone())?
            }
            None if is_piped => AudioReader::from_stream(io::stdin()).context(name.clone())?,
            None => AudioReader::open(path)?,
        };
        Ok(Self { reader, name, notes_printed: 0, progress: ProgressBar::hidden() })
    }

    pub fn sample_rate(&self) -> u32 {
        self.reader.sample_rate()
    }

    pub fn share_read(&self) -> Option<f64> {
        self.reader.progress()
    }

    /// Appends the next samples, and returns whether there were any.
    pub fn read_into(&mut self, samples: &mut Vec<f32>) -> Result<bool> {
        let chunk = self.reader.next_chunk()?.unwrap_or_default();
        let has_more = !chunk.is_empty();
        crate::memory::reserve(samples, chunk.len()).with_context(|| self.name.clone())?;
        samples.extend_from_slice(chunk);
        for text in &self.reader.notes()[self.notes_printed..] {
            self.progress.suspend(|| note(format_args!("{}: {text}", self.name)));
        }
        self.notes_printed = self.reader.notes().len();
        Ok(has_more)
    }

    pub fn read_to_end(self) -> Result<Audio> {
        let audio = self.reader.read_to_end()?;
        audio.notes()[self.notes_printed..].iter().for_each(|text| note(format_args!("{}: {text}", self.name)));
        Ok(audio)
    }
}

/// Plans a recipe for audio at this rate, and says so if that means resampling.
pub fn plan(recipe: &Recipe, source_rate: u32) -> Result<Spectrogram> {
    if source_rate != recipe.sample_rate() {
        note(format_args!("resampling from {source_rate} Hz to the recipe's {} Hz", recipe.sample_rate()));
    }
    Ok(Spectrogram::with_source_rate(recipe, source_rate)?)
}
