//! Model files to tensors.
//!
//! `import` translates a file to a `graph` of `ops`, `rewrite` makes that cheaper, `fusion` hands its signal operators
//! to the native front end, and the `executor` plans and runs it. `sliding` spares it the overlap of windows.
//! `model` does these in order, and is their public face.

mod executor;
mod fusion;
mod graph;
mod import;
mod model;
mod ops;
mod rewrite;
mod sliding;

pub(crate) use fusion::{Features, Lengths};
pub(crate) use graph::volume;
pub use graph::{Cancellation, DataType, Element, FrontEndInfo, Quantization, TensorInfo};
pub(crate) use model::Folder;
pub(crate) use model::FrontEnd;
pub use model::{Inspection, Model, ModelOptions, OperatorTime, Session, TensorView, UnsupportedOperator};
