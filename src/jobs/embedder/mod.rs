//! The job that gives a vector for each window.

use std::{borrow::Cow, ops::Range};

use crate::{
    error::{Result, ensure, invalid},
    jobs::{
        chain::{Chain, Mixer, Outcome, Pace, Source, Timing, calls_of_every_job, holds_reals, row_width},
        scores::Pooler,
        settings::{Activation, Job, PipelineSettings},
    },
    runtime::{Model, volume},
    signal::Sample,
};

/// A vector that stands for a stretch of audio. One from `push` or `finish` borrows the embedder's buffer.
#[derive(Clone, Debug, PartialEq)]
pub struct Embedding<'a> {
    seconds: Range<f64>,
    values: Cow<'a, [f32]>,
}

impl Embedding<'_> {
    /// Where the stretch starts, in seconds from the first sample.
    pub fn start(&self) -> f64 {
        self.seconds.start
    }

    /// Where it ends, in seconds from the first sample.
    pub fn end(&self) -> f64 {
        self.seconds.end
    }

    /// The vector.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// The cosine of the angle to another vector, from -1 to 1. It fails if they differ in size, or one has no direction.
    pub fn similarity(&self, other: impl AsRef<[f32]>) -> Result<f32> {
        let (own, other) = (self.values(), other.as_ref());
        ensure!(own.len() == other.len(), "vectors of {} and {} values cannot be compared", own.len(), other.len());
        let cosine = dot(own, other) / (dot(own, own) * dot(other, other)).sqrt();
        ensure!(cosine.is_finite(), "a vector that is all zeros, or not finite, has no similarity");
        Ok(cosine.clamp(-1.0, 1.0) as f32)
    }

    /// The same, with a vector of its own.
    pub fn into_owned(self) -> Embedding<'static> {
        Embedding { seconds: self.seconds, values: self.values.into_owned().into() }
    }
}

/// A vector that was stored, to compare with others. Its stretch is empty.
impl From<Vec<f32>> for Embedding<'static> {
    fn from(values: Vec<f32>) -> Self {
        Self { seconds: 0.0..0.0, values: values.into() }
    }
}

impl AsRef<[f32]> for Embedding<'_> {
    fn as_ref(&self) -> &[f32] {
        self.values()
    }
}

fn dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(a, b)| f64::from(*a) * f64::from(*b)).sum()
}

/// Zeros stay zeros.
fn normalize(vector: &mut [f32]) {
    let length = dot(vector, vector).sqrt();
    if length != 0.0 {
        vector.iter_mut().for_each(|value| *value = (f64::from(*value) / length) as f32);
    }
}

/// Gives a vector for each window, and their mean for the recording.
///
/// The settings' `output` may name any tensor of a model that [`PipelineSettings::load_model`] has loaded. How the samples
/// are cut into chunks never changes the result, and after its first few windows `push` does not allocate.
#[derive(Debug)]
pub struct Embedder {
    settings: PipelineSettings,
    mixer: Mixer,
    chain: Chain,
    vectors: Vectors,
}

/// Everything that happens to a window's output.
#[derive(Debug)]
struct Vectors {
    pooler: Pooler,
    normalizes: bool,
    latest: Vec<f32>,
    sums: Vec<f64>,
    windows: u64,
    end: f64,
}

impl Embedder {
    /// For mono audio at `source_rate` hertz. An error names the setting that is wrong, or cannot be inferred.
    pub fn new(model: &Model, settings: &PipelineSettings, source_rate: u32) -> Result<Self> {
        Self::with_source(model, settings, Source::new(source_rate))
    }

    /// As [`Embedder::new`], for any number of channels.
    pub fn with_source(model: &Model, settings: &PipelineSettings, source: Source) -> Result<Self> {
        let mixer = Mixer::new(source)?;
        let (mut settings, notes) = settings.for_job(Job::Embedder);
        let mut chain = Chain::new(model, &mut settings, source.sample_rate, Pace::Overlapping, notes)?;
        let runner = &mut chain.runners()[0];
        let (shape, name) = (runner.trial()?, runner.output().name.clone());
        ensure!(holds_reals(runner.output()) && volume(&shape) > 0, "`{name}` holds no vector; set \"output\"");
        let size = row_width(&shape);
        if volume(&shape) > size {
            chain
                .notes
                .assume(format!("`{name}` is taken as rows of {size} values, which \"pooling\" makes one vector"));
        }
        let (pooler, normalizes) = (Pooler::new(Activation::None, settings.pooling), settings.normalize);
        let vectors = Vectors { pooler, normalizes, latest: Vec::new(), sums: vec![0.0; size], windows: 0, end: 0.0 };
        Ok(Self { settings, mixer, chain, vectors })
    }

    calls_of_every_job!();

    /// The values in a vector.
    pub fn size(&self) -> usize {
        self.vectors.sums.len()
    }

    /// Takes any number of samples, and calls `each` for every window that they complete.
    /// After an error, the embedder starts afresh.
    pub fn push<T: Sample>(&mut self, samples: &[T], mut each: impl FnMut(Embedding)) -> Result<()> {
        let Self { mixer, chain, vectors, .. } = self;
        let mut take = |outcome: Outcome, timing| vectors.take(&outcome, timing, &mut each);
        mixer.mix(samples, &mut |mono| chain.push(mono, &mut take)).inspect_err(|_| self.reset())
    }

    /// Ends the recording: calls `each` for the windows that waited for its end, and starts afresh. It returns the mean
    /// of the recording's windows, if it had any.
    pub fn finish(&mut self, mut each: impl FnMut(Embedding)) -> Result<Option<Embedding<'static>>> {
        let Self { mixer, chain, vectors, .. } = self;
        let mut take = |outcome: Outcome, timing| vectors.take(&outcome, timing, &mut each);
        let mean = mixer.finish().and_then(|()| chain.finish(&mut take)).map(|()| vectors.mean());
        self.reset();
        mean
    }

    /// One vector for a whole recording: the mean of its windows. It starts afresh first.
    pub fn compute<T: Sample>(&mut self, samples: &[T]) -> Result<Embedding<'static>> {
        self.reset();
        self.push(samples, |_| {})?;
        self.finish(|_| {})?.ok_or_else(|| invalid!("the audio is too short for a window"))
    }

    /// Forgets the samples, the time and the model's state.
    pub fn reset(&mut self) {
        self.mixer.reset();
        self.chain.reset();
        self.vectors.sums.fill(0.0);
        self.vectors.windows = 0;
    }
}

impl Vectors {
    fn take(&mut self, outcome: &Outcome, timing: Timing, each: &mut dyn FnMut(Embedding)) -> Result<()> {
        let Some(seconds) = timing.seconds(&outcome.place) else { return Ok(()) };
        let (runner, size) = (&outcome.runners[0], self.sums.len());
        let shape = runner.tensor()?.shape();
        ensure!(
            row_width(shape) == size && !runner.values.is_empty(),
            "`{}` has the shape {shape:?} here, and not vectors of {size}; set a \"window\", or another \"output\"",
            runner.output().name
        );
        self.latest.clear();
        self.pooler.append(&runner.values, size, &mut self.latest);
        if self.normalizes {
            normalize(&mut self.latest);
        }
        self.sums.iter_mut().zip(&self.latest).for_each(|(sum, value)| *sum += f64::from(*value));
        (self.windows, self.end) = (self.windows + 1, seconds.end);
        each(Embedding { seconds, values: (&self.latest).into() });
        Ok(())
    }

    fn mean(&self) -> Option<Embedding<'static>> {
        let mut values: Vec<_> = self.sums.iter().map(|sum| (sum / self.windows as f64) as f32).collect();
        if self.normalizes {
            normalize(&mut values);
        }
        (self.windows > 0).then(|| Embedding { seconds: 0.0..self.end, values: values.into() })
    }
}
