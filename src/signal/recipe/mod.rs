//! Recipes: calls copied from training code, lowered to stages.

pub(crate) mod argument;
pub mod calls;
pub(crate) mod declare;
#[cfg(feature = "executor")]
mod from_stages;
#[cfg(test)]
mod kotlin;
mod lowering;
mod preprocessor_config;
mod presets;
mod slips;
#[cfg(test)]
mod snapshots;

use std::{fmt, path::Path, sync::Arc};

pub(crate) use argument::{Argument, Declared, Members};
use declare::Call;
pub(crate) use declare::{arguments, calls, choices, key};
#[cfg(feature = "executor")]
pub(crate) use from_stages::{frame_calls, stft_calls};
pub(crate) use lowering::Lowering;
use serde_json::Value;

use crate::{
    error::{Result, ensure, invalid, unsupported},
    json, limits,
};

/// The newest version of the recipe format.
const VERSION: usize = 1;

/// One call with its arguments. Every builder in [`calls`] converts to it.
#[derive(Clone)]
pub struct Step {
    pub(crate) call: &'static Call,
    /// An object, which a filter bank can make large.
    pub(crate) arguments: Arc<Value>,
}

impl Argument for Step {
    fn read(value: &Value) -> Result<Self> {
        let mut arguments =
            value.as_object().ok_or_else(|| argument::expected("an object with a \"call\"", value))?.clone();
        let name = arguments.shift_remove("call").ok_or_else(|| invalid!("\"call\" is missing"))?;
        let name = String::read(&name).map_err(|error| error.within("call"))?;
        let call = calls::all().find(|call| call.name == name).ok_or_else(|| {
            let known: Vec<_> = calls::all().map(|call| call.name).collect();
            argument::unknown("call", &name, &known)
        })?;
        Ok(Self { call, arguments: Arc::new(arguments.into()) })
    }

    fn write(&self) -> Value {
        let name = ("call".to_owned(), Value::from(self.call.name));
        Value::Object([name].into_iter().chain(self.arguments.as_object().cloned().into_iter().flatten()).collect())
    }
}

impl fmt::Debug for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.write())
    }
}

impl PartialEq for Step {
    fn eq(&self, other: &Self) -> bool {
        self.call.name == other.call.name && self.arguments == other.arguments
    }
}

/// Which features to compute: the calls of the training code, in order. It is checked when made, and cheap to clone.
///
/// ```
/// use melwright::{Recipe, calls::{plain, tf}};
///
/// let typed = Recipe::builder(16_000)
///     .then(tf::Stft::new(2048, 512).periodic(false).pad_end(true))
///     .then(plain::Abs::new())
///     .build()?;
/// let stored = Recipe::from_json(r#"{"sample_rate": 16000, "steps": [
///     {"call": "tf.signal.stft", "frame_length": 2048, "frame_step": 512, "periodic": false, "pad_end": true},
///     {"call": "abs"}]}"#)?;
/// assert_eq!(typed, stored);
/// # Ok::<(), melwright::Error>(())
/// ```
#[derive(Clone)]
pub struct Recipe(Arc<Checked>);

struct Checked {
    written: RecipeBuilder,
    lowered: Lowering,
}

/// A [`Recipe`] in the making, from [`Recipe::builder`].
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct RecipeBuilder {
    pub(crate) sample_rate: u32,
    pub(crate) steps: Vec<Step>,
}

impl RecipeBuilder {
    /// Adds a call after the others.
    pub fn then(mut self, step: impl Into<Step>) -> Self {
        self.steps.push(step.into());
        self
    }

    /// Checks every call. An error names the step and the argument.
    pub fn build(self) -> Result<Recipe> {
        lowering::size("sample_rate", self.sample_rate as usize, limits::SAMPLE_RATE)?;
        let mut lowered = Lowering::new();
        lowered.steps(&self.steps)?;
        Ok(Recipe(Arc::new(Checked { written: self, lowered })))
    }
}

impl Recipe {
    /// Starts a recipe for audio at this rate, in hertz.
    pub fn builder(sample_rate: u32) -> RecipeBuilder {
        RecipeBuilder { sample_rate, steps: Vec::new() }
    }

    /// Reads a recipe's JSON text, or that of a Hugging Face `preprocessor_config.json`.
    pub fn from_json(text: &str) -> Result<Self> {
        Self::read_object(&json::parse(text)?)
    }

    /// Reads a recipe's JSON file, or a Hugging Face `preprocessor_config.json`.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        json::read_text(path).and_then(|text| Self::from_json(&text)).map_err(|error| error.within(path.display()))
    }

    /// The recipe of a well-known model. A preset's steps never change.
    pub fn preset(name: &str) -> Result<Self> {
        let found = presets::ALL.iter().find(|preset| preset.name == name);
        let known = || Self::presets().map(|(name, _)| name).collect::<Vec<_>>();
        Self::from_json(found.ok_or_else(|| argument::unknown("preset", name, &known()))?.json)
    }

    /// The name of each preset, and a line about it.
    pub fn presets() -> impl Iterator<Item = (&'static str, &'static str)> {
        presets::ALL.iter().map(|preset| (preset.name, preset.summary))
    }

    /// The rate that the first step expects, in hertz.
    pub fn sample_rate(&self) -> u32 {
        self.0.written.sample_rate
    }

    /// The JSON text, with one line for each step.
    pub fn to_json(&self) -> String {
        let step_text = |step: &Step| {
            let members = step.arguments.as_object().into_iter().flatten();
            let members: String = members.map(|(name, value)| format!(", {}: {value}", Value::from(&**name))).collect();
            format!("\n  {{\"call\": \"{}\"{members}}}", step.call.name)
        };
        let steps: Vec<_> = self.0.written.steps.iter().map(step_text).collect();
        format!(
            "{{\"version\": {VERSION}, \"sample_rate\": {}, \"steps\": [{}\n]}}\n",
            self.sample_rate(),
            steps.join(",")
        )
    }

    pub(crate) fn written(&self) -> &RecipeBuilder {
        &self.0.written
    }

    pub(crate) fn lowered(&self) -> &Lowering {
        &self.0.lowered
    }

    fn read_object(value: &Value) -> Result<Self> {
        if let Some(config) = preprocessor_config::find(value) {
            return preprocessor_config::read(config)?.build();
        }
        check_version(value, VERSION)?;
        let members = Members::of(value, &["sample_rate", "steps", "version"])?;
        let read_step =
            |(index, step)| Step::read(step).map_err(|error| error.within(format_args!("step {}", index + 1)));
        let steps = value.get("steps").ok_or_else(|| invalid!("steps is missing"))?;
        let steps = steps.as_array().ok_or_else(|| argument::expected("a list", steps).within("steps"))?;
        let steps = steps.iter().enumerate().map(read_step).collect::<Result<_>>()?;
        RecipeBuilder { sample_rate: members.required("sample_rate")?, steps }.build()
    }
}

/// Comes before any other check: a newer file's new members would otherwise be reported as typing mistakes.
pub(crate) fn check_version(file: &Value, newest: usize) -> Result<()> {
    let version = file.get("version").map_or(Ok(1), usize::read).map_err(|error| error.within("version"))?;
    ensure!(version > 0, "version: the first is 1");
    if version > newest {
        return Err(unsupported!("version {version} needs a newer melwright; this one reads up to version {newest}"));
    }
    Ok(())
}

/// Within other settings, a recipe is an object or a preset's name.
impl Argument for Recipe {
    fn read(value: &Value) -> Result<Self> {
        value.as_str().map_or_else(|| Self::read_object(value), Self::preset)
    }

    fn write(&self) -> Value {
        let steps = self.0.written.steps.write();
        Value::from_iter([("version", VERSION.into()), ("sample_rate", self.sample_rate().into()), ("steps", steps)])
    }
}

/// Recipes are equal when they have the same calls with the same arguments written out.
impl PartialEq for Recipe {
    fn eq(&self, other: &Self) -> bool {
        self.0.written == other.0.written
    }
}

impl fmt::Debug for Recipe {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Recipe({})", self.write())
    }
}
