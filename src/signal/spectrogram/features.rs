//! What a front end gives.

use ndarray::{Array2, ArrayView2};

use crate::{
    error::{Result, ensure},
    signal::dsp::{FeatureKind, Shape},
};

/// Values as `[frames, bins]`, row-major, whatever axis order the framework prefers.
#[derive(Clone, Debug, PartialEq)]
pub struct Features {
    shape: Shape,
    values: Vec<f32>,
}

impl Features {
    /// Wraps values from elsewhere: whole frames of `bins` bins, two values to a bin if they are complex.
    pub fn new(kind: FeatureKind, bins: usize, values: Vec<f32>) -> Result<Self> {
        ensure!((1..=crate::limits::VALUES).contains(&bins), "frames cannot have {bins} bins");
        ensure!(kind != FeatureKind::Samples || bins == 1, "plain samples have 1 bin, not {bins}");
        let shape = Shape { kind, bins };
        ensure!(
            values.len().is_multiple_of(shape.width()),
            "{} values are no whole frames of {}",
            values.len(),
            shape.width()
        );
        Ok(Self { shape, values })
    }

    pub(crate) fn with_shape(shape: Shape, values: Vec<f32>) -> Self {
        Self { shape, values }
    }

    /// The number of frames, or of samples if the recipe makes no frames.
    pub fn frames(&self) -> usize {
        self.values.len() / self.shape.width()
    }

    /// The bins in a frame.
    pub fn bins(&self) -> usize {
        self.shape.bins
    }

    /// The `f32` values in a frame: the bins, or twice that if they are complex.
    pub fn values_per_frame(&self) -> usize {
        self.shape.width()
    }

    /// Whether the values are real, complex or plain samples.
    pub fn kind(&self) -> FeatureKind {
        self.shape.kind
    }

    /// All values, frame after frame.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// All values, to change in place.
    pub fn values_mut(&mut self) -> &mut [f32] {
        &mut self.values
    }

    /// All values, without a copy.
    pub fn into_values(self) -> Vec<f32> {
        self.values
    }

    /// The values of one frame, or `None` past the last.
    pub fn frame(&self, index: usize) -> Option<&[f32]> {
        self.values.chunks_exact(self.shape.width()).nth(index)
    }

    /// A view of `[frames, values_per_frame]`.
    pub fn as_array(&self) -> ArrayView2<'_, f32> {
        ArrayView2::from_shape((self.frames(), self.shape.width()), &self.values).expect("the values are whole frames")
    }

    /// An array of `[frames, values_per_frame]`, without a copy.
    pub fn into_array(self) -> Array2<f32> {
        Array2::from_shape_vec((self.frames(), self.shape.width()), self.values).expect("the values are whole frames")
    }
}

impl From<Features> for Array2<f32> {
    fn from(features: Features) -> Self {
        features.into_array()
    }
}
