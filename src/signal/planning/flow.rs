//! How rows flow through a chain: in blocks that fit the cache, and without a copy where they can.

use std::ops::Range;

use super::{Sample, queue::Queue};
use crate::{
    error::Result,
    signal::dsp::steps::{Rows, State, Step},
    simd::prefetch_piece,
};

#[derive(Debug)]
pub(super) struct Link {
    pub step: Box<dyn Step>,
    pub width_in: usize,
    pub width_out: usize,
    pub context: usize,
    pub group: i64,
    /// The most rows that come in, and that go out, at a time.
    pub block_in: usize,
    pub block_out: usize,
}

/// The rows that a step gave for the previous window, some of which this window has too.
#[derive(Debug, Default)]
pub(super) struct Memo {
    pub rows: Vec<f32>,
    pub known: Range<i64>,
}

/// One caller's progress through a link.
#[derive(Debug)]
pub(super) struct Progress {
    pub queue: Queue,
    pub done: i64,
    pub state: State,
    pub memo: Option<Memo>,
}

/// How much of what could be computed has to be.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Urgency {
    /// More input follows at once, so only whole groups.
    Groups,
    Ready,
    /// The signal has ended.
    Everything,
}

/// Takes `input` into the first link. What its last block makes ready is left for the caller to drain.
pub(super) fn feed<T: Sample>(
    links: &[Link],
    progress: &mut [Progress],
    input: &[T],
    out: &mut &mut [f32],
) -> Result<()> {
    let (&Link { width_in: width, context, block_in, ref step, .. }, start) = (&links[0], progress[0].queue.seen());
    let Some(values) = T::as_floats(input).filter(|values| values.len() > (context + block_in) * width) else {
        return enqueue(links, progress, input, out);
    };
    // Once the rows in the queue have been used up, a long input is read where it lies.
    if start > 0 {
        enqueue(links, progress, &values[..context * width], out)?;
        drain(links, progress, None, out, Urgency::Groups)?;
        // Wrapped padding never uses them up.
        if step.oldest_needed(progress[0].done) < start {
            return enqueue(links, progress, &values[context * width..], out);
        }
    }
    let lying = Rows { values, width, start, count: values.len() / width };
    drain(links, progress, Some(&lying), out, Urgency::Groups)?;
    let Progress { queue, done, .. } = &mut progress[0];
    let kept = step.oldest_needed(*done).clamp(start, lying.end());
    queue.restart_at(kept);
    queue.append((lying.end() - kept) as usize, || kept)?.copy_from_slice(&values[(kept - start) as usize * width..]);
    Ok(())
}

fn enqueue<T: Sample>(links: &[Link], progress: &mut [Progress], input: &[T], out: &mut &mut [f32]) -> Result<()> {
    let link = &links[0];
    for (index, block) in input.chunks(link.block_in * link.width_in).enumerate() {
        if index > 0 {
            drain(links, progress, None, out, Urgency::Groups)?;
        }
        link.hold(&mut progress[0], block)?;
    }
    Ok(())
}

/// Computes what the first link can from `lying`, or else from its queue, and passes it down the chain.
pub(super) fn drain(
    links: &[Link],
    progress: &mut [Progress],
    lying: Option<&Rows>,
    out: &mut &mut [f32],
    urgency: Urgency,
) -> Result<()> {
    let ([link, later_links @ ..], [Progress { queue, done, state, memo }, later @ ..]) = (links, progress) else {
        return Ok(());
    };
    let input = lying.copied().unwrap_or_else(|| queue.rows());
    let mut end = match urgency {
        Urgency::Everything => link.step.count(input.end()).unwrap_or(0),
        _ => link.step.ready(input.end()),
    };
    if urgency == Urgency::Groups && link.group > 1 {
        end -= (end - *done) % link.group;
    }
    while *done < end {
        if let Some(lent) = (!later.is_empty()).then(|| link.step.lend(&input, *done..end)).flatten() {
            feed(later_links, later, lent, out)?;
            *done = end;
            break;
        }
        let rows = (end - *done).min(link.block_out as i64) as usize;
        let block = match (later_links.first(), later.first_mut()) {
            (Some(next), Some(Progress { queue, done, .. })) => {
                queue.append(rows, || next.step.oldest_needed(*done))?
            }
            _ => out.split_off_mut(..rows * link.width_out).unwrap_or_default(),
        };
        match memo {
            Some(memo) => memo.compute(link, &input, *done, block, state),
            None => link.step.run(&input, *done, block, state),
        }
        *done += rows as i64;
        if !later.is_empty() && *done < end {
            drain(later_links, later, None, out, Urgency::Groups)?;
        }
    }
    if later.is_empty() { Ok(()) } else { drain(later_links, later, None, out, urgency) }
}

impl Link {
    /// Puts at most a block of rows in the queue.
    #[inline(always)]
    pub fn hold<T: Sample>(&self, Progress { queue, done, .. }: &mut Progress, block: &[T]) -> Result<()> {
        let rows = if self.width_in == 1 { block.len() } else { block.len() / self.width_in };
        // Chunks are mostly cut from one long buffer, whose next part can load while this one is computed.
        prefetch_piece::<10>(block.as_ptr_range().end.cast(), 0);
        T::convert(block, queue.append(rows, || self.step.oldest_needed(*done))?);
        Ok(())
    }
}

impl Memo {
    fn compute(&mut self, link: &Link, input: &Rows, first: i64, out: &mut [f32], state: &mut State) {
        let end = first + (out.len() / link.width_out) as i64;
        let at = |row: i64| row as usize * link.width_out;
        for missing in [first..self.known.start.min(end), self.known.end.max(first)..end] {
            if !missing.is_empty() {
                link.step.run(input, missing.start, &mut self.rows[at(missing.start)..at(missing.end)], state);
            }
        }
        out.copy_from_slice(&self.rows[at(first)..at(end)]);
    }
}
