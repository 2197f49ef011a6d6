//! The values of librosa's arguments that are not plain numbers.

use serde_json::Value;

use crate::{
    error::Result,
    signal::{
        dsp::{
            Matrix, Padding,
            design::{mel::equalize_areas, resamplers::Library},
        },
        recipe::{Argument, argument::expected, choices},
    },
};

choices! {
    /// A mode of `numpy.pad`. librosa refuses those that need the whole signal.
    PadMode {
        Constant = "constant",
        Reflect = "reflect",
        Symmetric = "symmetric",
        Edge = "edge",
        LinearRamp = "linear_ramp",
    }
    /// How `scipy.signal.savgol_filter` treats the edges.
    DeltaMode {
        Interp = "interp",
        Nearest = "nearest",
        Mirror = "mirror",
        Constant = "constant",
        Wrap = "wrap",
    }
    /// The scaling of `scipy.fft.dct`.
    DctNorm {
        Ortho = "ortho",
        Backward = "backward",
        Forward = "forward",
    }
    /// A resampler. Before version 0.10, librosa's default was `kaiser_best`.
    ResType {
        SoxrHq = "soxr_hq",
        SoxrVhq = "soxr_vhq",
        SoxrMq = "soxr_mq",
        KaiserBest = "kaiser_best",
        KaiserFast = "kaiser_fast",
        Polyphase = "polyphase",
    }
}

impl ResType {
    pub(super) fn library(self) -> Library {
        match self {
            Self::SoxrHq => Library::Soxr(20),
            Self::SoxrVhq => Library::Soxr(28),
            Self::SoxrMq => Library::Soxr(16),
            Self::KaiserBest => Library::KAISER_BEST,
            Self::KaiserFast => Library::KAISER_FAST,
            Self::Polyphase => Library::Scipy,
        }
    }
}

impl PadMode {
    pub(super) fn padding(self) -> Padding {
        match self {
            Self::Constant => Padding::Zeros,
            Self::Reflect => Padding::ReflectLastFrames,
            Self::Symmetric => Padding::Symmetric,
            Self::Edge => Padding::Edge,
            Self::LinearRamp => Padding::Ramp,
        }
    }
}

impl DeltaMode {
    pub(super) fn padding(self) -> Option<Padding> {
        match self {
            Self::Interp => None,
            Self::Nearest => Some(Padding::Edge),
            Self::Mirror => Some(Padding::Reflect),
            Self::Constant => Some(Padding::Zeros),
            Self::Wrap => Some(Padding::Wrap),
        }
    }
}

/// The level that becomes 0 dB.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Reference {
    /// A fixed level.
    Value(f64),
    /// The clip's largest value: `np.max`, written `"max"`.
    Max,
}

impl Argument for Reference {
    fn read(value: &Value) -> Result<Self> {
        match value.as_f64() {
            Some(level) => Ok(Self::Value(level)),
            None if value == "max" => Ok(Self::Max),
            None => Err(expected("a number or \"max\"", value)),
        }
    }

    fn write(&self) -> Value {
        match self {
            Self::Value(level) => level.write(),
            Self::Max => "max".into(),
        }
    }

    fn choices() -> Vec<Value> {
        vec![Self::Max.write()]
    }
}

/// How each mel band is scaled.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum MelNorm {
    /// To equal areas.
    Slaney,
    /// To a p-norm of 1. Infinity is written `"inf"`.
    P(f64),
}

impl MelNorm {
    pub(super) fn apply(self, bank: &mut Matrix, corners: &[f64]) {
        let Self::P(p) = self else { return equalize_areas(bank, corners) };
        let norm = |band: usize| {
            let weights = bank.weights[band..].iter().step_by(bank.outputs).map(|weight| f64::from(*weight));
            match p {
                0.0 => weights.filter(|weight| *weight > 0.0).count() as f64,
                f64::INFINITY => weights.fold(0.0, f64::max),
                _ => libm::pow(weights.map(|weight| libm::pow(weight, p)).sum::<f64>(), p.recip()),
            }
        };
        let norms: Vec<_> = (0..bank.outputs).map(norm).collect();
        bank.scale_outputs(|band| if norms[band] < f32::MIN_POSITIVE.into() { 1.0 } else { norms[band].recip() });
    }
}

impl Argument for MelNorm {
    fn read(value: &Value) -> Result<Self> {
        match value.as_f64() {
            Some(p) if p >= 0.0 => Ok(Self::P(p)),
            _ if value == "slaney" => Ok(Self::Slaney),
            _ if value == "inf" => Ok(Self::P(f64::INFINITY)),
            _ => Err(expected("\"slaney\", null, \"inf\" or a number from 0 up", value)),
        }
    }

    fn write(&self) -> Value {
        match self {
            Self::Slaney => "slaney".into(),
            Self::P(p) => p.write(),
        }
    }

    fn choices() -> Vec<Value> {
        vec![Self::Slaney.write(), Self::P(1.0).write()]
    }
}

/// What `librosa.util.normalize` scales to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Norm {
    /// The largest magnitude: `np.inf`, written `"inf"`.
    Max,
    /// The smallest: `-np.inf`, written `"-inf"`.
    Min,
    /// The p-norm.
    P(f64),
}

impl Norm {
    pub(super) fn p(self) -> f64 {
        match self {
            Self::Max => f64::INFINITY,
            Self::Min => f64::NEG_INFINITY,
            Self::P(p) => p,
        }
    }
}

impl Argument for Norm {
    fn read(value: &Value) -> Result<Self> {
        match value.as_f64() {
            Some(p) if p >= 0.0 => Ok(Self::P(p)),
            _ if value == "inf" => Ok(Self::Max),
            _ if value == "-inf" => Ok(Self::Min),
            _ => Err(expected("null, \"inf\", \"-inf\" or a number from 0 up", value)),
        }
    }

    fn write(&self) -> Value {
        self.p().write()
    }

    fn choices() -> Vec<Value> {
        [Self::Max, Self::P(1.0), Self::P(2.0)].iter().map(Self::write).collect()
    }
}
