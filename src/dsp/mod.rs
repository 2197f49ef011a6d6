//! Signal processing stages, and the kernels that compute them.

mod stage;

pub(crate) use stage::*;
