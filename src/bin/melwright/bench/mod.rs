//! `melwright bench`.

mod model;

use std::{
    io::{self, Write},
    num::NonZeroUsize,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Result;
use melwright::{Spectrogram, bench, simd_path};
use serde_json::{Value, json};

use crate::input;

const BUDGET: Duration = Duration::from_millis(300);

/// Time a recipe or a model; with neither, the standard recipes beside plain realfft
#[derive(clap::Args)]
#[command(after_help = "Examples:
  melwright bench
  melwright bench --recipe kaldi-fbank-80 --chunk 480 --source-rate 48000
  melwright bench --model digits_ctc.pb --input wav=clip.wav --output digits --profile")]
pub struct Args {
    /// A recipe file or a preset's name, to time on 30 s of noise
    #[arg(long, conflicts_with = "model")]
    recipe: Option<PathBuf>,
    /// Push this many samples at a time through a stream
    #[arg(long, value_name = "N", requires = "recipe", conflicts_with = "model")]
    chunk: Option<NonZeroUsize>,
    /// Resample from this rate first
    #[arg(long, value_name = "HZ", requires = "recipe", conflicts_with = "model")]
    source_rate: Option<u32>,
    /// The model to time
    #[arg(long)]
    model: Option<PathBuf>,
    #[command(flatten)]
    model_flags: model::Args,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    match (&args.recipe, &args.model) {
        (Some(recipe), _) => time_recipe(recipe, &args),
        (_, Some(model)) => model::run(model, args.model_flags, args.json),
        _ => time_standard_recipes(args.json),
    }
}

fn time_recipe(recipe: &Path, args: &Args) -> Result<()> {
    let recipe = input::recipe(recipe)?;
    let spectrogram = Spectrogram::with_source_rate(&recipe, args.source_rate.unwrap_or(recipe.sample_rate()))?;
    let timing = bench::front_end(&spectrogram, args.chunk.map(usize::from), BUDGET)?;
    let bench::Timing { best_ns, median_ns, p99_ns, runs, .. } = timing.per_frame;
    let (simd, speed) = (simd_path(), timing.real_time_factor.recip());
    let report = match args.json {
        true => json!({
            "ns_per_frame": best_ns, "median_ns_per_frame": median_ns, "p99_ns_per_frame": p99_ns,
            "real_time_factor": timing.real_time_factor, "frames": timing.frames, "runs": runs, "simd": simd,
        })
        .to_string(),
        false => format!(
            "{best_ns:.1} ns per frame at best, {median_ns:.1} median, {p99_ns:.1} at the 99th percentile\n\
             {speed:.0} times real time, on {simd}"
        ),
    };
    Ok(writeln!(io::stdout(), "{report}")?)
}

fn time_standard_recipes(as_json: bool) -> Result<()> {
    let (report, mut out) = (bench::front_end_report(BUDGET)?, io::stdout().lock());
    if as_json {
        return Ok(writeln!(out, "{report}")?);
    }
    writeln!(out, "{:32}{:>10}{:>10}{:>8}", format!("ns per frame, {}", simd_path()), "realfft", "melwright", "ratio")?;
    for row in serde_json::from_str::<Value>(&report)?["workloads"].as_array().into_iter().flatten() {
        let [theirs, ours, ratio] =
            ["baseline_ns_per_frame", "ns_per_frame", "ratio"].map(|key| row[key].as_f64().unwrap_or(f64::NAN));
        writeln!(out, "{:32}{theirs:10.0}{ours:10.0}{ratio:8.2}", row["name"].as_str().unwrap_or_default())?;
    }
    Ok(())
}
