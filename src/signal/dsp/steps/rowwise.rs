//! Operations within a row, where no STFT precedes them to take them in.

use std::ops::Range;

use super::{Rows, State, Step};
use crate::signal::dsp::rows::RowOps;

#[derive(Debug)]
pub(crate) struct Rowwise(pub RowOps);

impl Step for Rowwise {
    fn steady(&self, inside: Range<i64>) -> Range<i64> {
        inside
    }

    fn state(&self, _: usize) -> State {
        State { rows: self.0.buffers(), ..State::default() }
    }

    fn run(&self, input: &Rows, mut first: i64, out: &mut [f32], state: &mut State) {
        for out in out.chunks_mut(self.0.block_rows() * self.0.width_out()) {
            let count = out.len() / self.0.width_out();
            self.0.source(count, out, &mut state.rows).copy_from_slice(input.rows(first, count));
            self.0.run_on_rows(count, &[], out, &mut state.rows);
            first += count as i64;
        }
    }
}
