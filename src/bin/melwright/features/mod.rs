//! `melwright features`.

mod compute;
mod folder;
mod npy;

use std::{num::NonZeroUsize, path::PathBuf};

use anyhow::{Result, bail, ensure};

pub use folder::AUDIO_EXTENSIONS;

use crate::{
    input,
    output::{Staged, has_extension, note},
    picture,
    places::Places,
};

/// Compute the features of an audio file, or of every one in a folder
#[derive(clap::Args)]
#[command(after_help = "Examples:
  melwright features speech.wav --recipe whisper-80 --out speech.npy
  melwright features speech.wav --recipe my-recipe.json --out speech.png
  melwright features clips/ --recipe yamnet --out features/ --skip-existing
  melwright features mic.pcm --raw-rate 16000 --raw-channels 1 --raw-type i16 --recipe yamnet --out mic.npy")]
pub struct Args {
    /// An audio file, a folder of them, or - for standard input
    audio: PathBuf,
    /// A recipe file, or a preset's name
    #[arg(long)]
    recipe: PathBuf,
    /// X.npy for float32 or complex64 [frames, bins], X.png for a picture, or a folder for a folder
    #[arg(long)]
    out: PathBuf,
    /// Push this many samples at a time through a stream; the result has the same bits
    #[arg(long, value_name = "N")]
    chunk: Option<NonZeroUsize>,
    /// Leave alone the files whose output exists
    #[arg(long)]
    skip_existing: bool,
    #[command(flatten)]
    raw: input::Raw,
}

pub fn run(args: Args) -> Result<()> {
    let recipe = input::recipe(&args.recipe)?;
    if args.audio.is_dir() {
        return folder::run(&args, &recipe);
    }
    let is_picture = has_extension(&args.out, "png");
    if !is_picture && !has_extension(&args.out, "npy") {
        bail!("--out {} must end in .npy or .png", args.out.display());
    }
    ensure!(
        !is_picture || args.chunk.is_none(),
        "--chunk goes with --out X.npy: a picture is drawn from the whole clip"
    );
    Places::of_inputs([&args.audio, &args.recipe]).claim(&args.out)?;
    let audio = input::Recording::open(&args.audio, &args.raw)?;
    if args.skip_existing && args.out.exists() {
        note(format_args!("{} exists, and is left alone", args.out.display()));
        return Ok(());
    }
    let spectrogram = input::plan(&recipe, audio.sample_rate())?;
    if is_picture {
        let features = compute::whole(&spectrogram, audio)?;
        return Staged::write(&args.out, |file| picture::features(&spectrogram, &features, file))?.publish();
    }
    if npy::write(&spectrogram, audio, args.chunk, &args.out)? == 0 {
        note("the audio is too short for a frame, so the features are empty");
    }
    Ok(())
}
