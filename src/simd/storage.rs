//! Moving vectors to and from memory.

use std::ops::{Deref, DerefMut};

use fearless_simd::prelude::*;

use super::{Isa, MAX_LANES, Vector};

type Lanes<S> = <Vector<S> as SimdBase<S>>::Array;

/// # Safety
/// `from` points to `S::LANES` readable values.
#[inline(always)]
pub(crate) unsafe fn load<S: Isa>(simd: S, from: *const f32) -> Vector<S> {
    // SAFETY: the caller's promise.
    Vector::<S>::load_array(simd, unsafe { from.cast::<Lanes<S>>().read_unaligned() })
}

/// # Safety
/// `to` points to `S::LANES` writable values.
#[inline(always)]
pub(crate) unsafe fn store<S: Isa>(to: *mut f32, vector: Vector<S>) {
    // SAFETY: the caller's promise.
    unsafe { to.cast::<Lanes<S>>().write_unaligned(vector.to_array()) }
}

/// A slice no longer than a vector, with zeros after it.
#[inline(always)]
pub(crate) fn load_partial<S: Isa>(simd: S, from: &[f32]) -> Vector<S> {
    let mut padded = [0.0; MAX_LANES];
    // A fixed trip count keeps this from becoming a call to memcpy.
    for (lane, slot) in padded[..S::LANES].iter_mut().enumerate() {
        *slot = from.get(lane).copied().unwrap_or(0.0);
    }
    Vector::<S>::from_slice(simd, &padded[..S::LANES])
}

/// The first lanes of a vector, as many as `to` holds.
#[inline(always)]
pub(crate) fn store_partial<S: Isa>(to: &mut [f32], vector: Vector<S>) {
    for (lane, value) in vector.as_slice().iter().enumerate() {
        if let Some(slot) = to.get_mut(lane) {
            *slot = *value;
        }
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
struct CacheLine([f32; 16]);

/// Values that start on a cache line, so that no vector load straddles two.
#[derive(Clone, Debug, Default)]
pub(crate) struct Aligned {
    lines: Vec<CacheLine>,
    len: usize,
}

impl Aligned {
    pub(crate) fn zeros(len: usize) -> Self {
        Self { lines: vec![CacheLine([0.0; 16]); len.div_ceil(16)], len }
    }

    /// Makes room for `len` values, keeping the present ones.
    pub(crate) fn grow(&mut self, len: usize) {
        if len > self.len {
            self.lines.resize(len.div_ceil(16), CacheLine([0.0; 16]));
            self.len = len;
        }
    }
}

impl From<&[f32]> for Aligned {
    fn from(values: &[f32]) -> Self {
        let mut aligned = Self::zeros(values.len());
        aligned.copy_from_slice(values);
        aligned
    }
}

impl Deref for Aligned {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        // SAFETY: the lines are initialised `f32` arrays without padding, and hold at least `len` values.
        unsafe { std::slice::from_raw_parts(self.lines.as_ptr().cast(), self.len) }
    }
}

impl DerefMut for Aligned {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        // SAFETY: as in `deref`, and the borrow is exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.lines.as_mut_ptr().cast(), self.len) }
    }
}
