//! Errors on their way to Kotlin.

use std::{
    cell::Cell,
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
};

use melwright::ErrorKind;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// melwright's kinds of error, and those that only a foreign caller can meet.
#[derive(Debug, uniffi::Error)]
#[uniffi(flat_error)]
pub enum Failure {
    Invalid(String),
    Unsupported(String),
    Limit(String),
    Io(String),
    /// The object is closed, or another thread is using it.
    State(String),
    Panic(String),
}

impl Failure {
    #[cfg(not(all(feature = "executor", feature = "bench", feature = "verify")))]
    pub fn lacking(feature: &str) -> Self {
        let artifact = if feature == "executor" { "melwright" } else { "melwright-bench" };
        Self::Unsupported(format!(
            "this library was built without the cargo feature `{feature}`: depend on `{artifact}`, or add the feature \
             to `bindings/build --features`"
        ))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Failure::*;
        let (Invalid(message) | Unsupported(message) | Limit(message) | Io(message) | State(message) | Panic(message)) =
            self;
        formatter.write_str(message)
    }
}

impl From<melwright::Error> for Failure {
    #[cold]
    fn from(error: melwright::Error) -> Self {
        let variant = match error.kind() {
            ErrorKind::Unsupported => Self::Unsupported,
            ErrorKind::Limit => Self::Limit,
            ErrorKind::Io => Self::Io,
            _ => Self::Invalid,
        };
        variant(error.to_string())
    }
}

thread_local! {
    static LAST: Cell<Option<Failure>> = const { Cell::new(None) };
}

/// Runs a JNI call. An error or a panic gives -1, and waits for [`throw_last_failure`].
pub fn guard(call: impl FnOnce() -> Result<usize>) -> i32 {
    let outcome = catch_unwind(AssertUnwindSafe(|| crate::numbers::int(call()?))).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Failure::Panic(text.unwrap_or("a panic with no message").into()))
    });
    outcome.unwrap_or_else(|failure| {
        LAST.set(Some(failure));
        -1
    })
}

#[uniffi::export]
fn throw_last_failure() -> Result<()> {
    LAST.take().map_or(Ok(()), Err)
}
