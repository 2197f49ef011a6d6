//! Attention for many queries, a block of keys at a time, with a running softmax.
//!
//! Each lane of a vector is one query. So a softmax needs no sum across lanes, and the weights come out in the order
//! in which the product with the values reads them.

use std::ops::Range;

use super::head::{Head, weight};
use crate::{
    runtime::{
        graph::{Cancellation, piece, volume},
        ops::vector::{read, splat, write},
    },
    simd::*,
};

/// Queries that lie side by side.
pub(super) const PANEL: usize = 16;
/// Keys, or columns of the values, in one tile, and in a last one that is shorter.
const ROWS: usize = 6;
const LAST_ROWS: usize = 4;
/// Queries that share one pass over the keys and values.
pub(super) const QUERIES: usize = 24 * PANEL;
/// Fewer leave too many lanes idle.
pub(super) const FEWEST_QUERIES: usize = 8;
/// Keys in a block.
const KEYS: usize = 16 * ROWS;

/// The rows of the tiles that cover so many.
fn covered(rows: usize) -> usize {
    let whole = rows / ROWS * ROWS;
    whole + [0, LAST_ROWS, ROWS].into_iter().find(|&last| whole + last >= rows).unwrap_or(ROWS)
}

pub(super) fn scratch(width: usize, outputs: usize) -> usize {
    volume(&[QUERIES + KEYS, width + covered(outputs) + 2]).saturating_add(KEYS * PANEL + width)
}

/// What a panel of queries keeps from block to block. Each line has a value for each query.
struct Panel<'a> {
    queries: &'a mut [f32],
    sums: &'a mut [f32],
    largest: &'a mut [f32],
    totals: &'a mut [f32],
}

impl<'a> Panel<'a> {
    #[inline(always)]
    fn new(lines: &'a mut [f32], width: usize) -> Self {
        let (queries, rest) = lines.split_at_mut(width * PANEL);
        let (largest, rest) = rest.split_at_mut(PANEL);
        let (totals, sums) = rest.split_at_mut(PANEL);
        Self { queries, sums, largest, totals }
    }
}

/// # Safety
/// Nothing else uses these queries' rows of the output meanwhile.
pub(super) unsafe fn attend(head: &Head, queries: Range<usize>, scratch: &mut [f32], cancellation: &Cancellation) {
    let (width, padded) = (head.width, covered(head.outputs));
    let panel_len = (width + padded + 2) * PANEL;
    let (scores, rest) = scratch.split_at_mut(KEYS * PANEL);
    let (one_key, rest) = rest.split_at_mut(width);
    let (keys, rest) = rest.split_at_mut(width * KEYS);
    let (values, rest) = rest.split_at_mut(KEYS * padded);
    let panels = &mut rest[..queries.len().div_ceil(PANEL) * panel_len];
    let own_queries =
        |panel: usize| queries.start + panel * PANEL..queries.end.min(queries.start + (panel + 1) * PANEL);
    let seen_by = |queries: &Range<usize>| head.visible(queries.start).start..head.visible(queries.end - 1).end;

    panels.fill(0.0);
    for (index, lines) in panels.chunks_exact_mut(panel_len).enumerate() {
        let panel = Panel::new(lines, width);
        panel.largest.fill(f32::MIN);
        for (lane, query) in own_queries(index).enumerate() {
            for (at, line) in panel.queries.chunks_exact_mut(PANEL).enumerate() {
                line[lane] = head.queries.at(query, at) * head.scale;
            }
        }
    }

    let seen = seen_by(&queries);
    for block in (seen.start / KEYS..seen.end.div_ceil(KEYS)).map(|index| piece(index, KEYS, seen.end)) {
        if cancellation.is_cancelled() {
            return;
        }
        for (index, key) in block.clone().enumerate() {
            head.keys.read_row(key, one_key);
            keys.as_chunks_mut::<KEYS>().0.iter_mut().zip(&*one_key).for_each(|(line, value)| line[index] = *value);
            head.values.read_row(key, &mut values[index * padded..][..head.outputs]);
        }
        for (index, lines) in panels.chunks_exact_mut(panel_len).enumerate() {
            let (mut panel, queries) = (Panel::new(lines, width), own_queries(index));
            let seen = seen_by(&queries);
            if seen.end <= block.start || block.end <= seen.start {
                continue;
            }
            multiply((keys, KEYS), panel.queries, None, &mut scores[..covered(block.len()) * PANEL]);
            let scores = &mut scores[..block.len() * PANEL];
            head.cap(scores);
            head.mask(scores, PANEL, queries.clone(), block.clone());
            hide(head, scores, queries, block.clone());
            let shrinking = dispatch!(simd => to_weights(simd, scores, &mut panel));
            multiply((values, padded), scores, Some(&shrinking), panel.sums);
        }
    }

    for (index, lines) in panels.chunks_exact_mut(panel_len).enumerate() {
        let panel = Panel::new(lines, width);
        for (lane, query) in own_queries(index).enumerate() {
            // SAFETY: the caller's promise.
            let to = unsafe { head.row(query, head.outputs) };
            to.iter_mut().zip(panel.sums.chunks_exact(PANEL)).for_each(|(slot, line)| *slot = line[lane]);
            head.finish(to, panel.totals[lane]);
        }
    }
}

/// Hides from each query the keys that lie outside its view.
fn hide(head: &Head, scores: &mut [f32], queries: Range<usize>, keys: Range<usize>) {
    if head.visible(queries.end - 1).start <= keys.start && keys.end <= head.visible(queries.start).end {
        return;
    }
    for (lane, visible) in queries.map(|query| head.visible(query)).enumerate() {
        let lines = keys.clone().zip(scores.chunks_exact_mut(PANEL));
        lines.filter(|(key, _)| !visible.contains(key)).for_each(|(_, line)| line[lane] = f32::NEG_INFINITY);
    }
}

/// Turns a block's scores into weights. Gives the factor by which the weights of earlier blocks shrink.
#[inline(always)]
fn to_weights<S: Isa>(simd: S, scores: &mut [f32], panel: &mut Panel) -> [f32; PANEL] {
    const AT_ONCE: usize = 2;
    let (mut shrinking, lines) = ([0.0; PANEL], scores.as_chunks_mut::<PANEL>().0);
    for first in (0..PANEL).step_by(AT_ONCE * S::LANES) {
        let at = |vector: usize| first + vector * S::LANES;
        let (mut largest, mut totals) = ([splat(simd, f32::MIN); AT_ONCE], [splat(simd, 0.0); AT_ONCE]);
        for line in &*lines {
            for (vector, largest) in largest.iter_mut().enumerate() {
                *largest = largest.max(read(simd, line, at(vector)));
            }
        }
        for (vector, largest) in largest.iter_mut().enumerate() {
            let before = read(simd, panel.largest, at(vector));
            *largest = largest.max(before);
            write::<S>(panel.largest, at(vector), *largest);
            write::<S>(&mut shrinking, at(vector), weight(simd, before - *largest));
        }
        for line in &mut *lines {
            for (vector, total) in totals.iter_mut().enumerate() {
                let weights = weight(simd, read(simd, line, at(vector)) - largest[vector]);
                write::<S>(line, at(vector), weights);
                *total += weights;
            }
        }
        for (vector, total) in totals.into_iter().enumerate() {
            let total = read(simd, panel.totals, at(vector)).mul_add(read(simd, &shrinking, at(vector)), total);
            write::<S>(panel.totals, at(vector), total);
        }
    }
    shrinking
}

/// `to = to * kept + left × right`. The rows of `left` lie side by side, and it comes with the step to its next column.
fn multiply((left, step): (&[f32], usize), right: &[f32], kept: Option<&[f32; PANEL]>, to: &mut [f32]) {
    #[cfg(target_arch = "x86_64")]
    let (left, to) = {
        // SAFETY: the CPU has the instructions.
        let done = if has_avx512() { unsafe { super::avx512::multiply((left, step), right, kept, to) } } else { 0 };
        (&left[done..], &mut to[done * PANEL..])
    };
    // With 32 registers, or with vectors of eight, a tile holds a whole panel.
    const WIDTH: usize = if cfg!(target_arch = "aarch64") { 4 } else { 2 };
    dispatch!(simd => for (index, to) in to.chunks_mut(ROWS * PANEL).enumerate() {
        let left = (&left[index * ROWS..], step);
        match to.len() == ROWS * PANEL {
            true => tile::<_, ROWS, WIDTH>(simd, left, right, kept, to),
            false => tile::<_, LAST_ROWS, WIDTH>(simd, left, right, kept, to),
        }
    });
}

#[inline(always)]
fn tile<S: Isa, const ROWS: usize, const WIDTH: usize>(
    simd: S,
    (left, step): (&[f32], usize),
    right: &[f32],
    kept: Option<&[f32; PANEL]>,
    to: &mut [f32],
) {
    let (right, to) = (right.as_chunks::<PANEL>().0, &mut to[..ROWS * PANEL]);
    assert!(!right.is_empty() && (right.len() - 1) * step + ROWS <= left.len());
    for first in (0..PANEL).step_by(WIDTH * S::LANES) {
        let at = |vector: usize| first + vector * S::LANES;
        let mut sums = [[splat(simd, 0.0); WIDTH]; ROWS];
        if let Some(kept) = kept {
            for (row, sums) in sums.iter_mut().enumerate() {
                for (vector, sum) in sums.iter_mut().enumerate() {
                    *sum = read(simd, to, row * PANEL + at(vector)) * read(simd, kept, at(vector));
                }
            }
        }
        for (depth, line) in right.iter().enumerate() {
            let mut factors = [splat(simd, 0.0); WIDTH];
            for (vector, factor) in factors.iter_mut().enumerate() {
                *factor = read(simd, line, at(vector));
            }
            // SAFETY: the assertion covers the last depth.
            let column: &[f32; ROWS] = unsafe { &*left.as_ptr().add(depth * step).cast() };
            // NEON multiplies by any lane of a vector, so one load serves four rows.
            let lanes = if cfg!(target_arch = "aarch64") { Some(read(simd, column, 0)) } else { None };
            for (row, sums) in sums.iter_mut().enumerate() {
                let value = match lanes {
                    Some(lanes) if row < S::LANES => splat(simd, lanes[row]),
                    _ => splat(simd, column[row]),
                };
                for (sum, &factor) in sums.iter_mut().zip(&factors) {
                    *sum = value.mul_add(factor, *sum);
                }
            }
        }
        for (row, sums) in sums.iter().enumerate() {
            for (vector, &sum) in sums.iter().enumerate() {
                write::<S>(to, row * PANEL + at(vector), sum);
            }
        }
    }
}
