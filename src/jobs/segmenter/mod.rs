//! The job that finds stretches of speech.

mod history;
mod speech;
mod tracker;

use std::{borrow::Cow, fmt, ops::Range};

use history::History;
use speech::SpeechScores;
use tracker::Tracker;

use crate::{
    error::Result,
    jobs::{
        chain::{Chain, Mixer, Outcome, Pace, Source, calls_of_every_job},
        settings::{Job, PipelineSettings},
    },
    runtime::Model,
    signal::Sample,
};

/// The longest segment that needs no more memory, where the settings allow any length.
const USUAL_SECONDS: f64 = 30.0;

/// A stretch of speech. One from `push` or `finish` borrows the segmenter's samples.
#[derive(Clone, PartialEq)]
pub struct Segment<'a> {
    range: Range<u64>,
    sample_rate: u32,
    samples: Cow<'a, [f32]>,
}

impl Segment<'_> {
    /// Where it starts, in seconds from the first sample.
    pub fn start(&self) -> f64 {
        self.range.start as f64 / f64::from(self.sample_rate)
    }

    /// Where it ends, in seconds from the first sample.
    pub fn end(&self) -> f64 {
        self.range.end as f64 / f64::from(self.sample_rate)
    }

    /// Where it lies in the recording, in samples at the source's rate.
    pub fn range(&self) -> Range<u64> {
        self.range.clone()
    }

    /// Its mono samples, at the source's rate.
    pub fn samples(&self) -> &[f32] {
        &self.samples
    }

    /// The same, with samples of its own.
    pub fn into_owned(self) -> Segment<'static> {
        Segment { samples: self.samples.into_owned().into(), ..self }
    }
}

impl fmt::Debug for Segment<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Segment({} s to {} s)", self.start(), self.end())
    }
}

/// Finds stretches of speech with a voice activity model, live or in a recording.
///
/// How the samples are cut into chunks never changes the result. After its first few windows it allocates only for a
/// segment that is longer than 30 s and than any before.
#[derive(Debug)]
pub struct Segmenter {
    settings: PipelineSettings,
    mixer: Mixer,
    chain: Chain,
    cutter: Cutter,
}

/// Everything that happens to a window's scores.
#[derive(Debug)]
struct Cutter {
    scores: SpeechScores,
    tracker: Tracker,
    history: History,
    source_rate: u32,
    /// Source samples for each of the model's.
    ratio: f64,
}

impl Segmenter {
    /// For mono audio at `source_rate` hertz. An error names the setting that is wrong, or cannot be inferred.
    pub fn new(model: &Model, settings: &PipelineSettings, source_rate: u32) -> Result<Self> {
        Self::with_source(model, settings, Source::new(source_rate))
    }

    /// As [`Segmenter::new`], for any number of channels.
    pub fn with_source(model: &Model, settings: &PipelineSettings, source: Source) -> Result<Self> {
        let (mixer, source_rate) = (Mixer::new(source)?, source.sample_rate);
        let (mut settings, mut notes) = settings.for_job(Job::Segmenter);
        settings.read_files_beside(model, &mut notes)?;
        let mut chain = Chain::new(model, &mut settings, source_rate, Pace::Adjoining, notes)?;
        let labels = settings.labels.as_deref().or(model.labels());
        let scores = SpeechScores::new(&mut chain.runners()[0], &settings, labels)?;
        let tracker = Tracker::new(&settings.segments, chain.sample_rate).map_err(|error| error.within("segments"))?;
        // A second more, for the pause that ends a segment.
        let usual_seconds = settings.segments.max_speech.unwrap_or(USUAL_SECONDS) + 1.0;
        let history = History::new((usual_seconds * f64::from(source_rate)) as usize)?;
        let ratio = f64::from(source_rate) / f64::from(chain.sample_rate);
        Ok(Self { settings, mixer, chain, cutter: Cutter { scores, tracker, history, source_rate, ratio } })
    }

    calls_of_every_job!();

    /// Whether speech has begun and not ended. It may yet prove too short for a segment.
    pub fn is_speaking(&self) -> bool {
        self.cutter.tracker.is_speaking()
    }

    pub(super) fn is_mono(&self) -> bool {
        self.mixer.is_mono()
    }

    /// Takes any number of samples, and calls `each` for every segment that has ended.
    /// After an error, the segmenter starts afresh.
    pub fn push<T: Sample>(&mut self, samples: &[T], mut each: impl FnMut(Segment)) -> Result<()> {
        let Self { mixer, chain, cutter, .. } = self;
        let outcome = mixer.mix(samples, &mut |mono| {
            cutter.history.add(mono, (cutter.tracker.earliest_start() * cutter.ratio) as u64)?;
            chain.push(mono, &mut |outcome, _| cutter.take(&outcome, &mut each))
        });
        outcome.inspect_err(|_| self.reset())
    }

    /// Ends the recording: calls `each` for the segments that waited for its end, and starts afresh.
    pub fn finish(&mut self, mut each: impl FnMut(Segment)) -> Result<()> {
        let Self { mixer, chain, cutter, .. } = self;
        let outcome = mixer.finish().and_then(|()| chain.finish(&mut |outcome, _| cutter.take(&outcome, &mut each)));
        if outcome.is_ok() {
            let Cutter { tracker, history, source_rate, ratio, .. } = cutter;
            tracker.finish(chain.resampled as f64, &mut |found| give(found, history, *source_rate, *ratio, &mut each));
        }
        self.reset();
        outcome
    }

    /// The segments of a whole recording. It starts afresh first.
    pub fn compute<T: Sample>(&mut self, samples: &[T]) -> Result<Vec<Segment<'static>>> {
        let mut segments = Vec::new();
        self.reset();
        self.push(samples, |segment| segments.push(segment.into_owned()))?;
        self.finish(|segment| segments.push(segment.into_owned()))?;
        Ok(segments)
    }

    /// Forgets the samples, the time and the model's state.
    pub fn reset(&mut self) {
        self.mixer.reset();
        self.chain.reset();
        self.cutter.tracker.reset();
        self.cutter.history.reset();
    }
}

impl Cutter {
    fn take(&mut self, outcome: &Outcome, each: &mut dyn FnMut(Segment)) -> Result<()> {
        let Self { scores, tracker, history, source_rate, ratio } = self;
        let mut found = |found| give(found, history, *source_rate, *ratio, each);
        scores.read(outcome, &mut |score, at, step| tracker.observe(score, at, step, &mut found))
    }
}

/// Gives a stretch at the model's rate as a segment of the source, unless it lies past the recording's end.
fn give(found: Range<f64>, history: &History, sample_rate: u32, ratio: f64, each: &mut dyn FnMut(Segment)) {
    let (range, samples) = history.get((found.start * ratio).round() as u64..(found.end * ratio).round() as u64);
    if !samples.is_empty() {
        each(Segment { range, sample_rate, samples: samples.into() });
    }
}
