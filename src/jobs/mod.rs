//! Audio to answers.
//!
//! A job takes PCM in chunks. Its `settings` describe a `chain`, which cuts windows, computes features and runs one or
//! more models. Its last step makes the answer: `pipeline` scores classes, `segmenter` finds speech, `enhancer` gives
//! sound, and `embedder` vectors. `scores` is what those steps share. `transcriber` gives text; its models choose
//! their own windows, so it takes only the chain's first steps.
//!
//! `model_recipe` joins the two other wings the other way round: it writes a model's front end as a recipe.

mod chain;
mod embedder;
mod enhancer;
mod model_recipe;
mod pipeline;
mod scores;
mod segmenter;
mod settings;
#[cfg(feature = "transcriber")]
mod transcriber;

pub use chain::Source;
pub use embedder::{Embedder, Embedding};
pub use enhancer::Enhancer;
pub use model_recipe::ModelRecipe;
pub use pipeline::{Event, Pipeline, Prediction, Score};
pub use segmenter::{Segment, Segmenter};
pub use settings::{
    Activation, ChainLink, ContextStart, Detection, Gives, LastWindow, Overlap, PipelineSettings, Pooling,
    Segmentation, StateLink,
};
#[cfg(feature = "transcriber")]
pub use transcriber::{SpeechModel, TimedText, Transcriber, TranscriberSettings, Word};
