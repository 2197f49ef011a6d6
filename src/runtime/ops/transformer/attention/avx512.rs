//! The products of attention for AVX-512, where a vector holds a whole panel of queries.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::tiles::PANEL;

/// Two of the other kernel's tiles, which takes the rows that are left.
const ROWS: usize = 12;

/// `to = to * kept + left × right`, for as many rows as fill whole tiles. It gives their number.
#[target_feature(enable = "avx512f")]
pub(super) fn multiply(
    (left, step): (&[f32], usize),
    right: &[f32],
    kept: Option<&[f32; PANEL]>,
    to: &mut [f32],
) -> usize {
    let (right, tiles) = (right.as_chunks::<PANEL>().0, to.as_chunks_mut::<PANEL>().0.as_chunks_mut::<ROWS>().0);
    assert!(!right.is_empty() && (right.len() - 1) * step + tiles.len() * ROWS <= left.len());
    for (first, tile) in (0..).step_by(ROWS).zip(&mut *tiles) {
        let mut sums = [_mm512_setzero_ps(); ROWS];
        if let Some(kept) = kept {
            for (sum, line) in sums.iter_mut().zip(&*tile) {
                *sum = _mm512_mul_ps(cast(*line), cast(*kept));
            }
        }
        for (depth, line) in right.iter().enumerate() {
            for (row, sum) in sums.iter_mut().enumerate() {
                // SAFETY: the assertion covers the last tile at the last depth.
                let value = unsafe { *left.as_ptr().add(depth * step + first + row) };
                *sum = _mm512_fmadd_ps(_mm512_set1_ps(value), cast(*line), *sum);
            }
        }
        for (line, sum) in tile.iter_mut().zip(sums) {
            *line = cast(sum);
        }
    }
    tiles.len() * ROWS
}
