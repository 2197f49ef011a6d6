//! The resamplers under `librosa.resample`, as chains of windowed sincs.

use std::f64::consts::PI;

use super::{soxr, window::bessel_i0};
use crate::{
    error::Result,
    signal::dsp::{
        Branches, Length, Padding, Reframe, Resample, Resampled, Rounding, Sinc, Stage, steps::greatest_common_divisor,
    },
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Library {
    /// With its precision in bits.
    Soxr(u32),
    /// `scipy.signal.resample_poly`
    Scipy,
    /// resampy 0.4, with one of its tables.
    Resampy { crossings: f64, entries_per_crossing: f64, rolloff: f64, beta: f64 },
}

impl Library {
    pub(crate) const KAISER_BEST: Self =
        Self::Resampy { crossings: 50.0, entries_per_crossing: 8192.0, rolloff: 0.917_347_371, beta: 12.984_585_3 };
    pub(crate) const KAISER_FAST: Self =
        Self::Resampy { crossings: 24.0, entries_per_crossing: 512.0, rolloff: 0.868_212_039, beta: 9.903_224_4 };

    pub(crate) fn stage(self, from: u32, to: u32, fix: bool) -> Result<Stage> {
        Resample::check_rates(from, to)?;
        let (rates, narrowing) = ((from.into(), to.into()), (f64::from(to) / f64::from(from)).min(1.0));
        let (filters, rounding) = match self {
            Self::Soxr(bits) => (soxr::filters(rates, bits), Rounding::Nearest),
            Self::Scipy => (vec![scipy_filter(rates, narrowing)], Rounding::Up),
            Self::Resampy { crossings, entries_per_crossing, rolloff, beta } => {
                let stride = narrowing * entries_per_crossing;
                let sinc = Sinc::kaiser(rates, rolloff * narrowing, crossings / narrowing, beta);
                (vec![Sinc { stride: stride.floor() / stride, ..sinc }], Rounding::Down)
            }
        };
        // Halving rounds up in these libraries, as a plain filter does.
        if let ([filter], true) = (&filters[..], from == 2 * to && rounding != Rounding::Down) {
            return Ok(Stage::Interpolate(*filter));
        }
        // The filters run on past the end, so that none cuts off the ringing of the one before.
        let (mut tail, mut samples_per_input) = (0.0, 1.0);
        for filter in &filters {
            let pace = filter.from as f64 / filter.to as f64;
            tail += (filter.crossings / filter.rolloff + 2.0) * pace.max(1.0) * samples_per_input;
            samples_per_input *= pace;
        }
        let mut zeros = Reframe::padding(0, tail.ceil() as usize, Padding::Zeros);
        if let Self::Resampy { .. } = self {
            // It refuses to give no samples.
            zeros.framing.min_samples = from.div_ceil(to) as usize;
        }
        let chain = [Stage::Reframe(zeros)].into_iter().chain(filters.into_iter().map(Stage::Interpolate)).collect();
        let length = Length::Resampled(Resampled { from, to, rounding, fix });
        Ok(Stage::Branches(Branches { branches: vec![chain], length }))
    }
}

impl Sinc {
    /// `cutoff` is a fraction of the input's Nyquist frequency, and the window ends `reach` input samples away.
    pub(super) fn kaiser((from, to): (u64, u64), cutoff: f64, reach: f64, beta: f64) -> Self {
        let (rolloff, crossings) = (cutoff * from as f64 / from.min(to) as f64, reach * cutoff);
        Self { from, to, rolloff, crossings, beta: Some(beta), single_precision: false, gain: 1.0, stride: 1.0 }
    }
}

/// SciPy scales the taps of all phases together to pass a constant.
fn scipy_filter(rates: (u64, u64), narrowing: f64) -> Sinc {
    const CROSSINGS: u64 = 10;
    const BETA: f64 = 5.0;
    let taps_per_crossing = rates.0.max(rates.1) / greatest_common_divisor(rates.0 as i64, rates.1 as i64) as u64;
    // Beyond so many, the sum is the integral.
    let taps_per_crossing = taps_per_crossing.min(512);
    let tap = |index: u64| {
        let crossing = index as f64 / taps_per_crossing as f64;
        let window = bessel_i0(BETA * (1.0 - (crossing / CROSSINGS as f64).powi(2)).sqrt()) / bessel_i0(BETA);
        libm::sin(PI * crossing) / (PI * crossing) * window
    };
    let sum = 1.0 + 2.0 * (1..CROSSINGS * taps_per_crossing).map(tap).sum::<f64>();
    Sinc { gain: taps_per_crossing as f64 / sum, ..Sinc::kaiser(rates, narrowing, CROSSINGS as f64 / narrowing, BETA) }
}
