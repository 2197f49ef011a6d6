//! The steps of integer layers for AVX2. Bytes are widened first, because its product of bytes saturates.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::{
    kernel::{self, DEPTHWISE_ROWS, Job, PANEL, Unit},
    scaling::{Bytes, Factors, Rounding},
};

pub(super) struct Avx2;

/// # Safety
/// As for [`kernel::run`], with AVX2.
#[target_feature(enable = "avx2")]
pub(super) unsafe fn run(job: Job) {
    // SAFETY: the caller's promise.
    unsafe { kernel::run::<Avx2, 6>(job) }
}

impl Unit for Avx2 {
    type Value = i16;
    type Sums = [__m256i; 2];
    const GROUP: usize = 2;

    /// Unpacking works within each half of a register, which swaps the two middle quarters of the channels.
    fn place_in_pair(side: usize, channel: usize) -> usize {
        2 * ([0, 8, 4, 12][channel / 4] + channel % 4) + side
    }

    #[inline(always)]
    unsafe fn product<const ROWS: usize>(
        bias: &[i32; PANEL],
        rows: [*const i16; ROWS],
        offsets: &[u32],
        mut weights: *const i8,
    ) -> [Self::Sums; ROWS] {
        let mut all = [cast::<_, Self::Sums>(*bias); ROWS];
        // SAFETY: the caller's promise.
        unsafe {
            for &offset in offsets {
                let low = _mm256_cvtepi8_epi16(_mm_loadu_si128(weights.cast()));
                let high = _mm256_cvtepi8_epi16(_mm_loadu_si128(weights.add(PANEL).cast()));
                weights = weights.add(2 * PANEL);
                for row in 0..ROWS {
                    let pair = _mm256_set1_epi32(rows[row].add(offset as usize).cast::<i32>().read_unaligned());
                    all[row][0] = _mm256_add_epi32(all[row][0], _mm256_madd_epi16(pair, low));
                    all[row][1] = _mm256_add_epi32(all[row][1], _mm256_madd_epi16(pair, high));
                }
            }
        }
        all
    }

    #[inline(always)]
    unsafe fn depthwise(
        bias: &[i32; PANEL],
        rows: [*const i16; DEPTHWISE_ROWS],
        offsets: &[[u32; 2]],
        weights: &[[i16; 2 * PANEL]],
    ) -> [Self::Sums; DEPTHWISE_ROWS] {
        // SAFETY: the caller's promise.
        unsafe {
            let mut all = [[_mm256_setzero_si256(); 2]; DEPTHWISE_ROWS];
            for (&[first, second], weights) in offsets.iter().zip(weights) {
                let weights: [__m256i; 2] = cast(*weights);
                for ([low, high], row) in all.iter_mut().zip(rows) {
                    let first = _mm256_loadu_si256(row.add(first as usize).cast());
                    let second = _mm256_loadu_si256(row.add(second as usize).cast());
                    *low = _mm256_add_epi32(*low, _mm256_madd_epi16(_mm256_unpacklo_epi16(first, second), weights[0]));
                    *high =
                        _mm256_add_epi32(*high, _mm256_madd_epi16(_mm256_unpackhi_epi16(first, second), weights[1]));
                }
            }
            let bias: Self::Sums = cast(*bias);
            for sums in &mut all {
                let [low, high] = *sums;
                sums[0] = _mm256_add_epi32(bias[0], _mm256_permute2x128_si256::<0x20>(low, high));
                sums[1] = _mm256_add_epi32(bias[1], _mm256_permute2x128_si256::<0x31>(low, high));
            }
            all
        }
    }

    #[inline(always)]
    unsafe fn to_array(sums: Self::Sums) -> [i32; PANEL] {
        cast(sums)
    }

    #[inline(always)]
    unsafe fn narrow(sums: Self::Sums, factors: &Factors, bytes: Bytes) -> [u8; PANEL] {
        // SAFETY: the caller's promise.
        unsafe {
            let [low, high] = match bytes.rounding {
                Rounding::Float => [by_float(sums, factors, 0), by_float(sums, factors, 1)],
                Rounding::FixedPoint => [by_fixed_point(sums, factors, 0), by_fixed_point(sums, factors, 1)],
            };
            let words = _mm256_adds_epi16(_mm256_packs_epi32(low, high), _mm256_set1_epi16(bytes.zero.into()));
            let packed = _mm_packs_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256::<1>(words));
            let raised = _mm_max_epi8(_mm_shuffle_epi32::<0xD8>(packed), _mm_set1_epi8(bytes.min));
            cast(_mm_xor_si128(_mm_min_epi8(raised, _mm_set1_epi8(bytes.max)), _mm_set1_epi8(bytes.flip as i8)))
        }
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn by_float(sums: [__m256i; 2], factors: &Factors, half: usize) -> __m256i {
    let scaled = _mm256_mul_ps(_mm256_cvtepi32_ps(sums[half]), cast::<_, [__m256; 2]>(factors.float)[half]);
    // Anything too large would convert to the smallest integer.
    _mm256_cvtps_epi32(_mm256_min_ps(scaled, _mm256_set1_ps(1024.0)))
}

#[inline]
#[target_feature(enable = "avx2")]
fn by_fixed_point(sums: [__m256i; 2], factors: &Factors, half: usize) -> __m256i {
    let lanes = |values: [i32; PANEL]| cast::<_, [__m256i; 2]>(values)[half];
    let (sums, multiplier) = (_mm256_sllv_epi32(sums[half], lanes(factors.left_shift)), lanes(factors.multiplier));
    let (nudge, shift) = (_mm256_set1_epi64x(1 << 30), lanes(factors.right_shift));
    let even = _mm256_add_epi64(_mm256_mul_epi32(sums, multiplier), nudge);
    let odd = _mm256_mul_epi32(_mm256_shuffle_epi32::<0xF5>(sums), _mm256_shuffle_epi32::<0xF5>(multiplier));
    let odd = _mm256_add_epi64(odd, nudge);
    let high = _mm256_blend_epi32::<0xAA>(_mm256_srli_epi64::<31>(even), _mm256_add_epi64(odd, odd));
    // Halves go away from zero, so the magnitude is what is rounded. It has room, as an unsigned number.
    let half = _mm256_srli_epi32::<1>(_mm256_sllv_epi32(_mm256_set1_epi32(1), shift));
    _mm256_sign_epi32(_mm256_srlv_epi32(_mm256_add_epi32(_mm256_abs_epi32(high), half), shift), high)
}
