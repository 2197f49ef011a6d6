//! PCM in, predictions out.

mod detector;
mod feeder;
mod labels;
mod notes;
mod placement;
mod planned;
mod prediction;
mod scorer;
mod settings;
mod windows;
mod wiring;

use std::sync::Arc;

use detector::Detector;
use feeder::Feeder;
use notes::Notes;
pub use prediction::{Prediction, Score};
use scorer::Scorer;
pub use settings::{Activation, ContextStart, Detection, LastWindow, PipelineSettings, Pooling, StateLink};
use windows::{Window, Windows};
use wiring::{Wiring, has_nan};

use crate::{
    error::{Result, ensure},
    runtime::{Model, Session},
    signal::{Plan, Sample, SpectrogramStream, Stage},
};

/// Source samples that are resampled at a time.
const PIECE: usize = 2048;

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
    source_rate: u32,
    resampler: SpectrogramStream,
    resampled: Vec<f32>,
    windows: Windows,
    runner: Runner,
}

/// Everything that happens to a window.
#[derive(Debug)]
struct Runner {
    model: Model,
    session: Session,
    wiring: Wiring,
    feeder: Feeder,
    scorer: Scorer,
    detector: Option<Detector>,
    notes: Notes,
    /// Whether the last window met a NaN, so that the next gets no note of its own.
    follows_nan: bool,
    is_state_spoilt: bool,
}

impl Pipeline {
    /// For mono audio at `source_rate` hertz. An error names the setting that is wrong, or cannot be inferred.
    pub fn new(model: &Model, settings: &PipelineSettings, source_rate: u32) -> Result<Self> {
        ensure!(source_rate > 0, "the source's sample rate must be at least 1 Hz");
        let (given, mut settings) = (settings, settings.clone());
        let wiring = Wiring::infer(model, source_rate, &mut settings)?;
        let feeder = Feeder::infer(model, wiring.audio, source_rate, &mut settings)?;
        let (rate, labels) = (feeder.sample_rate, settings.labels.as_deref().or(model.labels()));
        let scorer = Scorer::new(&model.outputs()[wiring.scored], &settings, labels)?;
        let detector = settings.detection.as_ref().map(|detection| Detector::new(detection, rate, labels));
        let detector = detector.transpose().map_err(|error| error.within("detection"))?;
        let (notes, mut session) = (Notes::new(model, given, &settings, rate), model.session());
        wiring.start(model, &mut session)?;
        let resampler = SpectrogramStream::new(Arc::new(Plan::new(Stage::resampling(source_rate, rate).as_slice())?));
        Ok(Self {
            source_rate,
            resampled: vec![0.0; resampler.max_frames(PIECE)],
            resampler,
            windows: Windows::new(&settings)?,
            runner: Runner {
                model: model.clone(),
                session,
                wiring,
                feeder,
                scorer,
                detector,
                notes,
                follows_nan: false,
                is_state_spoilt: false,
            },
            settings,
        })
    }

    /// The settings in use, with all that was inferred filled in.
    pub fn settings(&self) -> &PipelineSettings {
        &self.settings
    }

    /// What it has assumed of the model and what contradicts it, and then where the latest recording gave a NaN.
    ///
    /// The list only grows during a recording, and stays until the first window of the next.
    pub fn notes(&self) -> &[String] {
        &self.runner.notes.lines
    }

    /// The rate of the samples that it takes, in hertz.
    pub fn source_rate(&self) -> u32 {
        self.source_rate
    }

    /// Takes any number of mono samples, and calls `each` for every window that they complete.
    /// After an error, the pipeline starts afresh.
    pub fn push<T: Sample>(&mut self, samples: &[T], mut each: impl FnMut(&Prediction)) -> Result<()> {
        let outcome = samples.chunks(PIECE).try_for_each(|piece| {
            let count = self.resampler.push(piece, &mut self.resampled)?;
            self.take_resampled(count, &mut each)
        });
        outcome.inspect_err(|_| self.reset())
    }

    /// Ends the recording: calls `each` for the windows that waited for its end, and starts afresh.
    pub fn finish(&mut self, mut each: impl FnMut(&Prediction)) -> Result<()> {
        let outcome = self.resampler.finish(&mut self.resampled).and_then(|count| {
            self.take_resampled(count, &mut each)?;
            self.windows.finish(&mut |window| self.runner.run(window, &mut each))
        });
        self.reset();
        outcome
    }

    /// Forgets the samples, the time and the model's state.
    pub fn reset(&mut self) {
        self.resampler.reset();
        self.windows.reset();
    }

    fn take_resampled(&mut self, count: usize, each: &mut dyn FnMut(&Prediction)) -> Result<()> {
        self.windows.push(&self.resampled[..count], &mut |window| self.runner.run(window, each))
    }
}

impl Runner {
    fn run(&mut self, window: Window, each: &mut dyn FnMut(&Prediction)) -> Result<()> {
        if window.is_first {
            self.detector.iter_mut().for_each(Detector::reset);
            self.notes.begin_recording();
            self.follows_nan = false;
        }
        if window.is_first || self.is_state_spoilt {
            self.wiring.start(&self.model, &mut self.session)?;
        } else if !self.wiring.state.is_empty() {
            self.session.feed_back(&self.wiring.state)?;
        }
        self.feeder.feed(window.samples, !window.is_first, &mut self.session)?;
        self.wiring.tell_length(self.feeder.length_of(window.real), &self.model, &mut self.session)?;
        self.session.run()?;
        let is_sound = window.samples.iter().all(|sample| sample.is_finite()) && !self.feeder.fed_nan();
        self.scorer.score(self.session.output_at(self.wiring.scored)?, is_sound)?;
        self.look_for_nan(&window, is_sound)?;
        let (session, tensor, scorer) = (&self.session, self.session.output_at(self.wiring.scored)?, &self.scorer);
        let fired =
            self.detector.as_mut().map(|detector| detector.observe(&scorer.scores, &scorer.labels, window.place.end));
        let (place, sample_rate, fired) = (window.place, self.feeder.sample_rate, fired.transpose()?.flatten());
        each(&Prediction { place, sample_rate, session, tensor, scorer, fired });
        Ok(())
    }

    /// A NaN in the state would stay there for good.
    fn look_for_nan(&mut self, window: &Window, is_sound: bool) -> Result<()> {
        let in_output = has_nan(self.session.output_at(self.wiring.scored)?)
            || self.scorer.scores.iter().any(|score| score.is_nan());
        // Variables show only through the output.
        let in_state = self.wiring.state_has_nan(&self.session) || (in_output && self.model.has_variables());
        let has_state = !self.wiring.state.is_empty() || self.model.has_variables();
        self.is_state_spoilt = has_state && (in_state || !is_sound);
        let cause = match (is_sound, in_output, in_state) {
            (false, ..) => {
                Some("the audio or its features hold NaN or infinity, so the scores are NaN while that lasts")
            }
            (_, true, _) => Some("the model gives NaN"),
            (.., true) => Some("the model's state holds NaN"),
            _ => None,
        };
        if let Some(cause) = cause.filter(|_| !self.follows_nan) {
            let seconds = window.place.start as f64 / f64::from(self.feeder.sample_rate);
            let remedy = if self.is_state_spoilt { "; the state then starts afresh" } else { "" };
            self.notes.add(seconds, format_args!("{cause}{remedy}"));
        }
        self.follows_nan = cause.is_some();
        Ok(())
    }
}
