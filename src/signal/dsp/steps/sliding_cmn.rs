//! Subtracting the mean of a sliding window.

use std::ops::Range;

use super::{Rows, State, Step};
use crate::signal::dsp::SlidingCmn;

/// For each bin: the sum, the sum of squares, the most that this has been, and how many values are not finite. Those
/// stay out of the sums, so that they spoil only the windows that hold them.
const SUMS: usize = 4;
/// A sum of squares that has fallen to this share of its peak is mostly the rounding of values that have left.
const CANCELLED: f64 = 1e-7;

/// Takes a value into the sums or, with a negative `sign`, out of them.
fn count([sum, squares, peak, spoiled]: &mut [f64; SUMS], value: f32, sign: f64) {
    let (value, spoils) = if value.is_finite() { (f64::from(value), 0.0) } else { (0.0, 1.0) };
    *sum += sign * value;
    *squares += sign * value * value;
    *peak = peak.max(*squares);
    *spoiled += sign * spoils;
}

impl SlidingCmn {
    fn rows_for(&self, row: i64, total: i64) -> Range<i64> {
        let window = self.window as i64;
        let start = (row - if self.center { window / 2 } else { window }).max(0);
        let end = if self.center { start + window } else { (row + 1).max(self.min_window as i64) };
        (start - (end - total).max(0)).max(0)..end.min(total)
    }
}

impl Step for SlidingCmn {
    fn ready(&self, seen: i64) -> i64 {
        match self.center {
            true if seen >= self.window as i64 => seen - (self.window as i64 - 1) / 2,
            false if seen >= self.min_window as i64 => seen,
            _ => 0,
        }
    }

    fn oldest_needed(&self, row: i64) -> i64 {
        row - 1 - (self.window + self.min_window) as i64
    }

    fn context(&self) -> usize {
        2 * self.window + self.min_window + 1
    }

    fn state(&self, width: usize) -> State {
        State { sums: vec![0.0; SUMS * width], ..State::default() }
    }

    fn run(&self, input: &Rows, first: i64, out: &mut [f32], state: &mut State) {
        let mut summed = 0..0;
        match first {
            0 => state.sums.fill(0.0),
            _ => summed = self.rows_for(first - 1, input.end()),
        }
        let sums = state.sums.as_chunks_mut::<SUMS>().0;
        for (row, out) in (first..).zip(out.chunks_exact_mut(input.width)) {
            let wanted = self.rows_for(row, input.end());
            for (rows, sign) in [(summed.start..wanted.start, -1.0), (summed.end..wanted.end, 1.0)] {
                for changed in rows {
                    sums.iter_mut().zip(input.row(changed)).for_each(|(sums, value)| count(sums, *value, sign));
                }
            }
            for (bin, sums) in sums.iter_mut().enumerate() {
                let [_, squares, peak, _] = *sums;
                if squares < CANCELLED * peak {
                    *sums = [0.0; SUMS];
                    wanted.clone().for_each(|row| count(sums, input.row(row)[bin], 1.0));
                }
            }
            let rows = (wanted.end - wanted.start) as f64;
            for ((slot, value), [sum, squares, _, spoiled]) in out.iter_mut().zip(input.row(row)).zip(&*sums) {
                let mean = sum / rows;
                let variance = squares / rows - mean * mean;
                let scale = match self.norm_vars {
                    // With no spread, every value is the mean.
                    true if rows == 1.0 || variance <= 0.0 => 0.0,
                    true => variance.sqrt().recip(),
                    false => 1.0,
                };
                *slot = if *spoiled > 0.0 { f32::NAN } else { ((f64::from(*value) - mean) * scale) as f32 };
            }
            summed = wanted;
        }
    }
}
