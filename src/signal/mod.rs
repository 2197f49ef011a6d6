//! Samples to features: the front end.
//!
//! `audio` reads files as samples. A `recipe` lowers to the stages of `dsp`, which stand on `fft`. `planning` groups
//! stages into steps and runs them, `spectrogram` is its public face, and `verify` holds the result against training's.

mod audio;
mod dsp;
mod fft;
mod planning;
mod recipe;
mod spectrogram;
#[cfg(feature = "verify")]
mod verify;

pub use audio::{Audio, AudioReader, PcmType, WavFormat, WavWriter};
pub use dsp::FeatureKind;
pub use planning::Sample;
pub use recipe::{Recipe, RecipeBuilder, Step, calls};
pub use spectrogram::{
    AxisOrder, Features, InverseStft, InverseStftStream, Layout, LayoutValue, Palette, Resampler, Spectrogram,
    SpectrogramStream,
};
#[cfg(feature = "verify")]
pub use verify::{Expected, Verification};
#[cfg(feature = "executor")]
pub(crate) use {
    audio::Wav,
    dsp::{Framing, Map, Matrix, Padding, Shape, Stage, Stft, design, inverse_stft, micro::MicroOptions, tensorflow},
    fft::{RealFft, Scratch},
    planning::{Plan, Workspace},
    recipe::{check_version, choices, frame_calls, stft_calls},
};
// The macros that declare arguments name these, in whichever wing they are used.
pub(crate) use recipe::{Argument, Declared, Members, argument, arguments, declare, key};
