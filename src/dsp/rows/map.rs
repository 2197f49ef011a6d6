//! Functions of each value alone.

use crate::{
    dsp::Map,
    simd::{
        Isa, Select, SimdBase, SimdFloat, Vector, dispatch, load_partial,
        math::{exp, ln},
        store_partial,
    },
};

/// Applies `maps` in order. A value's result does not depend on its place in the slice.
pub(crate) fn apply_maps(maps: &[Map], values: &mut [f32]) {
    dispatch!(simd => for map in maps {
        apply(simd, *map, values);
    });
}

#[inline(always)]
fn apply<S: Isa>(simd: S, map: Map, values: &mut [f32]) {
    macro_rules! each {
        (|$x:ident| $result:expr) => {{
            let mut chunks = values.chunks_exact_mut(S::LANES);
            for chunk in &mut chunks {
                let $x = Vector::<S>::from_slice(simd, chunk);
                $result.store_slice(chunk);
            }
            let rest = chunks.into_remainder();
            if !rest.is_empty() {
                let $x = load_partial(simd, rest);
                store_partial::<S>(rest, $result);
            }
        }};
    }
    match map {
        Map::Scale(factor) => each!(|x| x * factor),
        Map::Offset(value) => each!(|x| x + value),
        Map::AtLeast(floor) => each!(|x| x.simd_lt(floor).select(Vector::<S>::splat(simd, floor), x)),
        Map::AtMost(ceiling) => each!(|x| x.simd_gt(ceiling).select(Vector::<S>::splat(simd, ceiling), x)),
        Map::Abs => each!(|x| x.abs()),
        Map::Square | Map::Power(2.0) => each!(|x| x * x),
        Map::Sqrt | Map::Power(0.5) => each!(|x| x.sqrt()),
        Map::Ln => each!(|x| ln(simd, x)),
        Map::Power(0.0) => values.fill(1.0),
        Map::Power(1.0) => {}
        Map::Power(exponent) => {
            let (whole, odd) = (exponent.fract() == 0.0, (exponent % 2.0).abs() == 1.0);
            each!(|x| {
                let size = exp(simd, ln(simd, if whole { x.abs() } else { x }) * exponent);
                if odd { size.copysign(x) } else { size }
            })
        }
    }
}
