//! Functions of each value alone.

use crate::{
    dsp::Map,
    simd::{
        Isa, SimdBase, SimdFloat, SimdMask, Vector, dispatch, load_partial,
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
            None => {
                apply(simd, *first, values);
                rest
            }
        }
    });
}

/// `ln(max(x, floor) + offset) * scale`, the usual end of a front end, in one pass.
#[derive(Clone, Copy)]
struct Logarithm {
    floor: f32,
    offset: f32,
    scale: f32,
}

impl Logarithm {
    #[inline(always)]
    fn take(maps: &[Map]) -> Option<(Self, &[Map])> {
        let (floor, maps) =
            if let [Map::AtLeast(floor), rest @ ..] = maps { (*floor, rest) } else { (f32::NEG_INFINITY, maps) };
        let (offset, maps) = if let [Map::Offset(offset), rest @ ..] = maps { (*offset, rest) } else { (0.0, maps) };
        match maps {
            [Map::Ln, Map::Scale(scale), rest @ ..] => Some((Self { floor, offset, scale: *scale }, rest)),
            [Map::Ln, rest @ ..] => Some((Self { floor, offset, scale: 1.0 }, rest)),
            _ => None,
        }
    }

    #[inline(always)]
    fn apply<S: Isa>(self, simd: S, values: &mut [f32]) {
        // Two vectors at a time hide each other's latency, for as long as no value needs special care.
        let mut done = 0;
        for pair in values.chunks_exact_mut(2 * S::LANES) {
            let (first, second) = pair.split_at_mut(S::LANES);
            let a = simd.at_least(Vector::<S>::from_slice(simd, first), self.floor) + self.offset;
            let b = simd.at_least(Vector::<S>::from_slice(simd, second), self.floor) + self.offset;
            if !(is_positive_normal::<S>(a) & is_positive_normal::<S>(b)).all_true() {
                break;
            }
            let (a, b) = (ln_of_normal(simd, a, None), ln_of_normal(simd, b, None));
            (a * self.scale).store_slice(first);
            (b * self.scale).store_slice(second);
            done += 2 * S::LANES;
        }
        each!(simd, values[done..], |x| ln(simd, simd.at_least(x, self.floor) + self.offset) * self.scale);
    }
}

#[inline(always)]
fn apply<S: Isa>(simd: S, map: Map, values: &mut [f32]) {
    match map {
        Map::Scale(factor) => each!(simd, values, |x| x * factor),
        Map::Offset(value) => each!(simd, values, |x| x + value),
        Map::AtLeast(floor) => each!(simd, values, |x| simd.at_least(x, floor)),
        Map::AtMost(ceiling) => each!(simd, values, |x| -simd.at_least(-x, -ceiling)),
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
