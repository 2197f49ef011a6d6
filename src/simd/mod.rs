//! The one SIMD layer: which instruction set runs, and what kernels need beyond fearless_simd.
//!
//! A kernel is an `#[inline(always)]` function generic over [`Isa`], entered through [`dispatch!`]. Anything between
//! the two that is not inlined, a closure included, loses the target features and runs about nine times slower.

mod isa;
pub(crate) mod math;
mod prefetch;
mod storage;
pub(crate) mod sums;
#[cfg(feature = "executor")]
mod widen;

pub(crate) use fearless_simd::prelude::*;
pub(crate) use isa::{Isa, MAX_LANES, Vector, opaque};
pub(crate) use prefetch::{LINE, prefetch_piece};
pub(crate) use storage::{Aligned, load, load_partial, store, store_partial};
#[cfg(feature = "executor")]
pub(crate) use widen::Widen;

/// What every CPU of the target can run.
#[cfg(target_arch = "x86_64")]
pub(crate) type Baseline = fearless_simd::x86::Sse2;
#[cfg(target_arch = "aarch64")]
pub(crate) type Baseline = fearless_simd::aarch64::Neon;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub(crate) type Baseline = fearless_simd::Fallback;

/// An instruction set that this CPU has. fearless_simd knows more levels; each would be another copy of every kernel.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Path {
    Baseline(Baseline),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::x86::Avx2),
}

#[cfg(test)]
thread_local! {
    static FORCED: std::cell::Cell<Option<Path>> = const { std::cell::Cell::new(None) };
}

impl Path {
    /// The fastest path of this CPU.
    #[inline]
    pub(crate) fn best() -> Self {
        #[cfg(test)]
        if let Some(path) = FORCED.get() {
            return path;
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = fearless_simd::Level::new().as_avx2() {
            return Self::Avx2(avx2);
        }
        Self::baseline()
    }

    #[inline]
    fn baseline() -> Self {
        // SAFETY: SSE2 is part of x86-64, and NEON of every AArch64 target with a standard library.
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        let token = unsafe { Baseline::assume_supported() };
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        let token = Baseline::new();
        Self::Baseline(token)
    }

    /// How many `f32` values one vector holds.
    pub(crate) fn lanes(self) -> usize {
        match self {
            Self::Baseline(_) => Baseline::LANES,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => fearless_simd::x86::Avx2::LANES,
        }
    }
}

/// Whether the executor's products may use their kernels for AVX-512, which give the bits of AVX2.
#[cfg(target_arch = "x86_64")]
#[inline]
pub(crate) fn has_avx512() -> bool {
    matches!(Path::best(), Path::Avx2(_)) && is_x86_feature_detected!("avx512f")
}

/// The SIMD instructions that melwright uses on this CPU: `"avx2+fma"`, `"neon"` or `"portable"`.
pub fn simd_path() -> &'static str {
    match Path::best() {
        Path::Baseline(_) if cfg!(target_arch = "aarch64") => "neon",
        Path::Baseline(_) => "portable",
        #[cfg(target_arch = "x86_64")]
        Path::Avx2(_) => "avx2+fma",
    }
}

/// Runs `body` on this thread once for each path that the CPU has, the portable one first.
#[cfg(test)]
pub(crate) fn on_every_path<T>(mut body: impl FnMut() -> T) -> Vec<T> {
    let mut paths = vec![Path::baseline(), Path::best()];
    paths.dedup_by_key(|path| path.lanes());
    let results = paths.into_iter().map(|path| {
        FORCED.set(Some(path));
        body()
    });
    let results = results.collect();
    FORCED.set(None);
    results
}

/// Keeps a kernel's stack frame and saved registers out of the function that chooses between kernels.
#[inline(never)]
pub(crate) fn apart<T>(kernel: impl FnOnce() -> T) -> T {
    kernel()
}

/// `dispatch!(simd => kernel(simd, …))` compiles the expression for each path and runs the best one, or the one
/// that a plan was laid out for: `dispatch!(self.path, simd => …)`.
macro_rules! dispatch {
    ($simd:ident => $body:expr) => {
        $crate::simd::dispatch!($crate::simd::Path::best(), $simd => $body)
    };
    ($path:expr, $simd:ident => $body:expr) => {
        match $path {
            $crate::simd::Path::Baseline($simd) => $crate::simd::apart(#[inline(always)] || $body),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Path::Avx2($simd) => fearless_simd::Simd::vectorize($simd, #[inline(always)] || $body),
        }
    };
}
pub(crate) use dispatch;

#[cfg(test)]
mod tests {
    #[test]
    fn a_cpu_with_simd_uses_it() {
        #[cfg(target_arch = "aarch64")]
        assert_eq!(super::simd_path(), "neon");
        #[cfg(target_arch = "x86_64")]
        assert_eq!(super::simd_path() == "avx2+fma", fearless_simd::Level::new().as_avx2().is_some());
        assert!(super::Path::best().lanes() <= super::MAX_LANES);
    }
}
