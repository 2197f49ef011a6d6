//! The front end and all that is built on it, through the public API and the command.
#![cfg(feature = "cli")]

mod allocation;
#[path = "../common/allocations.rs"]
mod allocations;
mod audio;
mod axes;
mod branches;
#[expect(dead_code, reason = "the tests of models use the rest")]
#[path = "../models/builder.rs"]
mod builder;
mod commands;
mod damage;
mod extractors;
mod frameworks;
mod inverse;
mod labels;
mod layers;
mod outputs;
mod pipeline;
mod pipeline_notes;
mod pixels;
#[path = "../common/protobuf.rs"]
mod protobuf;
mod recipes;
mod recordings;
mod released;
mod resampling;
mod streams;
mod verify;
mod writing;

use std::{
    fmt::Debug,
    fs,
    path::{Path, PathBuf},
};

use melwright::{Audio, ErrorKind, Recipe, Spectrogram};

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn fixture(path: &str) -> PathBuf {
    in_project("tests/fixtures").join(path)
}

fn speech() -> Vec<f32> {
    Audio::open(fixture("features/speech-16000.wav")).unwrap().into_samples()
}

fn noise(count: usize, seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| random.f32() - 0.5).collect()
}

fn try_recipe(steps: &str) -> melwright::Result<Recipe> {
    Recipe::from_json(&format!(r#"{{"sample_rate": 16000, "steps": [{steps}]}}"#))
}

fn recipe(steps: &str) -> Recipe {
    try_recipe(steps).unwrap()
}

fn plan(steps: &str) -> Spectrogram {
    Spectrogram::new(&recipe(steps)).unwrap()
}

/// The recipes that have the frameworks' output beside them.
fn cases() -> Vec<(PathBuf, Recipe)> {
    let mut paths: Vec<_> =
        fs::read_dir(fixture("features/cases")).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().unwrap() == "json");
    paths.sort();
    assert!(paths.len() > 40);
    paths.into_iter().map(|path| (path.clone(), Recipe::from_file(path).unwrap())).collect()
}

/// The largest difference, divided by the largest expected value.
fn error(got: &[f32], want: &[f32]) -> f32 {
    assert_eq!(got.len(), want.len());
    assert!(got.iter().all(|value| value.is_finite()));
    let worst = got.iter().zip(want).map(|(got, want)| (got - want).abs()).fold(0.0, f32::max);
    worst / want.iter().fold(f32::MIN_POSITIVE, |peak, value| value.abs().max(peak))
}

/// Every NaN counts as the same.
fn bits(values: &[f32]) -> Vec<u32> {
    values.iter().map(|value| if value.is_nan() { u32::MAX } else { value.to_bits() }).collect()
}

#[track_caller]
fn assert_error(outcome: melwright::Result<impl Debug>, kind: ErrorKind, words: &[&str]) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && words.iter().all(|word| error.to_string().contains(word)), "{error:?}");
}
