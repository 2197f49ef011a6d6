//! A pipeline's settings, and their JSON file.

use std::{collections::BTreeMap, path::Path};

use serde_json::{Map, Value};

use super::labels;
use crate::{
    error::Result,
    json,
    runtime::ModelOptions,
    signal::{Argument, AxisOrder, Members, Recipe, argument::expected, check_version, choices},
};

/// The newest version of the settings format.
const VERSION: usize = 1;

choices! {
    /// What precedes the first window as its context.
    ContextStart {
        Zeros = "zeros",
        Wait = "wait",
    }
    /// What finishing does with samples that no window has covered.
    LastWindow {
        Pad = "pad",
        Drop = "drop",
    }
    /// What turns the model's output into scores.
    Activation {
        None = "none",
        Softmax = "softmax",
        Sigmoid = "sigmoid",
    }
    /// What makes one row of scores from an output with a row for each frame.
    Pooling {
        Mean = "mean",
        Max = "max",
        Last = "last",
    }
}

/// A struct of public fields with defaults, read from and written to a JSON object of the same names.
macro_rules! settings {
    ($(#[$doc:meta])* $type:ident $(also $extra:literal)? {
        $($(#[$field_doc:meta])* $field:ident: $field_type:ty = $default:expr,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct $type {
            $($(#[$field_doc])* pub $field: $field_type,)*
        }

        impl Default for $type {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl Argument for $type {
            fn read(value: &Value) -> Result<Self> {
                let members = Members::of(value, &[$(stringify!($field),)* $($extra)?])?;
                Ok(Self { $($field: members.optional(stringify!($field))?.unwrap_or($default),)* })
            }

            fn write(&self) -> Value {
                let (mut object, default) = (Map::new(), Self::default());
                $(if self.$field != default.$field {
                    object.insert(stringify!($field).into(), self.$field.write());
                })*
                object.into()
            }
        }
    };
}

settings! {
    /// How a [`Pipeline`](crate::Pipeline) feeds a model and reads its output. What is left at `None` is inferred from
    /// the model. Lengths are in samples at `sample_rate`.
    PipelineSettings also "version" {
        /// The rate that the model was trained on, in hertz.
        sample_rate: Option<u32> = None,
        /// The input that takes the audio: a WAV string, a waveform or features.
        input: Option<String> = None,
        /// Computes the input from each window.
        recipe: Option<Recipe> = None,
        /// Needed where the input's shape fits both orders.
        axis_order: Option<AxisOrder> = None,
        /// The length of a window, without its context. A model that takes any length gets the whole recording.
        window: Option<usize> = None,
        /// From one window's start to the next: half a window, or a whole one for a model with state or context.
        hop: Option<usize> = None,
        /// How many samples from before each window the model also gets.
        context: usize = 0,
        /// Whether the first context is zeros, or the first real samples.
        context_start: ContextStart = ContextStart::Zeros,
        /// Whether the last, partial window is padded with zeros or dropped.
        last_window: LastWindow = LastWindow::Pad,
        /// Outputs that are fed back to inputs. A pair that only one output fits is inferred.
        state: Vec<StateLink> = Vec::new(),
        /// Inputs with fixed values, such as a sample rate.
        constants: BTreeMap<String, Vec<f64>> = BTreeMap::new(),
        /// An input that is told how many samples of each window are real, or with a recipe how many frames.
        length_input: Option<String> = None,
        /// The output that is scored.
        output: Option<String> = None,
        /// Applied along the classes, after dequantising.
        activation: Activation = Activation::None,
        /// Applied after the activation.
        pooling: Pooling = Pooling::Mean,
        /// A name for each class. Without any, the model's own or else the classes' numbers are used.
        labels: Option<Vec<String>> = None,
        /// How many of the best classes a prediction lists.
        top: usize = 3,
        /// Turns scores into events.
        detection: Option<Detection> = None,
    }
}

settings! {
    /// An output that the next run gets as an input. It starts as zeros.
    StateLink {
        /// The output's name.
        output: String = String::new(),
        /// The input's name.
        input: String = String::new(),
        /// The first state's shape, where the input's own with 1 for each open axis is not right.
        shape: Option<Vec<usize>> = None,
    }
}

settings! {
    /// When a score counts as an event. A class fires once, and again only after its score has fallen below the threshold.
    Detection {
        /// The smoothed score at which a class fires.
        threshold: f32 = 0.5,
        /// How many of the latest windows are averaged.
        smoothing: usize = 1,
        /// Seconds after an event in which nothing fires.
        quiet_time: f64 = 1.0,
        /// Labels that never fire, such as silence.
        ignore: Vec<String> = Vec::new(),
    }
}

impl StateLink {
    /// Feeds this output back to this input.
    pub fn new(output: impl Into<String>, input: impl Into<String>) -> Self {
        Self { output: output.into(), input: input.into(), shape: None }
    }
}

/// Each value is a number or a flat list of them.
impl Argument for BTreeMap<String, Vec<f64>> {
    fn read(value: &Value) -> Result<Self> {
        let numbers =
            |value: &Value| if value.is_array() { Vec::read(value) } else { f64::read(value).map(|one| vec![one]) };
        let object = value.as_object().ok_or_else(|| expected("an object of input names and numbers", value))?;
        object
            .iter()
            .map(|(name, value)| Ok((name.clone(), numbers(value).map_err(|error| error.within(name))?)))
            .collect()
    }

    fn write(&self) -> Value {
        Value::Object(self.iter().map(|(name, numbers)| (name.clone(), numbers.write())).collect())
    }
}

impl PipelineSettings {
    /// Reads the JSON text of settings.
    pub fn from_json(text: &str) -> Result<Self> {
        let value = json::parse(text)?;
        check_version(&value, VERSION)?;
        Self::read(&value)
    }

    /// Reads a JSON file of settings.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        json::read_text(path).and_then(|text| Self::from_json(&text)).map_err(|error| error.within(path.display()))
    }

    /// The JSON text, with a line for each setting that is not at its default.
    pub fn to_json(&self) -> String {
        let members = self.write().as_object().cloned().into_iter().flatten();
        let lines: String = members.map(|(name, value)| format!(",\n  \"{name}\": {value}")).collect();
        format!("{{\n  \"version\": {VERSION}{lines}\n}}\n")
    }

    /// Takes the labels from a text: one on each line, a CSV table whose header is like `index,mid,display_name`, or a
    /// `config.json` with `id2label`. Blank lines, and spaces around a label, do not count.
    pub fn set_labels_from_text(&mut self, text: &str) -> Result<()> {
        self.labels = Some(labels::parse(text)?);
        Ok(())
    }

    /// As [`set_labels_from_text`](Self::set_labels_from_text), from a UTF-8 file.
    pub fn set_labels_from_file(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        json::read_text(path)
            .and_then(|text| self.set_labels_from_text(&text))
            .map_err(|error| error.within(path.display()))
    }

    /// Options that load a model with just the tensors named here, for when `input` or `output` lies inside its graph.
    pub fn model_options(&self) -> ModelOptions {
        let mut options = ModelOptions::new();
        if let Some(input) = &self.input {
            let state = self.state.iter().map(|link| &link.input);
            options =
                options.inputs([input].into_iter().chain(state).chain(self.constants.keys()).chain(&self.length_input));
        }
        if let Some(output) = &self.output {
            options = options.outputs([output].into_iter().chain(self.state.iter().map(|link| &link.output)));
        }
        options
    }
}
