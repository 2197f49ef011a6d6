//! The first-order filter of `librosa.effects.preemphasis`.

use std::ops::Range;

use super::{Rows, State, Step};

#[derive(Debug)]
pub(crate) struct Preemphasis {
    pub coefficient: f32,
    pub initial: Option<f32>,
}

impl Step for Preemphasis {
    fn count(&self, total: i64) -> Option<i64> {
        (total >= 2 || self.initial.is_some()).then_some(total)
    }

    fn ready(&self, seen: i64) -> i64 {
        self.count(seen).unwrap_or(0)
    }

    fn oldest_needed(&self, row: i64) -> i64 {
        row - 1
    }

    fn context(&self) -> usize {
        1
    }

    fn steady(&self, inside: Range<i64>) -> Range<i64> {
        inside.start + 1..inside.end
    }

    fn run(&self, input: &Rows, mut first: i64, mut out: &mut [f32], _: &mut State) {
        if first == 0 {
            let head;
            (head, out) = out.split_at_mut(input.width);
            for (bin, (slot, value)) in head.iter_mut().zip(input.row(0)).enumerate() {
                *slot = value + self.initial.unwrap_or_else(|| 2.0 * value - input.row(1)[bin]);
            }
            first = 1;
        }
        let earlier = input.rows(first - 1, out.len() / input.width + 1);
        for ((slot, value), previous) in out.iter_mut().zip(&earlier[input.width..]).zip(earlier) {
            *slot = value - self.coefficient * previous;
        }
    }
}
