//! How far two sets of features lie apart.

use crate::signal::spectrogram::Features;

/// The largest error at which features count as equal. The frameworks' own `f32` rounding stays below it.
pub(super) const TOLERANCE: f32 = 2e-4;

#[derive(Clone, Copy, Debug)]
pub(super) struct Distance {
    /// The largest difference, divided by the largest expected value.
    pub worst: f32,
    /// The mean of each difference relative to its own values, so that quiet bins count as much as loud ones.
    pub typical: f64,
    /// One minus the correlation: blind to a wrong scale or offset, so it shows progress where one remains.
    pub unlikeness: f64,
}

impl Distance {
    pub const FAR: Self = Self { worst: f32::INFINITY, typical: f64::INFINITY, unlikeness: f64::INFINITY };

    pub fn matches(&self) -> bool {
        self.worst <= TOLERANCE
    }

    pub fn between(computed: &Features, expected: &Features) -> Self {
        if (computed.kind(), computed.frames(), computed.bins())
            != (expected.kind(), expected.frames(), expected.bins())
        {
            return Self::FAR;
        }
        let pairs = || computed.values().iter().copied().zip(expected.values().iter().copied());
        let peak = peak(expected.values());
        let worst = pairs().map(|(got, want)| difference(got, want)).fold(0.0, f32::max) / peak;
        // A few thousand values rank candidates as well as all do. The stride is prime to any usual number of bins.
        let stride =
            [1, 7, 31, 127, 509].into_iter().rfind(|stride| stride * 3000 <= expected.values().len()).unwrap_or(1);
        let sample = || pairs().step_by(stride).map(|(got, want)| (f64::from(got), f64::from(want)));
        let relative =
            |(got, want): (f64, f64)| match (got - want).abs() / (got.abs() + want.abs() + f64::from(peak) * 1e-9) {
                _ if got == want => 0.0,
                share => share.min(1.0),
            };
        let typical = sample().map(relative).sum::<f64>() / sample().count() as f64;
        Self { worst, typical, unlikeness: Line::through(sample()).map_or(1.0, |line| 1.0 - line.correlation) }
    }
}

/// The largest finite magnitude, or 1 if there is none above zero.
pub(super) fn peak(values: &[f32]) -> f32 {
    let peak = values.iter().map(|value| if value.is_finite() { value.abs() } else { 0.0 }).fold(0.0, f32::max);
    if peak > 0.0 { peak } else { 1.0 }
}

/// Zero for the same infinity or two NaNs, and infinite where only one side is finite.
pub(super) fn difference(got: f32, want: f32) -> f32 {
    match (got - want).abs() {
        gap if !gap.is_nan() => gap,
        _ if got == want || (got.is_nan() && want.is_nan()) => 0.0,
        _ => f32::INFINITY,
    }
}

/// The least-squares fit `expected = slope * computed + offset`.
pub(super) struct Line {
    pub slope: f64,
    pub offset: f64,
    correlation: f64,
}

impl Line {
    pub fn through(points: impl Iterator<Item = (f64, f64)>) -> Option<Self> {
        let [mut count, mut x, mut y, mut xx, mut xy, mut yy] = [0.0; 6];
        for (got, want) in points.filter(|(got, want)| got.is_finite() && want.is_finite()) {
            (count, x, y) = (count + 1.0, x + got, y + want);
            (xx, xy, yy) = (xx + got * got, xy + got * want, yy + want * want);
        }
        let (xx, xy, yy) = (xx - x * x / count, xy - x * y / count, yy - y * y / count);
        (xx > 0.0 && yy > 0.0).then(|| Self {
            slope: xy / xx,
            offset: (y - xy / xx * x) / count,
            correlation: xy / (xx * yy).sqrt(),
        })
    }
}
