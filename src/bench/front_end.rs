//! Timing the front end, alone or beside plain realfft.

use std::{hint::black_box, time::Duration};

use serde_json::json;

use super::{Timing, baseline::Baseline};
use crate::{
    Recipe, Spectrogram,
    calls::{plain, tf},
    error::{Result, ensure},
    limits, simd_path,
};

const SECONDS: usize = 30;

/// The speed of a front end on 30 s of noise.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FrontEndTiming {
    /// The time of a pass, divided by its frames.
    pub per_frame: Timing,
    /// The frames of a pass.
    pub frames: usize,
    /// The median time of a pass, divided by the audio's duration.
    pub real_time_factor: f64,
}

pub(super) fn noise(count: usize) -> Vec<f32> {
    let states =
        std::iter::successors(Some(1u32), |state| Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223)));
    states.skip(1).take(count).map(|state| (state >> 8) as f32 / 16_777_216.0 - 0.5).collect()
}

/// Times whole clips, or a stream that is pushed `chunk` samples at a time. Plan and buffers are made beforehand.
pub fn front_end(spectrogram: &Spectrogram, chunk: Option<usize>, budget: Duration) -> Result<FrontEndTiming> {
    let samples = noise(SECONDS * spectrogram.source_rate() as usize);
    let (frames, width) = (spectrogram.frames_for(samples.len())?, spectrogram.values_per_frame());
    ensure!(frames > 0, "this recipe gives no frames for {SECONDS} s of audio");
    ensure!(chunk != Some(0), "a chunk must be at least 1 sample");
    let mut stream = chunk.map(|_| spectrogram.stream()).transpose()?;
    let mut out = Vec::new();
    limits::resize(&mut out, frames.saturating_mul(width))?;
    let pass = Timing::measure(budget, || {
        if let (Some(stream), Some(chunk)) = (&mut stream, chunk) {
            let mut written = 0;
            for chunk in black_box(&samples).chunks(chunk) {
                written += stream.push(chunk, &mut out[written..])? * width;
            }
            stream.finish(&mut out[written..])?;
        } else {
            spectrogram.compute_into(black_box(&samples), &mut out)?;
        }
        black_box(&out);
        Ok(())
    })?;
    Ok(FrontEndTiming { per_frame: pass.per(frames), frames, real_time_factor: pass.median_ns / 1e9 / SECONDS as f64 })
}

/// The standard workloads, each beside plain realfft in the same run, as JSON. `budget` is the time for each side of each.
///
/// The text is `{"simd", "workloads": [{"name", "ns_per_frame", "median_ns_per_frame", "p99_ns_per_frame",
/// "real_time_factor", "baseline_ns_per_frame", "ratio"}]}`.
pub fn front_end_report(budget: Duration) -> Result<String> {
    let recipe = || Recipe::builder(16_000);
    let stft = recipe().then(tf::Stft::new(2048, 512).periodic(false).pad_end(true)).then(plain::Abs::new()).build()?;
    let mel = tf::LinearToMelWeightMatrix::new().num_mel_bins(80).num_spectrogram_bins(257).sample_rate(16_000.0);
    let log_mel = recipe()
        .then(tf::Stft::new(400, 160))
        .then(plain::Abs::new())
        .then(plain::Square::new())
        .then(mel.lower_edge_hertz(20.0).upper_edge_hertz(8000.0))
        .then(plain::Log::new().floor(1e-10))
        .build()?;
    let speech = |fft| Baseline { frame: 400, hop: 160, fft, bands: 80 };
    let workloads = [
        ("stft-2048", stft, None, Baseline { frame: 2048, hop: 512, fft: 2048, bands: 0 }),
        ("whisper-80", Recipe::preset("whisper-80")?, None, speech(400)),
        ("log-mel-80", log_mel.clone(), None, speech(512)),
        ("log-mel-80, 160-sample pushes", log_mel, Some(160), speech(512)),
    ];
    let mut rows = Vec::new();
    for (name, recipe, chunk, baseline) in workloads {
        let theirs = baseline.time(&noise(SECONDS * 16_000), budget)?;
        let ours = front_end(&Spectrogram::new(&recipe)?, chunk, budget)?;
        rows.push(json!({
            "name": name,
            "ns_per_frame": ours.per_frame.best_ns,
            "median_ns_per_frame": ours.per_frame.median_ns,
            "p99_ns_per_frame": ours.per_frame.p99_ns,
            "real_time_factor": ours.real_time_factor,
            "baseline_ns_per_frame": theirs.best_ns,
            "ratio": theirs.best_ns / ours.per_frame.best_ns,
        }));
    }
    Ok(json!({"simd": simd_path(), "workloads": rows}).to_string())
}
