//! `melwright bench --model`.

use std::path::Path;

/// The flags that go with `--model`.
#[derive(clap::Args)]
#[group(id = "model_flags", requires = "model")]
pub struct Args {}

pub fn run(_model: &Path, _args: Args, _json: bool) -> anyhow::Result<()> {
    anyhow::bail!("`bench --model` is not built yet")
}
