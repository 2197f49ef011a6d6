//! Audio to answers.
//!
//! A job takes PCM in chunks, cuts windows, computes features and runs a model. `pipeline` scores classes.

mod pipeline;

pub use pipeline::{
    Activation, ContextStart, Detection, LastWindow, Pipeline, PipelineSettings, Pooling, Prediction, Score, StateLink,
};
