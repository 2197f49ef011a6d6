//! `melwright predict`.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::Result;
use melwright::{Model, Pipeline, PipelineSettings, Prediction, Score};
use serde_json::{Value, json};

use crate::{
    input,
    output::{note, printable},
};

/// Run a model over a recording, and print timed, labelled scores
#[derive(clap::Args)]
#[command(after_help = "Examples:
  melwright predict keywords.pb clip.wav --labels labels.txt --sample-rate 16000
  arecord -f S16_LE -r 48000 | melwright predict keywords.tflite - --pipeline settings.json

A flag overrides the same setting of the pipeline file.")]
pub struct Args {
    /// A frozen TensorFlow graph, a TFLite model or an ONNX model
    model: PathBuf,
    /// An audio file, or - for standard input
    audio: PathBuf,
    /// A JSON file of pipeline settings
    #[arg(long, value_name = "FILE")]
    pipeline: Option<PathBuf>,
    /// A recipe file or a preset's name, for a model that takes features
    #[arg(long)]
    recipe: Option<PathBuf>,
    /// One label on each line, a CSV with a header, or a config.json
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// The rate that the model was trained on
    #[arg(long, value_name = "HZ")]
    sample_rate: Option<u32>,
    /// The length of a window
    #[arg(long, value_name = "SAMPLES")]
    window: Option<usize>,
    /// From one window's start to the next
    #[arg(long, value_name = "SAMPLES")]
    hop: Option<usize>,
    /// The tensor that takes the audio or the features
    #[arg(long, value_name = "NAME")]
    input: Option<String>,
    /// The tensor that is scored
    #[arg(long, value_name = "NAME")]
    output: Option<String>,
    /// How many classes to print for each window [default: 3]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Print a line of JSON for each window
    #[arg(long)]
    json: bool,
    /// Print the settings with all that was inferred, as a pipeline file, and stop
    #[arg(long, conflicts_with = "json")]
    print_settings: bool,
    #[command(flatten)]
    raw: input::Raw,
}

fn settings(args: &Args) -> Result<PipelineSettings> {
    let mut settings = args.pipeline.as_ref().map(PipelineSettings::from_file).transpose()?.unwrap_or_default();
    if let Some(labels) = &args.labels {
        settings.set_labels_from_file(labels)?;
    }
    settings.recipe = args.recipe.as_deref().map(input::recipe).transpose()?.or(settings.recipe);
    settings.sample_rate = args.sample_rate.or(settings.sample_rate);
    settings.window = args.window.or(settings.window);
    settings.hop = args.hop.or(settings.hop);
    settings.input = args.input.clone().or(settings.input);
    settings.output = args.output.clone().or(settings.output);
    settings.top = args.top.unwrap_or(settings.top);
    Ok(settings)
}

/// The model with its own inputs and outputs, from which state is inferred, unless a named tensor lies within it.
fn load(args: &Args, settings: &PipelineSettings) -> Result<Model> {
    let has = |tensors: &[melwright::TensorInfo], name: &Option<String>| {
        let bare = |name: &str| name.trim_end_matches(":0").to_owned();
        name.as_ref().is_none_or(|name| tensors.iter().any(|tensor| bare(&tensor.name) == bare(name)))
    };
    match Model::from_file(&args.model) {
        Ok(model) if has(model.inputs(), &settings.input) && has(model.outputs(), &settings.output) => Ok(model),
        Err(error) if settings.input.is_none() && settings.output.is_none() => Err(error.into()),
        _ => Ok(settings.model_options().load_file(&args.model)?),
    }
}

pub fn run(args: Args) -> Result<()> {
    let settings = settings(&args)?;
    let model = load(&args, &settings)?;
    let mut audio = input::Recording::open(&args.audio, &args.raw)?;
    let source_rate = audio.sample_rate();
    let mut pipeline = Pipeline::new(&model, &settings, source_rate)?;
    let mut out = io::stdout().lock();
    if args.print_settings {
        return Ok(write!(out, "{}", pipeline.settings().to_json())?);
    }
    if let Some(rate) = pipeline.settings().sample_rate.filter(|rate| *rate != source_rate) {
        note(format_args!("resampling from {source_rate} Hz to the model's {rate} Hz"));
    }
    pipeline.notes().iter().for_each(note);
    let mut notes_printed = pipeline.notes().len();

    let (mut samples, mut lines, mut windows, mut ended) = (Vec::new(), Vec::new(), 0u64, false);
    while !ended {
        let each = |prediction: &Prediction| {
            windows += 1;
            lines.extend(if args.json {
                Some(json_line(prediction))
            } else {
                text_line(prediction, settings.detection.is_some())
            });
        };
        samples.clear();
        ended = !audio.read_into(&mut samples)?;
        if ended {
            pipeline.finish(each)?
        } else {
            pipeline.push(&samples, each)?
        }
        pipeline.notes()[notes_printed..].iter().for_each(note);
        notes_printed = pipeline.notes().len();
        lines.drain(..).try_for_each(|line| writeln!(out, "{line}"))?;
    }
    if windows == 0 {
        note("the audio is too short for a window, so there are no predictions");
    }
    Ok(())
}

/// An output with no scores, such as decoded digits.
fn integers(prediction: &Prediction) -> Option<Vec<i64>> {
    let tensor = prediction.tensor();
    let narrow = || tensor.values::<i32>().map(|values| values.iter().copied().map(i64::from).collect());
    tensor.values::<i64>().map(<[_]>::to_vec).or_else(|_| narrow()).ok()
}

fn json_line(prediction: &Prediction) -> String {
    // Through its shortest text, so that 0.9 is not printed as 0.8999999761581421.
    let entry = |class: Score| json!({"label": class.label, "score": class.score.to_string().parse::<f64>().ok()});
    let top: Value = prediction.top().map(entry).collect();
    let mut line = json!({"start": prediction.start(), "end": prediction.end(), "top": top});
    if let Some(class) = prediction.detection() {
        line["detection"] = entry(class);
    }
    if let Some(values) = integers(prediction) {
        line["values"] = values.into();
    }
    line.to_string()
}

fn text_line(prediction: &Prediction, detections_only: bool) -> Option<String> {
    let entry = |class: Score| format!("{} {:.3}", printable(class.label).replace('\n', "\\n"), class.score);
    let result = match integers(prediction) {
        _ if detections_only => entry(prediction.detection()?),
        Some(values) => format!("{values:?}"),
        None if prediction.scores().is_empty() => format!("a tensor of {:?}", prediction.tensor().shape()),
        None => prediction.top().map(entry).collect::<Vec<_>>().join(", "),
    };
    Some(format!("{:8.2} - {:8.2} s  {result}", prediction.start(), prediction.end()))
}
