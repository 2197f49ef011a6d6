//! Planned stages that work through time. Each computes any stretch of its output from a stretch of its input, the
//! same way wherever the stretch begins: that is why a stream has the bits of a whole clip.

mod conditioning;
mod deltas;
mod framed;
pub(crate) mod micro;
pub(crate) mod music;
mod pcen;
mod preemphasis;
mod reframe;
mod resample;
mod resize;
mod rowwise;
mod sliding_cmn;
mod stft;

use std::{any::Any, fmt::Debug, ops::Range};

pub(crate) use preemphasis::Preemphasis;
pub(crate) use resample::{ResampleStep, greatest_common_divisor};
pub(crate) use rowwise::Rowwise;
pub(crate) use stft::StftStep;

use crate::{error::Result, signal::fft, simd::Aligned};

/// The rows of a signal that are still held.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub values: &'a [f32],
    pub width: usize,
    /// The position of the first row in the signal.
    pub start: i64,
    pub count: usize,
}

impl<'a> Rows<'a> {
    /// The position after the newest row. A step is asked for rows that depend on the signal's end only once that is it.
    pub(crate) fn end(&self) -> i64 {
        self.start + self.count as i64
    }

    pub(super) fn row(&self, position: i64) -> &[f32] {
        self.rows(position, 1)
    }

    pub(crate) fn rows(&self, first: i64, count: usize) -> &'a [f32] {
        &self.values[(first - self.start) as usize * self.width..][..count * self.width]
    }

    /// Fills `out` with the rows from `first` on, and zeros where none is held. Returns the values that were copied.
    pub(super) fn copy_with_zeros(&self, first: i64, out: &mut [f32]) -> Range<usize> {
        self.copy_with_fill(first, 0.0, out)
    }

    fn copy_with_fill(&self, first: i64, fill: f32, out: &mut [f32]) -> Range<usize> {
        let wanted = (out.len() / self.width) as i64;
        let [from, to] = [self.start, self.end()].map(|edge| (edge - first).clamp(0, wanted) as usize);
        let held = from * self.width..to * self.width;
        out[..held.start].fill(fill);
        if from < to {
            out[held.clone()].copy_from_slice(self.rows(first + from as i64, to - from));
        }
        out[held.end..].fill(fill);
        held
    }
}

/// One caller's working memory for a step. A step starts it afresh whenever it computes row 0.
#[derive(Debug, Default)]
pub(crate) struct State {
    staged: Aligned,
    rows: super::rows::Buffers,
    fft: fft::Scratch,
    sums: Vec<f64>,
    /// For a step whose memory is like no other's.
    own: Option<Box<dyn Any + Send + Sync>>,
}

impl State {
    pub(crate) fn owning(memory: impl Any + Send + Sync) -> Self {
        Self { own: Some(Box::new(memory)), ..Self::default() }
    }

    /// What [`Self::owning`] was given.
    pub(crate) fn own<T: Any>(&mut self) -> &mut T {
        self.own.as_mut().and_then(|own| own.downcast_mut()).expect("a step runs on the state that it made")
    }
}

pub(crate) trait Step: Debug + Send + Sync {
    /// The output rows of a whole signal, or `None` if it is too short.
    fn count(&self, total: i64) -> Option<i64> {
        Some(total)
    }

    /// Refuses a length of the whole signal for another reason than being too short.
    fn check(&self, _total: i64) -> Result<()> {
        Ok(())
    }

    /// The output rows that the input so far settles.
    fn ready(&self, seen: i64) -> i64 {
        seen
    }

    /// The oldest input row that output `row`, or a later one, reads.
    fn oldest_needed(&self, row: i64) -> i64 {
        row
    }

    /// The most input rows that wait while less than a group of output rows is ready.
    fn context(&self) -> usize {
        0
    }

    /// Rows are computed fastest in multiples of this.
    fn group(&self) -> usize {
        1
    }

    /// Input rows for each output row, as a fraction.
    fn pace(&self) -> (u64, u64) {
        (1, 1)
    }

    /// The output rows that depend on input rows `inside` alone, and would be the same at another place in the signal.
    fn steady(&self, _inside: Range<i64>) -> Range<i64> {
        0..0
    }

    /// Output rows `wanted` as they lie in the input, where the step would only copy them.
    fn lend<'a>(&self, _input: &Rows<'a>, _wanted: Range<i64>) -> Option<&'a [f32]> {
        None
    }

    fn state(&self, _width: usize) -> State {
        State::default()
    }

    /// Fills `out` with the output rows from `first` on. Calls come in order.
    fn run(&self, input: &Rows, first: i64, out: &mut [f32], state: &mut State);
}
