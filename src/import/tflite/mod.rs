//! The tflite format.

use super::{Imported, Source};
use crate::{Result, error::unsupported};

pub(super) fn import(_source: Source) -> Result<Imported> {
    Err(unsupported!("tflite is not built yet"))
}

/// Each operator, with its cargo feature.
#[cfg(test)]
pub(super) fn operators() -> Vec<(&'static str, Option<&'static str>)> {
    Vec::new()
}
