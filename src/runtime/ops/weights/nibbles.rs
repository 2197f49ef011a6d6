//! Products of one row with weights of four bits, for ARM cores with `sdot`.
//!
//! `sdot` multiplies bytes, and a row that is rounded to bytes would lose two digits of the result. So each value
//! becomes three bytes, which hold it to one part in eight million of the largest in its chunk.

use std::arch::{aarch64::*, asm};

use bytemuck::cast;

use super::{Format, Matrix, Scales};
use crate::runtime::graph::elements;

/// The weights in one vector of bytes.
const CHUNK: usize = 32;
/// Chunks of the row that are made ready at a time.
const SPAN: usize = 48;
/// Lines that share each load of the row.
const LINES: usize = 4;
/// The most that three signed bytes hold.
const FULL_SCALE: f32 = (127 << 16) as f32;

/// A chunk of the row: `scale` times integers, as their bytes from the highest down.
#[derive(Clone, Copy, Default)]
struct Digits {
    /// Each for the even and for the odd places, as the halves of a weight's byte are.
    bytes: [[[i8; CHUNK / 2]; 2]; 3],
    scale: f32,
}

/// As [`super::lines::add_dots`], if this kernel can. It gives how much of the row it has done.
pub(super) fn add_dots(matrix: &Matrix, first: usize, row: &[f32], to: &mut [f32]) -> Option<usize> {
    let scales = matrix.scales.as_ref().filter(|scales| scales.shift >= CHUNK.ilog2())?;
    (matches!(matrix.format, Format::Nibbles { .. }) && std::arch::is_aarch64_feature_detected!("dotprod"))
        .then_some(())?;
    let last_line = first + to.len().checked_sub(1)?;
    let last_block = last_line / scales.lines * scales.step + ((matrix.length - 1) >> scales.shift);
    let blocks = first / scales.lines * scales.step..=last_block;
    // Below this size, a chunk's scale would lose digits.
    let is_ordinary = |value: f32| (value == 0.0) | (1e-30..=f32::MAX).contains(&value.abs());
    let row_fits = row.iter().fold(true, |all, &value| all & is_ordinary(value));
    let zeros_fit = scales.zeros[blocks].iter().fold(0, |all, zero| all | zero) < 16;
    (row_fits && zeros_fit).then_some(())?;
    let chunks = row.as_chunks::<CHUNK>().0;
    // SAFETY: the CPU has the instruction.
    unsafe { add_chunks(matrix, scales, first, chunks, to) };
    Some(chunks.len() * CHUNK)
}

#[target_feature(enable = "dotprod")]
fn add_chunks(matrix: &Matrix, scales: &Scales, first: usize, chunks: &[[f32; CHUNK]], to: &mut [f32]) {
    let mut digits = [Digits::default(); SPAN];
    for (start, span) in (0..).step_by(SPAN).zip(chunks.chunks(SPAN)) {
        digits.iter_mut().zip(span).for_each(|(slot, values)| *slot = Digits::of(values));
        for (line, totals) in (first..).step_by(LINES).zip(to.chunks_mut(LINES)) {
            // The last group repeats its last line.
            let lines = std::array::from_fn(|index| line + index.min(totals.len() - 1));
            let sums = sums_of(matrix, scales, lines, start, &digits[..span.len()]);
            totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += vaddvq_f32(sum));
        }
    }
}

impl Digits {
    fn of(values: &[f32; CHUNK]) -> Self {
        let largest = values.iter().fold(0.0, |largest, value| value.abs().max(largest));
        let per_unit = if largest > 0.0 { FULL_SCALE / largest } else { 0.0 };
        let mut digits = Self { scale: largest / FULL_SCALE, ..Self::default() };
        for (place, pair) in values.as_chunks::<2>().0.iter().enumerate() {
            for (parity, value) in pair.iter().enumerate() {
                // With 128 added to the two low bytes, each of them can be read as signed.
                let number = (value * per_unit).round_ties_even() as i32 + 0x8080;
                digits.bytes[0][parity][place] = (number >> 16) as i8;
                digits.bytes[1][parity][place] = (number >> 8) as i8 ^ i8::MIN;
                digits.bytes[2][parity][place] = number as i8 ^ i8::MIN;
            }
        }
        digits
    }
}

/// The products of some lines, from their chunk `start` on, with `digits`. Each is the sum of a vector's lanes.
#[inline]
#[target_feature(enable = "dotprod")]
fn sums_of(
    matrix: &Matrix,
    scales: &Scales,
    lines: [usize; LINES],
    start: usize,
    digits: &[Digits],
) -> [float32x4_t; LINES] {
    let block_of = |chunk: usize| ((start + chunk) * CHUNK) >> scales.shift;
    let blocks = block_of(digits.len() - 1) + 1;
    let lines = lines.map(|line| {
        let weights = &matrix.bytes[(line * matrix.pitch + start * CHUNK) / 2..][..digits.len() * CHUNK / 2];
        let first = line / scales.lines * scales.step;
        let factors = &elements::<f32>(scales.factors.bytes())[first..][..blocks];
        (weights.as_ptr(), scales.zeros[first..][..blocks].as_ptr(), factors.as_ptr())
    });
    let (flip, mut sums) = (vdupq_n_u8(matrix.format.bias() * 0x11), [vdupq_n_f32(0.0); LINES]);
    for (chunk, Digits { bytes, scale }) in digits.iter().enumerate() {
        let block = block_of(chunk);
        for (sum, (weights, zeros, factors)) in sums.iter_mut().zip(lines) {
            // SAFETY: the slices above cover every chunk of `digits`, and its block.
            let (pairs, zero, factor) = unsafe {
                (vld1q_u8(weights.add(chunk * CHUNK / 2)), vld1q_dup_u8(zeros.add(block)), *factors.add(block))
            };
            let pairs = veorq_u8(pairs, flip);
            let even = vreinterpretq_s8_u8(vsubq_u8(vandq_u8(pairs, vdupq_n_u8(0xf)), zero));
            let odd = vreinterpretq_s8_u8(vsubq_u8(vshrq_n_u8::<4>(pairs), zero));
            // A lane sums eight products of at most 15 and 2²³, which is below 2³¹.
            let mut exact = vdupq_n_s32(0);
            for &[of_even, of_odd] in bytes {
                exact = dot(dot(vshlq_n_s32::<8>(exact), even, cast(of_even)), odd, cast(of_odd));
            }
            *sum = vfmaq_n_f32(*sum, vmulq_n_f32(vcvtq_f32_s32(exact), *scale), factor);
        }
    }
    sums
}

#[inline]
#[target_feature(enable = "dotprod")]
fn dot(mut sums: int32x4_t, weights: int8x16_t, values: int8x16_t) -> int32x4_t {
    // SAFETY: the instruction is enabled, and touches these registers alone.
    unsafe {
        asm!(
            "sdot {0:v}.4s, {1:v}.16b, {2:v}.16b",
            inout(vreg) sums,
            in(vreg) weights,
            in(vreg) values,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sums
}
