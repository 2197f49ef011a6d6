//! The few operations that are worth writing for each instruction set.

use fearless_simd::{f32x4, prelude::*};

/// The widest vector of any path, in `f32` values. Tables and buffers are padded to it.
pub(crate) const MAX_LANES: usize = 8;

/// A vector of `f32` at the instruction set's own width.
pub(crate) type Vector<S> = <S as Simd>::f32s;

/// The same pointer, but the compiler cannot see where it came from. In a loop over many strided rows it would
/// otherwise keep a counter for each row, and run out of registers.
#[inline(always)]
pub(crate) fn opaque<T>(at: *const T) -> *const T {
    #[allow(unused_mut)]
    let mut at = at;
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    // SAFETY: there is no instruction.
    unsafe {
        std::arch::asm!("/* {0} */", inout(reg) at, options(pure, readonly, nostack, preserves_flags));
    }
    at
}

pub(crate) trait Isa: Simd {
    /// The same vector, computed here and not later. The compiler would keep its two operands instead, and spill them.
    #[inline(always)]
    fn pinned(self, vector: Vector<Self>) -> Vector<Self> {
        vector
    }

    const LANES: usize = <Vector<Self> as SimdBase<Self>>::LEN;

    /// `c - a * b`, in one rounding where the CPU can.
    #[inline(always)]
    fn neg_mul_add(self, a: Vector<Self>, b: Vector<Self>, c: Vector<Self>) -> Vector<Self> {
        (-a).mul_add(b, c)
    }

    /// `x`, raised to `floor` where it is below. NaN stays NaN.
    #[inline(always)]
    fn at_least(self, x: Vector<Self>, floor: f32) -> Vector<Self> {
        let floor = Vector::<Self>::splat(self, floor);
        // On these two, the instruction gives its second operand or NaN. A select would become a slow masked store.
        if cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) {
            floor.max(x)
        } else {
            x.simd_lt(floor).select(floor, x)
        }
    }

    /// The lanes in the opposite order.
    #[inline(always)]
    fn reversed(self, vector: Vector<Self>) -> Vector<Self> {
        vector.reverse()
    }

    /// Each of four values in every lane, from a single load.
    ///
    /// # Safety
    /// `from` points to four readable values.
    #[inline(always)]
    unsafe fn splat_four(self, from: *const f32) -> [Vector<Self>; 4] {
        // SAFETY: the caller's promise.
        let [a, b, c, d] = unsafe { from.cast::<[f32; 4]>().read() };
        [a.simd_into(self), b.simd_into(self), c.simd_into(self), d.simd_into(self)]
    }

    /// Reads four values from each of `LANES` rows, and gives the four columns.
    ///
    /// # Safety
    /// `row(lane)` points to four readable values for every lane.
    unsafe fn load_columns(self, row: impl Fn(usize) -> *const f32) -> [Vector<Self>; 4];

    /// Reads four values for each group of four lanes: from `low`, and in a vector of eight, then from `high`.
    ///
    /// # Safety
    /// Each pointer that is used leads to four readable values.
    unsafe fn load_fours(self, low: *const f32, high: *const f32) -> Vector<Self>;

    /// Within each group of four lanes, lane `i` gets `(a + b) + (c + d)` of that group in vector `i`.
    fn add_fours(self, vectors: [Vector<Self>; 4]) -> Vector<Self>;
}

impl Isa for super::Baseline {
    /// NEON multiplies by a lane for free. Hiding the vector keeps the compiler from loading each value apart.
    #[cfg(target_arch = "aarch64")]
    #[inline(always)]
    unsafe fn splat_four(self, from: *const f32) -> [f32x4<Self>; 4] {
        use std::arch::aarch64::{vdupq_laneq_f32, vld1q_f32};
        // SAFETY: the caller promises the read, and the assembly has no instruction.
        unsafe {
            let mut four = vld1q_f32(from);
            std::arch::asm!("/* {0:v} */", inout(vreg) four, options(pure, nomem, nostack, preserves_flags));
            [
                vdupq_laneq_f32::<0>(four).simd_into(self),
                vdupq_laneq_f32::<1>(four).simd_into(self),
                vdupq_laneq_f32::<2>(four).simd_into(self),
                vdupq_laneq_f32::<3>(four).simd_into(self),
            ]
        }
    }

    #[inline(always)]
    unsafe fn load_fours(self, low: *const f32, _: *const f32) -> f32x4<Self> {
        // SAFETY: the caller's promise.
        unsafe { super::load(self, low) }
    }

    #[inline(always)]
    fn add_fours(self, [a, b, c, d]: [f32x4<Self>; 4]) -> f32x4<Self> {
        let (first, second) = (a.unzip_low(b) + a.unzip_high(b), c.unzip_low(d) + c.unzip_high(d));
        first.unzip_low(second) + first.unzip_high(second)
    }

    #[inline(always)]
    unsafe fn load_columns(self, row: impl Fn(usize) -> *const f32) -> [f32x4<Self>; 4] {
        // SAFETY: the caller's promise.
        let [a, b, c, d] = unsafe {
            [super::load(self, row(0)), super::load(self, row(1)), super::load(self, row(2)), super::load(self, row(3))]
        };
        let ((low_ac, high_ac), (low_bd, high_bd)) = (a.interleave(c), b.interleave(d));
        let ((first, second), (third, fourth)) = (low_ac.interleave(low_bd), high_ac.interleave(high_bd));
        [first, second, third, fourth]
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use fearless_simd::{f32x8, prelude::*, x86::Avx2};

    #[inline]
    #[target_feature(enable = "avx")]
    fn pin(mut vector: __m256) -> __m256 {
        // SAFETY: there is no instruction.
        unsafe { std::arch::asm!("/* {0} */", inout(ymm_reg) vector, options(nostack, preserves_flags)) };
        vector
    }

    /// What `vhaddps` gives, which is microcoded on AMD. The pin keeps the compiler from choosing it all the same.
    #[inline]
    #[target_feature(enable = "avx")]
    fn add_pairs(a: __m256, b: __m256) -> __m256 {
        _mm256_add_ps(pin(_mm256_shuffle_ps::<0x88>(a, b)), _mm256_shuffle_ps::<0xDD>(a, b))
    }

    // Shuffles across the two halves of a register are slow, so each half is loaded where it belongs.
    impl super::Isa for Avx2 {
        #[inline(always)]
        fn pinned(self, vector: f32x8<Self>) -> f32x8<Self> {
            // SAFETY: the token proves AVX2.
            unsafe { pin(vector.into()).simd_into(self) }
        }

        #[inline(always)]
        unsafe fn load_fours(self, low: *const f32, high: *const f32) -> f32x8<Self> {
            // SAFETY: the token proves AVX2, and the caller promises the reads.
            unsafe { _mm256_loadu2_m128(high, low).simd_into(self) }
        }

        #[inline(always)]
        unsafe fn splat_four(self, from: *const f32) -> [f32x8<Self>; 4] {
            // SAFETY: the token proves AVX2, and the caller promises the read.
            unsafe {
                let four = pin(_mm256_loadu2_m128(from, from));
                [
                    _mm256_permute_ps::<0x00>(four).simd_into(self),
                    _mm256_permute_ps::<0x55>(four).simd_into(self),
                    _mm256_permute_ps::<0xAA>(four).simd_into(self),
                    _mm256_permute_ps::<0xFF>(four).simd_into(self),
                ]
            }
        }

        #[inline(always)]
        fn add_fours(self, [a, b, c, d]: [f32x8<Self>; 4]) -> f32x8<Self> {
            // SAFETY: the token proves AVX2.
            unsafe { add_pairs(add_pairs(a.into(), b.into()), add_pairs(c.into(), d.into())).simd_into(self) }
        }

        #[inline(always)]
        fn reversed(self, vector: f32x8<Self>) -> f32x8<Self> {
            // SAFETY: the token proves AVX2.
            unsafe {
                _mm256_permutevar8x32_ps(vector.into(), _mm256_setr_epi32(7, 6, 5, 4, 3, 2, 1, 0)).simd_into(self)
            }
        }

        #[inline(always)]
        unsafe fn load_columns(self, row: impl Fn(usize) -> *const f32) -> [f32x8<Self>; 4] {
            // SAFETY: the token proves AVX2, and the caller promises the reads.
            unsafe {
                let (a, b) = (_mm256_loadu2_m128(row(4), row(0)), _mm256_loadu2_m128(row(5), row(1)));
                let (c, d) = (_mm256_loadu2_m128(row(6), row(2)), _mm256_loadu2_m128(row(7), row(3)));
                let (low_ab, high_ab) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
                let (low_cd, high_cd) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
                [
                    _mm256_shuffle_ps::<0x44>(low_ab, low_cd).simd_into(self),
                    _mm256_shuffle_ps::<0xEE>(low_ab, low_cd).simd_into(self),
                    _mm256_shuffle_ps::<0x44>(high_ab, high_cd).simd_into(self),
                    _mm256_shuffle_ps::<0xEE>(high_ab, high_cd).simd_into(self),
                ]
            }
        }
    }
}
