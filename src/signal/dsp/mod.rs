//! Signal processing stages, the tables that define them, and the kernels that compute them.

mod branches;
pub(crate) mod clip;
pub(crate) mod design;
mod framing;
pub(crate) mod inverse_stft;
pub(crate) mod micro;
pub(crate) mod music;
pub(crate) mod rows;
mod shape;
mod stage;
pub(crate) mod steps;
pub(crate) mod tensorflow;

pub(crate) use branches::{Branches, Length, Resampled, Rounding};
pub use shape::FeatureKind;
pub(crate) use shape::Shape;
pub(crate) use stage::*;
