//! Loading and running models.
#![cfg(feature = "cli")]

#[path = "../common/allocations.rs"]
mod allocations;
mod builder;
mod commands;
mod decoding;
mod errors;
mod fusion;
mod limits;
#[path = "../common/onnx.rs"]
mod onnx;
#[path = "../common/protobuf.rs"]
mod protobuf;
mod random_nodes;
mod recorded;
mod sessions;
mod sizes;
mod weights;

use std::{
    fmt::Debug,
    path::{Path, PathBuf},
};

use melwright::{ErrorKind, Model, ModelOptions};

/// The digits in [`clip`].
const SPOKEN: [i64; 4] = [8, 5, 8, 7];

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn fixture(name: &str) -> PathBuf {
    in_project("tests/fixtures/models").join(name)
}

fn clip() -> Vec<u8> {
    std::fs::read(in_project("assets/digits.wav")).unwrap()
}

fn digits(options: ModelOptions) -> melwright::Result<Model> {
    options.load_file(in_project("assets/digits_ctc.pb"))
}

#[track_caller]
fn assert_error(outcome: melwright::Result<impl Debug>, kind: ErrorKind, words: &[&str]) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && words.iter().all(|word| error.to_string().contains(word)), "{error:?}");
}
