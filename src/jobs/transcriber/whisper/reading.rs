//! One window to its lines: the language, the search, and what is not to be believed.

use std::sync::Arc;

use super::{
    Whisper,
    decoder::Decoder,
    lines::{self, Line, Lines},
    rules::{Rules, log_sum_exp},
    search::{Ending, Written, search},
    silence::is_no_speech,
};
use crate::{
    error::{Result, ensure, invalid},
    jobs::transcriber::{
        TimedText, TranscriberSettings,
        reader::{Output, Reader, Window, best, is_silent},
    },
    runtime::Cancellation,
};

/// A language that is detected with this probability stays for the recording.
const SURE_OF_LANGUAGE: f32 = 0.5;
/// Each window moves on by at least this many seconds, which bounds the time that a recording takes.
const LEAST_ADVANCE: f64 = 1.0;
/// Fewer seconds than these after a recording's last line hold no word.
const SHORTEST_REST: f64 = 0.2;

pub(in crate::jobs::transcriber) struct WhisperReader {
    model: Arc<Whisper>,
    decoder: Decoder,
    rules: Rules,
    task: Option<u32>,
    given_language: Option<u32>,
    detected_language: Option<u32>,
}

#[derive(Clone, Copy)]
struct Detection {
    language: u32,
    probability: f32,
}

impl WhisperReader {
    pub fn new(model: Arc<Whisper>, settings: &TranscriberSettings) -> Result<Self> {
        let tokens = &model.tokens;
        let given_language = settings.language.as_deref().map_or(Ok(tokens.own_language), |it| tokens.language(it))?;
        let task = match settings.translate || tokens.always_translates {
            true => Some(tokens.translate.ok_or_else(|| invalid!("translate: this model only transcribes"))?),
            false => tokens.transcribe,
        };
        tokens.check_known(&settings.suppress_tokens)?;
        let has_timestamps = tokens.first_timestamp() as usize + 1 < tokens.count;
        ensure!(has_timestamps || !settings.timestamps, "timestamps: this model has none, so turn them off");
        let suppressed = [&tokens.suppressed[..], &settings.suppress_tokens].concat();
        let rules = Rules { timestamps: settings.timestamps, suppressed };
        Ok(Self { decoder: Decoder::new(model.clone()), model, rules, task, given_language, detected_language: None })
    }

    /// From the scores after the start token. An English-only model detects nothing.
    fn detect_language(&self) -> Option<Detection> {
        let languages = &self.model.tokens.languages;
        let scores: Vec<f32> = languages.iter().map(|(_, token)| self.decoder.scores[*token as usize]).collect();
        let likeliest = best(&scores);
        let language = languages.get(likeliest)?.1;
        Some(Detection { language, probability: (scores[likeliest] - log_sum_exp(&scores)).exp() })
    }

    fn write(&mut self, language: Option<u32>, window: Window, output: &mut Output) -> Result<(Written, Lines)> {
        let Self { model, decoder, rules, task, .. } = self;
        let untimed = (!rules.timestamps).then_some(model.tokens.no_timestamps);
        let prompt: Vec<u32> = [language, *task, untimed].into_iter().flatten().collect();
        let mut written = search(decoder, (&model.tokens, rules), &prompt, None)?;
        let mut lines = lines::cut(&written, &model.tokens, rules.timestamps);
        // After a whole line, a new window is the way out of a loop, and it also hears what was really said again.
        if let (Ending::Looping(found), None) = (written.ending, lines.resume_at) {
            output.note(window.start, format_args!("the model kept repeating itself, and was made to go on"));
            decoder.start()?;
            written = search(decoder, (&model.tokens, rules), &prompt, Some(found))?;
            lines = lines::cut(&written, &model.tokens, rules.timestamps);
        }
        if written.ending != Ending::EndOfText && lines.resume_at.is_none() {
            output.note(window.start, format_args!("the model's text does not end, so part of the window may be lost"));
        }
        Ok((written, lines))
    }

    fn give(&self, lines: Vec<Line>, language: Option<u32>, window: Window, output: &mut Output) {
        let length = window.samples.len();
        let sample = |timestamp: usize| timestamp.saturating_mul(self.model.timestamp_step).min(length);
        let mut unfinished = Vec::new();
        for line in lines {
            let text = self.model.spelling.text(&line.text, &mut unfinished);
            let (start, end) = (sample(line.start), line.end.map_or(length, sample));
            let seconds = |sample: usize| (window.start + sample as u64) as f64 / output.sample_rate;
            if text.is_empty() {
                continue;
            } else if is_silent(&window.samples[start..end]) {
                output.note(window.start + start as u64, format_args!("{text:?} is left out, as it lies in silence"));
                continue;
            }
            let (start, end, language) = (seconds(start), seconds(end), self.model.tokens.code_of(language).into());
            output.line(TimedText { start, end, text, words: Vec::new(), language: Some(language), tokens: line.text });
        }
    }
}

impl Reader for WhisperReader {
    fn window_length(&self) -> usize {
        self.model.window_length
    }

    fn pads_windows(&self) -> bool {
        true
    }

    fn read(&mut self, window: Window, output: &mut Output) -> Result<usize> {
        let length = window.samples.len();
        if is_silent(window.samples) {
            return Ok(length);
        }
        self.decoder.hear(window.samples)?;
        self.decoder.start()?;
        let scores = &self.decoder.scores;
        let no_speech = (scores[self.model.tokens.no_speech() as usize] - log_sum_exp(scores)).exp();
        let known_language = self.given_language.or(self.detected_language);
        let detection = self.detect_language().filter(|_| known_language.is_none());
        let language = known_language.or(detection.map(|detection| detection.language));

        let (written, Lines { lines, resume_at }) = self.write(language, window, output)?;
        if is_no_speech(no_speech, written.mean_log_probability, window.samples, output.sample_rate) {
            let seconds = length as f64 / output.sample_rate;
            output.note(window.start, format_args!("the model hears no speech in the next {seconds:.1} s"));
            return Ok(length);
        }
        if let Some(Detection { language, probability }) = detection {
            let code = self.model.tokens.code_of(Some(language));
            output.note(window.start, format_args!("the language is taken for {code}, at {:.0}%", probability * 100.0));
            self.detected_language = (probability >= SURE_OF_LANGUAGE).then_some(language);
        }
        self.give(lines, language, window, output);

        let resume_at = resume_at.map_or(length, |timestamp| timestamp.saturating_mul(self.model.timestamp_step));
        let done = resume_at.max((LEAST_ADVANCE * output.sample_rate) as usize).min(length);
        let is_all_read = window.is_last && ((length - done) as f64) < SHORTEST_REST * output.sample_rate;
        Ok(if is_all_read { length } else { done })
    }

    fn reset(&mut self) {
        self.detected_language = None;
    }

    fn set_cancellation(&mut self, cancellation: Cancellation) {
        self.decoder.set_cancellation(&cancellation);
    }
}
