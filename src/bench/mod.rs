//! The benchmark that the command and the phone share. Times are for one thread.

mod front_end;
#[cfg(feature = "executor")]
mod model;
mod timing;
mod workloads;

pub use front_end::{FrontEndTiming, front_end, front_end_report};
#[cfg(feature = "executor")]
pub use model::model_report;
pub use timing::Timing;
