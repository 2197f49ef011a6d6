//! The one error type.

use std::{fmt, io};

/// A result whose error is melwright's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whose problem an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is wrong: a damaged file, an unknown name, a shape that does not fit.
    Invalid,
    /// The input is valid, but this build of melwright cannot compute it.
    Unsupported,
    /// The input is past one of the stated limits.
    Limit,
    /// A file could not be read or written.
    Io,
    /// The caller stopped the work, through a `Cancellation`.
    Cancelled,
}

/// What went wrong, with a message that names the cause and, where there is one, the way round it.
#[derive(Clone)]
pub struct Error {
    /// Behind one pointer, so that most results fit in registers, and each `?` is a few instructions.
    details: Box<Details>,
}

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: Box<str>,
}

impl Error {
    /// Whose problem this is.
    pub fn kind(&self) -> ErrorKind {
        self.details.kind
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: fmt::Arguments<'_>) -> Self {
        Self { details: Box::new(Details { kind, message: fmt::format(message).into() }) }
    }

    /// Puts the place where the error arose (a file, a step, a node) before its message.
    pub(crate) fn within(self, place: impl fmt::Display) -> Self {
        self.after(&place)
    }

    #[cold]
    fn after(self, place: &dyn fmt::Display) -> Self {
        Self::new(self.kind(), format_args!("{place}: {self}"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Error")
            .field("kind", &self.details.kind)
            .field("message", &self.details.message)
            .finish()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.details.message)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(ErrorKind::Io, format_args!("{error}"))
    }
}

/// An [`ErrorKind::Invalid`] error from a format string.
macro_rules! invalid {
    ($($words:tt)*) => { $crate::error::Error::new($crate::error::ErrorKind::Invalid, format_args!($($words)*)) };
}

/// An [`ErrorKind::Unsupported`] error from a format string.
macro_rules! unsupported {
    ($($words:tt)*) => { $crate::error::Error::new($crate::error::ErrorKind::Unsupported, format_args!($($words)*)) };
}

/// An [`ErrorKind::Limit`] error from a format string.
macro_rules! over_limit {
    ($($words:tt)*) => { $crate::error::Error::new($crate::error::ErrorKind::Limit, format_args!($($words)*)) };
}

/// Returns an [`ErrorKind::Invalid`] error unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($words:tt)*) => {
        match $condition {
            true => {}
            false => return Err($crate::error::invalid!($($words)*)),
        }
    };
}

pub(crate) use {ensure, invalid, over_limit, unsupported};

pub(crate) fn missing_feature(feature: &str) -> Error {
    unsupported!("this build of melwright lacks the cargo feature `{feature}`")
}

/// The known names most like a mistyped one, best first.
pub(crate) fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>, count: usize) -> Vec<&'a str> {
    // The comparison is quadratic, and the names come from users' files.
    let shorten = |name: &str| name.chars().take(200).collect::<String>().to_lowercase();
    let typed = shorten(typed);
    let likeness = |name: &str| {
        let name = shorten(name);
        strsim::normalized_damerau_levenshtein(&typed, &name) + 0.5 * f64::from(u8::from(name.contains(&typed)))
    };
    let mut scored: Vec<_> = known.into_iter().map(|name| (likeness(name), name)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(count).map(|(_, name)| name).collect()
}
