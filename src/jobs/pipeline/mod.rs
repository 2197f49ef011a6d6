//! The job whose last step scores classes.

mod detector;
mod events;
mod prediction;
mod scorer;

use detector::Detector;
pub use events::Event;
use events::Events;
pub use prediction::{Prediction, Score};
use scorer::{Scorer, labels_from_files};

use crate::{
    error::{Result, ensure},
    jobs::{
        chain::{Chain, Mixer, Outcome, Pace, Source, Timing, calls_of_every_job},
        settings::{Job, PipelineSettings},
    },
    runtime::Model,
    signal::Sample,
};

/// Resampling, front end, windows, model and scoring in one.
///
/// How the samples are cut into chunks never changes the result, and after its first few windows it does not allocate.
///
/// ```
/// use melwright::{Audio, Model, Pipeline, PipelineSettings};
///
/// let (model, audio) = (Model::from_file("assets/digits_ctc.pb")?, Audio::open("assets/digits.wav")?);
/// let settings = PipelineSettings::from_json(r#"{"sample_rate": 16000, "output": "digits"}"#)?;
/// let mut pipeline = Pipeline::new(&model, &settings, audio.sample_rate())?;
/// let show = |prediction: &melwright::Prediction| println!("{:?}", prediction.tensor().values::<i64>());
/// for chunk in audio.samples().chunks(480) {
///     pipeline.push(chunk, show)?;
/// }
/// pipeline.finish(show)?;
/// # Ok::<(), melwright::Error>(())
/// ```
#[derive(Debug)]
pub struct Pipeline {
    settings: PipelineSettings,
    mixer: Mixer,
    chain: Chain,
    judge: Judge,
}

/// Everything that happens to a window's outputs.
#[derive(Debug)]
struct Judge {
    scorer: Scorer,
    detector: Option<Detector>,
    events: Events,
}

impl Pipeline {
    /// For mono audio at `source_rate` hertz. An error names the setting that is wrong, or cannot be inferred.
    pub fn new(model: &Model, settings: &PipelineSettings, source_rate: u32) -> Result<Self> {
        Self::with_source(model, settings, Source::new(source_rate))
    }

    /// As [`Pipeline::new`], for any number of channels.
    pub fn with_source(model: &Model, settings: &PipelineSettings, source: Source) -> Result<Self> {
        let mixer = Mixer::new(source)?;
        let (mut settings, mut notes) = settings.for_job(Job::Pipeline);
        settings.read_files_beside(model, &mut notes)?;
        let mut chain = Chain::new(model, &mut settings, source.sample_rate, Pace::Overlapping, notes)?;
        if settings.labels.is_none() && !(settings.before.is_empty() && settings.heads.is_empty()) {
            settings.labels = labels_from_files(chain.runners())?;
        }
        let (rate, labels) = (chain.sample_rate, settings.labels.as_deref().or(model.labels()));
        let scorer = Scorer::new(chain.runners(), &settings, labels)?;
        let detector = settings.detection.as_ref().map(|detection| Detector::new(detection, rate, labels));
        let detector = detector.transpose().map_err(|error| error.within("detection"))?;
        let events = Events::new(settings.detection.as_ref().map_or(0.0, |detection| detection.max_gap));
        Ok(Self { settings, mixer, chain, judge: Judge { scorer, detector, events } })
    }

    calls_of_every_job!();

    /// Takes any number of samples, and calls `each` for every window that they complete.
    /// After an error, the pipeline starts afresh.
    pub fn push<T: Sample>(&mut self, samples: &[T], mut each: impl FnMut(&Prediction)) -> Result<()> {
        let Self { mixer, chain, judge, .. } = self;
        judge.events.ended.clear();
        let mut take = |outcome: Outcome, timing| judge.take(outcome, timing, &mut each);
        mixer.mix(samples, &mut |mono| chain.push(mono, &mut take)).inspect_err(|_| self.reset())
    }

    /// Ends the recording: calls `each` for the windows that waited for its end, and starts afresh.
    pub fn finish(&mut self, mut each: impl FnMut(&Prediction)) -> Result<()> {
        let Self { mixer, chain, judge, .. } = self;
        judge.events.ended.clear();
        let outcome =
            mixer.finish().and_then(|()| chain.finish(&mut |outcome, timing| judge.take(outcome, timing, &mut each)));
        judge.events.end_all();
        self.reset();
        outcome
    }

    /// The events that have ended during the last `push` or `finish`. They need `detection` in the settings.
    pub fn events(&self) -> &[Event] {
        &self.judge.events.ended
    }

    /// The events of a whole recording, in the order of their starts. It starts afresh first.
    pub fn find_events<T: Sample>(&mut self, samples: &[T]) -> Result<Vec<Event>> {
        ensure!(self.judge.detector.is_some(), "events need a threshold; set \"detection\"");
        self.reset();
        self.push(samples, |_| {})?;
        let mut events = self.events().to_vec();
        self.finish(|_| {})?;
        events.extend_from_slice(self.events());
        events.sort_by(|a, b| a.start.total_cmp(&b.start));
        Ok(events)
    }

    /// Forgets the samples, the time and the model's state.
    pub fn reset(&mut self) {
        self.mixer.reset();
        self.chain.reset();
        self.judge.detector.iter_mut().for_each(Detector::reset);
        self.judge.events.forget_open();
    }
}

impl Judge {
    fn take(&mut self, outcome: Outcome, timing: Timing, each: &mut dyn FnMut(&Prediction)) -> Result<()> {
        let Some(seconds) = timing.seconds(&outcome.place) else { return Ok(()) };
        self.scorer.score(outcome.runners)?;
        let (scorer, mut fired) = (&self.scorer, None);
        if let Some(detector) = &mut self.detector {
            fired = detector.observe(&scorer.scores, &scorer.labels, &scorer.allowed, outcome.place.end)?;
            self.events.observe(&detector.above, &scorer.labels, &seconds);
        }
        let runner = &outcome.runners[0];
        each(&Prediction { seconds, session: &runner.session, tensor: runner.tensor()?, scorer, fired });
        Ok(())
    }
}
