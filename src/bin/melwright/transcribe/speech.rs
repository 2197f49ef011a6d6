//! The flags that make `transcribe` skip what is not speech.

use std::path::PathBuf;

use anyhow::Result;
use melwright::{Segmentation, Segmenter};

use crate::input;

/// In seconds. A segmenter's own defaults cut between words, and clip their ends.
const MIN_SILENCE: f64 = 0.5;
const PADDING: f64 = 0.2;
const MAX_SPEECH: f64 = 30.0;

#[derive(clap::Args)]
#[group(id = "speech")]
#[command(next_help_heading = "Skipping what is not speech")]
pub struct Args {
    /// A voice activity model; on a pipe, each utterance's text comes as soon as it ends
    #[arg(long, value_name = "MODEL")]
    segmenter: Option<PathBuf>,
    /// Its settings: a JSON file, or a preset's name
    #[arg(long, value_name = "FILE", requires = "segmenter")]
    pipeline: Option<PathBuf>,
    /// The pause that ends an utterance [default: 0.5]
    #[arg(long, value_name = "SECONDS", requires = "segmenter")]
    min_silence: Option<f64>,
    /// Added before and after each utterance [default: 0.2]
    #[arg(long, value_name = "SECONDS", requires = "segmenter")]
    padding: Option<f64>,
}

impl Args {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.segmenter.iter().chain(&self.pipeline)
    }

    pub fn segmenter(&self, source_rate: u32) -> Result<Option<Segmenter>> {
        let Some(path) = &self.segmenter else { return Ok(None) };
        let mut settings = self.pipeline.as_deref().map(input::settings).transpose()?.unwrap_or_default();
        let (rules, usual) = (&mut settings.segments, Segmentation::default());
        let changed = |value: f64, usual: f64| (value != usual).then_some(value);
        rules.min_silence = self.min_silence.or(changed(rules.min_silence, usual.min_silence)).unwrap_or(MIN_SILENCE);
        rules.padding = self.padding.or(changed(rules.padding, usual.padding)).unwrap_or(PADDING);
        rules.max_speech.get_or_insert(MAX_SPEECH);
        Ok(Some(Segmenter::new(&settings.load_model(path)?, &settings, source_rate)?))
    }
}
