//! Reading narrow numbers as a vector of floats.

use fearless_simd::prelude::*;

use super::{Baseline, Isa, Vector};

/// # Safety
/// For each method, `from` points to `LANES` readable elements. They need not be aligned.
pub(crate) trait Widen: Isa {
    /// IEEE half precision.
    unsafe fn load_halves(self, from: *const u8) -> Vector<Self>;

    /// bfloat16: the upper half of a float.
    unsafe fn load_brains(self, from: *const u8) -> Vector<Self>;

    /// Unsigned bytes, after an exclusive or with `flip`.
    unsafe fn load_bytes(self, from: *const u8, flip: u8) -> Vector<Self>;

    /// The same with two numbers in each byte, the low half first.
    unsafe fn load_nibbles(self, from: *const u8, flip: u8) -> Vector<Self>;
}

type Integers = <Baseline as Simd>::i32s;

/// # Safety
/// `from` points to eight readable bytes.
#[inline(always)]
unsafe fn load_words(simd: Baseline, from: *const u8) -> Integers {
    // SAFETY: the caller's promise.
    Integers::load_array(simd, unsafe { from.cast::<[u16; 4]>().read_unaligned() }.map(i32::from))
}

impl Widen for Baseline {
    #[cfg(target_arch = "aarch64")]
    #[inline(always)]
    unsafe fn load_halves(self, from: *const u8) -> Vector<Self> {
        use std::arch::aarch64::*;
        // SAFETY: NEON is part of the target, and the caller promises the read.
        unsafe { vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(from))).simd_into(self) }
    }

    #[cfg(not(target_arch = "aarch64"))]
    #[inline(always)]
    unsafe fn load_halves(self, from: *const u8) -> Vector<Self> {
        // SAFETY: the caller's promise.
        let bits = unsafe { load_words(self, from) };
        let size = bits & 0x7fff;
        let normal = ((size << 13u32) + ((127 - 15) << 23)).bitcast::<Vector<Self>>();
        let subnormal = size.to_float::<Vector<Self>>() * (1.0 / (1 << 24) as f32);
        let infinite = ((size << 13u32) | 0x7f80_0000).bitcast::<Vector<Self>>();
        let value = size.simd_lt(0x400).select(subnormal, size.simd_lt(0x7c00).select(normal, infinite));
        value.copysign((bits << 16u32).bitcast::<Vector<Self>>())
    }

    #[inline(always)]
    unsafe fn load_brains(self, from: *const u8) -> Vector<Self> {
        // SAFETY: the caller's promise.
        (unsafe { load_words(self, from) } << 16u32).bitcast()
    }

    #[inline(always)]
    unsafe fn load_bytes(self, from: *const u8, flip: u8) -> Vector<Self> {
        // SAFETY: the caller's promise.
        let bytes = unsafe { from.cast::<[u8; 4]>().read() };
        (Integers::load_array(self, bytes.map(i32::from)) ^ i32::from(flip)).to_float()
    }

    #[inline(always)]
    unsafe fn load_nibbles(self, from: *const u8, flip: u8) -> Vector<Self> {
        // SAFETY: the caller's promise.
        let four = unsafe { from.cast::<u16>().read_unaligned() } ^ u16::from_ne_bytes([flip; 2]);
        // Not every CPU shifts each lane by its own amount, so a product brings the numbers down.
        let in_place = Integers::splat(self, four.into()) & Integers::load_array(self, [0xf, 0xf0, 0xf00, 0xf000]);
        let units = Vector::<Self>::load_array(self, [1.0, 1.0 / 16.0, 1.0 / 256.0, 1.0 / 4096.0]);
        in_place.to_float::<Vector<Self>>() * units
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use fearless_simd::{f32x8, prelude::*, x86::Avx2};

    impl super::Widen for Avx2 {
        #[inline(always)]
        unsafe fn load_halves(self, from: *const u8) -> f32x8<Self> {
            // SAFETY: the token proves F16C, and the caller promises the read.
            unsafe { _mm256_cvtph_ps(_mm_loadu_si128(from.cast())).simd_into(self) }
        }

        #[inline(always)]
        unsafe fn load_brains(self, from: *const u8) -> f32x8<Self> {
            // SAFETY: the token proves AVX2, and the caller promises the read.
            unsafe {
                let words = _mm256_cvtepu16_epi32(_mm_loadu_si128(from.cast()));
                _mm256_castsi256_ps(_mm256_slli_epi32::<16>(words)).simd_into(self)
            }
        }

        #[inline(always)]
        unsafe fn load_bytes(self, from: *const u8, flip: u8) -> f32x8<Self> {
            // SAFETY: the token proves AVX2, and the caller promises the read.
            unsafe {
                let bytes = _mm256_cvtepu8_epi32(_mm_loadl_epi64(from.cast()));
                _mm256_cvtepi32_ps(_mm256_xor_si256(bytes, _mm256_set1_epi32(flip.into()))).simd_into(self)
            }
        }

        #[inline(always)]
        unsafe fn load_nibbles(self, from: *const u8, flip: u8) -> f32x8<Self> {
            // SAFETY: the token proves AVX2, and the caller promises the read.
            unsafe {
                let eight = _mm256_set1_epi32(from.cast::<i32>().read_unaligned());
                let eight = _mm256_xor_si256(eight, _mm256_set1_epi8(flip as i8));
                let shifted = _mm256_srlv_epi32(eight, _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
                _mm256_cvtepi32_ps(_mm256_and_si256(shifted, _mm256_set1_epi32(0xf))).simd_into(self)
            }
        }
    }
}
