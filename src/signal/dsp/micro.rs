//! The options of TFLite Micro's integer front end, and its stages. Recipes and graphs both hold it.

use super::{Framing, Padding, Reframe, Stage, Stft, steps::micro};
use crate::{
    error::{Result, ensure},
    limits,
};

/// With the names and meanings of TensorFlow's `AudioMicrofrontend` operator.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct MicroOptions {
    pub sample_rate: usize,
    pub window_size: usize,
    pub window_step: usize,
    pub num_channels: usize,
    pub upper_band_limit: f32,
    pub lower_band_limit: f32,
    pub smoothing_bits: usize,
    pub even_smoothing: f32,
    pub odd_smoothing: f32,
    pub min_signal_remaining: f32,
    pub enable_pcan: bool,
    pub pcan_strength: f32,
    pub pcan_offset: f32,
    pub gain_bits: usize,
    pub enable_log: bool,
    pub scale_shift: usize,
    pub left_context: usize,
    pub right_context: usize,
    pub frame_stride: usize,
    pub zero_padding: bool,
    pub out_scale: usize,
    /// Whether the division by `out_scale` keeps its fraction.
    pub out_float: bool,
}

impl MicroOptions {
    pub(crate) fn framing(&self) -> Framing {
        let samples = |milliseconds: usize| milliseconds.saturating_mul(self.sample_rate) / 1000;
        Framing::unpadded(samples(self.window_size), samples(self.window_step))
    }

    pub(crate) fn stages(self) -> Result<Vec<Stage>> {
        self.check()?;
        // Designing the tables finds the options that only they show to be wrong.
        micro::step(&self)?;
        let context = Framing {
            before: self.left_context as isize,
            after: self.right_context as isize,
            padding: if self.zero_padding { Padding::Zeros } else { Padding::Edge },
            ..Framing::unpadded(self.left_context + 1 + self.right_context, self.frame_stride)
        };
        let stacks = context.length > 1 || context.hop > 1;
        Ok([Stage::Micro(self)]
            .into_iter()
            .chain(stacks.then_some(Stage::Reframe(Reframe::stacking(context))))
            .collect())
    }

    /// Refuses what is undefined in the C code, too: shifts past a word, and a step longer than the window.
    fn check(&self) -> Result<()> {
        for (name, value, least, most) in [
            ("sample_rate", self.sample_rate, 1, limits::SAMPLE_RATE),
            ("window_size", self.window_size, 1, limits::FFT_LENGTH),
            ("window_step", self.window_step, 1, self.window_size),
            ("num_channels", self.num_channels, 1, limits::BANDS),
            ("smoothing_bits", self.smoothing_bits, 0, 31),
            ("gain_bits", self.gain_bits, 0, 31),
            ("scale_shift", self.scale_shift, 0, 31),
            ("left_context", self.left_context, 0, limits::DELTA_WIDTH),
            ("right_context", self.right_context, 0, limits::DELTA_WIDTH),
            ("frame_stride", self.frame_stride, 1, limits::DELTA_WIDTH),
            ("out_scale", self.out_scale, 1, limits::HOP),
        ] {
            ensure!((least..=most).contains(&value), "{name} must be from {least} to {most}, not {value}");
        }
        for (name, share) in [
            ("even_smoothing", self.even_smoothing),
            ("odd_smoothing", self.odd_smoothing),
            ("min_signal_remaining", self.min_signal_remaining),
        ] {
            ensure!((0.0..=1.0).contains(&share), "{name} must be from 0 to 1");
        }
        let (low, high) = (self.lower_band_limit, self.upper_band_limit);
        ensure!(0.0 <= low && low < high, "lower_band_limit must be from 0 to below upper_band_limit");
        let Framing { length, hop, .. } = self.framing();
        ensure!(length > 2, "window_size gives {length} samples, and at least 3 are needed");
        // The C code numbers its bins and weights in 16 bits.
        limits::check("window_size in samples", length, 1 << 15)?;
        Stft::check_sizes(length, hop, length)
    }
}
