//! Runs a graph, its loops and its branches.

pub(crate) mod control;
mod evaluate;
mod frame;
mod pool;
mod step;

pub(crate) use evaluate::{Probe, evaluate, probe};
pub(crate) use frame::Frame;
