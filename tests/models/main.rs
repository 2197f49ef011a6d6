//! Loading and running models.
#![cfg(feature = "cli")]

mod recorded;

use std::path::{Path, PathBuf};

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn fixture(name: &str) -> PathBuf {
    in_project("tests/fixtures/models").join(name)
}
