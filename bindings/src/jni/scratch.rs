//! Each thread's copies of Kotlin's arrays. Computing on a copy pins no array, so it never holds up the collector.

use std::cell::Cell;

use bytemuck::Pod;

use crate::logic::{Failure, Result};

/// A larger buffer is freed after its call, so that one long clip does not stay in memory.
const KEPT_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct Buffer(Vec<u64>);

impl Buffer {
    /// Room for `count` values, which hold whatever an earlier call left.
    pub fn room<T: Pod>(&mut self, count: usize) -> Result<&mut [T]> {
        let words = count.saturating_mul(size_of::<T>()).div_ceil(size_of::<u64>());
        if words > self.0.len() {
            self.0.clear();
            self.0.try_reserve_exact(words).map_err(|_| Failure::out_of_memory(count))?;
            self.0.resize(words, 0);
        }
        Ok(&mut bytemuck::cast_slice_mut(&mut self.0)[..count])
    }
}

thread_local! {
    static BUFFERS: Cell<[Buffer; 2]> = Cell::default();
}

/// Lends a buffer for a call's input and one for its output.
pub fn with_buffers<R>(call: impl FnOnce(&mut Buffer, &mut Buffer) -> R) -> R {
    let [mut input, mut output] = BUFFERS.take();
    let result = call(&mut input, &mut output);
    BUFFERS.set([input, output].map(|used| if size_of_val(&*used.0) > KEPT_BYTES { Buffer::default() } else { used }));
    result
}
