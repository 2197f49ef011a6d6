//! librosa's `window` argument, which goes to `scipy.signal.get_window`.

use serde_json::Value;

use crate::{
    error::{Result, ensure},
    signal::{
        dsp::design::window::{LARGEST_BETA, Taper},
        recipe::{Argument, choices},
    },
};

choices! {
    /// A SciPy window that needs no parameter.
    WindowName {
        Hann = "hann" | "han",
        Hamming = "hamming" | "hamm" | "ham",
        Blackman = "blackman" | "black" | "blk",
        Boxcar = "boxcar" | "box" | "ones" | "rect" | "rectangular",
        Bartlett = "bartlett" | "bart" | "brt",
        BartlettHann = "barthann" | "brthan" | "bth",
        BlackmanHarris = "blackmanharris" | "blackharr" | "bkh",
        Bohman = "bohman" | "bman" | "bmn",
        Cosine = "cosine" | "halfcosine",
        FlatTop = "flattop" | "flat" | "flt",
        Lanczos = "lanczos" | "sinc",
        Nuttall = "nuttall" | "nutl" | "nut",
        Parzen = "parzen" | "parz" | "par",
        Triangle = "triang" | "triangle" | "tri",
        Tukey = "tukey" | "tuk",
    }
}

/// A window by name, with a parameter, or as numbers.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Window {
    /// What a plain name means.
    Periodic(WindowName),
    /// The name followed by `_symmetric`.
    Symmetric(WindowName),
    /// `["kaiser", beta]`, or the number alone.
    Kaiser(f64),
    /// `["tukey", alpha]`
    Tukey(f64),
    /// `["gaussian", std]`
    Gaussian(f64),
    /// One weight for each of `win_length` samples.
    Values(Vec<f32>),
}

impl Window {
    pub(super) fn weights(&self, length: usize) -> Result<Vec<f32>> {
        let taper = match *self {
            Self::Periodic(name) | Self::Symmetric(name) => name.taper(),
            Self::Kaiser(beta) => {
                ensure!(beta.abs() <= LARGEST_BETA, "window: beta must be at most {LARGEST_BETA}");
                Taper::Kaiser(beta)
            }
            Self::Tukey(alpha) => Taper::Tukey(alpha.clamp(0.0, 1.0)),
            Self::Gaussian(deviation) => {
                ensure!(deviation > 0.0, "window: std must be positive");
                Taper::Gaussian(deviation)
            }
            Self::Values(ref values) => {
                ensure!(values.len() == length, "window has {} numbers, but win_length is {length}", values.len());
                return Ok(values.clone());
            }
        };
        Ok(taper.weights(length, !matches!(self, Self::Symmetric(_))))
    }

    /// The equivalent noise bandwidth in bins, measured as librosa does for a window that is not in its table.
    pub(super) fn bandwidth(&self) -> Result<f64> {
        const LENGTH: usize = 1000;
        let weights = self.weights(LENGTH)?.into_iter().map(f64::from);
        let (sum, squares) =
            weights.fold((0.0, 0.0), |(sum, squares), weight| (sum + weight, squares + weight * weight));
        Ok(LENGTH as f64 * squares / (sum * sum))
    }
}

impl WindowName {
    fn taper(self) -> Taper<'static> {
        match self {
            Self::Hann => Taper::HANN,
            Self::Hamming => Taper::HAMMING,
            Self::Blackman => Taper::BLACKMAN,
            Self::Boxcar => Taper::RECTANGLE,
            Self::Bartlett => Taper::Bartlett,
            Self::BartlettHann => Taper::BartlettHann,
            Self::BlackmanHarris => Taper::Cosines(&[0.35875, 0.48829, 0.14128, 0.01168]),
            Self::Bohman => Taper::Bohman,
            Self::Cosine => Taper::Sine,
            Self::FlatTop => Taper::Cosines(&[0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368]),
            Self::Lanczos => Taper::Lanczos,
            Self::Nuttall => Taper::Cosines(&[0.3635819, 0.4891775, 0.1365995, 0.0106411]),
            Self::Parzen => Taper::Parzen,
            Self::Triangle => Taper::Triangle,
            Self::Tukey => Taper::Tukey(0.5),
        }
    }
}

impl Argument for Window {
    fn read(value: &Value) -> Result<Self> {
        if let Some(name) = value.as_str() {
            return match name.strip_suffix("_symmetric") {
                Some(name) => WindowName::read(&name.into()).map(Self::Symmetric),
                None => WindowName::read(&name.trim_end_matches("_periodic").into()).map(Self::Periodic),
            };
        }
        match value.as_array().map(Vec::as_slice) {
            Some([name @ Value::String(_), parameter]) => {
                let kind = crate::signal::recipe::argument::choose(name, &["kaiser", "tukey", "gaussian"])?;
                Ok([Self::Kaiser, Self::Tukey, Self::Gaussian][kind](f64::read(parameter)?))
            }
            Some(_) => Vec::read(value).map(Self::Values),
            None => f64::read(value).map(Self::Kaiser),
        }
    }

    fn write(&self) -> Value {
        let with_parameter = |name: &str, parameter: &f64| Value::from(vec![name.into(), parameter.write()]);
        match self {
            Self::Periodic(name) => name.write(),
            Self::Symmetric(name) => format!("{}_symmetric", name.write().as_str().unwrap_or_default()).into(),
            Self::Kaiser(beta) => with_parameter("kaiser", beta),
            Self::Tukey(alpha) => with_parameter("tukey", alpha),
            Self::Gaussian(deviation) => with_parameter("gaussian", deviation),
            Self::Values(values) => values.write(),
        }
    }

    fn choices() -> Vec<Value> {
        let symmetric =
            [WindowName::Hann, WindowName::Hamming, WindowName::Blackman].map(|name| Self::Symmetric(name).write());
        WindowName::choices().into_iter().chain(symmetric).collect()
    }
}
