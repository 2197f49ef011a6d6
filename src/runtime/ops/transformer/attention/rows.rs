//! Attention for one query at a time, as in a decoding step. It reads each key and value once, where it lies.

use std::ops::Range;

use super::{
    Stage,
    head::{Head, Strided, weight},
};
use crate::{
    runtime::ops::vector::{self, read, read_clipped, splat, write, write_clipped},
    simd::*,
};

/// How many floats ahead the keys and values are asked for.
const AHEAD: usize = 512;

pub(super) fn scratch(keys: usize, width: usize) -> usize {
    keys.saturating_add(width)
}

/// # Safety
/// Nothing else uses these queries' rows of the output meanwhile.
pub(super) unsafe fn attend(head: &Head, queries: Range<usize>, scratch: &mut [f32]) {
    let (scaled, scores) = scratch.split_at_mut(head.width);
    for query in queries {
        head.queries.read_row(query, scaled);
        scaled.iter_mut().for_each(|value| *value *= head.scale);
        if let Some(stage) = head.op.gives {
            // SAFETY: the caller's promise.
            give_scores(head, stage, query, scaled, unsafe { head.row(query, head.all_keys) });
            continue;
        }
        // SAFETY: the caller's promise.
        let (visible, to) = (head.visible(query), unsafe { head.row(query, head.outputs) });
        let scores = &mut scores[..visible.len()];
        dispatch!(simd => dots(simd, &head.keys, visible.start, scaled, scores));
        head.cap(scores);
        head.mask(scores, 1, query..query + 1, visible.clone());
        let total = to_weights(scores);
        dispatch!(simd => weighted_sum(simd, &head.values, visible.start, scores, to));
        head.finish(to, total);
    }
}

fn give_scores(head: &Head, stage: Stage, query: usize, scaled: &[f32], to: &mut [f32]) {
    for (key, score) in to.iter_mut().enumerate() {
        *score = scaled.iter().enumerate().map(|(at, value)| value * head.keys.at(key, at)).sum();
    }
    if stage >= Stage::Capped {
        head.cap(to);
    }
    if stage >= Stage::Masked {
        let visible = head.visible(query);
        to[..visible.start].fill(f32::NEG_INFINITY);
        to[visible.end..].fill(f32::NEG_INFINITY);
        head.mask(&mut to[visible.clone()], 1, query..query + 1, visible);
    }
    if stage == Stage::Weights {
        let total = to_weights(to);
        to.iter_mut().filter(|_| total != 0.0).for_each(|weight| *weight /= total);
    }
}

/// Replaces scores by weights, the largest of them 1, and gives their sum.
fn to_weights(scores: &mut [f32]) -> f32 {
    dispatch!(simd => to_weights_on(simd, scores))
}

#[inline(always)]
fn to_weights_on<S: Isa>(simd: S, scores: &mut [f32]) -> f32 {
    let (mut of_lanes, vectors) = (splat(simd, f32::MIN), scores.chunks_exact(S::LANES));
    let rest = vectors.remainder();
    for vector in vectors {
        of_lanes = of_lanes.max(read(simd, vector, 0));
    }
    let largest = of_lanes.as_slice().iter().chain(rest).fold(f32::MIN, |largest, &score| largest.max(score));
    for at in (0..scores.len()).step_by(S::LANES) {
        let weights = weight(simd, read_clipped(simd, scores, at) - largest);
        write_clipped::<S>(scores, at, weights);
    }
    vector::sum(simd, scores)
}

#[inline(always)]
fn dots<S: Isa>(simd: S, keys: &Strided<f32>, first: usize, query: &[f32], scores: &mut [f32]) {
    let whole = query.len() / (2 * S::LANES) * 2 * S::LANES;
    for (key, score) in (first..).zip(scores) {
        let key = &keys.values[key * keys.down..][..query.len()];
        let mut sums = [splat(simd, 0.0); 2];
        for (query, key) in query.chunks_exact(2 * S::LANES).zip(key.chunks_exact(2 * S::LANES)) {
            prefetch_piece::<1>(key.as_ptr().wrapping_add(AHEAD), 0);
            for (half, sum) in sums.iter_mut().enumerate() {
                *sum = read(simd, query, half * S::LANES).mul_add(read(simd, key, half * S::LANES), *sum);
            }
        }
        *score = (whole..query.len()).fold((sums[0] + sums[1]).reduce_sum(), |sum, at| sum + query[at] * key[at]);
    }
}

#[inline(always)]
fn weighted_sum<S: Isa>(simd: S, values: &Strided<f32>, first: usize, weights: &[f32], to: &mut [f32]) {
    let (groups, rest) = weights.as_chunks::<4>();
    to.fill(0.0);
    for (group, weights) in groups.iter().enumerate() {
        add_rows(simd, values, first + 4 * group, weights, to);
    }
    for (key, &weight) in (first + 4 * groups.len()..).zip(rest) {
        add_rows(simd, values, key, &[weight], to);
    }
}

#[inline(always)]
fn add_rows<S: Isa, const ROWS: usize>(
    simd: S,
    values: &Strided<f32>,
    first: usize,
    weights: &[f32; ROWS],
    to: &mut [f32],
) {
    let whole = to.len() / S::LANES * S::LANES;
    let rows = values.values[first * values.down..][..(ROWS - 1) * values.down + to.len()].as_ptr();
    for at in (0..whole).step_by(S::LANES) {
        let mut sum = read(simd, to, at);
        for (row, &weight) in weights.iter().enumerate() {
            let from = rows.wrapping_add(row * values.down + at);
            prefetch_piece::<1>(from.wrapping_add(AHEAD), 0);
            // SAFETY: within the slice that was taken for these rows.
            sum = splat(simd, weight).mul_add(unsafe { load(simd, from) }, sum);
        }
        write::<S>(to, at, sum);
    }
    for (at, sum) in to.iter_mut().enumerate().skip(whole) {
        weights.iter().enumerate().for_each(|(row, weight)| *sum += weight * values.at(first + row, at));
    }
}
