//! Padding, and stacking neighbouring rows.

use std::ops::Range;

use super::{Rows, State, Step};
use crate::signal::dsp::{Framing, Padding, Reframe};

impl Reframe {
    /// Each frame of so many rows becomes one row.
    pub(crate) fn stacking(framing: Framing) -> Self {
        Self { framing, fill: 0.0, multiple_of: 1 }
    }

    /// Only zeros can pad an empty signal.
    pub(crate) fn padding(before: usize, after: usize, padding: Padding) -> Self {
        let min_samples = usize::from(padding != Padding::Zeros && before + after > 0);
        let (before, after) = (before as isize, after as isize);
        Self::stacking(Framing { length: 1, hop: 1, before, after, padding, min_samples })
    }

    /// Changes nothing, but makes a shorter signal an error.
    pub(crate) fn requiring(min_samples: usize) -> Self {
        Self::stacking(Framing { min_samples, ..Framing::unpadded(1, 1) })
    }

    fn only_pads(&self) -> bool {
        (self.framing.length, self.framing.hop) == (1, 1)
    }
}

impl Step for Reframe {
    fn count(&self, total: i64) -> Option<i64> {
        let needs_no_edge = total == 0 && self.framing.min_samples == 0;
        let frames = self.framing.count(total).or(needs_no_edge.then_some(0))?;
        Some((frames as u64).next_multiple_of(self.multiple_of as u64) as i64)
    }

    fn ready(&self, seen: i64) -> i64 {
        // The padding waits for a first row, so that pushing nothing gives nothing.
        if seen == 0 { 0 } else { self.framing.ready(seen) }
    }

    fn oldest_needed(&self, row: i64) -> i64 {
        self.framing.oldest_needed(row)
    }

    fn context(&self) -> usize {
        self.framing.context()
    }

    fn pace(&self) -> (u64, u64) {
        (self.framing.hop as u64, 1)
    }

    fn steady(&self, inside: Range<i64>) -> Range<i64> {
        let before = self.framing.before as i64;
        if self.only_pads() { inside.start + before..inside.end + before } else { 0..0 }
    }

    fn lend<'a>(&self, input: &Rows<'a>, wanted: Range<i64>) -> Option<&'a [f32]> {
        let (first, end) = (self.framing.start(wanted.start), self.framing.start(wanted.end));
        (self.only_pads() && first >= 0 && end <= input.end()).then(|| input.rows(first, (end - first) as usize))
    }

    fn run(&self, input: &Rows, first: i64, out: &mut [f32], _: &mut State) {
        let stretch = if self.only_pads() { out.len().max(1) } else { self.framing.length * input.width };
        for (frame, out) in (first..).zip(out.chunks_exact_mut(stretch)) {
            let start = self.framing.start(frame);
            let inside = input.copy_with_fill(start, self.fill, out);
            for at in (0..inside.start).chain(inside.end..out.len()).step_by(input.width) {
                if let Some((row, weight)) = self.framing.source(start + (at / input.width) as i64, input) {
                    out[at..].iter_mut().zip(input.row(row)).for_each(|(slot, value)| *slot = value * weight);
                }
            }
        }
    }
}
