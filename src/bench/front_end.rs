//! Timing the front end, alone or beside plain realfft.

use std::{hint::black_box, time::Duration};

use serde_json::json;

use super::{
    Timing,
    workloads::{SAMPLE_RATE, WORKLOADS, noise},
};
use crate::{
    error::{Result, ensure},
    limits,
    signal::{Recipe, Spectrogram},
    simd::simd_path,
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
    let (samples, mut rows) = (noise(SECONDS * SAMPLE_RATE), Vec::new());
    for workload in &WORKLOADS {
        let (frames, mut plain_pass) = workload.plain_pass(&samples);
        let theirs = Timing::measure(budget, || {
            plain_pass();
            Ok(())
        })?
        .per(frames);
        let ours = front_end(&Spectrogram::new(&Recipe::from_json(workload.recipe)?)?, workload.chunk, budget)?;
        rows.push(json!({
            "name": workload.name,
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
