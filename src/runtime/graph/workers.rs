//! Cutting a kernel's work into tasks, for any number of threads and for cancelling.
//!
//! How work is cut never changes what is summed in which order, so the bits do not depend on the threads.

use std::{
    marker::PhantomData,
    ops::Range,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use super::{Buffer, Context, crew::Crew, elements_mut};
use crate::error::Result;

/// Values that are worth a task of a simple pass.
pub(crate) const PIECE: usize = 1 << 16;

/// A session's threads, and the working memory of each.
pub(crate) struct Workers {
    /// Started when there is first work to share.
    crew: Option<Crew>,
    scratches: Vec<Mutex<Buffer>>,
}

impl Workers {
    pub(crate) fn new(threads: usize) -> Self {
        Self { crew: None, scratches: (0..threads).map(|_| Mutex::default()).collect() }
    }
}

/// Does the piece of work of this number, given working memory. It may stop early if the run is cancelled.
pub(crate) type Task<'a> = &'a (dyn Fn(usize, &mut [f32]) + Sync);

impl Context {
    pub(crate) fn threads(&self) -> usize {
        self.workers.scratches.len()
    }

    /// Runs `count` tasks, each with `scratch` floats of working memory, in any order and on any of the threads.
    pub(crate) fn run_tasks(&mut self, count: usize, scratch: usize, task: Task) -> Result<()> {
        let Self { workers: Workers { crew, scratches }, cancellation, budget, .. } = self;
        let (threads, bytes) = (scratches.len(), scratch.saturating_mul(size_of::<f32>()));
        let is_shared = cfg!(feature = "threads") && threads > 1 && count > 1;
        for buffer in &mut scratches[..if is_shared { threads } else { 1 }] {
            budget.grow(buffer.get_mut().unwrap_or_else(PoisonError::into_inner), bytes)?;
        }
        let next = AtomicUsize::new(0);
        let work = |thread: usize| {
            let mut buffer = scratches[thread].lock().unwrap_or_else(PoisonError::into_inner);
            let indices = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            for index in indices.take_while(|&index| index < count && !cancellation.is_cancelled()) {
                task(index, elements_mut(&mut buffer.bytes_mut()[..bytes]));
            }
        };
        let cancellations = cancellation.count();
        match crew {
            _ if !is_shared => work(0),
            Some(crew) => crew.run(&work),
            None => crew.insert(Crew::start(threads - 1)?).run(&work),
        }
        cancellation.check_since(cancellations)
    }

    /// Calls `task` with each piece of `len` values of `to`, and with where it starts. It is for simple passes, with
    /// pieces of about [`PIECE`] values.
    pub(crate) fn run_in_pieces(
        &mut self,
        to: &mut [f32],
        len: usize,
        task: &(dyn Fn(usize, &mut [f32]) + Sync),
    ) -> Result<()> {
        let total = to.len();
        if total <= len {
            task(0, to);
            return Ok(());
        }
        let to = Disjoint::new(to);
        self.run_tasks(total.div_ceil(len), 0, &|index, _| {
            // SAFETY: each task has a piece of its own.
            task(index * len, unsafe { to.part(piece(index, len, total)) });
        })
    }
}

/// The piece of this number, where `total` items are cut into pieces of `len`.
#[inline]
pub(crate) fn piece(index: usize, len: usize, total: usize) -> Range<usize> {
    index * len..total.min((index + 1) * len)
}

/// An output of which several tasks each write their own parts.
#[derive(Clone, Copy)]
pub(crate) struct Disjoint<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: it stands for a mutable slice, and every way to its values is `unsafe`.
unsafe impl<T: Send> Sync for Disjoint<'_, T> {}

impl<'a, T> Disjoint<'a, T> {
    pub(crate) fn new(values: &'a mut [T]) -> Self {
        Self { start: values.as_mut_ptr(), len: values.len(), borrow: PhantomData }
    }

    /// Where a range starts. The caller may write only to those of its values that nothing else uses meanwhile.
    #[inline(always)]
    pub(crate) fn start_of(&self, range: Range<usize>) -> *mut T {
        assert!(range.start <= range.end && range.end <= self.len);
        self.start.wrapping_add(range.start)
    }

    /// # Safety
    /// No other part that overlaps this one is in use meanwhile.
    #[inline(always)]
    pub(crate) unsafe fn part(&self, range: Range<usize>) -> &'a mut [T] {
        assert!(range.start <= range.end && range.end <= self.len);
        // SAFETY: the range lies within the slice, and the caller has it to itself.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(range.start), range.len()) }
    }
}
