//! What a pipeline gives for one window.

use std::{fmt, ops::Range};

use super::scorer::Scorer;
use crate::{
    error::Result,
    runtime::{Session, TensorView},
};

/// A class and its score.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Score<'a> {
    /// The class's place in the output.
    pub index: usize,
    /// Its label, or its number if there are no labels.
    pub label: &'a str,
    /// Its score.
    pub score: f32,
}

/// The result for one window. It borrows the pipeline's buffers, so copy what you keep.
#[derive(Clone)]
pub struct Prediction<'a> {
    pub(super) seconds: Range<f64>,
    pub(super) session: &'a Session,
    pub(super) tensor: TensorView<'a>,
    pub(super) scorer: &'a Scorer,
    pub(super) fired: Option<(usize, f32)>,
}

impl<'a> Prediction<'a> {
    /// Where the window starts, after its context, in seconds from the first sample.
    pub fn start(&self) -> f64 {
        self.seconds.start
    }

    /// Where the window's real samples end, in seconds from the first sample.
    pub fn end(&self) -> f64 {
        self.seconds.end
    }

    /// A score for each class. There are none if the output holds plain integers, such as decoded text.
    pub fn scores(&self) -> &'a [f32] {
        &self.scorer.scores
    }

    /// The best classes, best first: at most the settings' `top`, of those that `allow`, `deny` and `min_score` leave.
    pub fn top(&self) -> impl ExactSizeIterator<Item = Score<'a>> + use<'a> {
        let scorer = self.scorer;
        scorer.top.iter().map(move |&index| Score { index, label: &scorer.labels[index], score: scorer.scores[index] })
    }

    /// The class that fired at this window, with its smoothed score, if the settings ask for detection.
    pub fn detection(&self) -> Option<Score<'a>> {
        self.fired.map(|(index, score)| Score { index, label: &self.scorer.labels[index], score })
    }

    /// The raw tensor of the settings' `output`.
    pub fn tensor(&self) -> TensorView<'a> {
        self.tensor
    }

    /// Any of the model's outputs, raw.
    pub fn output(&self, name: &str) -> Result<TensorView<'a>> {
        self.session.output(name)
    }
}

impl fmt::Debug for Prediction<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Prediction({} s to {} s, {:?})", self.start(), self.end(), self.top().collect::<Vec<_>>())
    }
}
