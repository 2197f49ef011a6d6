//! The native library under melwright's Kotlin API.
//!
//! Each folder uses only those before it, and a test holds them to that:
//!
//! - [`logic`] takes slices and melwright's objects, and knows no other language.
//! - [`kotlin`] has what both of Kotlin's edges share: objects by id, and numbers.
//! - [`exported`] is the edge through uniffi, which makes and frees objects and carries errors.
//! - [`jni`] is the edge for calls that move samples, or that run in an audio loop.
//!
//! Every build exports the same functions, so that one Kotlin jar serves them all.

/// The body of a function that needs a cargo feature. Without the feature, the function fails and names it.
macro_rules! needs {
    ($feature:literal, ($($argument:ident),*), $body:expr) => {
        cfg_select! {
            feature = $feature => { $body }
            _ => {{
                let _ = ($($argument,)*);
                Err($crate::logic::Failure::lacking($feature))
            }}
        }
    };
}

mod exported;
mod jni;
mod kotlin;
mod logic;

uniffi::setup_scaffolding!("melwright");
