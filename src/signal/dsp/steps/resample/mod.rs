//! Changing the sample rate by a ratio of whole numbers.

mod filter;
mod interpolated;
mod tiled;

use filter::Filter;
pub(crate) use filter::greatest_common_divisor;
use interpolated::Interpolated;
use tiled::Tiled;

use super::{Rows, State, Step};
use crate::{
    error::Result,
    signal::dsp::{Resample, Sinc, Stage},
    simd::Aligned,
};

impl Stage {
    /// melwright's own resampling, if the rates differ: flat to 90% of the lower Nyquist frequency, and over 80 dB down
    /// from that frequency on.
    pub(crate) fn resampling(from: u32, to: u32) -> Option<Self> {
        let design = Resample { from, to, rolloff: 0.95, crossings: 51, beta: Some(8.3), single_precision: false };
        (from != to).then_some(Self::Resample(design))
    }
}

#[derive(Debug)]
enum Kernel {
    Tiled(Tiled),
    /// For rates with so small a common divisor that a filter for each phase would not fit in memory.
    Interpolated(Interpolated),
}

#[derive(Debug)]
pub(crate) struct ResampleStep {
    filter: Filter,
    kernel: Kernel,
}

impl ResampleStep {
    pub(crate) fn new(design: Sinc) -> Result<Self> {
        let filter = Filter::new(design)?;
        let kernel =
            Tiled::new(&filter).map_or_else(|| Kernel::Interpolated(Interpolated::new(&filter)), Kernel::Tiled);
        Ok(Self { filter, kernel })
    }
}

impl Step for ResampleStep {
    fn count(&self, total: i64) -> Option<i64> {
        Some(self.filter.length(total).max(self.ready(total)))
    }

    fn ready(&self, seen: i64) -> i64 {
        self.filter.outputs_before((seen - self.filter.reach).max(0))
    }

    fn oldest_needed(&self, output: i64) -> i64 {
        self.filter.first_tap(output)
    }

    fn context(&self) -> usize {
        self.filter.taps() + (self.filter.first_tap(self.group() as i64) + self.filter.reach) as usize + 1
    }

    fn group(&self) -> usize {
        match &self.kernel {
            Kernel::Tiled(tiled) => tiled.group(),
            Kernel::Interpolated(_) => 1,
        }
    }

    fn pace(&self) -> (u64, u64) {
        (self.filter.down as u64, self.filter.up as u64)
    }

    fn state(&self, _: usize) -> State {
        let staged = match &self.kernel {
            Kernel::Tiled(tiled) => tiled.staged_len(),
            Kernel::Interpolated(_) => self.filter.taps(),
        };
        State { staged: Aligned::zeros(staged), ..State::default() }
    }

    fn run(&self, input: &Rows, first: i64, out: &mut [f32], state: &mut State) {
        match &self.kernel {
            Kernel::Tiled(tiled) => tiled.run(&self.filter, input, first, out, &mut state.staged),
            Kernel::Interpolated(table) => table.run(&self.filter, input, first, out, &mut state.staged),
        }
    }
}
