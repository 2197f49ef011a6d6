//! The job that gives text, and how far it has come.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use melwright::{Cancellation, TimedText};

use super::Job;
use crate::logic::{Result, Samples, samples::typed};

pub struct Transcriber {
    inner: melwright::Transcriber,
    pub waiting: Vec<TimedText>,
    /// The bits of an `f64`.
    seconds_done: Arc<AtomicU64>,
}

impl Transcriber {
    pub fn new(mut inner: melwright::Transcriber) -> Self {
        let seconds_done = Arc::<AtomicU64>::default();
        let reported = seconds_done.clone();
        inner.on_progress(move |seconds| reported.store(seconds.to_bits(), Relaxed));
        Self { inner, waiting: Vec::new(), seconds_done }
    }

    /// Of the recording that is under way.
    pub fn seconds_done(&self) -> f64 {
        f64::from_bits(self.seconds_done.load(Relaxed))
    }
}

impl Job for Transcriber {
    fn advance(&mut self, samples: Option<Samples>) -> Result<usize> {
        let Self { inner, waiting, seconds_done } = self;
        waiting.clear();
        let keep: &mut dyn FnMut(TimedText) = &mut |line| waiting.push(line);
        let outcome = match samples {
            Some(samples) => typed!(samples => inner.push(samples, keep)),
            None => inner.finish(keep),
        };
        if samples.is_none() || outcome.is_err() {
            seconds_done.store(0, Relaxed);
        }
        Ok(outcome.map(|()| waiting.len())?)
    }

    fn reset(&mut self) {
        self.inner.reset();
        self.seconds_done.store(0, Relaxed);
    }

    fn notes(&self) -> &[String] {
        self.inner.notes()
    }

    fn set_cancellation(&mut self, cancellation: Cancellation) {
        self.inner.set_cancellation(cancellation);
    }
}
