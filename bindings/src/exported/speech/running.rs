//! Loading a speech model, and running a transcriber.

use std::sync::Arc;

use melwright::{PipelineSettings, Segmenter, SpeechModel, TimedText, TranscriberSettings, Word};

use super::{Folder, LineData, LoadOptions, SourceData, SpeechChoices, SpeechFacts, VoiceChoice, WordData};
use crate::{
    exported::{files::opener, model::load},
    kotlin::{
        handle::{Handle, find},
        job::{self, with},
        numbers::{int, unsigned},
    },
    logic::{Result, jobs::Transcriber},
};

fn describe(model: SpeechModel) -> Result<SpeechFacts> {
    Ok(SpeechFacts {
        sample_rate: int(model.sample_rate() as usize)?,
        languages: model.languages().into_iter().map(Into::into).collect(),
        handle: Handle::open(model),
    })
}

pub fn load_folder(options: LoadOptions, path: &str, variant: Option<&str>) -> Result<SpeechFacts> {
    describe(SpeechModel::load(path, variant, &load::options(options)?)?)
}

pub fn load_from(options: LoadOptions, folder: Arc<dyn Folder>, variant: Option<&str>) -> Result<SpeechFacts> {
    describe(SpeechModel::load_from(opener(folder), variant, &load::options(options)?)?)
}

pub fn open(model: i64, choices: SpeechChoices, source: SourceData, voice: Option<VoiceChoice>) -> Result<Arc<Handle>> {
    let mut settings = TranscriberSettings::default();
    settings.language = choices.language;
    settings.translate = choices.translate;
    settings.timestamps = choices.timestamps;
    settings.join_utterances = choices.join_utterances;
    settings.suppress_tokens =
        choices.suppress_tokens.into_iter().map(|token| unsigned("a token", token)).collect::<Result<_>>()?;
    let mut inner = melwright::Transcriber::with_source(&*find(model)?, &settings, source.into_source()?)?;
    if let Some(voice) = voice {
        let settings = PipelineSettings::from_json(&voice.settings)?;
        let segmenter = Segmenter::new(&*find(voice.model)?, &settings, inner.source_rate())?;
        inner = inner.with_segmenter(segmenter)?;
    }
    Ok(job::open(Transcriber::new(inner)))
}

fn line(line: TimedText) -> LineData {
    LineData {
        start: line.start,
        end: line.end,
        text: line.text,
        words: line.words.into_iter().map(|Word { start, end, text, .. }| WordData { start, end, text }).collect(),
        language: line.language,
        tokens: line.tokens.into_iter().map(u32::cast_signed).collect(),
    }
}

pub fn take_lines(id: i64) -> Result<Vec<LineData>> {
    with(id, |transcriber: &mut Transcriber| Ok(transcriber.waiting.drain(..).map(line).collect()))
}

pub fn seconds_done(id: i64) -> Result<f64> {
    with(id, |transcriber: &mut Transcriber| Ok(transcriber.seconds_done()))
}
