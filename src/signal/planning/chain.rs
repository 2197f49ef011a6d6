//! Steps in a row, each with a short queue in front of it.

use std::ops::Range;

use super::{
    Sample,
    flow::{Link, Progress, Urgency, drain, feed},
    queue::Queue,
};
use crate::{
    error::Result,
    limits,
    signal::dsp::steps::{Step, greatest_common_divisor},
};

/// Values that move from one step to the next at a time.
pub(super) const BLOCK_VALUES: usize = 2560;

#[derive(Debug)]
pub(super) struct Chain {
    links: Vec<Link>,
    width_in: usize,
}

/// Overlapping windows of one signal: the link that makes their frames, and which frames a window shares with the next.
#[derive(Clone, Debug)]
pub(super) struct Sharing {
    link: usize,
    frames: usize,
    /// The later window's numbers for the shared frames, and how much larger they are in the earlier one.
    shared: Range<i64>,
    shift: i64,
}

impl Chain {
    pub fn new(width_in: usize) -> Self {
        Self { links: Vec::new(), width_in }
    }

    pub fn is_empty(&self) -> bool {
        self.links.is_empty()
    }

    pub fn append(&mut self, step: Box<dyn Step>, width_out: usize) -> Result<()> {
        let first = (self.width_in, (BLOCK_VALUES / self.width_in).max(1));
        let (width_in, block_in) = self.links.last().map_or(first, |link| (link.width_out, link.block_out));
        let (group, context) = (step.group(), step.context());
        let block_out = (BLOCK_VALUES / width_out / group).max(1) * group;
        self.links.push(Link { step, width_in, width_out, context, group: group as i64, block_in, block_out });
        let held = self.links.iter().map(|link| link.context.saturating_mul(link.width_in));
        limits::check(
            "the number of values held as context",
            held.fold(0, usize::saturating_add),
            limits::CONTEXT_VALUES,
        )
    }

    pub fn width_out(&self) -> usize {
        self.links.last().map_or(self.width_in, |link| link.width_out)
    }

    pub fn count(&self, total: i64) -> Option<i64> {
        self.links.iter().try_fold(total, |rows, link| link.step.count(rows.min(super::plan::LONGEST)))
    }

    pub fn check(&self, mut total: i64) -> Result<()> {
        for link in &self.links {
            link.step.check(total)?;
            total = link.step.count(total).unwrap_or(0).min(super::plan::LONGEST);
        }
        Ok(())
    }

    pub fn ready(&self, seen: i64) -> i64 {
        self.links.iter().fold(seen, |rows, link| link.step.ready(rows.min(super::plan::LONGEST)))
    }

    /// Input rows for each output row.
    pub fn pace(&self) -> f64 {
        self.links
            .iter()
            .map(|link| link.step.pace())
            .map(|(rows_in, rows_out)| rows_in as f64 / rows_out as f64)
            .product()
    }

    /// [`Self::pace`] as a fraction in its lowest terms, or nearly that where the terms would be huge.
    pub fn exact_pace(&self) -> (u64, u64) {
        self.links.iter().map(|link| link.step.pace()).fold((1, 1), |(rows_in, rows_out), (more_in, more_out)| {
            let (rows_in, rows_out) =
                (u128::from(rows_in) * u128::from(more_in), u128::from(rows_out) * u128::from(more_out));
            let excess = (rows_in.max(rows_out).ilog2() + 1).saturating_sub(62);
            let [rows_in, rows_out] = [rows_in, rows_out].map(|rows| (rows >> excess).max(1) as i64);
            let divisor = greatest_common_divisor(rows_in, rows_out);
            ((rows_in / divisor) as u64, (rows_out / divisor) as u64)
        })
    }

    /// At least as many rows as `rows_in` more can make ready, or as the end of the signal can after them.
    pub fn most_rows(&self, rows_in: usize) -> i64 {
        self.links.iter().fold(rows_in as i64, |rows, link| {
            let rows = rows.saturating_add(link.context as i64).min(super::plan::LONGEST);
            link.step.count(rows).unwrap_or(0).max(link.step.ready(rows)) + 1
        })
    }

    pub fn start(&self) -> Vec<Progress> {
        let progress = |link: &Link| {
            let context = link.context;
            // Spare room of at least the context's size keeps the cost of moving it up in proportion.
            let queue = Queue::new(link.width_in, context + link.block_in.max(context));
            Progress { queue, done: 0, state: link.step.state(link.width_in), memo: None }
        };
        self.links.iter().map(progress).collect()
    }

    pub fn restart(progress: &mut [Progress]) {
        for link in progress {
            link.queue.restart_at(0);
            link.done = 0;
        }
    }

    /// The rows that have gone in, and that have come out.
    pub fn position(progress: &[Progress]) -> (i64, i64) {
        (progress.first().map_or(0, |first| first.queue.seen()), progress.last().map_or(0, |last| last.done))
    }

    /// Feeds `input` and writes what comes out to the start of `out`, which the caller has measured.
    pub fn push<T: Sample>(
        &self,
        progress: &mut [Progress],
        input: &[T],
        mut out: &mut [f32],
        urgency: Urgency,
    ) -> Result<()> {
        feed(&self.links, progress, input, &mut out)?;
        drain(&self.links, progress, None, &mut out, urgency)
    }

    /// A push of a few samples into a single step, which is what a live stream does: the flow between steps would cost
    /// it a fifth of its time. Returns the rows written, or `None` if it took nothing and the push has to flow.
    #[inline(always)]
    pub fn push_directly<T: Sample>(&self, progress: &mut [Progress], input: &[T], out: &mut [f32]) -> Option<usize> {
        let ([link], [only]) = (&self.links[..], progress) else { return None };
        let seen = Some(input.len()).filter(|rows| *rows <= link.block_in)? as i64 + only.queue.seen();
        let rows = usize::try_from(link.step.ready(seen) - only.done).ok().filter(|rows| *rows <= link.block_out)?;
        let out = out.get_mut(..rows * link.width_out)?;
        link.hold(only, input).ok()?;
        if rows > 0 {
            link.step.run(&only.queue.rows(), only.done, out, &mut only.state);
            only.done += rows as i64;
        }
        Some(rows)
    }

    /// What windows of `length` rows, `hop` apart, share; `None` if nothing.
    pub fn sharing(&self, length: usize, hop: usize) -> Option<Sharing> {
        let (mut inside, mut total) = (0..length as i64, length as i64);
        for (index, link) in self.links.iter().enumerate() {
            (inside, total) = (link.step.steady(inside), link.step.count(total)?);
            let (frame_hop, per) = link.step.pace();
            if link.width_out > 1 || frame_hop != per {
                let shift = (hop as u64 / frame_hop) as i64;
                let shared = inside.start..inside.end.min(total) - shift;
                let aligned = (hop as u64).is_multiple_of(frame_hop) && !shared.is_empty();
                return aligned.then_some(Sharing { link: index, frames: total as usize, shared, shift });
            }
        }
        None
    }

    /// Readies the memo for the next window, which `follows` the last one by the hop or else starts afresh.
    pub fn next_window(&self, progress: &mut [Progress], sharing: &Sharing, follows: bool) -> Result<()> {
        let width = self.links[sharing.link].width_out;
        let memo = progress[sharing.link].memo.get_or_insert_default();
        limits::resize(&mut memo.rows, sharing.frames.saturating_mul(width))?;
        memo.known = if follows { sharing.shared.clone() } else { 0..0 };
        if follows {
            let at = |row: i64| row as usize * width;
            let Range { start, end } = sharing.shared;
            memo.rows.copy_within(at(start + sharing.shift)..at(end + sharing.shift), at(start));
        }
        Ok(())
    }
}
