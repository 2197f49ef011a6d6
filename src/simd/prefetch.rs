//! Fetching memory ahead of its use.

use super::Isa;

/// Memory that will be needed soon, fetched a piece at a time from within a loop that is busy computing. Clips and
/// their features are larger than the cache, and the few instructions that touch them are too dense to hide a miss.
pub(crate) struct Prefetch {
    next: *const f32,
    step: usize,
}

impl Prefetch {
    /// Spreads `values` over `turns` turns of a loop.
    #[inline(always)]
    pub(crate) fn new(values: &[f32], turns: usize) -> Self {
        Self { next: values.as_ptr(), step: values.len().div_ceil(turns) }
    }

    /// Fetches this turn's piece, or its first `LINES` cache lines.
    #[inline(always)]
    pub(crate) fn turn<const LINES: usize>(&mut self, simd: impl Isa) {
        for line in 0..LINES {
            simd.prefetch(self.next.wrapping_add(16 * line));
        }
        self.next = self.next.wrapping_add(self.step);
    }
}
