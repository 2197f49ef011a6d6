//! Model files to tensors.
//!
//! `import` translates a file to a `graph` of `ops`, `rewrite` makes that cheaper, and the `executor` plans and runs
//! it. `model` does these in order, and is their public face.

mod executor;
mod graph;
mod import;
mod model;
mod ops;
mod rewrite;

pub(crate) use graph::volume;
pub use graph::{DataType, Element, FrontEndInfo, Quantization, TensorInfo};
pub use model::{Inspection, Model, ModelOptions, OperatorTime, Session, TensorView, UnsupportedOperator};
