//! Jobs whose answers wait until they are taken, so that no foreign code runs inside a push.

mod answers;
mod pipeline;
mod settings;
#[cfg(feature = "transcriber")]
mod transcriber;

use std::any::Any;

pub use answers::{Embedder, Enhancer, Segmenter};
use melwright::Cancellation;
pub use pipeline::{Pipeline, Prediction, Score};
pub use settings::{change_settings, read_settings};
#[cfg(feature = "transcriber")]
pub use transcriber::Transcriber;

use super::{Result, Samples};

/// What all jobs can do.
pub trait Job: Any + Send {
    /// Pushes samples or, with none, finishes. Returns how many answers then wait to be taken.
    ///
    /// It first drops those that still wait: they were left by a listener that threw, or by a call that failed.
    fn advance(&mut self, samples: Option<Samples>) -> Result<usize>;

    fn reset(&mut self);

    fn notes(&self) -> &[String];

    fn set_cancellation(&mut self, cancellation: Cancellation);
}

/// The methods of [`Job`] that melwright's own job, in the field `inner`, has under the same names.
macro_rules! as_the_inner_job {
    () => {
        fn reset(&mut self) {
            self.inner.reset();
        }

        fn notes(&self) -> &[String] {
            self.inner.notes()
        }

        fn set_cancellation(&mut self, cancellation: melwright::Cancellation) {
            self.inner.set_cancellation(cancellation);
        }
    };
}

use as_the_inner_job;
