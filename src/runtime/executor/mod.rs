//! Runs a graph, its loops and its branches, and follows one without data.
//!
//! There are two ways to follow it. `sizes` proves what holds for every input. A `probe` tries one guessed size, and
//! may only find element types, which do not depend on sizes, and candidates for a rewrite that is confirmed later.

pub(crate) mod control;
mod evaluate;
mod frame;
mod guess;
mod pool;
mod probe;
pub(crate) mod sizes;
mod step;

pub(crate) use evaluate::{evaluate, prepare, slots_of};
pub(crate) use frame::Frame;
pub(crate) use guess::{Declared, Guess};
pub(crate) use probe::{Probe, probe};
