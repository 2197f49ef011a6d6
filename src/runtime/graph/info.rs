//! What a caller knows of a tensor before a run.

use std::fmt;

use super::DataType;

/// A model's input or output.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TensorInfo {
    /// The name in the model, or as it was asked for.
    pub name: String,
    /// The type of its elements.
    pub data_type: DataType,
    /// The size of each axis, `None` where it varies. The whole is `None` if even the number of axes is unknown.
    pub shape: Option<Vec<Option<usize>>>,
    /// What its integers stand for, if it is quantised.
    pub quantization: Option<Quantization>,
}

/// As in `samples: float32 [1, ?]`.
impl fmt::Display for TensorInfo {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.name, self.data_type)?;
        match &self.shape {
            _ if self.data_type == DataType::String => {}
            Some(shape) => write!(formatter, " {}", describe_shape(shape))?,
            None => formatter.write_str(" of any shape")?,
        }
        match self.quantization {
            Some(Quantization { scale, zero_point }) => write!(formatter, ", scale {scale}, zero point {zero_point}"),
            None => Ok(()),
        }
    }
}

pub(crate) fn describe_shape(shape: &[Option<usize>]) -> String {
    let sizes: Vec<_> = shape.iter().map(|size| size.map_or("?".into(), |size| size.to_string())).collect();
    format!("[{}]", sizes.join(", "))
}

/// An integer `q` stands for `scale * (q - zero_point)`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Quantization {
    /// The step between neighbouring integers.
    pub scale: f32,
    /// The integer that stands for zero.
    pub zero_point: i32,
}

/// Signal operators of a model that run as one native front end.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FrontEndInfo {
    /// The name of the FFT node.
    pub node: String,
    /// Samples in a frame.
    pub frame_length: usize,
    /// Samples from one frame to the next.
    pub hop_length: usize,
    /// Points of the FFT.
    pub fft_length: usize,
    /// The window, in words, such as `periodic Hann`.
    pub window: String,
    /// The number of bands, if there is a filter bank.
    pub mel_bands: Option<usize>,
    /// What follows the FFT, in words, such as `magnitude`, `64 mel bands` and `log`.
    pub steps: Vec<String>,
}

impl fmt::Display for FrontEndInfo {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { frame_length, hop_length, fft_length, window, .. } = self;
        write!(formatter, "frames of {frame_length} samples every {hop_length}, {window} window, FFT of {fft_length}")?;
        self.steps.iter().try_for_each(|step| write!(formatter, ", {step}"))
    }
}
