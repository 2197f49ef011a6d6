//! Model files to the intermediate form. Each format only translates.

pub(crate) mod beside;
mod contents;
#[cfg(all(test, feature = "graphdef", feature = "tflite", feature = "onnx"))]
mod docs;
mod emit;
#[cfg(feature = "graphdef")]
mod graphdef;
#[cfg(any(feature = "graphdef", feature = "tflite"))]
mod microfrontend;
#[cfg(feature = "onnx")]
mod onnx;
#[cfg(any(feature = "graphdef", feature = "onnx"))]
mod protobuf;
mod table;
#[cfg(feature = "tflite")]
mod tflite;
mod widen;

pub(crate) use contents::{Contents, MAX_FILE_BYTES};
#[cfg(test)]
use table::listing;
#[allow(unused_imports, reason = "each format uses some of them")]
pub(crate) use table::{Entry, Refused, begin_node, operators, refuse, refuse_input, require};

use crate::{
    error::{Result, invalid, unsupported},
    runtime::graph::{DataType, Graph, Quantization, Tensor, ValueId},
};

/// Gives the contents of the file of a name.
pub(crate) type Opener<'a> = &'a dyn Fn(&str) -> Result<Contents>;

/// A model file.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub bytes: &'a [u8],
    /// What `bytes` lie in, unless they are borrowed.
    pub contents: &'a Contents,
    /// Opens a file of weights beside the model, if it came from a folder.
    pub open: Option<Opener<'a>>,
    pub fed: Fed<'a>,
    /// Which of a TFLite file's signatures to run, if not its first subgraph.
    pub signature: Option<&'a str>,
}

/// The names of the tensors that the caller feeds. No translation may build on what the file has for them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Fed<'a>(pub &'a [String]);

impl Fed<'_> {
    /// With or without `:0` on either side.
    #[cfg(any(feature = "graphdef", feature = "onnx"))]
    fn contains(self, name: &str) -> bool {
        let bare = |name| str::strip_suffix(name, ":0").unwrap_or(name);
        self.0.iter().any(|fed| bare(fed) == bare(name))
    }
}

/// A whole model, before anything is pruned.
#[derive(Default)]
pub(crate) struct Imported {
    /// Its inputs and outputs are those to use when the caller names none. Each is among `tensors`.
    pub graph: Graph,
    /// What can be fed and fetched. Two names may share a value only if feeding one should feed the other.
    pub tensors: Vec<Named>,
    /// The first value of each variable, unless `initializer` gives it one.
    pub variables: Vec<Option<Tensor>>,
    /// Runs once at load, to set variables. It has no inputs.
    pub initializer: Option<Graph>,
    pub signatures: Vec<String>,
    pub labels: Option<Vec<String>>,
    /// The file that should have held the labels.
    pub lost_labels: Option<String>,
    pub sample_rate: Option<u32>,
}

/// A tensor's name, and what the file declares of it. An input's declared sizes are enforced.
#[derive(Clone, Debug)]
pub(crate) struct Named {
    pub name: String,
    pub value: ValueId,
    pub dtype: Option<DataType>,
    pub shape: Option<Vec<Option<usize>>>,
    pub quantization: Option<Quantization>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    GraphDef,
    TfLite,
    Onnx,
}

const FREEZE: &str = "freeze it into one binary .pb file first, with `convert_variables_to_constants_v2` in \
                      TensorFlow 2 or `freeze_graph` in TensorFlow 1, or convert it to .tflite";

pub(crate) fn saved_model() -> crate::error::Error {
    unsupported!("this is a SavedModel, whose weights lie in other files; {FREEZE}")
}

impl Format {
    /// Tells the format from the first bytes, or names what the file is instead.
    pub(crate) fn of(bytes: &[u8]) -> Result<Self> {
        let head = String::from_utf8_lossy(&bytes[..bytes.len().min(4096)]);
        let mut lines = head.lines().map(|line| line.trim_start_matches('\u{feff}').trim());
        let first_word = lines
            .find(|line| !line.is_empty() && !line.starts_with('#'))
            .and_then(|line| line.split_once(['{', ':']).map(|(word, _)| word.trim_end()));
        match bytes {
            [] => Err(invalid!("the file is empty")),
            [_, _, _, _, b'T', b'F', b'L', b'3', ..] => Ok(Self::TfLite),
            [0x08, 0x01, 0x12, ..] => Err(saved_model()),
            _ if first_word == Some("saved_model_schema_version") => Err(saved_model()),
            _ if matches!(first_word, Some("node" | "versions" | "library")) => Err(unsupported!(
                "this is a GraphDef in text form; write it in binary, with `tf.io.write_graph(…, as_text=False)`"
            )),
            [0x08, ..] => Ok(Self::Onnx),
            [0x0a | 0x12 | 0x22, ..] => Ok(Self::GraphDef),
            [0x89, b'H', b'D', b'F', ..] => Err(unsupported!("this is a Keras HDF5 file; {FREEZE}")),
            [b'P', b'K', 3, 4, ..] => Err(unsupported!(
                "this is a zip archive, as Keras and PyTorch save; export the model as .tflite, .onnx or a frozen .pb"
            )),
            _ if head.starts_with("version https://git-lfs") => {
                Err(invalid!("this is a Git LFS pointer, not the model; run `git lfs pull`"))
            }
            _ => Err(invalid!("this is not a frozen TensorFlow graph (.pb), a TFLite model or an ONNX model")),
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::GraphDef => "TensorFlow GraphDef",
            Self::TfLite => "TFLite",
            Self::Onnx => "ONNX",
        }
    }

    pub(crate) fn feature(self) -> &'static str {
        match self {
            Self::GraphDef => "graphdef",
            Self::TfLite => "tflite",
            Self::Onnx => "onnx",
        }
    }

    #[cfg_attr(not(any(feature = "graphdef", feature = "tflite", feature = "onnx")), allow(unused_variables))]
    pub(crate) fn import(self, source: Source) -> Result<Imported> {
        if let Some(name) = source.signature.filter(|_| self != Self::TfLite) {
            return Err(invalid!("the signature `{name}` is asked for, but only TFLite files have signatures"));
        }
        match self {
            #[cfg(feature = "graphdef")]
            Self::GraphDef => graphdef::import(source),
            #[cfg(feature = "tflite")]
            Self::TfLite => tflite::import(source),
            #[cfg(feature = "onnx")]
            Self::Onnx => onnx::import(source),
            #[allow(unreachable_patterns)]
            _ => {
                Err(crate::error::missing_feature(self.feature())
                    .within(format_args!("this is a {} model", self.name())))
            }
        }
    }
}
