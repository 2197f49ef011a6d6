//! How long a model's windows are, and how far apart.

use super::windows::LONGEST_WINDOW;
use crate::{
    error::{Result, ensure},
    jobs::settings::ChainLink,
    limits,
    signal::{Shape, Stage},
};

/// How windows follow each other where the settings do not say.
#[derive(Clone, Copy, Debug)]
pub(in crate::jobs) enum Pace {
    /// By half a window; by a whole one for a model with state or context.
    Overlapping,
    Adjoining,
    /// One for each run of the model before, which gives so many rows.
    OfRuns(usize),
}

/// What a model's windows are cut from.
#[derive(Clone, Copy)]
pub(super) struct Supply<'a> {
    pub row: Shape,
    /// What is computed from each window.
    pub stages: &'a [Stage],
    /// The rate of the chain's samples, if anything has said it.
    pub sample_rate: Option<u32>,
    pub source_rate: u32,
    pub pace: Pace,
    /// The window of a model that takes any length.
    pub usual_window: Option<usize>,
}

/// `needed` is what the model takes, context included.
pub(super) fn infer_window(link: &mut ChainLink, needed: Option<usize>, supply: &Supply) -> Result<()> {
    let context = link.context;
    if let (None, Some(needed)) = (link.window, needed) {
        ensure!(context < needed, "the model takes {needed} samples, which leaves none after a context of {context}");
        link.window = Some(needed - context);
    }
    link.window = link.window.or(supply.usual_window);
    ensure!(link.window != Some(0), "window must be at least 1 sample");
    ensure!(
        link.window.is_some() || (link.hop.is_none() && context == 0),
        "the model takes any length, so a hop or context needs a window"
    );
    limits::check("a window with its context", link.span().unwrap_or(0), LONGEST_WINDOW)
}

/// A window gives the model `frames`, which lie `frame_hop` rows apart.
pub(super) fn infer_hop(
    link: &mut ChainLink,
    pace: Pace,
    has_state: bool,
    frame_hop: f64,
    frames: Option<usize>,
) -> Result<()> {
    let Some(window) = link.window else { return Ok(()) };
    let usual = match pace {
        Pace::OfRuns(rows) if !has_state && link.context == 0 => rows.min(window),
        // Whole frame hops, so that windows share their frames.
        Pace::Overlapping if !has_state && link.context == 0 => {
            ((window as f64 / 2.0 / frame_hop).floor().max(1.0) * frame_hop).round() as usize
        }
        // Each frame must be seen once, so the next window starts where the next frame does.
        _ => frames.map_or(window, |frames| window.min((frames as f64 * frame_hop).round() as usize)),
    };
    ensure!(*link.hop.get_or_insert(usual.max(1)) > 0, "hop must be at least 1 sample");
    Ok(())
}

impl Supply<'_> {
    /// The rows of a window to try a model on. Without a window, a recording of any length is one.
    pub fn trial_rows(&self, link: &ChainLink, sample_rate: u32) -> usize {
        const FRAMES_OF_A_SECOND: usize = 100;
        link.span().unwrap_or(if self.row == Shape::SAMPLES { sample_rate as usize } else { FRAMES_OF_A_SECOND })
    }
}
