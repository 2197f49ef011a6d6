//! `melwright embed`.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Context, Result, ensure};
use melwright::{Embedder, Embedding};
use serde_json::{Value, json};

use super::{Common, Run, json_number};
use crate::{
    input::{self, Recording},
    npy,
    output::has_extension,
};

/// Write a vector for each window of a recording, or compare two recordings
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("result").args(["out", "json", "compare", "print_settings"]).required(true).multiple(true),
    after_help = "Examples:
  melwright embed voice.onnx talk.wav --recipe mel.json --out vectors.npy
  melwright embed voice.onnx talk.wav --recipe mel.json --compare call.wav

--output may name any tensor of the model. A flag overrides the same setting of the pipeline file."
)]
pub struct Args {
    #[command(flatten)]
    common: Common,
    /// The .npy file to write, of [windows, size]
    #[arg(long, value_name = "FILE", conflicts_with = "print_settings")]
    out: Option<PathBuf>,
    /// Give one vector for the recording: the mean of its windows
    #[arg(long)]
    whole: bool,
    /// Scale each vector to a length of 1
    #[arg(long)]
    normalize: bool,
    /// Print the similarity of the two recordings' vectors, from -1 to 1
    #[arg(long, value_name = "AUDIO", conflicts_with_all = ["out", "json", "print_settings"])]
    compare: Option<PathBuf>,
    /// Print a line of JSON for each vector
    #[arg(long, conflicts_with = "print_settings")]
    json: bool,
    #[command(flatten)]
    raw: input::Raw,
}

pub fn run(args: Args) -> Result<()> {
    let mut settings = args.common.settings()?;
    settings.normalize |= args.normalize;
    if let Some(path) = &args.out {
        args.common.places(&settings).claim(path)?;
        ensure!(has_extension(path, "npy"), "cannot write {}: the name must end in .npy", path.display());
    }
    let Some(run) = args.common.start::<Embedder>(&settings, &args.raw)? else { return Ok(()) };
    if let Some(other) = &args.compare {
        let audio = Recording::open(other, &args.raw)?;
        let job = Embedder::new(&settings.load_model(&args.common.model)?, &settings, audio.sample_rate())?;
        let first = embed(run, &mut |_| Ok(()))?;
        let second = embed(Run { job, audio }, &mut |_| Ok(())).with_context(|| other.display().to_string())?;
        return Ok(writeln!(io::stdout(), "{:.4}", first.similarity(second)?)?);
    }

    let size = run.job.size();
    let give = |write: &mut dyn FnMut(&[f32]) -> Result<()>| {
        let mut report = |embedding: &Embedding| {
            if args.json {
                writeln!(io::stdout(), "{}", json_line(embedding))?;
            }
            write(embedding.values())
        };
        let mean = embed(run, &mut |window| if args.whole { Ok(()) } else { report(window) })?;
        if args.whole { report(&mean) } else { Ok(()) }
    };
    match &args.out {
        Some(path) => npy::write_rows::<f32>(path, &[size], give).map(drop),
        None => give(&mut |_| Ok(())),
    }
}

/// Calls `each` for every window, and gives their mean.
fn embed(run: Run<Embedder>, each: &mut dyn FnMut(&Embedding) -> Result<()>) -> Result<Embedding<'static>> {
    let (mut windows, mut mean) = (Vec::new(), None);
    run.through(|embedder, chunk| {
        let keep = |window: Embedding| windows.push(window.into_owned());
        match chunk {
            Some(samples) => embedder.push(samples, keep)?,
            None => mean = embedder.finish(keep)?,
        }
        windows.drain(..).try_for_each(|window| each(&window))
    })?;
    mean.context("the audio is too short for a window")
}

fn json_line(embedding: &Embedding) -> Value {
    let values: Value = embedding.values().iter().map(|value| json_number(*value)).collect();
    json!({"start": embedding.start(), "end": embedding.end(), "values": values})
}
