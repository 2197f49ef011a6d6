//! What every job does first: resample, cut windows, compute features, and run one model after another.
//!
//! `build` makes a `link` for each model. A link cuts `windows` from what it is given, and its `runner` feeds them to
//! the model as `wiring`, `sizing` and `placement` have inferred. A job adds only the last step, on each [`Outcome`].

mod build;
mod calls;
mod feeder;
mod front;
mod link;
mod notes;
mod placement;
mod planned;
mod recording;
mod runner;
mod sizing;
mod source;
mod spectral;
mod stream;
mod windows;
mod wiring;

use std::ops::Range;

pub(super) use calls::calls_of_every_job;
use front::Front;
pub(super) use link::Outcome;
use link::{Clock, Link, Sink};
pub(super) use notes::Notes;
pub(super) use runner::{Runner, holds_reals, row_width};
pub(super) use sizing::Pace;
pub(super) use source::Mixer;
pub use source::Source;
pub(super) use spectral::transform_of;
pub(super) use stream::{Rows, Stream, silence};

use crate::{
    error::Result,
    jobs::settings::PipelineSettings,
    limits,
    runtime::{Cancellation, Model},
};

/// A minute at 48 kHz, and a little more.
const LONGEST_SILENCE: usize = 1 << 22;

/// It takes mono samples at the source's rate.
#[derive(Debug)]
pub(super) struct Chain {
    pub source_rate: u32,
    /// The rate of the first model.
    pub sample_rate: u32,
    resampler: Stream,
    links: Vec<Link>,
    pub notes: Notes,
    /// Samples of silence around the recording, at the chain's rate.
    pub silence_before: usize,
    pub silence_after: usize,
    /// The samples of the recording so far, at the source's rate and at the chain's.
    pub heard: u64,
    pub resampled: u64,
}

/// Turns the places of outcomes into seconds within the recording.
#[derive(Clone, Copy)]
pub(super) struct Timing {
    sample_rate: f64,
    /// In samples. It is known only once the recording has ended.
    end: f64,
}

impl Timing {
    /// `None` for a window that lies in the silence before the recording.
    pub fn seconds(self, place: &Range<f64>) -> Option<Range<f64>> {
        let within = |sample: f64| sample.clamp(0.0, self.end) / self.sample_rate;
        (place.end > 0.0).then(|| within(place.start)..within(place.end))
    }
}

impl Chain {
    /// Writes what it infers into `settings`, and adds what it assumes to `notes`.
    pub fn new(
        model: &Model,
        settings: &mut PipelineSettings,
        source_rate: u32,
        pace: Pace,
        mut notes: Vec<String>,
    ) -> Result<Self> {
        let PipelineSettings { silence_before, silence_after, .. } = *settings;
        limits::check("silence_before", silence_before, LONGEST_SILENCE)?;
        limits::check("silence_after", silence_after, LONGEST_SILENCE)?;
        let links = build::links(model, settings, source_rate, pace, &mut notes)?;
        let sample_rate = links[0].models.runners[0].feeder.sample_rate;
        let resampler = Stream::resampling(source_rate, sample_rate)?;
        let notes = Notes::new(notes, sample_rate);
        Ok(Self {
            source_rate,
            sample_rate,
            resampler,
            links,
            notes,
            silence_before,
            silence_after,
            heard: 0,
            resampled: 0,
        })
    }

    /// The last model, and then its heads.
    pub fn runners(&mut self) -> &mut [Runner] {
        self.links.last_mut().map_or(&mut [], |link| &mut link.models.runners)
    }

    pub fn set_cancellation(&mut self, cancellation: &Cancellation) {
        for runner in self.links.iter_mut().flat_map(|link| &mut link.models.runners) {
            runner.session.set_cancellation(cancellation.clone());
        }
    }

    /// The source's samples that it takes before the first of them has been resampled.
    pub fn resampling_delay(&self) -> usize {
        self.resampler.delay().unwrap_or(0)
    }

    pub fn push(&mut self, samples: &[f32], each: &mut dyn FnMut(Outcome, Timing) -> Result<()>) -> Result<()> {
        let timing = Timing { sample_rate: self.sample_rate.into(), end: f64::INFINITY };
        let sink = &mut Sink { each: &mut |outcome| each(outcome, timing), notes: &mut self.notes };
        if self.heard == 0 && !samples.is_empty() {
            sink.notes.begin_recording();
            let pace = self.links[0].front.as_ref().map_or(1.0, |front| front.stream.pace);
            self.links[0].models.clock = Clock { origin: -(self.silence_before as f64), pace };
            silence(self.silence_before, &mut |zeros| link::push(&mut self.links, zeros, sink))?;
        }
        self.heard += samples.len() as u64;
        self.resampler.push(samples, &mut |resampled| {
            self.resampled += resampled.len() as u64;
            link::push(&mut self.links, resampled, sink)
        })
    }

    /// Runs the windows that waited for the recording's end. It has to be reset afterwards.
    pub fn finish(&mut self, each: &mut dyn FnMut(Outcome, Timing) -> Result<()>) -> Result<()> {
        if self.heard == 0 {
            return Ok(());
        }
        let total = self.resampled + self.resampler.rows_for_finish() as u64;
        let timing = Timing { sample_rate: self.sample_rate.into(), end: total as f64 };
        let sink = &mut Sink { each: &mut |outcome| each(outcome, timing), notes: &mut self.notes };
        self.resampled = total;
        self.resampler.finish(&mut |resampled| link::push(&mut self.links, resampled, sink))?;
        silence(self.silence_after, &mut |zeros| link::push(&mut self.links, zeros, sink))?;
        link::finish(&mut self.links, sink)
    }

    /// Each model's state starts afresh with its first window.
    pub fn reset(&mut self) {
        (self.heard, self.resampled) = (0, 0);
        self.resampler.reset();
        for link in &mut self.links {
            link.front.iter_mut().for_each(Front::reset);
            link.windows.reset();
        }
    }
}
