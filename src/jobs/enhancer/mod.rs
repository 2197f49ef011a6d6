//! The job that gives sound for sound.

mod overlap;
mod synthesis;

use synthesis::{Alignment, Synthesis};

use crate::{
    error::Result,
    jobs::{
        chain::{Chain, Mixer, Outcome, Pace, Rows, Source, Stream, calls_of_every_job, silence},
        settings::{Job, PipelineSettings},
    },
    limits,
    runtime::Model,
    signal::Sample,
};

/// A minute at 48 kHz, and a little more.
const MOST_LATENCY: usize = 1 << 22;

/// Runs a model that changes sound, such as a denoiser: PCM in, and mono PCM out.
///
/// What comes out is at the source's rate, as long as the source, and in time with it: it only arrives later, by at most
/// [`Enhancer::delay`]. How the samples are cut into chunks never changes it, and after its first few windows `push`
/// does not allocate.
#[derive(Debug)]
pub struct Enhancer {
    settings: PipelineSettings,
    mixer: Mixer,
    chain: Chain,
    synthesis: Synthesis,
    outlet: Outlet,
    delay: Option<usize>,
}

/// From the model's rate and time to the source's.
#[derive(Debug)]
struct Outlet {
    resampler: Stream,
    early: usize,
    /// What is left of `early`.
    to_skip: usize,
    given: u64,
}

impl Enhancer {
    /// For mono audio at `source_rate` hertz. An error names the setting that is wrong, or cannot be inferred.
    pub fn new(model: &Model, settings: &PipelineSettings, source_rate: u32) -> Result<Self> {
        Self::with_source(model, settings, Source::new(source_rate))
    }

    /// As [`Enhancer::new`], for any number of channels.
    pub fn with_source(model: &Model, settings: &PipelineSettings, source: Source) -> Result<Self> {
        let (mixer, source_rate) = (Mixer::new(source)?, source.sample_rate);
        limits::check("latency", settings.latency, MOST_LATENCY)?;
        let (mut settings, notes) = settings.for_job(Job::Enhancer);
        let mut chain = Chain::new(model, &mut settings, source_rate, Pace::Overlapping, notes)?;
        let (synthesis, Alignment { early, delay }) = Synthesis::new(&mut chain, &settings)?;
        let rate = chain.sample_rate;
        if rate < source_rate {
            chain.notes.assume(format!("the model works at {rate} Hz, so its sound has nothing above {} Hz", rate / 2));
        }
        let resampler = Stream::resampling(rate, source_rate)?;
        let in_source_samples = |delay: usize| {
            let at_model_rate = (delay + resampler.delay().unwrap_or(0)) as f64;
            chain.resampling_delay() + (at_model_rate * f64::from(source_rate) / f64::from(rate)).ceil() as usize
        };
        let delay = if rate == source_rate { delay } else { delay.map(in_source_samples) };
        Ok(Self {
            settings,
            mixer,
            chain,
            synthesis,
            outlet: Outlet { resampler, early, to_skip: early, given: 0 },
            delay,
        })
    }

    calls_of_every_job!();

    /// The most samples that it has taken and not yet given, at the source's rate. A player that starts with so much
    /// silence never runs dry. It is `None` for a model that takes the whole recording.
    pub fn delay(&self) -> Option<usize> {
        self.delay
    }

    /// Takes any number of samples, and calls `each` with the next ones that are ready.
    /// After an error, the enhancer starts afresh.
    pub fn push<T: Sample>(&mut self, samples: &[T], mut each: impl FnMut(&[f32])) -> Result<()> {
        let Self { mixer, chain, synthesis, outlet, .. } = self;
        let mut take =
            |outcome: Outcome, _| synthesis.take(&outcome, &mut |made| outlet.push(made, u64::MAX, &mut each));
        mixer.mix(samples, &mut |mono| chain.push(mono, &mut take)).inspect_err(|_| self.reset())
    }

    /// Ends the recording: calls `each` with the samples that are still missing, and starts afresh.
    pub fn finish(&mut self, mut each: impl FnMut(&[f32])) -> Result<()> {
        let outcome = self.give_the_rest(&mut each);
        self.reset();
        outcome
    }

    /// The sound of a whole recording. It starts afresh first.
    pub fn compute<T: Sample>(&mut self, samples: &[T]) -> Result<Vec<f32>> {
        let mut sound = Vec::new();
        self.reset();
        self.push(samples, |made| sound.extend_from_slice(made))?;
        self.finish(|made| sound.extend_from_slice(made))?;
        Ok(sound)
    }

    /// Forgets the samples and the model's state.
    pub fn reset(&mut self) {
        self.mixer.reset();
        self.chain.reset();
        self.synthesis.reset();
        self.outlet.resampler.reset();
        (self.outlet.to_skip, self.outlet.given) = (self.outlet.early, 0);
    }

    fn give_the_rest(&mut self, each: &mut dyn FnMut(&[f32])) -> Result<()> {
        let Self { mixer, chain, synthesis, outlet, .. } = self;
        let length = chain.heard;
        mixer.finish()?;
        let made: &mut Rows = &mut |made| outlet.push(made, length, each);
        chain.finish(&mut |outcome, _| synthesis.take(&outcome, made))?;
        synthesis.finish(made)?;
        // Zeros push the last samples through the resampler, and fill in for a model that gave a few too few.
        while outlet.given < length {
            silence(64, &mut |zeros| outlet.push(zeros, length, each))?;
        }
        Ok(())
    }
}

impl Outlet {
    /// Gives no more than `length` samples in all.
    fn push(&mut self, made: &[f32], length: u64, each: &mut dyn FnMut(&[f32])) -> Result<()> {
        let skipped = self.to_skip.min(made.len());
        self.to_skip -= skipped;
        self.resampler.push(&made[skipped..], &mut |samples| {
            let count = length.saturating_sub(self.given).min(samples.len() as u64);
            self.given += count;
            if count > 0 {
                each(&samples[..count as usize]);
            }
            Ok(())
        })
    }
}
