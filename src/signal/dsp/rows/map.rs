//! Functions of each value alone.

use crate::{
    signal::dsp::Map,
    simd::{
        Isa, Select, SimdBase, SimdFloat, SimdMask, Vector, dispatch, load_partial,
        math::{exp, is_positive_normal, ln, ln_of_normal},
        store_partial,
    },
};

/// Replaces each vector of a slice with an expression of it. A closure might not be inlined.
macro_rules! each {
    ($simd:ident, $values:expr, |$x:ident| $result:expr) => {{
        let mut chunks = $values.chunks_exact_mut(S::LANES);
        for chunk in &mut chunks {
            let $x = Vector::<S>::from_slice($simd, chunk);
            $result.store_slice(chunk);
        }
        let rest = chunks.into_remainder();
        if !rest.is_empty() {
            let $x = load_partial($simd, rest);
            store_partial::<S>(rest, $result);
        }
    }};
}

/// Applies `maps` in order. A value's result does not depend on its place in the slice.
pub(crate) fn apply_maps(mut maps: &[Map], values: &mut [f32]) {
    dispatch!(simd => while let [first, rest @ ..] = maps {
        maps = match Logarithm::take(maps) {
            Some((logarithm, rest)) => {
                logarithm.apply(simd, values);
                rest
            }
            None => match (first, rest) {
                // What limits the range of decibels, in one pass.
                (Map::AtLeast(floor), [Map::Offset(offset), rest @ ..]) => {
                    raise_and_shift(simd, *floor, *offset, values);
                    rest
                }
                _ => {
                    apply(simd, *first, values);
                    rest
                }
            },
        }
    });
}

/// `ln(max(x, floor) + offset) * scale + shift`, the usual end of a front end, in one pass.
#[derive(Clone, Copy, Debug)]
pub(super) struct Logarithm {
    floor: f32,
    offset: f32,
    scale: f32,
    shift: f32,
}

impl Logarithm {
    /// The logarithm that `maps` begin with, and the maps after it.
    #[inline(always)]
    pub fn take(maps: &[Map]) -> Option<(Self, &[Map])> {
        let (floor, maps) =
            if let [Map::AtLeast(floor), rest @ ..] = maps { (*floor, rest) } else { (f32::NEG_INFINITY, maps) };
        let (offset, maps) = if let [Map::Offset(offset), rest @ ..] = maps { (*offset, rest) } else { (0.0, maps) };
        let [Map::Ln, maps @ ..] = maps else { return None };
        let (scale, maps) = if let [Map::Scale(scale), rest @ ..] = maps { (*scale, rest) } else { (1.0, maps) };
        let (shift, maps) = if let [Map::Offset(shift), rest @ ..] = maps { (*shift, rest) } else { (-0.0, maps) };
        Some((Self { floor, offset, scale, shift }, maps))
    }

    #[inline(always)]
    pub fn apply<S: Isa>(self, simd: S, values: &mut [f32]) {
        let rest = if self.offset == 0.0 && self.floor >= f32::MIN_POSITIVE {
            let rest = self.apply_to_normal::<S, 5, true>(simd, values);
            self.apply_to_normal::<S, 2, true>(simd, rest)
        } else {
            let rest = self.apply_to_normal::<S, 4, false>(simd, values);
            self.apply_to_normal::<S, 2, false>(simd, rest)
        };
        each!(simd, rest, |x| ln(simd, simd.at_least(x, self.floor) + self.offset).mul_add(self.scale, self.shift));
    }

    /// Takes `N` vectors at a time, for as long as no value needs special care. Returns the rest.
    ///
    /// `FLOORED` is for no offset and a normal floor, which leave only infinity and NaN to look out for.
    #[inline(always)]
    fn apply_to_normal<S: Isa, const N: usize, const FLOORED: bool>(
        self,
        simd: S,
        mut values: &mut [f32],
    ) -> &mut [f32] {
        while values.len() >= N * S::LANES {
            let mut x = [Vector::<S>::splat(simd, 0.0); N];
            for (at, x) in x.iter_mut().enumerate() {
                let value = Vector::<S>::from_slice(simd, &values[at * S::LANES..][..S::LANES]);
                let floored = simd.at_least(value, self.floor);
                *x = if FLOORED { floored } else { floored + self.offset };
            }
            let (mut total, mut normal) = (x[0], is_positive_normal::<S>(x[0]));
            for x in &x[1..] {
                total += *x;
                normal &= is_positive_normal::<S>(*x);
            }
            if !if FLOORED { total.simd_le(f32::MAX) } else { normal }.all_true() {
                break;
            }
            let block;
            (block, values) = values.split_at_mut(N * S::LANES);
            for (at, logarithm) in ln_of_normal(simd, x, None).into_iter().enumerate() {
                logarithm.mul_add(self.scale, self.shift).store_slice(&mut block[at * S::LANES..][..S::LANES]);
            }
        }
        values
    }
}

/// The sum drops the sign of a zero, on which the instruction sets' maxima differ.
#[inline(always)]
fn raise_and_shift<S: Isa>(simd: S, floor: f32, offset: f32, values: &mut [f32]) {
    let offset = offset + 0.0;
    let (blocks, rest) = values.as_chunks_mut::<32>();
    for block in blocks {
        each!(simd, block, |x| simd.at_least(x, floor) + offset);
    }
    each!(simd, rest, |x| simd.at_least(x, floor) + offset);
}

#[inline(always)]
fn apply<S: Isa>(simd: S, map: Map, values: &mut [f32]) {
    match map {
        Map::Scale(factor) => each!(simd, values, |x| x * factor),
        Map::Offset(value) => each!(simd, values, |x| x + value),
        Map::AtLeast(floor) => raise_and_shift(simd, floor, 0.0, values),
        Map::AtMost(ceiling) => each!(simd, values, |x| -simd.at_least(-x, -ceiling) + 0.0),
        Map::InPlaceOfZero(value) => each!(simd, values, |x| x.simd_eq(0.0).select(x + value, x)),
        Map::Abs => each!(simd, values, |x| x.abs()),
        Map::Square | Map::Power(2.0) => each!(simd, values, |x| x * x),
        Map::Sqrt | Map::Power(0.5) => each!(simd, values, |x| x.sqrt()),
        Map::Power(0.0) => values.fill(1.0),
        // `Logarithm` takes every logarithm.
        Map::Power(1.0) | Map::Ln => {}
        Map::Power(exponent) => {
            let (whole, odd) = (exponent.fract() == 0.0, (exponent % 2.0).abs() == 1.0);
            each!(simd, values, |x| {
                let size = exp(simd, ln(simd, if whole { x.abs() } else { x }) * exponent);
                if odd { size.copysign(x) } else { size }
            })
        }
    }
}
