//! The files of a speech model's folder, as Optimum exports it or onnx-community publishes it.

use serde_json::Value;

use crate::{
    error::{Error, Result, ensure, invalid},
    json,
    runtime::{Folder, Model, ModelOptions},
    signal::{Argument, Recipe, Spectrogram},
};

pub(super) const CONFIG: &str = "config.json";
pub(super) const EXTRACTOR: &str = "preprocessor_config.json";
/// Where transformers 5 keeps the extractor's settings.
const PROCESSOR: &str = "processor_config.json";
const GRAPH_FOLDERS: [&str; 2] = ["", "onnx/"];
/// Those that an error suggests. Any other name works too.
const USUAL_VARIANTS: [&str; 7] = ["quantized", "int8", "uint8", "fp16", "q4", "q4f16", "bnb4"];

pub(super) struct SpeechFolder<'a> {
    files: Folder,
    /// What the names of its graphs end in, such as `_q4`.
    suffix: String,
    options: &'a ModelOptions,
}

/// A JSON file of the folder. Its keys are the framework's, so those that are not asked for are no error.
pub(super) struct Config {
    pub name: &'static str,
    pub value: Value,
}

/// A model, with the name of its file for errors.
#[derive(Clone)]
pub(super) struct Graph {
    pub name: String,
    pub model: Model,
}

impl Config {
    pub fn optional<T: Argument>(&self, key: &str) -> Result<Option<T>> {
        let given = self.value.get(key).filter(|value| !value.is_null());
        given.map(T::read).transpose().map_err(|error| error.within(key).within(self.name))
    }

    pub fn required<T: Argument>(&self, key: &str) -> Result<T> {
        self.optional(key)?.ok_or_else(|| invalid!("{}: \"{key}\" is missing", self.name))
    }
}

impl<'a> SpeechFolder<'a> {
    pub fn new(files: Folder, variant: Option<&str>, options: &'a ModelOptions) -> Result<Self> {
        let variant = variant.map(|variant| variant.trim_start_matches('_')).filter(|variant| *variant != "fp32");
        let is_word = |variant: &str| !variant.is_empty() && !variant.contains(['/', '\\']);
        ensure!(variant.is_none_or(is_word), "variant must be the end of the models' names, such as \"q4\"");
        Ok(Self { files, suffix: variant.map_or(String::new(), |variant| format!("_{variant}")), options })
    }

    pub fn optional_config(&self, name: &'static str) -> Result<Option<Config>> {
        self.files.has(name).then(|| self.config(name)).transpose()
    }

    pub fn config(&self, name: &'static str) -> Result<Config> {
        let value = json::parse(&self.text(name)?).map_err(|error| error.within(name))?;
        ensure!(value.is_object(), "{name}: this is not a JSON object");
        Ok(Config { name, value })
    }

    pub fn extractor(&self) -> Result<Spectrogram> {
        let name = if !self.files.has(EXTRACTOR) && self.files.has(PROCESSOR) { PROCESSOR } else { EXTRACTOR };
        let recipe = Recipe::from_json(&self.text(name)?);
        recipe.and_then(|recipe| Spectrogram::new(&recipe)).map_err(|error| error.within(name))
    }

    pub fn has_graph(&self, stem: &str) -> bool {
        self.find(stem, &self.suffix).is_some()
    }

    pub fn graph(&self, stem: &str) -> Result<Graph> {
        self.load(stem, self.options)
    }

    /// Only what these outputs need is loaded.
    pub fn part_of_graph(&self, stem: &str, outputs: impl IntoIterator<Item = String>) -> Result<Graph> {
        self.load(stem, &self.options.clone().outputs(outputs))
    }

    fn load(&self, stem: &str, options: &ModelOptions) -> Result<Graph> {
        let name = self.find(stem, &self.suffix).ok_or_else(|| self.missing_graph(stem))?;
        Ok(Graph { model: self.files.model(&name, options)?, name })
    }

    fn text(&self, name: &str) -> Result<String> {
        ensure!(self.files.has(name), "{name} is missing");
        self.files.text(name)
    }

    fn find(&self, stem: &str, suffix: &str) -> Option<String> {
        GRAPH_FOLDERS.iter().map(|folder| format!("{folder}{stem}{suffix}.onnx")).find(|name| self.files.has(name))
    }

    fn missing_graph(&self, stem: &str) -> Error {
        let plain = self.find(stem, "").map(|_| "fp32");
        let others = USUAL_VARIANTS.into_iter().filter(|variant| self.find(stem, &format!("_{variant}")).is_some());
        let variants: Vec<_> = plain.into_iter().chain(others).collect();
        let advice = match variants.is_empty() {
            true => "`optimum-cli export onnx` writes it".to_owned(),
            false => format!("the variants that are there: {}", variants.join(", ")),
        };
        invalid!("{stem}{}.onnx is missing, here and under onnx/; {advice}", self.suffix)
    }
}

impl Graph {
    /// The size that the file states for an axis of an input or an output.
    pub fn size(&self, tensor: &str, axis: usize) -> Option<usize> {
        let info = self.model.inputs().iter().chain(self.model.outputs()).find(|info| info.name == tensor)?;
        *info.shape.as_ref()?.get(axis)?
    }

    /// An error if the file states another size than a setting implies.
    pub fn check_size(&self, (tensor, axis): (&str, usize), wanted: usize, setting: &str) -> Result<()> {
        match self.size(tensor, axis).filter(|size| *size != wanted) {
            Some(size) => Err(invalid!(
                "{}: `{tensor}` has a size of {size} where {setting} gives {wanted}; they are not of one model",
                self.name
            )),
            None => Ok(()),
        }
    }

    pub fn input(&self, name: &str) -> Result<usize> {
        self.model.input_index(name).map_err(|error| error.within(&self.name))
    }

    pub fn output(&self, name: &str) -> Result<usize> {
        self.model.output_index(name).map_err(|error| error.within(&self.name))
    }
}
