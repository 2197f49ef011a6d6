//! `melwright predict`.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use melwright::{Event, Pipeline, PipelineSettings, Prediction, Score};
use serde_json::{Value, json};

use super::{Common, json_number, time_range};
use crate::{input, output::note, run::one_line};

/// Run a model over a recording, and print timed, labelled scores or events
#[derive(clap::Args)]
#[command(after_help = "Examples:
  melwright predict keywords.pb clip.wav --labels labels.txt --sample-rate 16000
  melwright predict yamnet.tflite street.wav --pipeline yamnet --events --deny Silence
  arecord -f S16_LE -r 48000 | melwright predict alexa_v0.1.onnx - --pipeline openwakeword

A flag overrides the same setting of the pipeline file.")]
pub struct Args {
    #[command(flatten)]
    common: Common,
    /// How many classes to print for each window [default: 3]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// The least score of a class that is printed for a window
    #[arg(long, value_name = "SCORE", allow_negative_numbers = true, conflicts_with = "events")]
    min_score: Option<f32>,
    /// Keep only this class; give it again for more
    #[arg(long, value_name = "LABEL")]
    allow: Vec<String>,
    /// Leave out this class; give it again for more
    #[arg(long, value_name = "LABEL")]
    deny: Vec<String>,
    /// Another model in the same folder that gets the same windows, such as a second wake word
    #[arg(long = "head", value_name = "FILE")]
    heads: Vec<PathBuf>,
    /// Print events with a start and an end, not windows
    #[arg(long, conflicts_with = "top")]
    events: bool,
    /// Print a line of JSON for each window or event
    #[arg(long, conflicts_with = "print_settings")]
    json: bool,
    #[command(flatten)]
    raw: input::Raw,
}

fn settings(args: &Args) -> Result<PipelineSettings> {
    let mut settings = args.common.settings()?;
    settings.top = args.top.unwrap_or(settings.top);
    settings.min_score = args.min_score.or(settings.min_score);
    if !args.allow.is_empty() {
        settings.allow = Some(args.allow.clone());
    }
    if !args.deny.is_empty() {
        settings.deny.clone_from(&args.deny);
    }
    if !args.heads.is_empty() {
        settings.heads = args.heads.iter().map(|head| name_beside(head, &args.common.model)).collect::<Result<_>>()?;
    }
    if args.events && !settings.manifest {
        settings.detection.get_or_insert_default();
    }
    Ok(settings)
}

/// A head may be given by its path, as the model is, or by its name in the model's folder.
fn name_beside(head: &Path, model: &Path) -> Result<String> {
    let name = model.parent().and_then(|folder| head.strip_prefix(folder).ok()).unwrap_or(head);
    name.to_str().map(String::from).with_context(|| format!("the name {} is not UTF-8", head.display()))
}

pub fn run(args: Args) -> Result<()> {
    let Some(run) = args.common.start::<Pipeline>(&settings(&args)?, &args.raw)? else { return Ok(()) };
    let detections_only = run.job.settings().detection.is_some();
    let (mut out, mut lines, mut windows) = (io::stdout().lock(), Vec::new(), 0u64);
    run.through(|pipeline, chunk| {
        let each = |prediction: &Prediction| {
            windows += 1;
            lines.extend(match (args.events, args.json) {
                (true, _) => None,
                (_, true) => Some(json_line(prediction)),
                _ => text_line(prediction, detections_only),
            });
        };
        match chunk {
            Some(samples) => pipeline.push(samples, each)?,
            None => pipeline.finish(each)?,
        }
        lines.extend(pipeline.events().iter().filter(|_| args.events).map(|event| event_line(event, args.json)));
        Ok(lines.drain(..).try_for_each(|line| writeln!(out, "{line}"))?)
    })?;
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
    let entry = |class: Score| json!({"label": class.label, "score": json_number(class.score)});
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
    let entry = |class: Score| format!("{} {:.3}", one_line(class.label), class.score);
    let result = match integers(prediction) {
        _ if detections_only => entry(prediction.detection()?),
        Some(values) => format!("{values:?}"),
        None if prediction.scores().is_empty() => format!("a tensor of {:?}", prediction.tensor().shape()),
        None => prediction.top().map(entry).collect::<Vec<_>>().join(", "),
    };
    Some(format!("{}  {result}", time_range(prediction.start(), prediction.end())))
}

fn event_line(event: &Event, as_json: bool) -> String {
    let Event { label, start, end, score, .. } = event;
    if as_json {
        return json!({"start": start, "end": end, "label": **label, "score": json_number(*score)}).to_string();
    }
    format!("{}  {} {score:.3}", time_range(*start, *end), one_line(label))
}
