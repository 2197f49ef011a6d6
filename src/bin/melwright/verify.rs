//! `melwright verify`.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Result, ensure};
use melwright::{Expected, Verification};

use crate::{
    input,
    output::{Staged, has_extension, note},
    picture,
    places::Places,
};

/// Compare a recipe's features with those of your training code, and find why they differ
#[derive(clap::Args)]
#[command(after_help = "Example:
  melwright verify clip.wav --recipe recipe.json --expect from_training.npy --write-recipe mended.json

Exits 0 where the features agree, and 1 otherwise.")]
pub struct Args {
    /// The audio that the training code was given, or - for standard input
    audio: PathBuf,
    /// A recipe file, or a preset's name
    #[arg(long)]
    recipe: PathBuf,
    /// The training code's features, saved with np.save, in either axis order
    #[arg(long, value_name = "X.npy")]
    expect: PathBuf,
    /// Write the recipe that matches, if one is found
    #[arg(long, value_name = "FIXED.json")]
    write_recipe: Option<PathBuf>,
    /// Draw the expected and the computed features, and their difference
    #[arg(long, value_name = "X.png")]
    picture: Option<PathBuf>,
    #[command(flatten)]
    raw: input::Raw,
}

pub fn run(args: Args) -> Result<()> {
    ensure!(args.picture.as_ref().is_none_or(|path| has_extension(path, "png")), "--picture must end in .png");
    let mut places = Places::of_inputs([&args.audio, &args.recipe, &args.expect]);
    args.write_recipe.iter().chain(&args.picture).try_for_each(|path| places.claim(path))?;
    let (recipe, expected) = (input::recipe(&args.recipe)?, Expected::from_file(&args.expect)?);
    let audio = input::Recording::open(&args.audio, &args.raw)?.read_to_end()?;
    let spectrogram = input::plan(&recipe, audio.sample_rate())?;
    let verification = Verification::run(&recipe, &audio, &expected)?;
    // The exit code is the verdict, so a closed pipe must not end the command early.
    let printed = writeln!(io::stdout(), "{verification}");

    if let Some(path) = &args.write_recipe {
        match verification.mended_recipe().or(verification.agrees().then_some(&recipe)) {
            Some(matching) => {
                Staged::write(path, |file| Ok(file.write_all(matching.to_json().as_bytes())?))?.publish()?
            }
            None => note(format_args!("no recipe matches, so {} is not written", path.display())),
        }
    }
    if let Some(path) = &args.picture {
        let (expected, computed) = (verification.expected(), verification.computed());
        Staged::write(path, |file| picture::comparison(&spectrogram, expected, computed, file))?.publish()?;
    }
    ensure!(verification.agrees(), "{} does not give the features in {}", args.recipe.display(), args.expect.display());
    Ok(printed?)
}
