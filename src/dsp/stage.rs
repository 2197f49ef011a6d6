//! What a front end computes, as plain data. Recipes and the signal operators of a graph both lower to these.

/// One step from rows to rows. A row is one sample before the STFT, and one frame after it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Stage {
    Map(Map),
    /// Frames of samples to complex spectra of `fft_length / 2 + 1` bins, interleaved.
    Stft(Stft),
    /// The magnitude of complex values, or the absolute value of real ones.
    Abs,
    /// The real part of complex values.
    Real,
    /// Each frame times a matrix: mel bands, a DCT, a choice of bins. Zeros at the ends of a column cost nothing.
    Matrix(Matrix),
    /// The first so many rows, with zeros after a shorter input.
    PadOrTrim(usize),
}

/// A function of each value alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Map {
    Scale(f32),
    Offset(f32),
    /// The larger of the value and this floor. NaN stays NaN.
    AtLeast(f32),
    /// The smaller of the value and this ceiling. NaN stays NaN.
    AtMost(f32),
    Abs,
    Square,
    Sqrt,
    Power(f32),
    Ln,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Stft {
    pub framing: Framing,
    /// One weight for each sample of a frame.
    pub window: Vec<f32>,
    /// A shorter frame gets zeros after it, and a longer one is cropped.
    pub fft_length: usize,
}

/// Where the frames lie in the signal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Framing {
    pub length: usize,
    pub hop: usize,
    /// Frame 0 starts this many samples before the signal. Negative skips samples.
    pub before: isize,
    /// The signal counts as this much longer; frames that fit are kept. TensorFlow's `pad_end` is `length - 1`.
    pub after: isize,
    pub padding: Padding,
    /// A shorter signal is an error, as in the framework. With 0, too short a signal gives no frames.
    pub min_samples: usize,
}

/// What lies outside the signal `a b c d`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Padding {
    Zeros,
    /// `c b | a b c d | c b`
    Reflect,
    /// `b a | a b c d | d c`
    Symmetric,
    /// `a a | a b c d | d d`
    Edge,
    /// `c d | a b c d | a b`
    Wrap,
    /// A straight line from the edge's value to zero at the padding's end.
    Ramp,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Matrix {
    pub inputs: usize,
    pub outputs: usize,
    /// `[inputs, outputs]`, row-major.
    pub weights: Vec<f32>,
}
