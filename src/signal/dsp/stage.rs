//! What a front end computes, as plain data. Recipes and the signal operators of a graph both lower to these.

use super::{
    Branches,
    micro::MicroOptions,
    music::{Music, Tuned},
};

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
    Resize(Resize),
    /// An STFT whose frames are first treated as Kaldi treats them.
    ConditionedStft(Stft, Conditioning),
    /// Appends the log energy that the conditioning before it measured. Only stages within a frame may lie between.
    AppendEnergy,
    /// These bins, in this order. Unlike a matrix, it keeps an infinity from spoiling other bins.
    Select(Vec<usize>),
    /// Negates the imaginary parts from this bin on.
    Conjugate(usize),
    /// `(x - mean) / std`, with one pair for each bin.
    Normalize(Vec<(f32, f32)>),
    /// `x[t] - coefficient * x[t - 1]`. The first row gets `initial` added, or else `2 x[0] - x[1]`, as in librosa.
    Preemphasis {
        coefficient: f32,
        initial: Option<f32>,
    },
    Deltas(Deltas),
    Pcen(Pcen),
    SlidingCmn(SlidingCmn),
    Resample(Resample),
    Clip(ClipStage),
    Reframe(Reframe),
    /// Resampling with any windowed sinc: one stage of another library's resampler.
    Interpolate(Sinc),
    Branches(Branches),
    /// One row for the whole clip.
    Summary(Summary),
    ComplexMatrix(ComplexMatrix),
    /// The integer front end of TFLite Micro, up to its logarithm.
    Micro(MicroOptions),
    Music(Music),
    Tuned(Tuned),
}

impl Stage {
    /// Whether nothing can come out before the signal has ended.
    pub(crate) fn needs_whole_clip(&self) -> bool {
        match self {
            Self::Clip(_) | Self::Summary(_) | Self::Tuned(_) => true,
            Self::Branches(branches) => branches.need_whole_clip(),
            Self::Reframe(reframe) => reframe.framing.padding == Padding::Wrap,
            Self::Stft(stft) => stft.framing.padding == Padding::Wrap,
            Self::Deltas(deltas) => deltas.padding == Some(Padding::Wrap),
            Self::Music(music) => music.framing().is_some_and(|framing| framing.padding == Padding::Wrap),
            _ => false,
        }
    }

    /// The cargo features that a build needs for it.
    pub(crate) fn cargo_features(&self) -> Vec<&'static str> {
        match self {
            Self::Music(_) | Self::Tuned(_) => vec!["music"],
            Self::Micro(_) => vec!["microfrontend"],
            Self::Branches(branches) => branches.branches.iter().flatten().flat_map(Self::cargo_features).collect(),
            _ => Vec::new(),
        }
    }

    /// The weights of its matrices, zeros included.
    pub(crate) fn weights(&self) -> usize {
        match self {
            Self::Matrix(matrix) | Self::ComplexMatrix(ComplexMatrix { matrix, .. }) => matrix.weights.len(),
            Self::Branches(branches) => branches.branches.iter().flatten().map(Self::weights).sum(),
            Self::Music(Music::Chroma(chroma)) => chroma.weights.iter().map(Vec::len).sum(),
            Self::Tuned(tuned) => tuned.in_tune.iter().map(Self::weights).sum(),
            _ => 0,
        }
    }
}

/// A stage that takes a statistic of the whole clip.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ClipStage {
    /// Raises every value to at least the largest one minus this.
    LimitRange(f32),
    SubtractMax,
    SubtractBinMeans,
    /// Each bin to zero mean and unit deviation.
    Standardize(Deviation),
    /// To the range from 0 to 1, with this added to the span.
    MinMax(f32),
}

/// `sqrt(squares / (rows - ddof) + inner) + outer`
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Deviation {
    pub ddof: f64,
    pub inner: f32,
    pub outer: f32,
}

/// A statistic of each bin over the clip.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Summary {
    Mean,
    Deviation(Deviation),
}

/// Lays the rows of each frame side by side. With frames of one row, it only pads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Reframe {
    pub framing: Framing,
    /// What [`Padding::Zeros`] pads with.
    pub fill: f32,
    /// The end is padded further, to a multiple of so many frames.
    pub multiple_of: usize,
}

/// Complex bins from complex bins.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ComplexMatrix {
    /// From interleaved parts to interleaved parts.
    pub matrix: Matrix,
    /// The centre of each bin that it gives, as a fraction of the sample rate.
    pub centres: Vec<f64>,
}

/// Adds `margin` rows of `fill` at both ends, then fills or cuts the end to a length within the bounds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Resize {
    pub margin: usize,
    pub shortest: usize,
    pub longest: Option<usize>,
    pub fill: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Conditioning {
    pub remove_mean: bool,
    /// Within the frame, whose first sample counts as its own predecessor.
    pub preemphasis: f32,
    pub energy: Option<Energy>,
    /// A signal with fewer samples gives no frames.
    pub skip_below: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Energy {
    /// Measured before pre-emphasis and window, not after.
    pub raw: bool,
    pub floor: f32,
}

/// A derivative along time: a filter, centred on each row, whose taps add up to zero.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Deltas {
    /// An odd number of rows.
    pub width: usize,
    /// With `None`, the window stays inside the signal and the filter changes with the row's place in it.
    pub padding: Option<Padding>,
    /// What [`Padding::Zeros`] pads with.
    pub fill: f32,
    /// Fewer rows are an error, as in the framework.
    pub min_rows: usize,
    /// `[width]` with padding; without, `[width, width]`, a filter for each place.
    pub taps: Vec<f32>,
}

/// Per-channel energy normalisation, with librosa's names.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Pcen {
    pub b: f64,
    pub gain: f32,
    pub bias: f32,
    pub power: f32,
    pub eps: f32,
    pub max_size: usize,
    /// The smoother's first state, for each bin.
    pub initial: Vec<f64>,
}

/// Kaldi's sliding cepstral mean normalisation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SlidingCmn {
    pub window: usize,
    pub min_window: usize,
    pub center: bool,
    pub norm_vars: bool,
}

/// Band-limited interpolation with a windowed sinc. Output `n` lies at input time `n * from / to`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Resample {
    pub from: u32,
    pub to: u32,
    /// The cutoff, as a fraction of the lower Nyquist frequency.
    pub rolloff: f64,
    /// Zero crossings on each side.
    pub crossings: usize,
    /// The Kaiser window's beta, or `None` for a Hann window.
    pub beta: Option<f64>,
    /// Round times and the length in `f32`, as torchaudio does.
    pub single_precision: bool,
}

/// A [`Resample`] with more freedom. The fields that both have mean the same.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sinc {
    pub from: u64,
    pub to: u64,
    pub rolloff: f64,
    pub crossings: f64,
    pub beta: Option<f64>,
    pub single_precision: bool,
    pub gain: f64,
    /// What each whole sample between an input and the output counts for: below 1 where resampy rounds its stride.
    pub stride: f64,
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
    /// This value where there is exactly zero.
    InPlaceOfZero(f32),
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
    /// As `Reflect`, but librosa mirrors the end within the frames that overhang it, which shows at long hops.
    ReflectLastFrames,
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
