//! The jobs, on small models whose right answers are known.
#![cfg(feature = "cli")]

#[path = "../common/allocations.rs"]
mod allocations;
mod chains;
mod classes;
mod commands;
mod embedder;
mod enhancer;
mod live;
mod manual;
mod models;
#[path = "../common/onnx.rs"]
mod onnx;
#[path = "../common/protobuf.rs"]
mod protobuf;
mod segmenter;
mod transcriber;

use std::fmt::Debug;

use melwright::PipelineSettings;

/// From the members of a JSON object.
fn settings(members: &str) -> PipelineSettings {
    PipelineSettings::from_json(&format!("{{{members}}}")).unwrap()
}

fn noise(count: usize, seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| random.f32() - 0.5).collect()
}

/// Each value, so many times in a row.
fn held(values: &[f32], count: usize) -> Vec<f32> {
    values.iter().flat_map(|value| vec![*value; count]).collect()
}

/// Infinite if either has a NaN.
fn worst_difference(got: &[f32], wanted: &[f32]) -> f32 {
    assert_eq!(got.len(), wanted.len());
    let differences = got.iter().zip(wanted).map(|(got, wanted)| (got - wanted).abs());
    differences.map(|difference| if difference.is_nan() { f32::INFINITY } else { difference }).fold(0.0, f32::max)
}

#[track_caller]
fn assert_names(outcome: melwright::Result<impl Debug>, words: &str) {
    let error = outcome.map(drop).unwrap_err().to_string();
    assert!(error.contains(words), "{error}");
}
