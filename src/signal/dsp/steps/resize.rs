//! Padding and cutting.

use std::ops::Range;

use super::{Rows, State, Step};
use crate::signal::dsp::Resize;

impl Resize {
    pub(crate) fn exactly(rows: usize) -> Self {
        Self { margin: 0, shortest: rows, longest: Some(rows), fill: 0.0 }
    }

    fn cut(&self, rows: i64) -> i64 {
        self.longest.map_or(rows, |longest| rows.min(longest as i64))
    }
}

impl Step for Resize {
    fn count(&self, total: i64) -> Option<i64> {
        Some(self.cut(total + 2 * self.margin as i64).max(self.shortest as i64))
    }

    fn ready(&self, seen: i64) -> i64 {
        // The margin waits for a first row, so that pushing nothing gives nothing.
        if seen == 0 { 0 } else { self.cut(seen + self.margin as i64) }
    }

    fn oldest_needed(&self, row: i64) -> i64 {
        if self.cut(row + 1) <= row { i64::MAX } else { row - self.margin as i64 }
    }

    fn steady(&self, inside: Range<i64>) -> Range<i64> {
        inside.start + self.margin as i64..self.cut(inside.end + self.margin as i64)
    }

    fn lend<'a>(&self, input: &Rows<'a>, wanted: Range<i64>) -> Option<&'a [f32]> {
        let (first, end) = (wanted.start - self.margin as i64, wanted.end - self.margin as i64);
        (first >= 0 && end <= input.end()).then(|| input.rows(first, (end - first) as usize))
    }

    fn run(&self, input: &Rows, first: i64, out: &mut [f32], _: &mut State) {
        input.copy_with_fill(first - self.margin as i64, self.fill, out);
    }
}
