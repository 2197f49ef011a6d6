//! Cutting a signal into sliding windows.

use std::ops::Range;

use super::{ContextStart, LastWindow, PipelineSettings, feeder::span};
use crate::{error::Result, limits};

/// The samples to run the model on.
pub(super) struct Window<'a> {
    /// With the context first.
    pub samples: &'a [f32],
    /// How many of them are no padding.
    pub real: usize,
    /// Where it lies in the signal, without its context and padding.
    pub place: Range<u64>,
    pub is_first: bool,
}

#[derive(Debug)]
pub(super) struct Windows {
    /// A window with its context; `None` for the whole signal as one.
    span: Option<usize>,
    hop: usize,
    context: usize,
    leading_zeros: usize,
    pads_last: bool,
    held: Vec<f32>,
    /// Samples between windows that are still to come, when the hop is longer than a window.
    to_skip: usize,
    given: u64,
}

impl Windows {
    pub fn new(settings: &PipelineSettings) -> Result<Self> {
        let (span, context, mut held) = (span(settings), settings.context, Vec::new());
        limits::resize(&mut held, span.unwrap_or(0))?;
        let mut windows = Self {
            span,
            hop: settings.hop.unwrap_or(0),
            context,
            leading_zeros: if settings.context_start == ContextStart::Zeros { context } else { 0 },
            pads_last: settings.last_window == LastWindow::Pad,
            held,
            to_skip: 0,
            given: 0,
        };
        windows.reset();
        Ok(windows)
    }

    pub fn reset(&mut self) {
        self.held.clear();
        self.held.resize(self.leading_zeros, 0.0);
        (self.to_skip, self.given) = (0, 0);
    }

    pub fn push(&mut self, mut samples: &[f32], each: &mut dyn FnMut(Window) -> Result<()>) -> Result<()> {
        let Some(span) = self.span else {
            let held = self.held.len();
            limits::check(
                "the length of a recording with no window",
                held + samples.len(),
                super::feeder::LONGEST_WINDOW,
            )?;
            return limits::resize(&mut self.held, held + samples.len())
                .map(|()| self.held[held..].copy_from_slice(samples));
        };
        while !samples.is_empty() {
            let skipped = self.to_skip.min(samples.len());
            let taken = (span - self.held.len()).min(samples.len() - skipped);
            self.to_skip -= skipped;
            self.held.extend_from_slice(&samples[skipped..][..taken]);
            samples = &samples[skipped + taken..];
            if self.held.len() == span {
                self.give(span, each)?;
                self.held.drain(..self.hop.min(span));
                self.to_skip = self.hop.saturating_sub(span);
            }
        }
        Ok(())
    }

    /// Gives the last window, if it holds samples that no other did.
    pub fn finish(&mut self, each: &mut dyn FnMut(Window) -> Result<()>) -> Result<()> {
        let (real, span) = (self.held.len(), self.span.unwrap_or(self.held.len()));
        let covered = if self.given == 0 { 0 } else { span.saturating_sub(self.hop) };
        if !self.pads_last || real <= covered.max(self.context) {
            return Ok(());
        }
        self.held.resize(span, 0.0);
        self.give(real, each)
    }

    fn give(&mut self, real: usize, each: &mut dyn FnMut(Window) -> Result<()>) -> Result<()> {
        let start = self.given * self.hop as u64 + (self.context - self.leading_zeros) as u64;
        self.given += 1;
        each(Window {
            samples: &self.held,
            real,
            place: start..start + (real - self.context) as u64,
            is_first: self.given == 1,
        })
    }
}
