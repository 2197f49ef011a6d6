//! What each kind of speech model does with a window.

use std::fmt;

use super::{TimedText, timeline::Timeline};
use crate::{
    error::{Result, ensure},
    jobs::chain::Notes,
    runtime::Cancellation,
};

/// The dither of a 16-bit file spans two steps. This is three.
const SILENT_SPAN: f32 = 3.0 / 32768.0;

/// Samples at the model's rate.
#[derive(Clone, Copy)]
pub(super) struct Window<'a> {
    pub samples: &'a [f32],
    /// The place of the first among all that the reader has been given since it last finished.
    pub start: u64,
    pub is_last: bool,
}

pub(super) trait Reader: Send {
    /// The samples of every window but the last.
    fn window_length(&self) -> usize;

    /// Whether a short window takes as long as a full one.
    fn pads_windows(&self) -> bool;

    /// Returns how many of the samples it is done with, which is at least one. The next window starts there.
    fn read(&mut self, window: Window, output: &mut Output) -> Result<usize>;

    /// Forgets the recording.
    fn reset(&mut self);

    fn set_cancellation(&mut self, cancellation: Cancellation);
}

/// Takes what a reader finds, on the reader's clock, and passes it on by the recording's.
pub(super) struct Output<'a> {
    pub timeline: &'a Timeline,
    pub notes: &'a mut Notes,
    pub each: &'a mut dyn FnMut(TimedText),
    pub sample_rate: f64,
}

impl Output<'_> {
    pub fn line(&mut self, mut line: TimedText) {
        (line.start, line.end) = self.timeline.stretch(line.start, line.end);
        for word in &mut line.words {
            (word.start, word.end) = self.timeline.stretch(word.start, word.end);
        }
        (self.each)(line);
    }

    pub fn note(&mut self, sample: u64, text: fmt::Arguments) {
        let seconds = self.timeline.moment(sample as f64 / self.sample_rate);
        self.notes.add(seconds * self.sample_rate, text);
    }
}

/// Whether the samples hold nothing but a constant and dither. Normalising would make that loud.
pub(super) fn is_silent(samples: &[f32]) -> bool {
    let (low, high) = samples.iter().fold((f32::MAX, f32::MIN), |(low, high), it| (it.min(low), it.max(high)));
    high - low <= SILENT_SPAN
}

/// The first of the highest scores, as PyTorch and NumPy choose.
pub(super) fn best(scores: &[f32]) -> usize {
    let highest = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    scores.iter().position(|score| *score == highest).unwrap_or(0)
}

pub(super) fn check_scores(scores: &[f32]) -> Result<()> {
    // It does not stop early, so that it runs on vectors.
    let is_broken = scores.iter().fold(false, |found, score| found | score.is_nan() | (*score == f32::INFINITY));
    ensure!(!is_broken, "the model's scores are not finite numbers");
    Ok(())
}
