//! Stopping a run from another thread.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use crate::error::{Error, ErrorKind, Result};

/// A switch that stops long work from any thread. Clones share it.
///
/// ```
/// # fn main() -> melwright::Result<()> {
/// let mut session = melwright::Model::from_file("assets/digits_ctc.pb")?.session();
/// let cancellation = melwright::Cancellation::new();
/// session.set_cancellation(cancellation.clone());
/// session.set_input_bytes("wav", &std::fs::read("assets/digits.wav")?)?;
///
/// cancellation.cancel();
/// assert_eq!(session.run().unwrap_err().kind(), melwright::ErrorKind::Cancelled);
/// cancellation.reset();
/// session.run()?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug, Default)]
pub struct Cancellation(
    /// How often it has been switched, so it is odd while cancelled.
    Arc<AtomicUsize>,
);

impl Cancellation {
    /// One that is not cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes the work under way, and all later work, fail with [`ErrorKind::Cancelled`] until [`Cancellation::reset`].
    pub fn cancel(&self) {
        self.0.fetch_or(1, Relaxed);
    }

    /// Whether it has been cancelled, and not reset since.
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.count() % 2 == 1
    }

    /// Lets work run again.
    pub fn reset(&self) {
        _ = self.0.fetch_update(Relaxed, Relaxed, |count| (count % 2 == 1).then(|| count.wrapping_add(1)));
    }

    /// An error if it is cancelled.
    #[inline]
    pub(crate) fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Self::error()) } else { Ok(()) }
    }

    #[inline]
    pub(crate) fn count(&self) -> usize {
        self.0.load(Relaxed)
    }

    /// An error if it has been cancelled at any time since it gave this count. A reset does not undo skipped work.
    pub(crate) fn check_since(&self, count: usize) -> Result<()> {
        if count % 2 == 1 || self.count() != count { Err(Self::error()) } else { Ok(()) }
    }

    #[cold]
    pub(crate) fn error() -> Error {
        Error::new(ErrorKind::Cancelled, format_args!("the work was cancelled"))
    }
}
