//! Typed builders for the calls of a [`Recipe`](crate::Recipe), one module for each framework.
//!
//! Names, defaults and meanings are the framework's own. `new` takes the arguments that have no default.

pub mod kaldi;
pub mod librosa;
pub mod plain;
pub mod python_speech_features;
pub mod tf;
pub mod torchaudio;
pub mod transformers;

use super::declare::Call;

pub(crate) fn all() -> impl Iterator<Item = &'static Call> {
    [
        tf::CALLS,
        librosa::CALLS,
        librosa::MUSIC,
        torchaudio::CALLS,
        kaldi::CALLS,
        transformers::CALLS,
        python_speech_features::CALLS,
        plain::CALLS,
    ]
    .into_iter()
    .flatten()
}
