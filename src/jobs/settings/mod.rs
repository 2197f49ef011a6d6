//! The settings of every job, and their JSON file.

mod classes;
mod declare;
mod labels;
mod link;
mod manifest;
mod presets;
mod sound;
mod unused;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

pub use classes::{Activation, Detection, Pooling};
use declare::settings;
pub use link::{ChainLink, ContextStart, Gives, LastWindow, StateLink};
pub use sound::{Overlap, Segmentation};
pub(super) use unused::Job;

use crate::{
    error::Result,
    json, limits,
    runtime::{Folder, Model, ModelOptions},
    signal::{Argument, AxisOrder, Recipe, Stage, check_version},
};

/// The newest version of the settings format.
const VERSION: usize = 1;
const MOST_EARLIER_MODELS: usize = 8;
const MOST_HEADS: usize = 64;

settings! {
    /// How a job feeds a model and reads its output. What is left at `None` is inferred from the model.
    ///
    /// `window`, `hop` and `context` count samples at `sample_rate`; with `continuous` or `before`, they count frames.
    PipelineSettings also "version" {
        /// The rate that the model was trained on, in hertz.
        sample_rate: Option<u32> = None,
        /// Models that run before this one, in order. Each takes what the one before it gives.
        before: Vec<ChainLink> = Vec::new(),
        /// The input that takes the audio: a WAV string, a waveform or features.
        input: Option<String> = None,
        /// Computes the input from each window.
        recipe: Option<Recipe> = None,
        /// Whether the recipe runs over the whole recording, and windows are cut from its frames.
        continuous: bool = false,
        /// Multiplies each value before the model gets it.
        scale: f32 = 1.0,
        /// Is added after the scale.
        offset: f32 = 0.0,
        /// Needed where the input's shape fits both orders.
        axis_order: Option<AxisOrder> = None,
        /// The length of a window, without its context. A model that takes any length gets the whole recording.
        window: Option<usize> = None,
        /// From one window's start to the next: half a window, or a whole one for a model with state or context.
        hop: Option<usize> = None,
        /// How much from before each window the model also gets.
        context: usize = 0,
        /// Whether the first context is zeros, or the first real samples.
        context_start: ContextStart = ContextStart::Zeros,
        /// Whether the last, partial window is padded with zeros or dropped.
        last_window: LastWindow = LastWindow::Pad,
        /// Samples of silence that run before the recording, so that long windows are full when it begins.
        silence_before: usize = 0,
        /// Samples of silence that run after it, for a model that answers late.
        silence_after: usize = 0,
        /// Outputs that are fed back to inputs. A pair that only one output fits is inferred.
        state: Vec<StateLink> = Vec::new(),
        /// Inputs with fixed values, such as a sample rate.
        constants: BTreeMap<String, Vec<f64>> = BTreeMap::new(),
        /// An input that is told how many samples of each window are real, or with a recipe how many frames.
        length_input: Option<String> = None,
        /// The output that the job reads.
        output: Option<String> = None,
        /// More models, by their file names beside this one, that get its windows. Their classes follow its own.
        heads: Vec<String> = Vec::new(),
        /// Applied along the classes, after dequantising.
        activation: Activation = Activation::None,
        /// Applied after the activation.
        pooling: Pooling = Pooling::Mean,
        /// How many classes the model must have.
        classes: Option<usize> = None,
        /// A name for each class. Without any, the model's own or else the classes' numbers are used.
        labels: Option<Vec<String>> = None,
        /// A file beside the model that gives the labels, where neither the settings nor the model do.
        labels_file: Option<String> = None,
        /// Whether a wake word's manifest beside the model gives the `labels` and `detection` that are left out here.
        manifest: bool = false,
        /// How many of the best classes a prediction lists.
        top: usize = 3,
        /// The least score of a class that a prediction lists.
        min_score: Option<f32> = None,
        /// The only labels that are listed or detected.
        allow: Option<Vec<String>> = None,
        /// Labels that are neither listed nor detected.
        deny: Vec<String> = Vec::new(),
        /// Turns scores into events.
        detection: Option<Detection> = None,
        /// How a [`Segmenter`](crate::Segmenter) turns scores into stretches of speech.
        segments: Segmentation = Segmentation::default(),
        /// What the output is to an [`Enhancer`](crate::Enhancer).
        gives: Option<Gives> = None,
        /// How an enhancer joins the samples of windows that overlap.
        overlap: Overlap = Overlap::Crossfade,
        /// By how many samples the model's own sound is late. An enhancer takes that back.
        latency: usize = 0,
        /// Whether an [`Embedder`](crate::Embedder) scales each vector to a length of 1.
        normalize: bool = false,
    }
}

impl PipelineSettings {
    /// Reads the JSON text of settings, or of a microWakeWord manifest.
    pub fn from_json(text: &str) -> Result<Self> {
        let value = json::parse(text)?;
        if manifest::is_manifest(&value) {
            return manifest::Manifest::read(&value)?.into_settings();
        }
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
        self.last_link().naming_tensors(ModelOptions::new())
    }

    /// Loads the model that these settings are for, whether `input` and `output` are its own or lie inside its graph.
    pub fn load_model(&self, path: impl AsRef<Path>) -> Result<Model> {
        self.last_link().load(ModelOptions::new(), &|options| options.load_file(&path))
    }

    /// The cargo features, in alphabetical order, that a build needs for the recipes and for the models under `before`
    /// and `heads`, which lie beside this file. The last model's own are in its [`Inspection`](crate::Inspection).
    pub fn cargo_features(&self, beside: impl AsRef<Path>) -> Result<Vec<String>> {
        self.check_model_count()?;
        let recipes = self.before.iter().map(|link| &link.recipe).chain([&self.recipe]).flatten();
        let stages = recipes.flat_map(|recipe| &recipe.lowered().stages);
        let mut features: BTreeSet<_> = stages.flat_map(Stage::cargo_features).map(String::from).collect();
        let folder = Folder::of_file(beside.as_ref())?;
        for link in self.before.iter().cloned().chain(self.heads.iter().map(ChainLink::new)) {
            features.extend(link.load_from(&folder, ModelOptions::new())?.cargo_features().iter().cloned());
        }
        Ok(features.into_iter().collect())
    }

    pub(super) fn check_model_count(&self) -> Result<()> {
        limits::check("the number of models under \"before\"", self.before.len(), MOST_EARLIER_MODELS)?;
        limits::check("the number of heads", self.heads.len(), MOST_HEADS)
    }

    /// Fills in what `labels_file` and `manifest` leave to files beside the model.
    pub(super) fn read_files_beside(&mut self, model: &Model, notes: &mut Vec<String>) -> Result<()> {
        if std::mem::take(&mut self.manifest) {
            manifest::fill_in(self, model, notes).map_err(|error| error.within("manifest"))?;
        }
        let name = self.labels_file.take();
        if self.labels.is_some() || model.labels().is_some() {
            return Ok(());
        }
        let Some((folder, name)) = model.folder().zip(name.as_ref()).filter(|(folder, name)| folder.has(name)) else {
            let missing = name.map(|name| format!("no {name} lies beside the model"));
            let lost = model.lost_labels().map(|file| format!("the model's labels, `{file}`, are cut off or removed"));
            notes.extend(lost.or(missing).map(|cause| format!("{cause}, so classes go by their numbers")));
            return Ok(());
        };
        let labelled = folder.text(name).and_then(|text| self.set_labels_from_text(&text));
        labelled.map_err(|error| error.within("labels_file"))
    }
}
