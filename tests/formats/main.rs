//! TFLite and ONNX models.
#![cfg(feature = "models")]

mod damaged;
mod onnx_files;
mod recorded;
mod signatures;
mod wake_word;

use std::{
    fs,
    path::{Path, PathBuf},
};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/formats").join(name)
}

/// The models that have this extension.
fn models(extension: &str) -> Vec<PathBuf> {
    let all = fs::read_dir(fixture("")).unwrap().map(|entry| entry.unwrap().path());
    let mut found: Vec<_> = all.filter(|path| path.extension().is_some_and(|own| own == extension)).collect();
    found.sort();
    found
}
