//! `melwright transcribe`.

mod format;
mod speech;

use std::{
    io::{self, Write},
    num::NonZeroUsize,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use format::{Format, Transcript};
use indicatif::{ProgressBar, ProgressStyle};
use melwright::{ModelOptions, SpeechModel, Transcriber, TranscriberSettings};
use walkdir::WalkDir;

use crate::{
    input::{self, Recording},
    output::{Staged, note},
    places::Places,
};

/// The bar counts tenths of a second of the recording.
const TICKS_PER_SECOND: f64 = 10.0;

/// Turn speech into text, with Whisper or a CTC model such as wav2vec2
#[derive(clap::Args)]
#[command(after_help = "Examples:
  optimum-cli export onnx --model openai/whisper-tiny whisper-tiny
  melwright transcribe whisper-tiny talk.m4a
  melwright transcribe whisper-tiny talk.m4a --language de --out talk.srt
  arecord -f S16_LE -r 16000 | melwright transcribe whisper-tiny - --segmenter silero_vad.onnx --pipeline silero-vad")]
pub struct Args {
    /// The model's folder, as Optimum exports it or onnx-community publishes it
    folder: PathBuf,
    /// An audio file, or - for standard input
    audio: PathBuf,
    /// Take the models whose names end in this, such as quantized or q4
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    /// The spoken language, such as de or German; by default it is detected
    #[arg(long, value_name = "CODE")]
    language: Option<String>,
    /// Write English, whatever is spoken
    #[arg(long)]
    translate: bool,
    /// Let Whisper write each window as one line
    #[arg(long)]
    no_timestamps: bool,
    /// Tokens that Whisper must not write, beside the folder's own
    #[arg(long, value_name = "N,N,…", value_delimiter = ',')]
    suppress_tokens: Vec<u32>,
    /// Compute on so many threads; the text stays the same
    #[arg(long, value_name = "N", default_value = "1")]
    threads: NonZeroUsize,
    /// Write the transcript here, and not to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// By default text, or what the name of --out ends in
    #[arg(long)]
    format: Option<Format>,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Give each line of JSON its tokens
    #[arg(long)]
    tokens: bool,
    #[command(flatten)]
    speech: speech::Args,
    #[command(flatten)]
    raw: input::Raw,
}

pub fn run(args: Args) -> Result<()> {
    let format = Format::choose(args.format.or(args.json.then_some(Format::Json)), args.out.as_deref())?;
    let transcript = Transcript::new(format, args.tokens)?;
    if let Some(path) = &args.out {
        places(&args).claim(path)?;
    }
    let audio = Recording::open(&args.audio, &args.raw)?;
    let transcriber = transcriber(&args, &audio)?;
    match &args.out {
        Some(path) => Staged::write(path, |file| transcribe(transcriber, audio, transcript, file))?.publish(),
        None => transcribe(transcriber, audio, transcript, &mut io::stdout()),
    }
}

/// Every file that the command may read.
fn places(args: &Args) -> Places {
    let in_folder = WalkDir::new(&args.folder).max_depth(2).into_iter().flatten().map(walkdir::DirEntry::into_path);
    let is_of_model = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        [".onnx", "config.json", "vocab.json", "token"].iter().any(|part| name.contains(part))
    };
    let named = [&args.audio].into_iter().chain(args.speech.files()).cloned();
    Places::of_inputs(&named.chain(in_folder.filter(is_of_model)).collect::<Vec<_>>())
}

fn transcriber(args: &Args, audio: &Recording) -> Result<Transcriber> {
    let mut settings = TranscriberSettings::default();
    settings.language = args.language.clone();
    settings.translate = args.translate;
    settings.timestamps = !args.no_timestamps;
    settings.suppress_tokens = args.suppress_tokens.clone();
    // A pipe may be live, and there no utterance should wait for the next.
    settings.join_utterances = args.audio.is_file() && args.audio != Path::new("-");
    let segmenter = args.speech.segmenter(audio.sample_rate())?;
    let options = ModelOptions::new().threads(args.threads.get()).keep_mapped(true);
    let model = SpeechModel::load(&args.folder, args.variant.as_deref(), &options)?;
    let transcriber = Transcriber::new(&model, &settings, audio.sample_rate())?;
    Ok(match segmenter {
        Some(segmenter) => transcriber.with_segmenter(segmenter)?,
        None => transcriber,
    })
}

fn transcribe(
    mut transcriber: Transcriber,
    mut audio: Recording,
    mut transcript: Transcript,
    to: &mut dyn Write,
) -> Result<()> {
    let bar = progress_bar(&mut transcriber, &audio)?;
    audio.progress = bar.clone();
    let (mut samples, mut seconds_read, mut notes_printed, mut has_more) = (Vec::new(), 0.0, 0, true);
    transcript.begin(to)?;
    while has_more {
        samples.clear();
        has_more = audio.read_into(&mut samples)?;
        seconds_read += samples.len() as f64 / f64::from(audio.sample_rate());
        // The length of compressed audio is known only at its end, so the bar's is an estimate.
        let share_read = audio.share_read().filter(|share| *share > 0.0).unwrap_or(1.0);
        bar.set_length((seconds_read / share_read * TICKS_PER_SECOND) as u64);

        let mut written = Ok(());
        let each = |line| {
            if written.is_ok() {
                written = bar.suspend(|| transcript.write(&line, to));
            }
        };
        let outcome = if has_more { transcriber.push(&samples, each) } else { transcriber.finish(each) };
        transcriber.notes().iter().skip(notes_printed).for_each(|text| bar.suspend(|| note(text)));
        notes_printed = transcriber.notes().len();
        written?;
        outcome.with_context(|| format!("at {seconds_read:.0} s"))?;
    }
    bar.finish_and_clear();
    if transcript.is_empty() {
        note("no speech was found");
    }
    Ok(())
}

fn progress_bar(transcriber: &mut Transcriber, audio: &Recording) -> Result<ProgressBar> {
    if audio.share_read().is_none() {
        return Ok(ProgressBar::hidden());
    }
    let bar = ProgressBar::no_length().with_style(ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left")?);
    let moved = bar.clone();
    transcriber.on_progress(move |seconds| moved.set_position((seconds * TICKS_PER_SECOND) as u64));
    Ok(bar)
}
