//! Features as levels that the eye can compare, and their colours.

use std::ops::Range;

use anyhow::{Result, ensure};
use melwright::{FeatureKind, Features};

use super::canvas::Colour;
use crate::memory;

/// Decibels shown below the loudest value.
const DECIBEL_RANGE: f32 = 80.0;
/// The values of a difference whose two sides hold fewer.
const LARGEST_SPAN: usize = 1 << 26;
/// For NaN, and where one side of a comparison has no frame.
const MISSING: Colour = [150, 150, 150];

/// `[frames, bins]`
pub struct Levels {
    pub values: Vec<f32>,
    pub bins: usize,
    pub unit: &'static str,
}

pub struct Palette {
    pub range: Range<f32>,
    /// Centred on zero, for differences.
    signed: bool,
}

impl Levels {
    /// Linear values become decibels, given what their logarithm is multiplied by.
    pub fn of(features: &Features, decibel_factor: Option<f32>) -> Result<Self> {
        let mut values = match features.kind() {
            FeatureKind::Complex => memory::collect(features.values().chunks_exact(2).map(|bin| bin[0].hypot(bin[1])))?,
            _ => memory::collect(features.values().iter().copied())?,
        };
        if let Some(factor) = decibel_factor {
            values.iter_mut().for_each(|value| *value = factor * value.abs().clamp(1e-30, f32::MAX).log10());
            let floor = extent(&values).end - DECIBEL_RANGE;
            values.iter_mut().filter(|value| **value < floor).for_each(|value| *value = floor);
        }
        Ok(Self { values, bins: features.bins(), unit: if decibel_factor.is_some() { "dB" } else { "value" } })
    }

    pub fn frames(&self) -> usize {
        self.values.len() / self.bins
    }

    /// `self - other`, which is missing where only one of them has a value.
    pub fn minus(&self, other: &Self) -> Result<Self> {
        let (frames, bins) = (self.frames().max(other.frames()), self.bins.max(other.bins));
        let value = |at: usize| self.get(at / bins, at % bins) - other.get(at / bins, at % bins);
        // A long, narrow side beside a short, wide one spans far more than both.
        let (count, limit) = (frames.saturating_mul(bins), (self.values.len() + other.values.len()).max(LARGEST_SPAN));
        ensure!(
            count <= limit,
            "a difference of {frames} frames by {bins} bins is past the limit of {limit} values to draw"
        );
        Ok(Self { values: memory::collect((0..count).map(value))?, bins, unit: self.unit })
    }

    fn get(&self, frame: usize, bin: usize) -> f32 {
        self.values.get(frame * self.bins + bin).copied().filter(|_| bin < self.bins).unwrap_or(f32::NAN)
    }

    /// Pixels row by row, the highest bin first. A pixel that covers several values shows the one that stands out
    /// most, so that one bad frame stays visible.
    pub fn shrunk(&self, width: usize, height: usize, palette: &Palette) -> Vec<Colour> {
        let covered = |pixel: usize, pixels: usize, count: usize| {
            let edge = |pixel: usize| (pixel as u64 * count as u64 / pixels as u64) as usize;
            edge(pixel)..edge(pixel + 1).max(edge(pixel) + 1)
        };
        let weight = |value: f32| if palette.signed || value.is_nan() { value.abs() } else { value };
        let pixel = |at: usize| {
            let (frames, bins) =
                (covered(at % width, width, self.frames()), covered(height - 1 - at / width, height, self.bins));
            let values = frames.flat_map(|frame| bins.clone().map(move |bin| self.get(frame, bin)));
            values.max_by(|a, b| weight(*a).total_cmp(&weight(*b))).map_or(MISSING, |value| palette.colour(value))
        };
        (0..width * height).map(pixel).collect()
    }
}

/// From the least finite value to the largest.
fn extent(values: &[f32]) -> Range<f32> {
    let finite = || values.iter().copied().filter(|value| value.is_finite());
    finite().reduce(f32::min).unwrap_or(0.0)..finite().reduce(f32::max).unwrap_or(0.0)
}

impl Palette {
    /// One scale for all of `levels`, so that equal colours are equal values.
    pub fn spanning(levels: &[&Levels]) -> Self {
        let ends: Vec<_> =
            levels.iter().map(|levels| extent(&levels.values)).flat_map(|range| [range.start, range.end]).collect();
        let Range { start, end } = extent(&ends);
        Self { range: start..if end > start { end } else { start + 1.0 }, signed: false }
    }

    pub fn around_zero(levels: &Levels) -> Self {
        let Range { start, end } = extent(&levels.values);
        let reach = start.abs().max(end.abs()).max(1e-6);
        Self { range: -reach..reach, signed: true }
    }

    pub fn colour(&self, value: f32) -> Colour {
        let share = f64::from((value - self.range.start) / (self.range.end - self.range.start));
        match self.signed {
            _ if share.is_nan() => MISSING,
            true => colorous::RED_BLUE.eval_continuous(1.0 - share.clamp(0.0, 1.0)).into_array(),
            false => melwright::Palette::new(self.range.start, self.range.end).map_or(MISSING, |palette| {
                let [_, colour @ ..] = palette.colour(value).to_be_bytes();
                colour
            }),
        }
    }
}
