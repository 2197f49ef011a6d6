//! Aligned bytes, and the budget that they count against.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use crate::error::{Result, over_limit};

const LINE: usize = 64;

/// Bytes that start on a cache line, so that they can be read as any element type.
#[derive(Debug, Default)]
pub(crate) struct Buffer {
    storage: Vec<u8>,
    start: usize,
    charged_to: Option<Budget>,
}

impl Buffer {
    pub(crate) fn zeros(len: usize) -> Self {
        Self::aligned(vec![0; len + LINE])
    }

    /// For a size that a file or a caller decides.
    pub(crate) fn try_zeros(len: usize) -> Result<Self> {
        // Fresh pages are zero already, so a large buffer takes memory only as it is written.
        let storage = bytemuck::allocation::try_zeroed_vec(len.saturating_add(LINE));
        storage
            .map(Self::aligned)
            .inspect(Self::ask_for_huge_pages)
            .map_err(|()| over_limit!("no memory is left for {len} bytes"))
    }

    /// Touching a large buffer for the first time, 4 KiB at a time, costs as much as a pass over it.
    fn ask_for_huge_pages(&self) {
        #[cfg(target_os = "linux")]
        {
            const HUGE_PAGE: usize = 2 << 20;
            let before = self.bytes().as_ptr().addr().wrapping_neg() % HUGE_PAGE;
            if let Some(pages) = self.bytes().get(before..).filter(|rest| rest.len() >= HUGE_PAGE) {
                let len = pages.len() / HUGE_PAGE * HUGE_PAGE;
                // SAFETY: the pages are this buffer's, and the advice does not change what they hold.
                unsafe { libc::madvise(pages.as_ptr().cast_mut().cast(), len, libc::MADV_HUGEPAGE) };
            }
        }
    }

    fn aligned(mut storage: Vec<u8>) -> Self {
        let start = storage.as_ptr().addr().wrapping_neg() % LINE;
        storage.truncate(storage.len() - LINE + start);
        Self { storage, start, charged_to: None }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.storage.len() - self.start
    }

    #[inline]
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.storage[self.start..]
    }

    #[inline]
    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.storage[self.start..]
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        self.bytes()
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Some(budget) = &self.charged_to {
            budget.held.fetch_sub(self.len(), Relaxed);
        }
    }
}

/// How many bytes of tensors may be alive at once.
#[derive(Clone, Debug)]
pub(crate) struct Budget {
    limit: usize,
    held: Arc<AtomicUsize>,
}

impl Budget {
    pub(crate) fn new(limit: usize) -> Self {
        Self { limit, held: Arc::default() }
    }

    /// This budget, with room for no more than `bytes` beyond what it holds now.
    pub(crate) fn capped(&self, bytes: usize) -> Self {
        Self { limit: self.limit.min(self.held.load(Relaxed).saturating_add(bytes)), held: self.held.clone() }
    }

    pub(crate) fn holds(&self, buffer: &Buffer) -> bool {
        buffer.charged_to.as_ref().is_some_and(|other| Arc::ptr_eq(&self.held, &other.held))
    }

    /// Whether so much is held that buffers kept only for reuse should go.
    pub(crate) fn is_tight(&self) -> bool {
        self.held.load(Relaxed) > self.limit / 4
    }

    /// An error unless `bytes` more would fit.
    pub(crate) fn afford(&self, bytes: usize) -> Result<()> {
        let needed = self.held.load(Relaxed).saturating_add(bytes);
        if needed > self.limit.min(isize::MAX as usize - LINE) {
            return Err(over_limit!(
                "the tensors need {needed} bytes, and the memory limit is {}; use a shorter input or raise the limit",
                self.limit
            ));
        }
        Ok(())
    }

    /// Makes `buffer` at least `len` bytes long. If it has to grow, its contents are lost.
    #[inline]
    pub(crate) fn grow(&self, buffer: &mut Buffer, len: usize) -> Result<()> {
        if buffer.len() < len { self.replace(buffer, len) } else { Ok(()) }
    }

    #[cold]
    fn replace(&self, buffer: &mut Buffer, len: usize) -> Result<()> {
        self.afford(len - buffer.len())?;
        *buffer = Buffer::try_zeros(len)?;
        self.held.fetch_add(len, Relaxed);
        buffer.charged_to = Some(self.clone());
        Ok(())
    }
}
