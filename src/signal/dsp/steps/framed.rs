//! Steps that make one row of each frame of samples, in some other way than by its spectrum.

use std::{any::Any, fmt::Debug, ops::Range};

use super::{Rows, State, Step};
use crate::signal::dsp::Framing;

pub(super) trait Measure: Debug + Send + Sync {
    type Memory: Any + Send + Sync;

    /// Whether a frame's row depends on the frames before it.
    const REMEMBERS: bool = false;

    /// The values in a row.
    fn width(&self) -> usize {
        1
    }

    fn memory(&self) -> Self::Memory;

    fn measure(&self, frame: &[f32], is_first: bool, out: &mut [f32], memory: &mut Self::Memory);
}

#[derive(Debug)]
pub(super) struct Framed<M>(pub Framing, pub M);

impl<M: Measure> Step for Framed<M> {
    fn count(&self, total: i64) -> Option<i64> {
        self.0.count(total)
    }

    fn ready(&self, seen: i64) -> i64 {
        self.0.ready(seen)
    }

    fn oldest_needed(&self, frame: i64) -> i64 {
        self.0.oldest_needed(frame)
    }

    fn context(&self) -> usize {
        self.0.context()
    }

    fn pace(&self) -> (u64, u64) {
        (self.0.hop as u64, 1)
    }

    fn steady(&self, inside: Range<i64>) -> Range<i64> {
        if M::REMEMBERS {
            return 0..0;
        }
        self.0.ending_by(inside.start + self.0.length as i64 - 1)..self.0.ending_by(inside.end)
    }

    fn state(&self, _: usize) -> State {
        State::owning((vec![0f32; self.0.length], self.1.memory()))
    }

    fn run(&self, input: &Rows, first: i64, out: &mut [f32], state: &mut State) {
        let (Self(framing, measure), (staged, memory)) = (self, state.own::<(Vec<f32>, M::Memory)>());
        for (frame, out) in (first..).zip(out.chunks_exact_mut(measure.width())) {
            let start = framing.start(frame);
            let samples = if start >= input.start && start + framing.length as i64 <= input.end() {
                input.rows(start, framing.length)
            } else {
                framing.assemble(frame, input, staged);
                &staged[..]
            };
            measure.measure(samples, frame == 0, out, memory);
        }
    }
}
