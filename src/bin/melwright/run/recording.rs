//! A recording as the input of a model.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use melwright::{Audio, AxisOrder, Session};

use crate::{input, output::note};

/// How recordings become inputs.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "Recordings")]
pub struct Recordings {
    /// Feed the features of a recording: a recipe file or a preset's name
    #[arg(long)]
    pub recipe: Option<PathBuf>,
    /// The order of those features, where the input's shape fits both
    #[arg(long, value_name = "ORDER", requires = "recipe")]
    axis_order: Option<Order>,
    /// The rate of a waveform input, where the model states none
    #[arg(long, value_name = "HZ", conflicts_with = "recipe")]
    sample_rate: Option<u32>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
#[value(rename_all = "snake_case")]
enum Order {
    FramesFirst,
    BinsFirst,
}

impl Recordings {
    /// Fails if there are flags for a recording, and none to use them on.
    pub fn check_used(&self, any_recording: bool) -> Result<()> {
        let has_flags = self.recipe.is_some() || self.sample_rate.is_some();
        ensure!(any_recording || !has_flags, "no input is a recording, so --recipe and --sample-rate would do nothing");
        Ok(())
    }

    pub fn feed(&self, session: &mut Session, name: &str, audio: Audio, file: &Path) -> Result<()> {
        audio.notes().iter().for_each(|text| note(format_args!("{}: {text}", file.display())));
        let recipe = self.recipe.as_deref().map(input::recipe).transpose()?;
        let rate = recipe.as_ref().map(|recipe| recipe.sample_rate()).or(self.sample_rate);
        let rate = rate.or(session.model().sample_rate());
        let rate =
            rate.context("the model does not state the rate that it was trained on; give --sample-rate or --recipe")?;
        if rate != audio.sample_rate() {
            note(format_args!("resampling from {} Hz to the model's {rate} Hz", audio.sample_rate()));
        }
        let audio = audio.resampled(rate)?;
        let order = self.axis_order.map(|order| match order {
            Order::FramesFirst => AxisOrder::FramesFirst,
            Order::BinsFirst => AxisOrder::BinsFirst,
        });
        match &recipe {
            Some(recipe) => Ok(session.set_input_features(name, &audio, recipe, order)?),
            None => Ok(session.set_input_audio(name, &audio)?),
        }
    }
}
