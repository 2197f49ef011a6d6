//! Fetching memory ahead of its use. Clips and their features are larger than the cache, and the few instructions
//! that touch them are too dense to hide a miss, so loops that are busy computing fetch for them.

/// `f32` values in a cache line.
pub(crate) const LINE: usize = 16;

/// Asks for the cache line at `at`, which need not be a valid address. On ARM it does nothing: there is no stable
/// intrinsic, and no device to measure one on.
#[inline(always)]
#[allow(unused_variables)]
fn prefetch<T>(at: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(at.cast())
    }
}

/// Asks for the `turn`th piece of `LINES` cache lines from `start` on.
#[inline(always)]
pub(crate) fn prefetch_piece<const LINES: usize>(start: *const f32, turn: usize) {
    for line in 0..LINES {
        prefetch(start.wrapping_add((turn * LINES + line) * LINE));
    }
}
