//! Plans a list of stages and runs it. A whole clip is a stream that is pushed once and finished, so both have one path.

mod chain;
mod flow;
mod fork;
mod plan;
mod planner;
mod queue;
mod sample;
mod whole;

pub(crate) use plan::{Plan, Workspace};
pub use sample::Sample;
