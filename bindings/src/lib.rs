//! The native library under melwright's Kotlin API.
//!
//! uniffi makes and frees objects and carries errors. Calls that move samples, or that run in an audio loop, go
//! through [`jni`]. Every build exports the same functions, so that one Kotlin jar serves them all.

/// The body of a function that needs a cargo feature. Without the feature, the function fails and names it.
macro_rules! needs {
    ($feature:literal, ($($argument:ident),*), $body:expr) => {
        cfg_select! {
            feature = $feature => { $body }
            _ => {{
                let _ = ($($argument,)*);
                Err($crate::failure::Failure::lacking($feature))
            }}
        }
    };
}

mod audio;
mod bench;
mod failure;
mod handle;
mod inverse;
mod jni;
mod model;
mod numbers;
mod pipeline;
mod recipe;
mod scratch;
mod spectrogram;
mod stream;
mod verify;

uniffi::setup_scaffolding!("melwright");

#[uniffi::export]
fn simd_path() -> String {
    melwright::simd_path().into()
}
