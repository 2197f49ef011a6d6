//! Filtering along time.

use super::{Rows, State, Step};
use crate::signal::dsp::{Deltas, Framing, Padding};

impl Deltas {
    /// The slope of the straight line that fits `reach` rows on each side best.
    pub(crate) fn slope(reach: usize, padding: Padding, min_rows: usize) -> Self {
        let reach = reach as i32;
        let squares = (reach * (reach + 1) * (2 * reach + 1)) as f32 / 3.0;
        let taps: Vec<_> = (-reach..=reach).map(|place| place as f32 / squares).collect();
        Self { width: taps.len(), padding: Some(padding), fill: 0.0, min_rows, taps }
    }

    fn framing(&self) -> Framing {
        let framing = Framing::centred(self.width, 1, self.padding.unwrap_or(Padding::Zeros));
        let min_samples = match self.padding {
            None => self.width,
            Some(_) => self.min_rows.max(framing.min_samples),
        };
        Framing { min_samples, ..framing }
    }
}

impl Step for Deltas {
    fn count(&self, total: i64) -> Option<i64> {
        if total == 0 && self.padding.is_some() && self.min_rows == 0 { Some(0) } else { self.framing().count(total) }
    }

    fn ready(&self, seen: i64) -> i64 {
        self.framing().ready(seen)
    }

    fn oldest_needed(&self, row: i64) -> i64 {
        self.framing().oldest_needed(row) - self.width as i64 / 2
    }

    fn context(&self) -> usize {
        self.framing().context() + self.width / 2
    }

    fn run(&self, input: &Rows, first: i64, out: &mut [f32], _: &mut State) {
        let framing = self.framing();
        for (row, out) in (first..).zip(out.chunks_exact_mut(input.width)) {
            let (mut start, mut taps) = (framing.start(row), &self.taps[..]);
            if self.padding.is_none() {
                start = start.clamp(0, input.end() - self.width as i64);
                taps = &taps[(row - start) as usize * self.width..][..self.width];
            }
            // The taps add up to zero, so differences from the middle row give the same sum with less rounding.
            let middle = input.row(row);
            out.fill(0.0);
            for (position, tap) in (start..).zip(taps) {
                let sums = out.iter_mut().zip(middle);
                match framing.source(position, input) {
                    Some((row, _)) => {
                        sums.zip(input.row(row)).for_each(|((sum, middle), value)| *sum += tap * (value - middle))
                    }
                    None => sums.for_each(|(sum, middle)| *sum += tap * (self.fill - middle)),
                }
            }
        }
    }
}
