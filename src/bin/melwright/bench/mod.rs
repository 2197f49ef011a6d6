//! `melwright bench`.

pub mod model;

use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The model to time
    #[arg(long)]
    model: PathBuf,
    #[command(flatten)]
    model_flags: model::Args,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    model::run(&args.model, args.model_flags, args.json)
}
