//! `melwright enhance`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use melwright::Enhancer;

use super::{Common, Wav};
use crate::{
    input,
    output::{Staged, has_extension},
};

/// Run a model that changes sound, such as a denoiser, and write a WAV file as long as the recording
#[derive(clap::Args)]
#[command(after_help = "Example:
  melwright enhance gtcrn_simple.onnx noisy.m4a --pipeline gtcrn --out clean.wav

A flag overrides the same setting of the pipeline file.")]
pub struct Args {
    #[command(flatten)]
    common: Common,
    /// The WAV file to write, in mono at the recording's rate
    #[arg(long, value_name = "FILE", required_unless_present = "print_settings")]
    out: Option<PathBuf>,
    #[command(flatten)]
    wav: Wav,
    #[command(flatten)]
    raw: input::Raw,
}

pub fn run(args: Args) -> Result<()> {
    let settings = args.common.settings()?;
    if let Some(path) = &args.out {
        args.common.places(&settings).claim(path)?;
        ensure!(has_extension(path, "wav"), "cannot write {}: the name must end in .wav", path.display());
    }
    let Some((run, path)) = args.common.start::<Enhancer>(&settings, &args.raw)?.zip(args.out) else { return Ok(()) };
    let (rate, mut sound) = (run.job.source_rate(), Vec::new());
    let enhance = |write: &mut dyn FnMut(&[f32]) -> Result<()>| {
        run.through(|enhancer, chunk| {
            sound.clear();
            let each = |samples: &[f32]| sound.extend_from_slice(samples);
            match chunk {
                Some(samples) => enhancer.push(samples, each)?,
                None => enhancer.finish(each)?,
            }
            write(&sound)
        })
    };
    Staged::write(&path, |file| args.wav.write(file, (&path, rate), enhance))?.publish()
}
