//! The matrix product's tiles for 64-bit ARM, which multiplies by a lane of a register and has 32 of those.
//!
//! One load brings four values of a row. The largest tile has 20 sums, 5 rows and 4 vectors of weights, which leaves
//! room to load the next weights early. Each sum takes its products in the order of the other paths, so it has their bits.

use std::{arch::aarch64::*, mem::MaybeUninit, ptr};

use super::{PANEL, Panels, Product, Starts, Target};
use crate::runtime::ops::vector::Clamp;

const LANES: usize = 4;
/// Rows that go through every panel while they are in the cache. Every height of a tile divides it.
const ROW_BLOCK: usize = 120;
const TALLEST: usize = 8;

/// Some rows, each with the product's reach of readable values. The last repeats up to a whole tile.
#[derive(Clone, Copy)]
struct Block {
    starts: *const *const f32,
    first: usize,
    count: usize,
}

impl Block {
    fn part(self, skipped: usize, count: usize) -> Self {
        Self { starts: self.starts.wrapping_add(skipped), first: self.first + skipped, count }
    }
}

pub(super) fn multiply(mut product: Product) {
    let mut starts = [MaybeUninit::uninit(); ROW_BLOCK + TALLEST];
    let (rows, reach) = (*product.rows, product.reach);
    for first in (0..rows.count()).step_by(ROW_BLOCK) {
        let count = ROW_BLOCK.min(rows.count() - first);
        let last_start = match rows.starts {
            Starts::Even { .. } => rows.start(first + count - 1),
            Starts::Listed(all) => all[first..first + count].iter().fold(0, |last, start| last.max(*start)) as usize,
        };
        let values = rows.values[..last_start + reach].as_ptr();
        for (slot, row) in starts.iter_mut().zip(first..first + count) {
            slot.write(values.wrapping_add(rows.start(row)));
        }
        let last = starts[count - 1];
        starts[count..count + TALLEST].fill(last);
        // SAFETY: the starts were checked and repeated just now.
        unsafe { multiply_block(&mut product, Block { starts: starts.as_ptr().cast(), first, count }) };
    }
}

/// The fewer rows a tile has, the wider it must be to keep the multipliers busy.
///
/// # Safety
/// The block is as its type says.
unsafe fn multiply_block(product: &mut Product, block: Block) {
    let mut column = 0;
    while column < product.right.columns {
        let left = product.right.columns - column;
        // SAFETY: the caller's promise, and no tile is wider than the panels that are left.
        column += unsafe {
            match (block.count, left.div_ceil(PANEL)) {
                (1, 4..) => tiles::<1, 16>(product, block, column),
                (1, 2..) => tiles::<1, 8>(product, block, column),
                (2, 2..) => tiles::<2, 8>(product, block, column),
                (4.., _) if left <= PANEL / 2 => tiles::<TALLEST, 2>(product, block, column),
                _ => {
                    let rest = block.count % 5;
                    let (most, last) = (block.part(0, block.count - rest), block.part(block.count - rest, rest));
                    if most.count > 0 {
                        tiles::<5, 4>(product, most, column);
                    }
                    match rest {
                        0 => PANEL,
                        1 | 2 => tiles::<1, 4>(product, last, column),
                        _ => tiles::<4, 4>(product, last, column),
                    }
                }
            }
        };
    }
}

/// Computes `WIDTH` vectors of every row of a block, `ROWS` at a time, and gives how many columns that is.
///
/// # Safety
/// The block is as its type says, and has a row.
#[inline(never)]
#[target_feature(enable = "neon")]
unsafe fn tiles<const ROWS: usize, const WIDTH: usize>(product: &mut Product, block: Block, column: usize) -> usize {
    let Panels { values, stride, taps, run, columns } = product.right;
    let Target { values: ref mut all, step, bias, clamp } = *product.target;
    let (width, last_panel) = ((columns - column).min(WIDTH * LANES), (WIDTH * LANES - 1) / PANEL);
    let weights = values[column / PANEL * stride..][..last_panel * stride + taps * run * PANEL].as_ptr();
    let used = if product.goes_on { WIDTH * LANES } else { width };
    let to = all[block.first * step + column..][..(block.count - 1) * step + used].as_mut_ptr();
    let mut first_sums = [vdupq_n_f32(0.0); WIDTH];
    match bias.map(|bias| &bias[column..column + width]) {
        // SAFETY: the slice has as many values as are read.
        Some(bias) if width == WIDTH * LANES => first_sums = unsafe { read(bias.as_ptr()) },
        Some(bias) => bytemuck::cast_slice_mut(&mut first_sums)[..width].copy_from_slice(bias),
        None => {}
    }
    let (taps, is_clamped, goes_on) = (product.rows.taps, clamp != Clamp::default(), product.goes_on);
    let mut row = 0;
    while row < block.count {
        let (mut sums, height) = ([first_sums; ROWS], ROWS.min(block.count - row));
        // SAFETY: the block has starts for a whole tile, and the two slices above cover the weights and the target.
        unsafe {
            let to = to.add(row * step);
            if goes_on {
                for (index, sums) in sums.iter_mut().enumerate() {
                    *sums = read(to.add(index.min(height - 1) * step));
                }
            }
            add_products(&mut sums, block.starts.add(row).cast::<[_; ROWS]>().read(), (taps, run), weights, stride);
            if is_clamped {
                let (min, max) = (vdupq_n_f32(clamp.min), vdupq_n_f32(clamp.max));
                sums.as_flattened_mut().iter_mut().for_each(|sum| *sum = vminq_f32(max, vmaxq_f32(min, *sum)));
            }
            if height == ROWS && width == WIDTH * LANES {
                for (index, sums) in sums.iter().enumerate() {
                    for (vector, sum) in sums.iter().enumerate() {
                        vst1q_f32(to.add(index * step + vector * LANES), *sum);
                    }
                }
            } else {
                // A copy, so that the sums themselves stay in registers.
                let spilled = sums.map(|sums| sums.map(|sum| sum));
                store_edge(bytemuck::cast_slice(spilled.as_flattened()), WIDTH * LANES, (height, width), to, step);
            }
        }
        row += ROWS;
    }
    WIDTH * LANES
}

/// # Safety
/// `from` points to `WIDTH` readable vectors.
#[inline(always)]
unsafe fn read<const WIDTH: usize>(from: *const f32) -> [float32x4_t; WIDTH] {
    // SAFETY: the caller's promise.
    std::array::from_fn(|vector| unsafe { vld1q_f32(from.add(vector * LANES)) })
}

/// # Safety
/// Each row has `run` values at each tap, and each panel a line for each of those.
#[inline(always)]
unsafe fn add_products<const ROWS: usize, const WIDTH: usize>(
    sums: &mut [[float32x4_t; WIDTH]; ROWS],
    rows: [*const f32; ROWS],
    (taps, run): (&[u32], usize),
    mut line: *const f32,
    stride: usize,
) {
    // SAFETY: the caller's promise.
    unsafe {
        macro_rules! add_lanes {
            ($values:ident: $($lane:literal),*) => {$(
                for vector in 0..WIDTH {
                    let weights = vld1q_f32(line.add(vector * LANES / PANEL * stride + vector * LANES % PANEL));
                    for row in 0..ROWS {
                        sums[row][vector] = vfmaq_laneq_f32::<$lane>(sums[row][vector], weights, $values[row]);
                    }
                }
                line = line.add(PANEL);
            )*};
        }
        for &tap in taps {
            let (mut at, end) = (tap as usize, tap as usize + run);
            while at + LANES <= end {
                let values = rows.map(|row| vld1q_f32(row.add(at)));
                add_lanes!(values: 0, 1, 2, 3);
                at += LANES;
            }
            while at < end {
                let values = rows.map(|row| vdupq_n_f32(*row.add(at)));
                add_lanes!(values: 0);
                at += 1;
            }
        }
    }
}

/// Stores the part of a tile that lies within the target. Its rows are `pitch` apart in `sums`.
///
/// # Safety
/// `to` has room for `height` rows of `width` values, `step` apart.
#[inline(never)]
unsafe fn store_edge(sums: &[f32], pitch: usize, (height, width): (usize, usize), to: *mut f32, step: usize) {
    for (index, row) in sums.chunks_exact(pitch).take(height).enumerate() {
        // SAFETY: the caller's promise.
        unsafe { ptr::copy_nonoverlapping(row[..width].as_ptr(), to.add(index * step), width) };
    }
}
