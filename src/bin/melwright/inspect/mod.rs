//! `melwright inspect`.

mod cargo_features;
mod report;

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};
use melwright::{AxisOrder, ModelOptions, ModelRecipe};
use report::{tensor_json, to_json, to_text};
use serde_json::json;

use crate::{
    output::{Staged, note},
    places::Places,
    run::one_line,
};

/// Describe a model: its inputs, outputs, operators and front ends, and whatever is unsupported
#[derive(clap::Args)]
#[command(after_help = "Examples:
  melwright inspect model.pb
  melwright inspect model.pb --write-recipe recipe.json
  melwright inspect vad.onnx wake.onnx settings.json whisper-tiny --cargo-features")]
pub struct Args {
    /// Frozen TensorFlow graphs, TFLite models or ONNX models. With --cargo-features also speech models' folders, and
    /// settings or recipes as JSON files or presets' names, each after its model
    #[arg(required = true, value_name = "MODEL")]
    models: Vec<PathBuf>,
    /// A tensor to feed in place of the model's own inputs
    #[arg(long = "input", value_name = "NAME")]
    inputs: Vec<String>,
    /// A tensor to fetch in place of the model's own outputs
    #[arg(long = "output", value_name = "NAME")]
    outputs: Vec<String>,
    /// Which signature of a TFLite file to describe [default: the first]
    #[arg(long, value_name = "NAME")]
    signature: Option<String>,
    /// The threads that the app will ask for; more than one needs a cargo feature
    #[arg(long, value_name = "COUNT", default_value_t = 1)]
    threads: usize,
    /// Print one line of JSON for each model
    #[arg(long)]
    json: bool,
    /// Print only the cargo features that a build needs to run all these models
    #[arg(long, conflicts_with = "json")]
    cargo_features: bool,
    /// Of a speech model's folder, take the models whose names end in this, such as quantized or q4
    #[arg(long, value_name = "NAME", requires = "cargo_features")]
    variant: Option<String>,
    /// Write the model's front end as a recipe, and name the tensor that takes its features
    #[arg(long, value_name = "FILE", conflicts_with = "cargo_features")]
    write_recipe: Option<PathBuf>,
    /// The sample rate for that recipe, where the model states none
    #[arg(long, value_name = "HERTZ", requires = "write_recipe")]
    sample_rate: Option<u32>,
}

pub fn run(args: Args) -> Result<()> {
    let mut options = ModelOptions::new().inputs(args.inputs).outputs(args.outputs).threads(args.threads);
    if let Some(name) = args.signature {
        options = options.signature(name);
    }
    if let Some(destination) = &args.write_recipe {
        let [model] = &args.models[..] else { bail!("--write-recipe takes one model, not {}", args.models.len()) };
        return write_recipe(model, &options, args.sample_rate, destination, args.json);
    }
    let mut out = io::stdout().lock();
    if args.cargo_features {
        let features = cargo_features::of_all(&args.models, &options, args.variant.as_deref())?;
        return Ok(writeln!(out, "{}", features.join(","))?);
    }
    for (index, path) in args.models.iter().enumerate() {
        let model = options.inspect_file(path)?;
        if args.json {
            writeln!(out, "{}", to_json(&model))?;
        } else {
            let gap = if index > 0 { "\n" } else { "" };
            writeln!(out, "{gap}{}: {}", one_line(path.display()), to_text(&model))?;
        }
    }
    Ok(())
}

fn write_recipe(model: &Path, options: &ModelOptions, rate: Option<u32>, destination: &Path, json: bool) -> Result<()> {
    Places::of_inputs([&model.to_owned()]).claim(destination)?;
    let ModelRecipe { recipe, audio, features, axis_order, notes, .. } = ModelRecipe::from_file(model, options, rate)?;
    Staged::write(destination, |file| Ok(writeln!(file, "{}", recipe.to_json().trim_end())?))?.publish()?;
    notes.iter().for_each(note);
    let axis_order = if axis_order == AxisOrder::FramesFirst { "frames_first" } else { "bins_first" };
    let mut out = io::stdout().lock();
    if json {
        let [audio, features] = [&audio, &features].map(tensor_json);
        writeln!(out, "{}", json!({"audio": audio, "features": features, "axis_order": axis_order, "notes": notes}))?;
    } else {
        writeln!(out, "Wrote {}, which takes the place of {}", one_line(destination.display()), one_line(audio))?;
        writeln!(out, "Feed its features, {}, to {}", axis_order.replace('_', " "), one_line(features))?;
    }
    Ok(())
}
