//! PCM in, predictions out.

mod detector;
mod feeder;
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
pub use prediction::{Prediction, Score};
use scorer::Scorer;
pub use settings::{Activation, ContextStart, Detection, LastWindow, PipelineSettings, Pooling, StateLink};
use windows::{Window, Windows};
use wiring::Wiring;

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
}

impl Pipeline {
    /// For mono audio at `source_rate` hertz. An error names the setting that is wrong, or cannot be inferred.
    pub fn new(model: &Model, settings: &PipelineSettings, source_rate: u32) -> Result<Self> {
        ensure!(source_rate > 0, "the source's sample rate must be at least 1 Hz");
        let mut settings = settings.clone();
        let wiring = Wiring::infer(model, source_rate, &mut settings)?;
        let feeder = Feeder::infer(model, wiring.audio, source_rate, &mut settings)?;
        let (rate, labels) = (feeder.sample_rate, settings.labels.as_deref().or(model.labels()));
        let scorer = Scorer::new(&model.outputs()[wiring.scored], &settings, labels)?;
        let detector = settings.detection.as_ref().map(|detection| Detector::new(detection, rate, labels));
        let detector = detector.transpose().map_err(|error| error.within("detection"))?;
        let mut session = model.session();
        wiring.start(model, &mut session)?;
        let resampler = SpectrogramStream::new(Arc::new(Plan::new(Stage::resampling(source_rate, rate).as_slice())?));
        Ok(Self {
            source_rate,
            resampled: vec![0.0; resampler.max_frames(PIECE)],
            resampler,
            windows: Windows::new(&settings)?,
            runner: Runner { model: model.clone(), session, wiring, feeder, scorer, detector },
            settings,
        })
    }

    /// The settings in use, with all that was inferred filled in.
    pub fn settings(&self) -> &PipelineSettings {
        &self.settings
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
            self.wiring.start(&self.model, &mut self.session)?;
            self.detector.iter_mut().for_each(Detector::reset);
        } else if !self.wiring.state.is_empty() {
            self.session.feed_back(&self.wiring.state)?;
        }
        self.feeder.feed(window.samples, !window.is_first, &mut self.session)?;
        self.session.run()?;
        let (session, tensor) = (&self.session, self.session.output_at(self.wiring.scored)?);
        self.scorer.score(tensor)?;
        let scorer = &self.scorer;
        let fired =
            self.detector.as_mut().map(|detector| detector.observe(&scorer.scores, &scorer.labels, window.place.end));
        let (place, sample_rate, fired) = (window.place, self.feeder.sample_rate, fired.transpose()?.flatten());
        each(&Prediction { place, sample_rate, session, tensor, scorer, fired });
        Ok(())
    }
}
