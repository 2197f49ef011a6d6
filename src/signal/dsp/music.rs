//! The stages of librosa's descriptors of music and pitch. Only builds with the cargo feature `music` compute them.

use std::{fmt, ops::Range, sync::Arc};

use super::{Framing, Shape, Stage};
use crate::error::Result;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Music {
    /// One value for each frame of samples.
    Level(Framing, Level),
    Yin(Framing, Yin),
    /// From a spectrum that is nowhere negative.
    Spectral(Spectral),
    Chroma(Chroma),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Level {
    RootMeanSquare,
    ZeroCrossings {
        /// Samples of at most this size count as zero.
        threshold: f32,
        /// Whether zero counts as positive, and not as a sign of its own.
        zero_is_positive: bool,
        /// Whether the first sample counts as a crossing.
        counts_first: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Yin {
    pub sample_rate: f64,
    /// The periods that are looked for, in samples.
    pub shortest: usize,
    pub longest: usize,
    pub threshold: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Spectral {
    Centroid {
        hertz: Vec<f32>,
    },
    /// In the `unit` no distance between bins passes 2, so that no power of one overflows.
    Bandwidth {
        hertz: Vec<f32>,
        unit: f32,
        normalized: bool,
        p: f32,
    },
    /// With the lowest frequency of each bin and those after it.
    Rolloff {
        hertz: Vec<f32>,
        share: f32,
    },
    Flatness {
        power: f32,
        floor: f32,
    },
    /// For each range of bins, the mean of so many of its largest values; then the same of its smallest.
    Extremes(Vec<(Range<usize>, usize)>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Chroma {
    /// For each class, a weight for each bin.
    pub weights: Vec<Vec<f32>>,
    /// The p-norm that each frame is scaled to.
    pub norm: Option<f64>,
}

impl Music {
    pub(crate) fn framing(&self) -> Option<Framing> {
        if let Self::Level(framing, _) | Self::Yin(framing, _) = self { Some(*framing) } else { None }
    }

    pub(crate) fn bins(&self) -> usize {
        match self {
            Self::Spectral(Spectral::Extremes(bands)) => 2 * bands.len(),
            Self::Chroma(chroma) => chroma.weights.len(),
            _ => 1,
        }
    }

    pub(super) fn shape(&self, input: Shape) -> Result<Shape> {
        if self.framing().is_some() { input.need_samples() } else { input.need_frames() }?;
        Ok(Shape::real(self.bins()))
    }
}

/// What a tuning is a fraction of a step of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scale {
    pub sample_rate: f64,
    pub steps_per_octave: usize,
}

/// Stages that can be designed only once the clip's tuning has been estimated.
#[derive(Clone)]
pub(crate) struct Tuned {
    /// From the input to the spectra whose peaks show the tuning.
    pub spectra: Vec<Stage>,
    pub scale: Scale,
    pub design: Arc<dyn Fn(f64) -> Result<Vec<Stage>> + Send + Sync>,
    /// The design for a tuning of 0, which gives the shape and the number of frames.
    pub in_tune: Vec<Stage>,
}

impl PartialEq for Tuned {
    fn eq(&self, other: &Self) -> bool {
        (&self.spectra, self.scale, &self.in_tune) == (&other.spectra, other.scale, &other.in_tune)
    }
}

impl fmt::Debug for Tuned {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Tuned")
    }
}
