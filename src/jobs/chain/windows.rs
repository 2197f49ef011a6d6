//! Cutting rows into sliding windows. A row is one sample or one frame.

use std::ops::Range;

use crate::{
    error::Result,
    jobs::settings::{ChainLink, ContextStart, LastWindow},
    limits,
};

/// Values in a window with its context: over an hour of samples at 16 kHz.
pub(super) const LONGEST_WINDOW: usize = 1 << 26;

/// The rows to run a model on.
pub(super) struct Window<'a> {
    /// With the context first, and the padding last.
    pub values: &'a [f32],
    /// The values at its end that are padding.
    pub padding: usize,
    /// Which rows it has, without its context and padding.
    pub place: Range<u64>,
    /// How many windows came before it.
    pub index: u64,
}

/// All lengths are in values.
#[derive(Debug)]
pub(super) struct Windows {
    /// A window with its context; `None` for the whole signal as one.
    span: Option<usize>,
    hop: usize,
    context: usize,
    width: usize,
    leading_zeros: usize,
    pads_last: bool,
    held: Vec<f32>,
    /// What lies between windows and is still to come, when the hop is longer than a window.
    to_skip: usize,
    given: u64,
}

impl Windows {
    /// `span` is in rows, each of `width` values.
    pub fn new(link: &ChainLink, span: Option<usize>, width: usize, last: LastWindow) -> Result<Self> {
        let (span, mut held) = (span.map(|rows| rows.saturating_mul(width)), Vec::new());
        let hop = link.hop.unwrap_or(0).saturating_mul(width);
        limits::check("a window with its context", span.unwrap_or(0), LONGEST_WINDOW)?;
        limits::resize(&mut held, span.unwrap_or(0))?;
        let context = link.context * width;
        let leading_zeros = if link.context_start == ContextStart::Zeros { context } else { 0 };
        let pads_last = last == LastWindow::Pad;
        let mut windows = Self { span, hop, context, width, leading_zeros, pads_last, held, to_skip: 0, given: 0 };
        windows.reset();
        Ok(windows)
    }

    pub fn reset(&mut self) {
        self.held.clear();
        self.held.resize(self.leading_zeros, 0.0);
        (self.to_skip, self.given) = (0, 0);
    }

    pub fn push(&mut self, mut values: &[f32], each: &mut dyn FnMut(Window) -> Result<()>) -> Result<()> {
        let Some(span) = self.span else {
            let held = self.held.len();
            limits::check("the length of a recording with no window", held + values.len(), LONGEST_WINDOW)?;
            return limits::resize(&mut self.held, held + values.len())
                .map(|()| self.held[held..].copy_from_slice(values));
        };
        while !values.is_empty() {
            let skipped = self.to_skip.min(values.len());
            let taken = (span - self.held.len()).min(values.len() - skipped);
            self.to_skip -= skipped;
            self.held.extend_from_slice(&values[skipped..][..taken]);
            values = &values[skipped + taken..];
            if self.held.len() == span {
                self.give(span, each)?;
                self.held.drain(..self.hop.min(span));
                self.to_skip = self.hop.saturating_sub(span);
            }
        }
        Ok(())
    }

    /// Gives the last window, if it holds rows that no other did.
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
        let rows = |values: usize| (values / self.width) as u64;
        let (index, start) = (self.given, self.given * rows(self.hop) + rows(self.context - self.leading_zeros));
        let place = start..start + rows(real - self.context);
        self.given += 1;
        each(Window { values: &self.held, padding: self.held.len() - real, place, index })
    }
}
