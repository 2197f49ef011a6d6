//! `AudioMicrofrontend`, whose options have the same names in GraphDef and TFLite.

use crate::{
    error::Result,
    runtime::{
        graph::{DataType, Graph, ValueId, to_size},
        ops::microfrontend::Microfrontend,
    },
    signal::MicroOptions,
};

/// `option` gives the file's number for a name, with flags as 0 and 1. Whole results are given as `I32`.
pub(super) fn microfrontend(
    graph: &mut Graph,
    samples: ValueId,
    out_float: bool,
    option: &dyn Fn(&str, Kind) -> Result<f64>,
) -> Result<Vec<ValueId>> {
    let size = |name, default| to_size(option(name, Kind::Int(default))? as i64);
    let float = |name, default| option(name, Kind::Float(default)).map(|number| number as f32);
    let flag = |name, default| option(name, Kind::Flag(default)).map(|number| number != 0.0);
    let options = MicroOptions {
        sample_rate: size("sample_rate", 16_000)?,
        window_size: size("window_size", 25)?,
        window_step: size("window_step", 10)?,
        num_channels: size("num_channels", 32)?,
        upper_band_limit: float("upper_band_limit", 7500.0)?,
        lower_band_limit: float("lower_band_limit", 125.0)?,
        smoothing_bits: size("smoothing_bits", 10)?,
        even_smoothing: float("even_smoothing", 0.025)?,
        odd_smoothing: float("odd_smoothing", 0.06)?,
        min_signal_remaining: float("min_signal_remaining", 0.05)?,
        enable_pcan: flag("enable_pcan", false)?,
        pcan_strength: float("pcan_strength", 0.95)?,
        pcan_offset: float("pcan_offset", 80.0)?,
        gain_bits: size("gain_bits", 21)?,
        enable_log: flag("enable_log", true)?,
        scale_shift: size("scale_shift", 6)?,
        left_context: size("left_context", 0)?,
        right_context: size("right_context", 0)?,
        frame_stride: size("frame_stride", 1)?,
        zero_padding: flag("zero_padding", false)?,
        out_scale: size("out_scale", 1)?,
        out_float,
    };
    let features = graph.add(Microfrontend::new(options)?, &[samples]);
    Ok(vec![if out_float { features } else { graph.cast(features, DataType::I32) }])
}

/// An option's type, with TensorFlow's default.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Int(i64),
    Float(f32),
    Flag(bool),
}
