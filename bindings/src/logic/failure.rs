//! Errors on their way to another language.

use std::fmt;

use melwright::ErrorKind;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// melwright's kinds of error, and those that only a foreign caller can meet.
#[derive(Debug)]
pub enum Failure {
    Invalid(String),
    Unsupported(String),
    Limit(String),
    Io(String),
    Cancelled(String),
    /// The object is closed, or another thread is using it.
    State(String),
    Panic(String),
}

impl Failure {
    pub fn out_of_memory(values: usize) -> Self {
        Self::Limit(format!("{values} values are past the limit of this process's memory"))
    }

    #[cfg(not(all(feature = "transcriber", feature = "bench", feature = "verify")))]
    pub fn lacking(feature: &str) -> Self {
        let artifact = if matches!(feature, "executor" | "transcriber") { "melwright" } else { "melwright-bench" };
        Self::Unsupported(format!(
            "this library was built without the cargo feature `{feature}`: depend on `{artifact}`, or add the feature \
             to `bindings/build --features`"
        ))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Failure::*;
        let (Invalid(message) | Unsupported(message) | Limit(message) | Io(message) | Cancelled(message)
        | State(message) | Panic(message)) = self;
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
            ErrorKind::Cancelled => Self::Cancelled,
            _ => Self::Invalid,
        };
        variant(error.to_string())
    }
}
