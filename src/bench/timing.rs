//! Timing a piece of work.

use std::time::{Duration, Instant};

use crate::error::Result;

const FEWEST_RUNS: usize = 3;
const MOST_RUNS: usize = 1_000_000;

/// How long one run took, in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Timing {
    /// The fastest run, which other programs disturbed least.
    pub best_ns: f64,
    /// The median run.
    pub median_ns: f64,
    /// The 99th percentile.
    pub p99_ns: f64,
    /// How many runs were timed.
    pub runs: usize,
}

impl Timing {
    /// Warms up for a tenth of `budget`, then times `work` again and again for `budget`.
    pub fn measure(budget: Duration, mut work: impl FnMut() -> Result<()>) -> Result<Self> {
        let warming = Instant::now();
        work()?;
        while warming.elapsed() < budget / 10 {
            work()?;
        }
        let (start, mut times) = (Instant::now(), Vec::new());
        while times.len() < FEWEST_RUNS || (start.elapsed() < budget && times.len() < MOST_RUNS) {
            let run = Instant::now();
            work()?;
            times.push(run.elapsed());
        }
        times.sort_unstable();
        let at = |index: usize| times[index].as_nanos() as f64;
        let runs = times.len();
        Ok(Self { best_ns: at(0), median_ns: at(runs / 2), p99_ns: at((runs * 99).div_ceil(100) - 1), runs })
    }

    pub(super) fn per(self, count: usize) -> Self {
        let [best_ns, median_ns, p99_ns] = [self.best_ns, self.median_ns, self.p99_ns].map(|time| time / count as f64);
        Self { best_ns, median_ns, p99_ns, ..self }
    }
}
