//! `melwright presets`.

use std::io::{self, Write};

use anyhow::Result;
use melwright::Recipe;

/// List the built-in recipes, or print one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  melwright presets yamnet > my-recipe.json")]
pub struct Args {
    /// The preset to print as a recipe file
    name: Option<String>,
}

pub fn run(args: Args) -> Result<()> {
    let mut out = io::stdout().lock();
    match args.name {
        Some(name) => write!(out, "{}", Recipe::preset(&name)?.to_json())?,
        None => Recipe::presets().try_for_each(|(name, summary)| writeln!(out, "{name:22}{summary}"))?,
    }
    Ok(())
}
