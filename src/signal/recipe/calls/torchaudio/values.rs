//! The values of torchaudio's arguments that are not plain numbers.

use serde_json::Value;

use crate::{
    error::{Result, ensure},
    signal::{
        dsp::{
            Framing, Padding,
            design::window::{LARGEST_BETA, Taper},
        },
        recipe::{Argument, argument::expected, arguments, choices, slips::Slips},
    },
};

choices! {
    /// A window function of `torch`.
    Window {
        Hann = "hann_window",
        Hamming = "hamming_window",
        Blackman = "blackman_window",
        Bartlett = "bartlett_window",
        Kaiser = "kaiser_window",
        Ones = "ones",
    }
    /// A mode of `torch.nn.functional.pad`.
    PadMode {
        Reflect = "reflect",
        Constant = "constant",
        Replicate = "replicate",
        Circular = "circular",
    }
    /// A mel scale.
    MelScale {
        Htk = "htk",
        Slaney = "slaney",
    }
    /// How each mel band is scaled.
    MelNorm {
        Slaney = "slaney",
    }
    /// How the DCT is scaled.
    DctNorm {
        Ortho = "ortho",
    }
    /// What the values are that become decibels.
    SpectrumType {
        Power = "power",
        Magnitude = "magnitude" | "amplitude",
    }
    /// The window of the resampling filter.
    ResamplingMethod {
        Hann = "sinc_interp_hann" | "sinc_interpolation",
        Kaiser = "sinc_interp_kaiser" | "kaiser_window",
    }
}

arguments! {
    /// `wkwargs`: the arguments of a window function.
    WindowOptions {
        optional { periodic: bool = true => Slips::Any, }
        nullable {
            alpha: f64 = None,
            beta: f64 = None,
        }
    }
}

impl Window {
    pub(super) fn weights(self, length: usize, options: Option<&WindowOptions>) -> Result<Vec<f32>> {
        let WindowOptions { periodic, alpha, beta } = options.cloned().unwrap_or_else(WindowOptions::new);
        ensure!(alpha.is_none() || self == Self::Hamming, "wkwargs: only hamming_window has alpha");
        ensure!(beta.is_none() || matches!(self, Self::Hamming | Self::Kaiser), "wkwargs: this window_fn has no beta");
        ensure!(beta.is_none_or(|beta| beta.abs() <= LARGEST_BETA), "wkwargs: beta must be at most {LARGEST_BETA}");
        let hamming = [alpha.unwrap_or(0.54), beta.unwrap_or(0.46)];
        let taper = match self {
            Self::Hann => Taper::HANN,
            Self::Hamming => Taper::Cosines(&hamming),
            Self::Blackman => Taper::BLACKMAN,
            Self::Bartlett => Taper::Bartlett,
            Self::Kaiser => Taper::Kaiser(beta.unwrap_or(12.0)),
            Self::Ones => Taper::RECTANGLE,
        };
        Ok(taper.weights(length, periodic))
    }
}

impl PadMode {
    /// Centred frames. torch mirrors or wraps a signal once at most, so it must be long enough.
    pub(in crate::signal::recipe) fn framing(self, length: usize, hop: usize) -> Framing {
        let (padding, min_samples) = match self {
            Self::Reflect => (Padding::Reflect, length / 2 + 1),
            Self::Constant => (Padding::Zeros, 1),
            Self::Replicate => (Padding::Edge, 1),
            Self::Circular => (Padding::Wrap, (length / 2).max(1)),
        };
        Framing { min_samples, ..Framing::centred(length, hop, padding) }
    }
}

/// What the spectrum is divided by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Normalized {
    /// Nothing: `false`.
    No,
    /// The root of the window's energy: `true` or `"window"`.
    Window,
    /// The root of `n_fft`: `"frame_length"`.
    FrameLength,
}

impl Argument for Normalized {
    fn read(value: &Value) -> Result<Self> {
        match (value.as_bool(), value.as_str()) {
            (Some(false), _) => Ok(Self::No),
            (Some(true), _) | (_, Some("window")) => Ok(Self::Window),
            (_, Some("frame_length")) => Ok(Self::FrameLength),
            _ => Err(expected("true, false, \"window\" or \"frame_length\"", value)),
        }
    }

    fn write(&self) -> Value {
        if *self == Self::FrameLength { "frame_length".into() } else { (*self == Self::Window).into() }
    }

    fn choices() -> Vec<Value> {
        [Self::No, Self::Window, Self::FrameLength].iter().map(Self::write).collect()
    }
}
