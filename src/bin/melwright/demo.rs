//! `melwright demo`.

use std::{
    io::{self, Write},
    path::PathBuf,
    time::Duration,
};

use anyhow::{Result, bail};
use melwright::{Audio, ModelOptions, bench::Timing};

use crate::{input, output::note, picture};

const MODEL: &[u8] = include_bytes!("../../../assets/digits_ctc.pb");
const CLIP: &[u8] = include_bytes!("../../../assets/digits.wav");
const SAMPLE_RATE: u32 = 16_000;

/// Recognise spoken digits with a built-in TensorFlow 1.4 graph, which knows synthetic voices only
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  melwright demo\n  espeak-ng -w digits.wav 'four two' && melwright demo digits.wav"
)]
pub struct Args {
    /// An audio file to use in place of the built-in clip
    audio: Option<PathBuf>,
    #[command(flatten)]
    raw: input::Raw,
}

pub fn run(args: Args) -> Result<()> {
    let wav = match &args.audio {
        Some(path) => at_model_rate(input::Recording::open(path, &args.raw)?.read_to_end()?)?,
        None if args.raw.format().is_some() => bail!("the --raw flags describe an audio file, and none is given"),
        None => CLIP.to_vec(),
    };
    let model = ModelOptions::new().outputs(["digits"]).load_bytes(MODEL)?;
    let mut session = model.session();
    session.set_input_bytes("wav", &wav)?;
    let timing = Timing::measure(Duration::from_millis(20), || session.run())?;
    let digits: Vec<_> = session.output("digits")?.values::<i64>()?.iter().map(i64::to_string).collect();

    picture::preview(&Audio::from_bytes(&wav)?)?;
    let mut out = io::stdout().lock();
    writeln!(out, "Digits:    {}", if digits.is_empty() { "none heard".into() } else { digits.join(" ") })?;
    writeln!(out, "Model:     digits_ctc.pb, frozen by TensorFlow 1.4 and unedited; it knows synthetic voices only")?;
    for front_end in model.front_ends() {
        writeln!(out, "Front end: {front_end}")?;
    }
    writeln!(out, "SIMD:      {}", melwright::simd_path())?;
    writeln!(out, "Time:      {:.2} ms, from the WAV file's bytes to the digits", timing.best_ns / 1e6)?;
    Ok(())
}

fn at_model_rate(audio: Audio) -> Result<Vec<u8>> {
    if audio.sample_rate() != SAMPLE_RATE {
        note(format_args!("resampling from {} Hz to the model's {SAMPLE_RATE} Hz", audio.sample_rate()));
    }
    Ok(audio.resampled(SAMPLE_RATE)?.to_wav_bytes()?)
}
