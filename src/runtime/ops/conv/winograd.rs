//! 3 × 3 convolutions by Winograd's F(2 × 2, 3 × 3), which takes 16 products for four outputs in place of 36.

use std::sync::Arc;

use crate::{
    error::Result,
    runtime::{
        graph::{Inputs, Outputs, Prepared, TensorType, elements_mut},
        ops::{
            gemm::{Packed, Rows, Target},
            vector::{Clamp, read, splat, write},
            window::{Padding, Sliding, Span, Windows},
        },
    },
    simd::*,
};

/// The outputs of one tile.
pub(super) const TILE: [usize; 2] = [2, 2];
/// Tiles that are transformed, multiplied and transformed back while they are in the cache.
const BLOCK: usize = 24;

/// With fewer channels the transforms cost more than they save, and with more the larger weights do.
pub(super) fn suits(weights: &[usize], sliding: &Sliding) -> bool {
    let &[3, 3, channels, outputs] = weights else { return false };
    let plain = sliding.strides.iter().chain(&sliding.dilations).all(|&step| step == 1);
    plain && channels.min(outputs) >= 16 && channels.saturating_mul(outputs) <= 256 * 256
}

/// Whether there are enough tiles to make up for the larger weights.
pub(super) fn pays(spans: &[Span]) -> bool {
    spans.iter().map(|span| span.output / 2).product::<usize>() >= BLOCK
}

/// One matrix for each of the 16 places of a tile, from weights `[3, 3, channels, outputs]`.
pub(super) fn pack(weights: &[f32], channels: usize, outputs: usize) -> Vec<Packed> {
    const SPREAD: [[f32; 3]; 4] = [[1.0, 0.0, 0.0], [0.5, 0.5, 0.5], [0.5, -0.5, 0.5], [0.0, 0.0, 1.0]];
    let matrix = |place: usize| {
        let mut packed = Packed::default();
        packed.fill(1, channels, outputs, |k, column| {
            let factor = |tap: usize| SPREAD[place / 4][tap / 3] * SPREAD[place % 4][tap % 3];
            (0..9).map(|tap| factor(tap) * weights[(tap * channels + k) * outputs + column]).sum()
        });
        packed
    };
    (0..16).map(matrix).collect()
}

struct Tiles {
    /// The 4 × 4 inputs of each tile.
    windows: Windows,
    height: usize,
    width: usize,
    channels: usize,
    outputs: usize,
    clamp: Clamp,
    /// Whether a tile gives only the largest of its outputs.
    pooled: bool,
}

/// Values from one place's matrix to the next. The extra line keeps them apart in the cache.
fn plane(columns: usize) -> usize {
    BLOCK * columns + 16
}

pub(super) fn prepare(
    inputs: &Inputs,
    spans: &[Span],
    output: TensorType,
    packed: Arc<Vec<Packed>>,
    clamp: Clamp,
    pooled: bool,
) -> Result<Prepared> {
    // An odd side takes one more input for its last tile, unless pooling drops that.
    let amounts = spans.iter().zip(&output.shape[1..]).map(|(span, &size)| {
        (span.before, span.after + i64::from(if pooled { 2 * size > span.output } else { size % 2 == 1 }))
    });
    let padding = Padding::Explicit(amounts.collect());
    let windows = Windows::new(inputs, &[4, 4], &Sliding { strides: vec![2, 2], padding, ..Sliding::default() })?;
    let (channels, outputs, padded) = (inputs.ty(0)?.last()?, output.last()?, windows.scratch());
    let tiles = Tiles { windows, height: spans[0].output, width: spans[1].output, channels, outputs, clamp, pooled };
    let prepared = Prepared::new(output, move |inputs, Outputs { tensors, scratch, context }| {
        let (to, scratch) = (elements_mut::<f32>(tensors[0].bytes_mut()), elements_mut::<f32>(scratch));
        let (spread, scratch) = scratch.split_at_mut(16 * plane(channels));
        let (products, scratch) = scratch.split_at_mut(16 * plane(outputs));
        let (values, bias) = (tiles.windows.padded(inputs.get(0), 0.0, scratch), inputs.optional(2));
        for (block, starts) in tiles.windows.starts.chunks(BLOCK).enumerate() {
            context.cancellation.check()?;
            dispatch!(simd => tiles.spread(simd, values, starts, spread));
            for (place, packed) in packed.iter().enumerate() {
                let rows = Rows::dense(&spread[place * plane(channels)..], starts.len(), channels);
                packed.multiply(rows, Target::plain(&mut products[place * plane(outputs)..], outputs, None));
            }
            dispatch!(simd => tiles.collect(simd, products, block * BLOCK..block * BLOCK + starts.len(), bias, to));
        }
        Ok(())
    });
    Ok(prepared?.scratch::<f32>(16 * (plane(channels) + plane(outputs)) + padded))
}

#[inline(always)]
fn spread_line<S: Isa>([a, b, c, d]: [Vector<S>; 4]) -> [Vector<S>; 4] {
    [a - c, b + c, c - b, b - d]
}

#[inline(always)]
fn collect_line<S: Isa>([a, b, c, d]: [Vector<S>; 4]) -> [Vector<S>; 2] {
    [a + b + c, b - c - d]
}

#[inline(always)]
fn column_of<T: Copy, const N: usize>([a, b, c, d]: &[[T; N]; 4], column: usize) -> [T; 4] {
    [a[column], b[column], c[column], d[column]]
}

/// The four vectors that lie `step` apart from `at` on.
#[inline(always)]
fn line<S: Isa>(simd: S, from: &[f32], at: usize, step: usize) -> [Vector<S>; 4] {
    let from = from[at..at + 3 * step + S::LANES].as_ptr();
    // SAFETY: all four lie within the slice that was just taken.
    unsafe {
        [load(simd, from), load(simd, from.add(step)), load(simd, from.add(2 * step)), load(simd, from.add(3 * step))]
    }
}

impl Tiles {
    #[inline(always)]
    fn spread<S: Isa>(&self, simd: S, values: &[f32], starts: &[u32], to: &mut [f32]) {
        let (channels, row_step) = (self.channels, self.windows.taps[4] as usize);
        for (tile, &start) in starts.iter().enumerate() {
            for channel in (0..channels).step_by(S::LANES) {
                // The last vector goes back over channels that are done.
                let channel = channel.min(channels - S::LANES);
                let mut rows = [[splat(simd, 0.0); 4]; 4];
                for (index, row) in rows.iter_mut().enumerate() {
                    *row = spread_line::<S>(line(simd, values, start as usize + index * row_step + channel, channels));
                }
                let to = to[tile * channels + channel..][..15 * plane(channels) + S::LANES].as_mut_ptr();
                for column in 0..4 {
                    let spread = spread_line::<S>(column_of(&rows, column));
                    for (row, vector) in spread.into_iter().enumerate() {
                        // SAFETY: within the slice that was just taken.
                        unsafe { store::<S>(to.add((4 * row + column) * plane(channels)), vector) };
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn collect<S: Isa>(
        &self,
        simd: S,
        products: &[f32],
        tiles: std::ops::Range<usize>,
        bias: Option<&[f32]>,
        to: &mut [f32],
    ) {
        let Self { height, width, outputs, clamp, pooled, .. } = *self;
        let (down, across) = (self.windows.shape[1], self.windows.shape[2]);
        for (index, tile) in tiles.enumerate() {
            let (image, top, left) = (tile / across / down, tile / across % down * 2, tile % across * 2);
            for channel in (0..outputs).step_by(S::LANES) {
                let channel = channel.min(outputs - S::LANES);
                let mut rows = [[splat(simd, 0.0); 2]; 4];
                for (row, sums) in rows.iter_mut().enumerate() {
                    let at = 4 * row * plane(outputs) + index * outputs + channel;
                    *sums = collect_line::<S>(line(simd, products, at, plane(outputs)));
                }
                let mut offset = splat(simd, 0.0);
                if let Some(bias) = bias {
                    offset = read(simd, bias, channel);
                }
                let mut largest = splat(simd, f32::NEG_INFINITY);
                for column in 0..2 {
                    let sums = collect_line::<S>(column_of(&rows, column));
                    for (row, sum) in sums.into_iter().enumerate() {
                        if top + row >= height || left + column >= width {
                            continue;
                        } else if pooled {
                            largest = sum.max(largest);
                        } else {
                            let pixel = (image * height + top + row) * width + left + column;
                            write::<S>(to, pixel * outputs + channel, clamp.apply(simd, sum + offset));
                        }
                    }
                }
                if pooled {
                    write::<S>(to, tile * outputs + channel, clamp.apply(simd, largest + offset));
                }
            }
        }
    }
}
