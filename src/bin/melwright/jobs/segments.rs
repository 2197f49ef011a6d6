//! `melwright segments`.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use melwright::{Segment, Segmenter};
use serde_json::json;

use super::{Common, Wav, time_range};
use crate::{
    input,
    output::{Staged, note},
    run::one_line,
};

/// Find the stretches of speech in a recording
#[derive(clap::Args)]
#[command(after_help = "Example:
  melwright segments silero_vad.onnx talk.mp3 --pipeline silero-vad --max-speech 30 --out pieces

A flag overrides the same setting of the pipeline file.")]
pub struct Args {
    #[command(flatten)]
    common: Common,
    /// The score at which speech begins [default: 0.5]
    #[arg(long, value_name = "SCORE", allow_negative_numbers = true)]
    threshold: Option<f64>,
    /// Leave out speech of at most this length [default: 0.25]
    #[arg(long, value_name = "SECONDS")]
    min_speech: Option<f64>,
    /// The pause that ends a segment [default: 0.1]
    #[arg(long, value_name = "SECONDS")]
    min_silence: Option<f64>,
    /// Added before and after each segment [default: 0.03]
    #[arg(long, value_name = "SECONDS")]
    padding: Option<f64>,
    /// Cut a longer segment at its longest pause
    #[arg(long, value_name = "SECONDS")]
    max_speech: Option<f64>,
    /// Write each segment here as a WAV file, named by its start and end in milliseconds
    #[arg(long, value_name = "FOLDER", conflicts_with = "print_settings")]
    out: Option<PathBuf>,
    #[command(flatten)]
    wav: Wav,
    /// Print a line of JSON for each segment
    #[arg(long, conflicts_with = "print_settings")]
    json: bool,
    #[command(flatten)]
    raw: input::Raw,
}

pub fn run(args: Args) -> Result<()> {
    let mut settings = args.common.settings()?;
    let rules = &mut settings.segments;
    rules.threshold = args.threshold.unwrap_or(rules.threshold);
    rules.min_speech = args.min_speech.unwrap_or(rules.min_speech);
    rules.min_silence = args.min_silence.unwrap_or(rules.min_silence);
    rules.padding = args.padding.unwrap_or(rules.padding);
    rules.max_speech = args.max_speech.or(rules.max_speech);
    let Some(run) = args.common.start::<Segmenter>(&settings, &args.raw)? else { return Ok(()) };
    if let Some(folder) = &args.out {
        fs::create_dir_all(folder).with_context(|| format!("cannot write {}", folder.display()))?;
    }

    let (mut places, rate, mut found) = (args.common.places(&settings), run.job.source_rate(), 0u64);
    let mut report = |segment: Segment| {
        found += 1;
        let file = args.out.as_ref().map(|folder| folder.join(file_name(&args.common.audio, &segment)));
        if let Some(path) = &file {
            places.claim(path)?;
            Staged::write(path, |to| args.wav.write(to, (path, rate), |write| write(segment.samples())))?.publish()?;
        }
        anyhow::Ok(writeln!(io::stdout(), "{}", line(&segment, file.as_deref(), args.json))?)
    };
    run.through(|segmenter, chunk| {
        let mut reported = Ok(());
        let each = |segment: Segment| {
            if reported.is_ok() {
                reported = report(segment);
            }
        };
        match chunk {
            Some(samples) => segmenter.push(samples, each)?,
            None => segmenter.finish(each)?,
        }
        reported
    })?;
    if found == 0 {
        note("no speech was found");
    }
    Ok(())
}

fn file_name(audio: &Path, segment: &Segment) -> String {
    let stem = audio.file_stem().filter(|stem| *stem != "-").map_or("segment".into(), |stem| stem.to_string_lossy());
    format!("{stem}_{:08.0}-{:08.0}.wav", segment.start() * 1000.0, segment.end() * 1000.0)
}

fn line(segment: &Segment, file: Option<&Path>, as_json: bool) -> String {
    if !as_json {
        let file = file.map_or(String::new(), |path| format!("  {}", one_line(path.display())));
        return time_range(segment.start(), segment.end()) + &file;
    }
    let mut line = json!({"start": segment.start(), "end": segment.end()});
    if let Some(path) = file {
        line["file"] = path.to_string_lossy().into();
    }
    line.to_string()
}
