//! The kernels of librosa's descriptors of music and pitch.

mod chroma;
mod level;
mod spectral;
pub(crate) mod tuning;
mod yin;

use super::{Step, framed::Framed};
use crate::{
    error::{Result, missing_feature},
    signal::dsp::music::Music,
    simd::{Isa, SimdBase, SimdFloat, Vector},
};

pub(crate) fn step(music: &Music) -> Result<Box<dyn Step>> {
    if !cfg!(feature = "music") {
        return Err(missing_feature("music"));
    }
    Ok(match music {
        Music::Level(framing, level) => Box::new(Framed(*framing, *level)),
        Music::Yin(framing, yin) => Box::new(Framed(*framing, yin::Tracker::new(*yin, framing.length)?)),
        Music::Spectral(spectral) => Box::new(spectral.clone()),
        Music::Chroma(chroma) => Box::new(chroma.clone()),
    })
}

/// Four sums hide each other's latency.
const SUMS: usize = 4;

#[inline(always)]
fn dot<S: Isa>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let (a, b) = (a.chunks_exact(SUMS * S::LANES), b.chunks_exact(SUMS * S::LANES));
    let rest: f32 = a.remainder().iter().zip(b.remainder()).map(|(a, b)| a * b).sum();
    let mut sums = [Vector::<S>::splat(simd, 0.0); SUMS];
    for (a, b) in a.zip(b) {
        for (index, sum) in sums.iter_mut().enumerate() {
            let lanes = index * S::LANES..(index + 1) * S::LANES;
            let (a, b) = (Vector::<S>::from_slice(simd, &a[lanes.clone()]), Vector::<S>::from_slice(simd, &b[lanes]));
            *sum = a.mul_add(b, *sum);
        }
    }
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_sum() + rest
}

#[inline(always)]
fn sum<S: Isa>(simd: S, values: &[f32]) -> f32 {
    let vectors = values.chunks_exact(S::LANES);
    let rest: f32 = vectors.remainder().iter().sum();
    let mut sum = Vector::<S>::splat(simd, 0.0);
    for vector in vectors {
        sum += Vector::<S>::from_slice(simd, vector);
    }
    sum.reduce_sum() + rest
}

/// The vertex of the parabola through three values, from the middle one; 0 if it lies beyond the outer ones.
fn vertex(before: f64, middle: f64, after: f64) -> f64 {
    let (curvature, slope) = (before + after - 2.0 * middle, (after - before) / 2.0);
    if slope.abs() >= curvature.abs() { 0.0 } else { -slope / curvature }
}
