//! One head of one batch entry: its matrices, and what is done to its scores.

use std::ops::Range;

use super::{Attention, EmptyRows, Fill};
use crate::{
    runtime::{
        graph::Disjoint,
        ops::vector::{self, read_clipped, splat},
    },
    simd::*,
};

#[derive(Clone, Copy)]
pub(super) struct Strided<'a, T> {
    pub values: &'a [T],
    pub down: usize,
    pub across: usize,
}

impl<T: Copy> Strided<'_, T> {
    #[inline(always)]
    pub(super) fn at(&self, row: usize, column: usize) -> T {
        self.values[row * self.down + column * self.across]
    }

    #[inline(always)]
    pub(super) fn read_row(&self, row: usize, to: &mut [T]) {
        if self.across == 1 {
            return to.copy_from_slice(&self.values[row * self.down..][..to.len()]);
        }
        to.iter_mut().enumerate().for_each(|(column, slot)| *slot = self.at(row, column));
    }
}

pub(super) struct Head<'a> {
    pub op: &'a Attention,
    pub queries: Strided<'a, f32>,
    pub keys: Strided<'a, f32>,
    pub values: Strided<'a, f32>,
    pub bias: Option<Strided<'a, f32>>,
    pub shown: Option<Strided<'a, u8>>,
    pub filled: Option<Strided<'a, u8>>,
    pub scale: f32,
    pub bias_scale: f32,
    pub all_keys: usize,
    /// No query sees a later key.
    pub real_keys: usize,
    pub first_position: i64,
    pub width: usize,
    pub outputs: usize,
    /// The whole output, where this head's first row starts, and the step to the next.
    pub output: (Disjoint<'a, f32>, usize, usize),
}

impl Head<'_> {
    /// The keys that a query sees. Neither end falls from one query to the next.
    pub(super) fn visible(&self, query: usize) -> Range<usize> {
        let position = self.first_position.saturating_add(query as i64);
        let key = |apart: i64| position.saturating_add(apart).clamp(0, self.real_keys as i64) as usize;
        let start = self.op.before.map_or(0, |before| key(-(before as i64)));
        start..self.op.after.map_or(self.real_keys, |after| key(after as i64 + 1))
    }

    pub(super) fn cap(&self, scores: &mut [f32]) {
        let Some(cap) = self.op.cap else { return };
        dispatch!(simd => for at in (0..scores.len()).step_by(vector::lanes(simd)) {
            let capped = vector::tanh(simd, read_clipped(simd, scores, at) / cap) * cap;
            vector::put(simd, scores, at, capped);
        });
    }

    /// Applies the masks to some queries' scores, which lie side by side for each key, `step` from those of the next.
    pub(super) fn mask(&self, scores: &mut [f32], step: usize, queries: Range<usize>, keys: Range<usize>) {
        let Fill { when, value } = self.op.fill;
        let mut block = Block { scores, step, queries, keys };
        if let Some(bias) = &self.bias {
            block.change(bias, |score, bias| score + bias * self.bias_scale);
        }
        if let Some(shown) = &self.shown {
            block.change(shown, |score, shown| if shown == 0 { score + f32::NEG_INFINITY } else { score });
        }
        if let Some(filled) = &self.filled {
            block.change(filled, |score, flag| if (flag != 0) == when { value } else { score });
        }
    }

    /// # Safety
    /// Nothing else uses this query's row meanwhile.
    #[allow(clippy::mut_from_ref, reason = "tasks share the output, each with rows of its own")]
    pub(super) unsafe fn row(&self, query: usize, len: usize) -> &mut [f32] {
        let (output, start, step) = &self.output;
        // SAFETY: the caller's promise.
        unsafe { output.part(start + query * step..start + query * step + len) }
    }

    /// Turns a query's weighted sums into its output, given the sum of its weights.
    #[inline(always)]
    pub(super) fn finish(&self, sums: &mut [f32], total: f32) {
        match self.op.empty_rows {
            EmptyRows::Zero if total == 0.0 => sums.fill(0.0),
            _ if self.all_keys == 0 => sums.fill(0.0),
            // Zero times a value that is not finite is still NaN.
            EmptyRows::ZeroForAnyNan if total == 0.0 || total.is_nan() => {
                for (column, sum) in sums.iter_mut().enumerate() {
                    *sum = (0..self.all_keys).fold(0.0, |sum, key| sum + 0.0 * self.values.at(key, column));
                }
            }
            _ => {
                let share = total.recip();
                sums.iter_mut().for_each(|sum| *sum *= share);
            }
        }
    }
}

struct Block<'a> {
    scores: &'a mut [f32],
    step: usize,
    queries: Range<usize>,
    keys: Range<usize>,
}

impl Block<'_> {
    #[inline(always)]
    fn change<T: Copy>(&mut self, mask: &Strided<T>, change: impl Fn(f32, T) -> f32) {
        for (key, scores) in self.keys.clone().zip(self.scores.chunks_mut(self.step)) {
            let scores = &mut scores[..self.queries.len()];
            if mask.down == 0 {
                let of_key = mask.at(0, key);
                scores.iter_mut().for_each(|score| *score = change(*score, of_key));
            } else {
                scores
                    .iter_mut()
                    .zip(self.queries.clone())
                    .for_each(|(score, query)| *score = change(*score, mask.at(query, key)));
            }
        }
    }
}

/// `e^x` for an `x` of at most 0, within 3e-7 of its size near 0. Below -88 it is exactly 0, and NaN stays NaN.
#[inline(always)]
pub(super) fn weight<S: Isa>(simd: S, x: Vector<S>) -> Vector<S> {
    // Adding this rounds to a whole number, and leaves that with a float's exponent bias in the low bits.
    const ROUND: f32 = 12_582_912.0 + 127.0;
    // A minimax fit of 2^r from -½ to ½.
    const POWER: [f32; 6] = [1.326_472_7e-3, 9.671_513e-3, 5.550_733_6e-2, 0.240_222_42, std::f32::consts::LN_2, 1.0];
    let exponent = simd.at_least(x * std::f32::consts::LOG2_E, -127.0);
    let shifted = exponent + ROUND;
    let rest = exponent - (shifted - ROUND);
    let mut power = splat(simd, POWER[0]);
    for coefficient in &POWER[1..] {
        power = power.mul_add(rest, *coefficient);
    }
    power * (shifted.bitcast::<S::i32s>() << 23u32).bitcast::<Vector<S>>()
}
