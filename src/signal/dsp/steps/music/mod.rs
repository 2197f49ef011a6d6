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

/// The vertex of the parabola through three values, from the middle one; 0 if it lies beyond the outer ones.
fn vertex(before: f64, middle: f64, after: f64) -> f64 {
    let (curvature, slope) = (before + after - 2.0 * middle, (after - before) / 2.0);
    if slope.abs() >= curvature.abs() { 0.0 } else { -slope / curvature }
}
