//! What the two edges to Kotlin share.

pub mod guard;
pub mod handle;
pub mod numbers;
