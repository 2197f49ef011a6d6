//! Loading a model, and running it.

mod cut;
mod folder;
mod front_end;
mod inspection;
mod load;
mod names;
mod options;
mod problems;
mod session;
mod view;

use std::{fmt, path::Path, sync::Arc};

pub(crate) use folder::Folder;
pub(crate) use front_end::FrontEnd;
pub use inspection::{Inspection, UnsupportedOperator};
use names::Names;
pub use options::ModelOptions;
pub use session::{OperatorTime, Session};
pub use view::TensorView;

use crate::{
    error::Result,
    runtime::{
        graph::{FrontEndInfo, Graph, Tensor, TensorInfo, TensorType},
        rewrite::Branches,
        sliding::{Motion, slide},
    },
};

/// A loaded model: a frozen TensorFlow graph, a TFLite model or an ONNX model.
///
/// It never changes, clones share it, and any number of threads can each run a [`Session`] of it.
///
/// ```
/// # fn main() -> melwright::Result<()> {
/// let model = melwright::Model::from_file("assets/digits_ctc.pb")?;
/// let mut session = model.session();
/// session.set_input_bytes("wav", &std::fs::read("assets/digits.wav")?)?;
/// session.run()?;
/// let digits: &[i64] = session.output("digits")?.values()?;
/// # assert!(!digits.is_empty());
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Model(Arc<Loaded>);

#[derive(Clone)]
struct Loaded {
    graph: Arc<Graph>,
    /// What runs in the place of `graph`, where an input chooses between the two steps of a decoder.
    branches: Option<Branches>,
    inputs: Vec<TensorInfo>,
    rules: Vec<InputRules>,
    outputs: Vec<TensorInfo>,
    input_names: Names,
    output_names: Names,
    front_ends: Vec<FrontEndInfo>,
    variables: Vec<Option<Tensor>>,
    labels: Option<Vec<String>>,
    lost_labels: Option<String>,
    cargo_features: Vec<String>,
    sample_rate: Option<u32>,
    options: ModelOptions,
    folder: Option<Folder>,
}

/// What a session has to know of an input, beyond its [`TensorInfo`].
#[derive(Clone, Copy)]
struct InputRules {
    /// Whether the outputs depend on it.
    needed: bool,
    /// Whether its shape is the file's own, and not one that was worked out.
    declared: bool,
    wav: Option<WavInput>,
}

/// A string input that goes only to `DecodeWav`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WavInput {
    /// The length to which the model cuts or pads the audio.
    pub desired_samples: Option<usize>,
}

impl Model {
    /// Loads a model with its own inputs and outputs. [`ModelOptions`] chooses others.
    ///
    /// The format is told from the contents. If anything is unsupported, one error lists all of it.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        ModelOptions::new().load_file(path)
    }

    /// As [`Model::from_file`], from the file's contents.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        ModelOptions::new().load_bytes(bytes)
    }

    /// The tensors to set before a run.
    pub fn inputs(&self) -> &[TensorInfo] {
        &self.0.inputs
    }

    /// The tensors that a run gives.
    pub fn outputs(&self) -> &[TensorInfo] {
        &self.0.outputs
    }

    /// The signal operators that loading proposes to run as native front ends. A session confirms each for the shapes
    /// of its inputs, and runs the ordinary kernels where it cannot.
    pub fn front_ends(&self) -> &[FrontEndInfo] {
        &self.0.front_ends
    }

    /// The names of the classes, if the model's metadata has them.
    pub fn labels(&self) -> Option<&[String]> {
        self.0.labels.as_deref()
    }

    /// The sample rate that the model expects, if its metadata or its graph states one.
    pub fn sample_rate(&self) -> Option<u32> {
        self.0.sample_rate
    }

    /// New buffers and state, for one caller.
    pub fn session(&self) -> Session {
        Session::new(self.clone())
    }

    /// The file of labels that the metadata names, if the model does not hold it.
    pub(crate) fn lost_labels(&self) -> Option<&str> {
        self.0.lost_labels.as_deref()
    }

    pub(crate) fn cargo_features(&self) -> &[String] {
        &self.0.cargo_features
    }

    pub(crate) fn input_index(&self, name: &str) -> Result<usize> {
        self.0.input_names.find(name)
    }

    pub(crate) fn output_index(&self, name: &str) -> Result<usize> {
        self.0.output_names.find(name)
    }

    /// `None` for a model that was loaded from bytes.
    pub(crate) fn folder(&self) -> Option<&Folder> {
        self.0.folder.as_ref()
    }

    /// The options that it was loaded with, but for the names of its tensors and its signature.
    pub(crate) fn tuning(&self) -> ModelOptions {
        ModelOptions { inputs: Vec::new(), outputs: Vec::new(), signature: None, ..self.0.options.clone() }
    }

    /// This model for windows of `shape` that follow each other by `step` rows along `axis`, if that saves work. Its
    /// input takes only those newest rows. Once it has been fed a whole window that way, each run gives its outputs.
    pub(crate) fn sliding(&self, shape: &[usize], axis: usize, step: usize) -> Option<Self> {
        let [input] = self.inputs() else { return None };
        let window = TensorType::new(input.data_type, shape).ok().filter(|_| self.0.options.fuse)?;
        let graph = Arc::new(slide(&self.0.graph, &window, Motion { axis, step })?);
        let rules = vec![InputRules { declared: false, ..self.0.rules[0] }];
        Some(Self(Arc::new(Loaded { graph, branches: None, rules, ..(*self.0).clone() })))
    }

    /// Whether a session keeps state from one run to the next.
    pub(crate) fn has_variables(&self) -> bool {
        !self.0.variables.is_empty()
    }

    /// `Some` if [`Session::set_samples`] can stand in for a WAV file at this input.
    pub(crate) fn wav_input(&self, index: usize) -> Option<WavInput> {
        self.0.rules[index].wav
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Model")
            .field("inputs", &self.inputs())
            .field("outputs", &self.outputs())
            .finish_non_exhaustive()
    }
}
