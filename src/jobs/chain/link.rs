//! One step of a chain: windows of rows, and the models that run on them.

use std::ops::Range;

use super::{
    front::Front,
    notes::Notes,
    runner::{Runner, Trouble},
    spectral::Spectral,
    windows::{Window, Windows},
};
use crate::error::{Result, ensure};

/// Where rows lie, in samples at the chain's rate from the recording's start.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Clock {
    pub origin: f64,
    /// Samples for each row.
    pub pace: f64,
}

impl Clock {
    fn time(self, row: u64) -> f64 {
        self.origin + row as f64 * self.pace
    }
}

/// One window, and what the models made of it.
pub(in crate::jobs) struct Outcome<'a> {
    /// The model, and then its heads.
    pub runners: &'a [Runner],
    /// The model's output as floats, or the spectrum that it leaves.
    pub rows: &'a [f32],
    /// Where the window lies, without its context and padding, in samples at the chain's rate. It may reach into the
    /// silence around the recording.
    pub place: Range<f64>,
    /// The length of a window with its padding, in such samples.
    pub length: f64,
}

/// Where the last link's outcomes go, and every link's notes.
pub(super) struct Sink<'a> {
    pub each: &'a mut dyn FnMut(Outcome) -> Result<()>,
    pub notes: &'a mut Notes,
}

#[derive(Debug)]
pub(super) struct Link {
    /// Features that run over the whole recording.
    pub front: Option<Front>,
    pub windows: Windows,
    pub models: Models,
}

/// Everything that happens to a window.
#[derive(Debug)]
pub(super) struct Models {
    pub runners: Vec<Runner>,
    pub spectral: Option<Spectral>,
    /// The window and the hop in rows; `None` for the whole recording.
    pub steps: Option<(usize, usize)>,
    /// The values in a row of its output, for a link that another follows.
    pub width_out: usize,
    /// Of the rows that windows are cut from.
    pub clock: Clock,
    /// Whether its rows come from another model, which has then noted any NaN in them.
    pub follows_model: bool,
}

/// Gives rows to the first of `links`. What comes out of the last goes to the sink.
pub(super) fn push(links: &mut [Link], rows: &[f32], sink: &mut Sink) -> Result<()> {
    let [Link { front, windows, models }, later @ ..] = links else { return Ok(()) };
    let mut cut = |rows: &[f32]| windows.push(rows, &mut |window| models.run(window, later, sink));
    match front {
        Some(front) => front.push(rows, &mut cut),
        None => cut(rows),
    }
}

/// Runs what waited for the recording's end, from the first link to the last.
pub(super) fn finish(links: &mut [Link], sink: &mut Sink) -> Result<()> {
    let [Link { front, windows, models }, later @ ..] = links else { return Ok(()) };
    let mut run = |window: Window| models.run(window, later, sink);
    if let Some(front) = front {
        front.finish(&mut |rows| windows.push(rows, &mut run))?;
    }
    windows.finish(&mut run)?;
    finish(later, sink)
}

impl Models {
    fn run(&mut self, window: Window, later: &mut [Link], sink: &mut Sink) -> Result<()> {
        let follows = window.index > 0;
        for runner in &mut self.runners {
            let was_troubled = follows && runner.trouble.is_some();
            runner.run(window.values, window.padding, follows)?;
            let cause = match runner.trouble.filter(|_| !was_troubled) {
                Some(Trouble::Input) if !self.follows_model => {
                    "the audio or its features hold NaN or infinity, so the results are NaN while that lasts"
                }
                Some(Trouble::Output) => "the model gives NaN",
                Some(Trouble::State) => "the model's state holds NaN",
                _ => continue,
            };
            let remedy = if runner.is_state_spoilt { "; the state then starts afresh" } else { "" };
            sink.notes.add(self.clock.time(window.place.start), format_args!("{cause}{remedy}"));
        }
        let (first, real) = (&self.runners[0], (window.place.end - window.place.start) as usize);
        let rows = match &mut self.spectral {
            Some(spectral) => spectral.apply(window.values, real, first.tensor()?.shape(), &first.values)?,
            None => &first.values,
        };
        let (length, hop) = self.steps.unwrap_or((real, real));
        let (length, hop) = (length as f64 * self.clock.pace, hop as f64 * self.clock.pace);
        let place = self.clock.time(window.place.start)..self.clock.time(window.place.end);
        let Some(next) = later.first_mut() else {
            return (sink.each)(Outcome { runners: &self.runners, rows, place, length });
        };
        let (values, width) = (rows.len(), self.width_out);
        ensure!(
            values > 0 && values.is_multiple_of(width),
            "before: the output `{}` has {values} values, which are no frames of {width}; give that model a window",
            first.output().name
        );
        if !follows {
            // The rows of a run stand for the hop at its window's end.
            next.models.clock = Clock { origin: place.start + length - hop, pace: hop / (values / width) as f64 };
        }
        push(later, rows, sink)
    }
}
