//! `melwright presets`.

use std::io::{self, Write};

use anyhow::Result;
use melwright::{PipelineSettings, Recipe};

/// List the built-in recipes or settings, or print one
#[derive(clap::Args)]
#[command(after_help = "Examples:
  melwright presets yamnet > my-recipe.json
  melwright presets --pipeline silero-vad > my-settings.json")]
pub struct Args {
    /// The preset to print as a file
    name: Option<String>,
    /// The settings that a job's --pipeline takes, not recipes
    #[arg(long)]
    pipeline: bool,
}

pub fn run(args: Args) -> Result<()> {
    let mut out = io::stdout().lock();
    let list = |(name, summary)| writeln!(io::stdout(), "{name:22}{summary}");
    match (args.name, args.pipeline) {
        (Some(name), false) => write!(out, "{}", Recipe::preset(&name)?.to_json())?,
        (Some(name), true) => write!(out, "{}", PipelineSettings::preset(&name)?.to_json())?,
        (None, false) => Recipe::presets().try_for_each(list)?,
        (None, true) => PipelineSettings::presets().try_for_each(list)?,
    }
    Ok(())
}
