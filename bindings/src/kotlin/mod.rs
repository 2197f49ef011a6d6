//! What the two edges to Kotlin share.

pub mod guard;
pub mod handle;
#[cfg(feature = "executor")]
pub mod job;
pub mod numbers;
