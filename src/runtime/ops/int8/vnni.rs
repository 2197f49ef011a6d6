//! The products of integer layers for AVX-512 with VNNI. The other steps are those of AVX2.
//!
//! Its instruction multiplies unsigned bytes by signed ones. So each value has 128 added, and each sum then loses 128
//! times its weights.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::{
    avx2::Avx2,
    kernel::{self, DEPTHWISE_ROWS, Job, PANEL, Unit},
    scaling::{Bytes, Factors},
};

pub(super) struct Vnni;

/// # Safety
/// As for [`kernel::run`], with these instructions.
#[target_feature(enable = "avx512vnni,avx512vl")]
pub(super) unsafe fn run(job: Job) {
    // SAFETY: the caller's promise.
    unsafe { kernel::run::<Vnni, 10>(job) }
}

impl Unit for Vnni {
    type Value = i8;
    type Sums = <Avx2 as Unit>::Sums;
    const GROUP: usize = 4;
    const FLIP: u8 = 0x80;

    fn place_in_pair(side: usize, channel: usize) -> usize {
        Avx2::place_in_pair(side, channel)
    }

    #[inline(always)]
    unsafe fn product<const ROWS: usize>(
        bias: &[i32; PANEL],
        rows: [*const i8; ROWS],
        offsets: &[u32],
        mut weights: *const i8,
    ) -> [Self::Sums; ROWS] {
        // SAFETY: the caller's promise.
        unsafe {
            let (mut all, mut added) = ([cast::<_, __m512i>(*bias); ROWS], _mm512_setzero_si512());
            for &offset in offsets {
                let line = _mm512_loadu_si512(weights.cast());
                weights = weights.add(Self::GROUP * PANEL);
                added = _mm512_dpbusd_epi32(added, _mm512_set1_epi8(Self::FLIP as i8), line);
                for (sums, row) in all.iter_mut().zip(rows) {
                    let four = _mm512_set1_epi32(row.add(offset as usize).cast::<i32>().read_unaligned());
                    *sums = _mm512_dpbusd_epi32(*sums, four, line);
                }
            }
            let mut exact = [cast(*bias); ROWS];
            for (exact, sums) in exact.iter_mut().zip(all) {
                *exact = cast(_mm512_sub_epi32(sums, added));
            }
            exact
        }
    }

    #[inline(always)]
    unsafe fn depthwise(
        bias: &[i32; PANEL],
        rows: [*const i16; DEPTHWISE_ROWS],
        offsets: &[[u32; 2]],
        weights: &[[i16; 2 * PANEL]],
    ) -> [Self::Sums; DEPTHWISE_ROWS] {
        // SAFETY: the caller's promise.
        unsafe { Avx2::depthwise(bias, rows, offsets, weights) }
    }

    #[inline(always)]
    unsafe fn to_array(sums: Self::Sums) -> [i32; PANEL] {
        cast(sums)
    }

    #[inline(always)]
    unsafe fn narrow(sums: Self::Sums, factors: &Factors, bytes: Bytes) -> [u8; PANEL] {
        // SAFETY: the caller's promise.
        unsafe { Avx2::narrow(sums, factors, bytes) }
    }
}
