//! Scores of speech to stretches of it, by the rules of Silero VAD's `get_speech_timestamps`, one score at a time.
//!
//! All places and lengths are in samples at the model's rate.

use std::ops::Range;

use crate::{
    error::{Result, ensure},
    jobs::settings::Segmentation,
};

pub(super) type Found<'a> = dyn FnMut(Range<f64>) + 'a;

#[derive(Debug)]
struct Rules {
    threshold: f64,
    end_threshold: f64,
    min_speech: f64,
    min_silence: f64,
    padding: f64,
    max_speech: f64,
    min_silence_at_max_speech: f64,
}

/// Speech that has begun and not ended.
#[derive(Clone, Debug)]
struct Speech {
    start: f64,
    /// Where the present pause began.
    paused_at: Option<f64>,
    longest_pause: Option<Range<f64>>,
}

impl Speech {
    fn from(start: f64) -> Self {
        Self { start, paused_at: None, longest_pause: None }
    }
}

#[derive(Debug)]
pub(super) struct Tracker {
    rules: Rules,
    speech: Option<Speech>,
    /// A stretch with its start padded, whose end waits to see how soon the next one begins.
    waiting: Option<Range<f64>>,
    /// The padding before the next stretch, where it had to share a pause with the last.
    shared_padding: Option<f64>,
    /// Up to where the scores have come.
    now: f64,
}

impl Tracker {
    pub fn new(settings: &Segmentation, sample_rate: u32) -> Result<Self> {
        let samples = |name: &str, seconds: f64| {
            ensure!(seconds >= 0.0, "{name} must not be negative");
            // Without the rounding, 0.098 s would be a hair more than 1,568 samples.
            Ok((seconds * f64::from(sample_rate) * 1e6).round() / 1e6)
        };
        let threshold = settings.threshold;
        let end_threshold = settings.end_threshold.unwrap_or((threshold - 0.15).max(0.01).min(threshold));
        ensure!(threshold.is_finite(), "threshold must be a finite number");
        ensure!(end_threshold <= threshold, "end_threshold must not lie above threshold");
        let rules = Rules {
            threshold,
            end_threshold,
            min_speech: samples("min_speech", settings.min_speech)?,
            min_silence: samples("min_silence", settings.min_silence)?,
            padding: samples("padding", settings.padding)?,
            max_speech: samples("max_speech", settings.max_speech.unwrap_or(f64::INFINITY))?,
            min_silence_at_max_speech: samples("min_silence_at_max_speech", settings.min_silence_at_max_speech)?,
        };
        ensure!(rules.max_speech > 2.0 * rules.padding, "max_speech must be longer than the padding at both ends");
        Ok(Self { rules, speech: None, waiting: None, shared_padding: None, now: 0.0 })
    }

    pub fn reset(&mut self) {
        (self.speech, self.waiting, self.shared_padding, self.now) = (None, None, None, 0.0);
    }

    pub fn is_speaking(&self) -> bool {
        self.speech.is_some()
    }

    /// No stretch that is still to be found starts before this.
    pub fn earliest_start(&self) -> f64 {
        let next = self.speech.as_ref().map_or(self.now, |speech| speech.start) - self.rules.padding;
        self.waiting.as_ref().map_or(next, |waiting| waiting.start).floor().max(0.0)
    }

    /// Takes the score of the `step` samples from `at`. Those before `at` are all within the recording.
    pub fn observe(&mut self, score: f32, at: f64, step: f64, found: &mut Found) {
        self.follow(score.into(), at, step, found);
        self.now = at;
        self.settle(at + step, found);
    }

    fn follow(&mut self, score: f64, at: f64, step: f64, found: &mut Found) {
        let (is_speech, is_quiet) = (score >= self.rules.threshold, score < self.rules.end_threshold);
        let Some(mut speech) = self.speech.take() else {
            self.speech = is_speech.then(|| Speech::from(at));
            return;
        };
        if let Some(paused_at) = speech.paused_at.take_if(|_| is_speech) {
            let longest = speech.longest_pause.as_ref().map(|pause| pause.end - pause.start);
            if at - paused_at > longest.unwrap_or(self.rules.min_silence_at_max_speech) {
                speech.longest_pause = Some(paused_at..at);
            }
        }
        if at - speech.start > self.rules.max_speech - step - 2.0 * self.rules.padding {
            let Some(pause) = speech.longest_pause else {
                self.keep(speech.start..at, found);
                self.speech = (speech.paused_at.is_none() && !is_quiet).then(|| Speech::from(at));
                return;
            };
            self.keep(speech.start..pause.start, found);
            speech = Speech::from(pause.end);
        }
        let paused_at = is_quiet.then(|| *speech.paused_at.get_or_insert(at));
        match paused_at.filter(|paused_at| at - paused_at >= self.rules.min_silence) {
            Some(end) if end - speech.start > self.rules.min_speech => self.keep(speech.start..end, found),
            Some(_) => {}
            None => self.speech = Some(speech),
        }
    }

    fn keep(&mut self, stretch: Range<f64>, found: &mut Found) {
        self.end_waiting(stretch.start, found);
        let padding = self.shared_padding.take().unwrap_or(self.rules.padding);
        self.waiting = Some((stretch.start - padding).max(0.0).floor()..stretch.end);
    }

    /// Pads the waiting stretch, given where the next one starts.
    fn end_waiting(&mut self, next_start: f64, found: &mut Found) {
        let Some(waiting) = self.waiting.take() else { return };
        let pause = next_start - waiting.end;
        self.shared_padding = (pause < 2.0 * self.rules.padding).then(|| (pause / 2.0).floor());
        found(waiting.start..(waiting.end + self.shared_padding.unwrap_or(self.rules.padding)).floor());
    }

    /// Gives the waiting stretch as soon as no later score can change it. The next score is that of `next_at`.
    fn settle(&mut self, next_at: f64, found: &mut Found) {
        let Some(waiting) = &self.waiting else { return };
        let next_start = self.speech.as_ref().map_or(next_at, |speech| speech.start);
        let is_long_enough =
            |speech: &Speech| speech.paused_at.unwrap_or(self.now) - speech.start > self.rules.min_speech;
        let is_clear =
            next_start - waiting.end >= 2.0 * self.rules.padding && waiting.end + self.rules.padding <= self.now;
        if is_clear || self.speech.as_ref().is_some_and(is_long_enough) {
            self.end_waiting(next_start, found);
        }
    }

    /// The last stretch may reach past the recording's `length`.
    pub fn finish(&mut self, length: f64, found: &mut Found) {
        if let Some(speech) = self.speech.take().filter(|speech| length - speech.start > self.rules.min_speech) {
            self.keep(speech.start..length, found);
        }
        self.end_waiting(f64::INFINITY, found);
    }
}
