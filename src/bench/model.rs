//! Timing any model, fused beside unfused.

use std::time::Duration;

use serde_json::{Value, json};

use super::{Timing, workloads::noise};
use crate::{
    error::{Result, unsupported},
    runtime::{DataType, Model, ModelOptions, Session, TensorInfo, volume},
    signal::Audio,
    simd::simd_path,
};

/// For a model that states none.
const SAMPLE_RATE: u32 = 16_000;
/// The frames of features whose number is free.
const FRAMES: usize = 100;

/// A model's time with its front end and layers fused, and with neither, as JSON. `budget` is the time for each.
///
/// The first input gets noise: a second of it, or 100 frames, where its length is free. Other inputs get zeros, but
/// an integer scalar gets the sample rate. The text is `{"simd", "audio_seconds", "ratio", "fused", "unfused"}`, and
/// each of the last two is `{"ns_per_run", "median_ns_per_run", "p99_ns_per_run", "real_time_factor"}`. Seconds and
/// factors are null unless the first input is audio.
pub fn model_report(options: &ModelOptions, model: &[u8], budget: Duration) -> Result<String> {
    let time = |fuse| -> Result<_> {
        let model = options.clone().fuse(fuse).load_bytes(model)?;
        let mut session = model.session();
        let seconds = feed(&model, &mut session)?;
        Ok((Timing::measure(budget, || session.run())?, seconds))
    };
    let ((fused, seconds), (unfused, _)) = (time(true)?, time(false)?);
    let figures = |timing: Timing| -> Value {
        json!({
            "ns_per_run": timing.best_ns,
            "median_ns_per_run": timing.median_ns,
            "p99_ns_per_run": timing.p99_ns,
            "real_time_factor": seconds.map(|seconds| timing.median_ns / 1e9 / seconds),
        })
    };
    let report = json!({
        "simd": simd_path(),
        "audio_seconds": seconds,
        "ratio": unfused.best_ns / fused.best_ns,
        "fused": figures(fused),
        "unfused": figures(unfused),
    });
    Ok(report.to_string())
}

/// Sets every input, and returns the seconds of audio if the model takes audio.
fn feed(model: &Model, session: &mut Session) -> Result<Option<f64>> {
    let (rate, mut samples) = (model.sample_rate().unwrap_or(SAMPLE_RATE), None);
    for (index, input) in model.inputs().iter().enumerate() {
        if let Some(wav) = model.wav_input(index) {
            let count = *samples.insert(wav.desired_samples.unwrap_or(rate as usize));
            session.set_input_bytes(&input.name, &Audio::new(noise(count), rate).to_wav_bytes()?)?;
            continue;
        }
        let shape = shape(input, index == 0, rate as usize)?;
        session.input_bytes(index, input.data_type, &shape)?.fill(0);
        match input.data_type {
            DataType::F32 if index == 0 => session.set_input(&input.name, &shape, &noise(volume(&shape)))?,
            DataType::I32 if shape.is_empty() => session.set_input(&input.name, &[], &[rate as i32])?,
            DataType::I64 if shape.is_empty() => session.set_input(&input.name, &[], &[i64::from(rate)])?,
            _ => {}
        }
        // Features that are flattened to one axis look the same, but have a fixed length and no front end after them.
        let has_free_axis = input.shape.iter().flatten().next_back().is_some_and(Option::is_none);
        if index == 0 && shape.last() == Some(&volume(&shape)) && (has_free_axis || !model.front_ends().is_empty()) {
            samples = Some(volume(&shape));
        }
    }
    Ok(samples.map(|samples| samples as f64 / f64::from(rate)))
}

/// Free axes get the size 1, but for the axis of time in the first input.
fn shape(input: &TensorInfo, is_first: bool, rate: usize) -> Result<Vec<usize>> {
    let sizes = input.shape.as_ref().filter(|_| input.data_type != DataType::String);
    let sizes = sizes.ok_or_else(|| unsupported!("the benchmark cannot make up `{input}`: feed a later tensor"))?;
    let mut shape: Vec<_> = sizes.iter().map(|size| size.unwrap_or(1)).collect();
    let time = sizes.iter().rposition(Option::is_none).filter(|&axis| is_first && (axis > 0 || sizes.len() == 1));
    if let Some(axis) = time {
        shape[axis] = if volume(&shape) == 1 { rate } else { FRAMES };
    }
    Ok(shape)
}

#[cfg(all(test, feature = "models"))]
mod tests {
    use super::*;

    fn report(options: ModelOptions) -> Value {
        let text = model_report(&options, include_bytes!("../../assets/digits_ctc.pb"), Duration::ZERO).unwrap();
        serde_json::from_str(&text).unwrap()
    }

    #[test]
    fn a_model_of_audio_has_a_real_time_factor() {
        let report = report(ModelOptions::new());
        assert_eq!(report["audio_seconds"], 1.0);
        for side in [&report["fused"], &report["unfused"]] {
            assert_eq!(side["real_time_factor"], side["median_ns_per_run"].as_f64().unwrap() / 1e9);
        }
    }

    #[test]
    fn a_model_of_features_has_none() {
        let report = report(ModelOptions::new().inputs(["mfcc"]).outputs(["logits"]));
        assert!(report["fused"]["real_time_factor"].is_null() && report["fused"]["ns_per_run"].is_number());
    }
}
