//! The job that turns speech into text.
//!
//! `model` loads a `folder` as one of two kinds, `whisper` or `ctc`. The `listener` hands windows of samples to that
//! kind's `reader`, whose lines the `timeline` puts back on the recording's clock where a segmenter left pauses out.

mod ctc;
mod folder;
mod listener;
mod model;
mod reader;
mod settings;
mod text;
mod timeline;
mod vocabulary;
mod whisper;

use std::fmt;

use listener::Listener;
pub use model::SpeechModel;
pub use settings::TranscriberSettings;
pub use text::{TimedText, Word};

use crate::{
    error::{Result, ensure},
    jobs::{
        chain::{Mixer, Source},
        segmenter::{Segment, Segmenter},
    },
    runtime::Cancellation,
    signal::Sample,
};

/// Progress is reported when it has grown by so many seconds.
const PROGRESS_STEP: f64 = 1.0;

/// Turns speech into timed text, live or from a recording of any length, in constant memory.
///
/// How the samples are cut into chunks never changes the result.
pub struct Transcriber {
    mixer: Mixer,
    segmenter: Option<Segmenter>,
    listener: Listener,
    progress: Progress,
    source_rate: u32,
    /// The source's samples so far.
    heard: u64,
}

#[derive(Default)]
struct Progress {
    report: Option<Box<dyn FnMut(f64) + Send>>,
    reported: f64,
}

impl Progress {
    fn reach(&mut self, seconds: f64) {
        self.reported = seconds;
        self.report.iter_mut().for_each(|report| report(seconds));
    }
}

impl Transcriber {
    /// For mono audio at `source_rate` hertz. An error names the setting that does not suit the model.
    pub fn new(model: &SpeechModel, settings: &TranscriberSettings, source_rate: u32) -> Result<Self> {
        Self::with_source(model, settings, Source::new(source_rate))
    }

    /// As [`Transcriber::new`], for any number of channels.
    pub fn with_source(model: &SpeechModel, settings: &TranscriberSettings, source: Source) -> Result<Self> {
        let (mixer, source_rate) = (Mixer::new(source)?, source.sample_rate);
        let listener = Listener::new(model, settings, source_rate)?;
        Ok(Self { mixer, segmenter: None, listener, progress: Progress::default(), source_rate, heard: 0 })
    }

    /// Reads only what `segmenter` finds, and gives each utterance's text as soon as it ends. It starts afresh.
    ///
    /// The segmenter takes mono audio at the source's rate.
    pub fn with_segmenter(mut self, segmenter: Segmenter) -> Result<Self> {
        let (its_rate, source_rate) = (segmenter.source_rate(), self.source_rate);
        ensure!(its_rate == source_rate, "the segmenter takes {its_rate} Hz, but the source has {source_rate} Hz");
        ensure!(segmenter.is_mono(), "the segmenter must take one channel, as the transcriber mixes them first");
        segmenter.notes().iter().for_each(|note| self.listener.notes().assume(format!("the segmenter: {note}")));
        self.segmenter = Some(segmenter);
        self.reset();
        Ok(self)
    }

    /// Once `cancellation` is cancelled, from any thread, the call at work ends with an error of that kind.
    pub fn set_cancellation(&mut self, cancellation: Cancellation) {
        self.listener.set_cancellation(cancellation);
    }

    /// Calls `report` with the seconds of the recording that are done, as they grow.
    pub fn on_progress(&mut self, report: impl FnMut(f64) + Send + 'static) {
        self.progress.report = Some(Box::new(report));
    }

    /// What it has assumed of the model, and then what it detected, left out or mended in the latest recording.
    ///
    /// The list only grows during a recording, and stays until the next begins.
    pub fn notes(&self) -> &[String] {
        self.listener.note_lines()
    }

    /// The rate of the samples that it takes, in hertz.
    pub fn source_rate(&self) -> u32 {
        self.source_rate
    }

    /// Takes any number of samples, and calls `each` for every line that is ready.
    /// After an error, the transcriber starts afresh.
    pub fn push<T: Sample>(&mut self, samples: &[T], mut each: impl FnMut(TimedText)) -> Result<()> {
        let Self { mixer, segmenter, listener, progress, source_rate, heard } = self;
        let outcome = mixer.mix(samples, &mut |mono| {
            listener.check_cancellation()?;
            if *heard == 0 && !mono.is_empty() {
                listener.notes().begin_recording();
            }
            *heard += mono.len() as u64;
            match segmenter {
                Some(segmenter) => read_segments(listener, &mut each, |found| segmenter.push(mono, found))?,
                None => listener.push(mono, &mut each)?,
            }
            let is_idle = segmenter.as_ref().is_some_and(|segmenter| !segmenter.is_speaking());
            let done = listener.waiting_since().or(is_idle.then(|| *heard as f64 / f64::from(*source_rate)));
            if let Some(done) = done.filter(|done| *done >= progress.reported + PROGRESS_STEP) {
                progress.reach(done);
            }
            Ok(())
        });
        outcome.inspect_err(|_| self.reset())
    }

    /// Ends the recording: calls `each` for the lines that waited for its end, and starts afresh.
    pub fn finish(&mut self, mut each: impl FnMut(TimedText)) -> Result<()> {
        let outcome = self.read_the_rest(&mut each);
        self.reset();
        outcome
    }

    /// The lines of a whole recording. It starts afresh first.
    pub fn compute<T: Sample>(&mut self, samples: &[T]) -> Result<Vec<TimedText>> {
        let mut lines = Vec::new();
        self.reset();
        self.push(samples, |line| lines.push(line))?;
        self.finish(|line| lines.push(line))?;
        Ok(lines)
    }

    /// Forgets the samples, the time and the language that it detected.
    pub fn reset(&mut self) {
        self.mixer.reset();
        self.segmenter.iter_mut().for_each(Segmenter::reset);
        self.listener.reset();
        (self.heard, self.progress.reported) = (0, 0.0);
    }

    fn read_the_rest(&mut self, each: &mut dyn FnMut(TimedText)) -> Result<()> {
        self.mixer.finish()?;
        if self.heard == 0 {
            self.listener.notes().begin_recording();
        }
        if let Some(segmenter) = &mut self.segmenter {
            read_segments(&mut self.listener, each, |found| segmenter.finish(found))?;
        }
        self.listener.finish(each)?;
        self.progress.reach(self.heard as f64 / f64::from(self.source_rate));
        Ok(())
    }
}

/// Gives the listener each segment that `find` calls back with, up to its first error.
fn read_segments(
    listener: &mut Listener,
    each: &mut dyn FnMut(TimedText),
    find: impl FnOnce(&mut dyn FnMut(Segment)) -> Result<()>,
) -> Result<()> {
    let mut outcome = Ok(());
    find(&mut |segment| {
        if outcome.is_ok() {
            outcome = listener.take_utterance(&segment, each);
        }
    })?;
    outcome
}

impl fmt::Debug for Transcriber {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Transcriber").field("source_rate", &self.source_rate).finish_non_exhaustive()
    }
}
