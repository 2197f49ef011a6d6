//! How one model of a chain is fed.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{PipelineSettings, settings};
use crate::{
    error::{Result, ensure},
    runtime::{Folder, Model, ModelOptions},
    signal::{Argument, AxisOrder, Recipe, argument::expected, choices},
};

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
    /// What a model's output is to the sound that it took. All but samples go with a recipe that begins with an STFT.
    Gives {
        Samples = "samples",
        Spectrum = "spectrum",
        Mask = "mask",
        ComplexMask = "complex_mask",
        Magnitude = "magnitude",
    }
}

settings! {
    /// A model that runs before the last one. Its settings mean what they do in [`PipelineSettings`].
    ///
    /// The next model gets its output as frames along the last axis; or, where it `gives` a spectrum or a mask, the
    /// samples of each frame.
    ChainLink {
        /// Its file's name, beside the last model.
        model: String = String::new(),
        /// The input that takes the audio, or the frames of the model before.
        input: Option<String> = None,
        /// Computes the first model's input.
        recipe: Option<Recipe> = None,
        /// Whether windows are cut from the recipe's frames.
        continuous: bool = false,
        /// Multiplies each value before the model gets it.
        scale: f32 = 1.0,
        /// Is added after the scale.
        offset: f32 = 0.0,
        /// Needed where the input's shape fits both orders.
        axis_order: Option<AxisOrder> = None,
        /// The length of a window, without its context.
        window: Option<usize> = None,
        /// From one window's start to the next.
        hop: Option<usize> = None,
        /// How much from before each window the model also gets.
        context: usize = 0,
        /// Whether the first context is zeros.
        context_start: ContextStart = ContextStart::Zeros,
        /// Outputs that are fed back to inputs.
        state: Vec<StateLink> = Vec::new(),
        /// Inputs with fixed values.
        constants: BTreeMap<String, Vec<f64>> = BTreeMap::new(),
        /// An input that is told how much of each window is real.
        length_input: Option<String> = None,
        /// The output that is handed on.
        output: Option<String> = None,
        /// What that output is, in a chain that gives sound.
        gives: Option<Gives> = None,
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

/// The last model's settings stand in [`PipelineSettings`] itself.
macro_rules! shared_with_last_link {
    ($($field:ident),*) => {
        impl PipelineSettings {
            pub(in crate::jobs) fn last_link(&self) -> ChainLink {
                ChainLink { model: String::new(), $($field: Clone::clone(&self.$field),)* }
            }

            pub(in crate::jobs) fn set_last_link(&mut self, link: ChainLink) {
                $(self.$field = link.$field;)*
            }
        }
    };
}

shared_with_last_link! {
    input, recipe, continuous, scale, offset, axis_order, window, hop, context, context_start, state, constants,
    length_input, output, gives
}

impl StateLink {
    /// Feeds this output back to this input.
    pub fn new(output: impl Into<String>, input: impl Into<String>) -> Self {
        Self { output: output.into(), input: input.into(), shape: None }
    }
}

impl ChainLink {
    /// The model of this file name, with everything else left to be inferred.
    pub fn new(model: impl Into<String>) -> Self {
        Self { model: model.into(), ..Self::default() }
    }

    /// A window with its context.
    pub(in crate::jobs) fn span(&self) -> Option<usize> {
        self.window.map(|window| window.saturating_add(self.context))
    }

    /// What it gives, if that changes the spectrum that it took.
    pub(in crate::jobs) fn spectral(&self) -> Option<Gives> {
        self.gives.filter(|gives| *gives != Gives::Samples)
    }

    pub(super) fn naming_tensors(&self, mut options: ModelOptions) -> ModelOptions {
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

    pub(in crate::jobs) fn load_from(&self, folder: &Folder, options: ModelOptions) -> Result<Model> {
        let name = &self.model;
        ensure!(!name.is_empty(), "each entry needs a \"model\"");
        ensure!(folder.has(name), "no {name} lies beside {}; put it there, or change its name here", folder.name);
        self.load(options, &|options| folder.model(name, options))
    }

    /// The model with its own inputs and outputs, from which state is inferred, unless a named tensor lies within it.
    pub(super) fn load(&self, options: ModelOptions, load: &dyn Fn(&ModelOptions) -> Result<Model>) -> Result<Model> {
        let has_input = |model: &Model| self.input.as_ref().is_none_or(|name| model.input_index(name).is_ok());
        let has_output = |model: &Model| self.output.as_ref().is_none_or(|name| model.output_index(name).is_ok());
        match load(&options) {
            Ok(model) if has_input(&model) && has_output(&model) => Ok(model),
            Ok(model) => {
                let setting = if has_input(&model) { "output" } else { "input" };
                let or_state = if self.state.is_empty() { "" } else { " or state" };
                load(&self.naming_tensors(options)).map_err(|error| error.within(format_args!("{setting}{or_state}")))
            }
            Err(error) if self.input.is_none() && self.output.is_none() => Err(error),
            Err(_) => load(&self.naming_tensors(options)),
        }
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
