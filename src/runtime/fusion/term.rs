//! What one column of a table holds, and the arithmetic that keeps it in such a form.

use std::rc::Rc;

/// Weights that are meant to be equal may differ by this much of their size. It is some 16 roundings of an `f32`.
pub(super) const TOLERANCE: f64 = 1e-6;

/// A `level` is a list of stages that begins with an STFT: see [`Levels`](super::stages::Levels).
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Term {
    Number(f64),
    /// The sample so far from the row's position, times a weight.
    Sample {
        offset: i64,
        weight: f64,
    },
    /// The real and the imaginary part of a bin, each times a weight.
    Wave {
        level: usize,
        bin: usize,
        parts: [f64; 2],
    },
    /// The same for the real part squared, the product of both parts, and the imaginary part squared.
    Energy {
        level: usize,
        bin: usize,
        parts: [f64; 3],
    },
    /// One of the values that a level gives.
    Feature {
        level: usize,
        index: usize,
    },
    /// A weighted sum of them all.
    Mix {
        level: usize,
        weights: Rc<[f64]>,
    },
}

impl Term {
    pub(super) const ZERO: Self = Self::Number(0.0);

    pub(super) fn number(&self) -> Option<f64> {
        if let Self::Number(number) = *self { Some(number) } else { None }
    }

    /// A feature times a number is a stage, and no term.
    pub(super) fn scaled(&self, factor: f64) -> Option<Self> {
        factor.is_finite().then_some(())?;
        let mut term = self.clone();
        match &mut term {
            _ if factor == 1.0 => {}
            Self::Number(weight) | Self::Sample { weight, .. } => *weight *= factor,
            Self::Wave { parts, .. } => *parts = parts.map(|part| part * factor),
            Self::Energy { parts, .. } => *parts = parts.map(|part| part * factor),
            Self::Mix { weights, .. } => *weights = weights.iter().map(|weight| weight * factor).collect(),
            Self::Feature { .. } => return None,
        }
        Some(term)
    }

    pub(super) fn plus(&self, other: &Self) -> Option<Self> {
        let mut sum = self.clone();
        match (&mut sum, other) {
            (_, Self::Number(0.0)) => {}
            (Self::Number(0.0), _) => sum = other.clone(),
            (Self::Number(own), Self::Number(added)) => *own += added,
            (Self::Wave { level, bin, parts }, Self::Wave { level: at, bin: of, parts: added })
                if (*level, *bin) == (*at, *of) =>
            {
                parts.iter_mut().zip(added).for_each(|(part, added)| *part += added);
            }
            (Self::Energy { level, bin, parts }, Self::Energy { level: at, bin: of, parts: added })
                if (*level, *bin) == (*at, *of) =>
            {
                parts.iter_mut().zip(added).for_each(|(part, added)| *part += added);
            }
            (Self::Mix { level, weights }, Self::Mix { level: at, weights: added }) if level == at => {
                *weights = weights.iter().zip(&**added).map(|(weight, added)| weight + added).collect();
            }
            _ => return None,
        }
        Some(sum)
    }

    pub(super) fn minus(&self, other: &Self) -> Option<Self> {
        self.plus(&other.scaled(-1.0)?)
    }

    pub(super) fn times(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (term, &Self::Number(factor)) | (&Self::Number(factor), term) => term.scaled(factor),
            (&Self::Wave { level, bin, parts: [a, b] }, &Self::Wave { level: at, bin: of, parts: [c, d] })
                if (level, bin) == (at, of) =>
            {
                Some(Self::Energy { level, bin, parts: [a * c, a * d + b * c, b * d] })
            }
            _ => None,
        }
    }
}
