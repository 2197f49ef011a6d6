//! The tiles for AVX-512, where a vector is a line of a panel. They sum in the order of the others.

use std::arch::x86_64::*;

use super::{PANEL, Panels, Product, Target};

/// Fewer are bound by memory, and not by the multipliers. Half a panel of columns is faster with AVX2, too.
pub(super) const FEWEST_ROWS: usize = 3;
/// Rows that go through every panel while they are in the cache.
const ROW_BLOCK: usize = 96;

#[target_feature(enable = "avx512f")]
pub(super) fn multiply(product: &mut Product) {
    let (count, panels) = (product.rows.count(), product.right.columns.div_ceil(PANEL));
    for first in (0..count).step_by(ROW_BLOCK) {
        let (rows, mut panel) = (first..count.min(first + ROW_BLOCK), 0);
        while panel < panels {
            let width = 1 << (panels - panel).min(4).ilog2();
            for row in rows.clone().step_by(if width == 4 { 6 } else { 8 }) {
                match width {
                    4 => tile::<6, 4>(product, row, panel),
                    2 => tile::<8, 2>(product, row, panel),
                    _ => tile::<8, 1>(product, row, panel),
                }
            }
            panel += width;
        }
    }
}

/// Computes `ROWS` rows by `WIDTH` panels. Rows past the last repeat it, and are not stored.
#[inline]
#[target_feature(enable = "avx512f")]
fn tile<const ROWS: usize, const WIDTH: usize>(product: &mut Product, row: usize, panel: usize) {
    let Panels { values, stride, taps, run, columns } = product.right;
    let Target { values: ref mut to, step, bias, clamp } = *product.target;
    let (left, last_row) = (product.rows.pointers::<ROWS>(row, product.reach), product.rows.count() - 1);
    let right = values[panel * stride..][..(WIDTH - 1) * stride + taps * run * PANEL].as_ptr();
    let (first, to) = (panel * PANEL, to[..last_row * step + columns].as_mut_ptr());
    let (mut masks, mut start) = ([0; WIDTH], [_mm512_setzero_ps(); WIDTH]);
    for vector in 0..WIDTH {
        let own = first + vector * PANEL..columns.min(first + (vector + 1) * PANEL);
        masks[vector] = u16::MAX >> (PANEL - own.len());
        if let Some(bias) = bias {
            // SAFETY: the mask leaves out what lies past the slice.
            start[vector] = unsafe { _mm512_maskz_loadu_ps(masks[vector], bias[own].as_ptr()) };
        }
    }
    let place = |row: usize, vector: usize| to.wrapping_add(row.min(last_row) * step + first + vector * PANEL);
    let (mut sums, mut line) = ([start; ROWS], right);
    if product.goes_on {
        for (index, sums) in sums.iter_mut().enumerate() {
            for (vector, sum) in sums.iter_mut().enumerate() {
                // SAFETY: the masked columns of each row lie within the slice that `to` was taken from.
                *sum = unsafe { _mm512_maskz_loadu_ps(masks[vector], place(row + index, vector)) };
            }
        }
    }
    for &tap in product.rows.taps {
        for k in tap as usize..tap as usize + run {
            let mut weights = start;
            for (vector, weights) in weights.iter_mut().enumerate() {
                // SAFETY: each panel has `taps * run` lines.
                *weights = unsafe { _mm512_loadu_ps(line.add(vector * stride)) };
            }
            for (sums, left) in sums.iter_mut().zip(left) {
                // SAFETY: `k` is below the reach, which `pointers` has checked.
                let value = _mm512_set1_ps(unsafe { *left.add(k) });
                for (sum, weights) in sums.iter_mut().zip(weights) {
                    *sum = _mm512_fmadd_ps(value, weights, *sum);
                }
            }
            line = line.wrapping_add(PANEL);
        }
    }
    let (min, max) = (_mm512_set1_ps(clamp.min), _mm512_set1_ps(clamp.max));
    for (index, sums) in sums.into_iter().enumerate() {
        for (vector, sum) in sums.into_iter().enumerate() {
            // The second operand is what a NaN gives.
            let clamped = _mm512_min_ps(max, _mm512_max_ps(min, sum));
            let mask = if row + index <= last_row { masks[vector] } else { 0 };
            // SAFETY: as for the sums that were read.
            unsafe { _mm512_mask_storeu_ps(place(row + index, vector), mask, clamped) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Packed, Product, Rows, Target};
    use crate::{runtime::ops::vector::Clamp, simd::dispatch};

    /// On a CPU without AVX-512, both sides are the same kernel.
    #[test]
    fn the_widest_tiles_give_the_bits_of_the_others() {
        let mut random = fastrand::Rng::with_seed(1);
        for case in 0..200 {
            let (count, depth, columns) = (random.usize(3..110), random.usize(1..20), random.usize(5..130));
            let step = columns.next_multiple_of(super::PANEL);
            let mut noise = |len: usize| Vec::from_iter((0..len).map(|_| random.f32() - 0.5));
            let [mut values, weights, bias, mut found] =
                [count * depth, depth * columns, columns, count * step].map(&mut noise);
            values[0] = f32::NAN;
            let (mut packed, mut wanted, goes_on) = (Packed::default(), found.clone(), case % 2 == 0);
            packed.fill(1, depth, columns, |k, column| weights[k * columns + column]);
            let (rows, clamp) = (Rows::dense(&values, count, depth), Clamp { min: -0.4, max: 0.5 });
            packed.panels().multiply(rows, Target { values: &mut found, step, bias: Some(&bias), clamp }, goes_on);
            let mut target = Target { values: &mut wanted, step, bias: Some(&bias), clamp };
            dispatch!(simd => Product::new(packed.panels(), &rows, &mut target, goes_on).wide::<_, 1, 2, 4, 8>(simd));
            assert!(found.iter().zip(&wanted).all(|(a, b)| a == b || (a.is_nan() && b.is_nan())), "case {case}");
        }
    }
}
