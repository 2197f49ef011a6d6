//! Branches as one step of a stream. Each is fed until it has the rows that are asked for, and keeps any beyond them.

use super::{
    chain::{BLOCK_VALUES, Chain},
    flow::{Progress, Urgency},
    plan::{LONGEST, least, length},
    planner::take_chain,
    queue::Queue,
};
use crate::{
    error::{Result, ensure},
    limits,
    signal::dsp::{
        Branches, Length, Shape,
        steps::{Rows, State, Step},
    },
};

/// Rows that a branch is fed for at a time, so that its kernels can fill their vectors.
const ROWS_PER_PIECE: f64 = 24.0;
/// A row far into the signal, where no step is still starting up.
const FAR_ROW: i64 = 1 << 20;

#[derive(Debug)]
pub(super) struct Fork {
    chains: Vec<Chain>,
    length: Length,
    width_out: usize,
    /// Input rows for each output row.
    pace: f64,
    /// The most input rows that a branch is fed at a time.
    piece: usize,
    context: usize,
}

/// One caller's progress through a branch, and the rows that it has given.
struct Lane {
    progress: Vec<Progress>,
    given: Queue,
}

impl Fork {
    pub fn new(Branches { branches, length }: &Branches, input: Shape) -> Result<Self> {
        let chains = branches.iter().map(|stages| take_chain(&mut &stages[..], &mut { input }));
        let chains = chains.collect::<Result<Vec<_>>>()?;
        let pace = chains[0].pace();
        for other in chains.iter().map(Chain::pace) {
            let is_same = (other - pace).abs() <= 1e-12 * pace;
            ensure!(is_same, "concatenate: one branch has a hop of {pace} and another of {other}");
        }
        let block = (BLOCK_VALUES / input.width()).max(1);
        let mut fork = Self {
            width_out: chains.iter().map(Chain::width_out).sum(),
            piece: ((ROWS_PER_PIECE * pace) as usize).clamp(if pace > 1.0 { 1 } else { block }, 16 * block),
            chains,
            length: *length,
            pace,
            context: 0,
        };
        fork.context = fork.longest_wait();
        let held = fork.chains.iter().map(|chain| fork.capacity(chain).saturating_mul(chain.width_out()));
        let held = held.fold(0, usize::saturating_add);
        limits::check("the number of values held as context", held, limits::CONTEXT_VALUES)?;
        Ok(fork)
    }

    /// The most input rows between the oldest that is needed and those that make the slowest branch ready.
    fn longest_wait(&self) -> usize {
        let wait = |row: i64| least(|seen| self.ready(seen) > row).unwrap_or(0) - self.oldest_needed(row).max(0);
        // The branches keep one pace, so between these rows the wait varies only by rounding.
        let rows = (0..FAR_ROW.ilog2()).map(|power| (1 << power) - 1).chain([FAR_ROW]);
        length(rows.map(wait).max().unwrap_or(0).max(0) + 2 * self.pace.ceil() as i64 + 2)
    }

    /// The rows that a branch can have given and not passed on: nearly a block, and what one more piece gives.
    fn capacity(&self, chain: &Chain) -> usize {
        length(chain.most_rows(self.piece)).saturating_add(BLOCK_VALUES / self.width_out + 1)
    }

    /// Feeds a branch until it has given the rows before `end`.
    fn advance(&self, chain: &Chain, lane: &mut Lane, input: &Rows, first: i64, end: i64) -> Result<()> {
        while lane.given.seen() < end {
            let fed = Chain::position(&lane.progress).0;
            let rows = length(input.end() - fed).min(self.piece);
            // More is asked for than the input settles only once it has ended.
            let (total, urgency) = match rows {
                0 => (chain.count(fed).unwrap_or(0), Urgency::Everything),
                _ => (chain.ready(fed + rows as i64), Urgency::Ready),
            };
            ensure!(rows > 0 || total >= end, "a branch ended early");
            let out = lane.given.append(length(total - lane.given.seen()), || first)?;
            chain.push(&mut lane.progress, input.rows(fed, rows), out, urgency)?;
        }
        Ok(())
    }
}

impl Step for Fork {
    fn count(&self, total: i64) -> Option<i64> {
        let shortest =
            self.chains.iter().try_fold(LONGEST, |shortest, chain| Some(chain.count(total)?.min(shortest)))?;
        Some(if let Length::Resampled(resampled) = self.length { resampled.count(total) } else { shortest })
    }

    fn check(&self, total: i64) -> Result<()> {
        self.chains.iter().try_for_each(|chain| chain.check(total))?;
        self.length.check(&mut self.chains.iter().filter_map(|chain| chain.count(total)))
    }

    fn ready(&self, seen: i64) -> i64 {
        let ready = self.chains.iter().map(|chain| chain.ready(seen)).min().unwrap_or(0);
        if let Length::Resampled(resampled) = self.length { ready.min(resampled.computed(seen)) } else { ready }
    }

    /// Every branch has given the rows before `row`, so it has been fed past any input that does not settle them.
    fn oldest_needed(&self, row: i64) -> i64 {
        let (mut seen, mut stride) = ((row as f64 * self.pace).min(LONGEST as f64) as i64, self.pace.ceil() as i64);
        while seen > 0 && self.chains.iter().any(|chain| chain.ready(seen) >= row) {
            seen -= stride;
            stride *= 2;
        }
        seen
    }

    fn context(&self) -> usize {
        self.context
    }

    fn pace(&self) -> (u64, u64) {
        self.chains[0].exact_pace()
    }

    fn state(&self, _: usize) -> State {
        let lane = |chain: &Chain| Lane {
            progress: chain.start(),
            given: Queue::new(chain.width_out(), self.capacity(chain)),
        };
        State::owning(self.chains.iter().map(lane).collect::<Vec<_>>())
    }

    fn run(&self, input: &Rows, first: i64, out: &mut [f32], state: &mut State) {
        let (count, mut column) = (out.len() / self.width_out, 0);
        for (chain, lane) in self.chains.iter().zip(state.own::<Vec<Lane>>()) {
            if first == 0 {
                Chain::restart(&mut lane.progress);
                lane.given.restart_at(0);
            }
            // Every queue was sized when it was planned, so this is a last guard against a wrong number.
            if self.advance(chain, lane, input, first, first + count as i64).is_err() {
                return out.fill(f32::NAN);
            }
            let width = chain.width_out();
            place_columns(lane.given.rows().rows(first, count), width, &mut out[column..], self.width_out);
            column += width;
        }
        if let Length::Resampled(resampled) = self.length {
            let computed = (resampled.computed(input.end()) - first).clamp(0, count as i64);
            out[computed as usize..].fill(0.0);
        }
    }
}

/// Copies rows of `width` values to rows that start `stride` apart.
pub(super) fn place_columns(rows: &[f32], width: usize, out: &mut [f32], stride: usize) {
    if width == stride {
        return out.copy_from_slice(&rows[..out.len()]);
    }
    for (row, out) in rows.chunks_exact(width).zip(out.chunks_mut(stride)) {
        out[..width].copy_from_slice(row);
    }
}
