//! The windowed sinc, and which input samples each output reads.

use std::f64::consts::PI;

use crate::{
    error::{Result, ensure},
    limits,
    signal::dsp::{Resample, Sinc, design::window::bessel_i0},
};

#[derive(Debug)]
pub(super) struct Filter {
    design: Sinc,
    /// `up` outputs take as long as `down` inputs. The two have no common divisor.
    pub up: i64,
    pub down: i64,
    /// An output reads the input at or before its time, `reach - 1` earlier ones and `reach` later ones.
    pub reach: i64,
    window_peak: f64,
}

pub(crate) fn greatest_common_divisor(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

impl Resample {
    pub(crate) fn check_rates(from: u32, to: u32) -> Result<()> {
        let (low, high) = (from.min(to) as usize, from.max(to) as usize);
        ensure!(low > 0, "a sample rate must be at least 1 Hz");
        limits::check("the sample rate", high, limits::SAMPLE_RATE)?;
        limits::check("the ratio of the sample rates", high.div_ceil(low), limits::RESAMPLING_RATIO)
    }

    pub(crate) fn sinc(self) -> Result<Sinc> {
        let Self { from, to, rolloff, crossings, beta, single_precision } = self;
        Self::check_rates(from, to)?;
        let (from, to, crossings) = (from.into(), to.into(), crossings as f64);
        Ok(Sinc { from, to, rolloff, crossings, beta, single_precision, gain: 1.0, stride: 1.0 })
    }
}

impl Filter {
    pub fn new(design: Sinc) -> Result<Self> {
        let divisor = greatest_common_divisor(design.from as i64, design.to as i64);
        let (up, down) = (design.to as i64 / divisor, design.from as i64 / divisor);
        let reach = (design.crossings * down as f64 / (up.min(down) as f64 * design.rolloff) / design.stride).ceil();
        limits::check("the resampling filter's length", (2.0 * reach) as usize, limits::RESAMPLING_TAPS)?;
        let window_peak = design.beta.map_or(1.0, bessel_i0);
        Ok(Self { design, up, down, reach: (reach as i64).max(1), window_peak })
    }

    pub fn taps(&self) -> usize {
        2 * self.reach as usize
    }

    pub fn first_tap(&self, output: i64) -> i64 {
        // Whole periods first, so that no product overflows.
        output / self.up * self.down + output % self.up * self.down / self.up - self.reach + 1
    }

    /// How many outputs lie before this input's time.
    pub fn outputs_before(&self, input: i64) -> i64 {
        (input / self.down).saturating_mul(self.up) + (input % self.down * self.up + self.down - 1) / self.down
    }

    pub fn length(&self, total: i64) -> i64 {
        if !self.design.single_precision {
            return self.outputs_before(total);
        }
        let rounded = ((total as f64 * self.up as f64 / self.down as f64) as f32).ceil() as i64;
        rounded.min((total / self.down + 1).saturating_mul(self.up))
    }

    /// Zero crossings of the sinc in one period of `down` inputs.
    fn crossings_per_period(&self) -> f64 {
        self.up.min(self.down) as f64 * self.design.rolloff
    }

    /// The weight of an input in an output.
    pub fn weight(&self, output: i64, input: i64) -> f32 {
        let (phase, input) = (output % self.up, input - output / self.up * self.down);
        if self.design.single_precision {
            let periods = -(phase as f32) / self.up as f32 + input as f32 / self.down as f32;
            return self.at_crossing((periods * self.crossings_per_period() as f32).into());
        }
        self.at_distance(input as f64 - (phase * self.down) as f64 / self.up as f64)
    }

    /// The weight of an input that lies this many samples from the output's time.
    pub fn at_distance(&self, inputs: f64) -> f32 {
        // An input at the output's own time belongs to the earlier side.
        let whole = if inputs > 0.0 { inputs.ceil() - 1.0 } else { inputs.ceil() };
        let inputs = inputs + whole * (self.design.stride - 1.0);
        self.at_crossing(inputs / self.down as f64 * self.crossings_per_period())
    }

    fn at_crossing(&self, crossing: f64) -> f32 {
        let place = (crossing / self.design.crossings).abs();
        if place >= 1.0 {
            return 0.0;
        }
        let window = match self.design.beta {
            Some(beta) => bessel_i0(beta * (1.0 - place * place).sqrt()) / self.window_peak,
            None => libm::cos(place * PI / 2.0).powi(2),
        };
        let sinc = if crossing == 0.0 { 1.0 } else { libm::sin(PI * crossing) / (PI * crossing) };
        (sinc * window * self.crossings_per_period() / self.down as f64 * self.design.gain) as f32
    }
}
