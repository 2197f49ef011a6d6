//! Audio to answers.
//!
//! A job takes PCM in chunks, cuts windows, computes features and runs a model. `pipeline` scores classes.
//! `model_recipe` joins the two other wings the other way round: it writes a model's front end as a recipe.

mod model_recipe;
mod pipeline;

pub use model_recipe::ModelRecipe;
pub use pipeline::{
    Activation, ContextStart, Detection, LastWindow, Pipeline, PipelineSettings, Pooling, Prediction, Score, StateLink,
};
