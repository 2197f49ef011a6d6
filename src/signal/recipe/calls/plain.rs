//! Steps that training code writes as plain array arithmetic.

use serde_json::Value;

use crate::{
    error::{Result, ensure},
    limits,
    signal::{
        dsp::{Branches, ClipStage, Deviation, Map, Matrix, Padding, Reframe, Stage, Summary},
        recipe::{Argument, Lowering, Step, calls, choices, lowering::size, slips::Slips},
    },
};

calls! {
    /// The magnitude of complex values, or the absolute value of real ones.
    Abs = "abs" {}
    /// `x * x`
    Square = "square" {}
    /// The real part.
    Real = "real" {}
    /// `x ** exponent`
    Power = "power" {
        required { exponent: f32 => Slips::Numbers(&[0.3, 0.5, 1.0, 2.0]), }
    }
    /// `x * factor`. As a first step with 32768, it gives the int16 scale that Kaldi expects.
    Scale = "scale" {
        required { factor: f32 => Slips::Numbers(&[32768.0, 32767.0, 2147483648.0]), }
    }
    /// `x + value`
    Offset = "offset" {
        required { value: f32 => Slips::GUARDS, }
    }
    /// The natural logarithm of `max(x, floor) + offset`.
    Log = "log" {
        optional {
            offset: f32 = 0.0 => Slips::GUARDS,
            floor: f32 = 0.0 => Slips::GUARDS,
        }
    }
    /// The first `length` samples or frames, with zeros after a shorter input.
    PadOrTrim = "pad_or_trim" {
        required { length: usize, }
    }
    /// Each frame times a matrix of `[bins in, bins out]`.
    FilterBank = "filter_bank" {
        required { weights: Vec<Vec<f32>>, }
    }
    /// The bins `start:stop`, as Python slices them.
    KeepBins = "keep_bins" {
        required { stop: Option<i64>, }
        optional { start: i64 = 0, }
    }
    /// `(x - mean) / std`, with fixed statistics.
    Normalize = "normalize" {
        required {
            mean: PerBin,
            std: PerBin,
        }
    }
    /// Each bin to zero mean and unit deviation over the clip.
    Standardize = "standardize" {
        optional {
            epsilon: f32 = 1e-5 => Slips::GUARDS,
            ddof: usize = 0 => Slips::Numbers(&[1.0]),
        }
    }
    /// The clip's values to the range from 0 to 1.
    MinMax = "min_max" {
        optional { epsilon: f32 = 1e-6 => Slips::GUARDS, }
    }
    /// `numpy.pad` along time, of samples or frames.
    Pad = "pad" {
        optional {
            before: usize = 0,
            after: usize = 0,
            mode: PadMode = PadMode::Constant => Slips::Any,
        }
    }
    /// One frame with each bin's mean over the clip.
    Mean = "mean" {}
    /// One frame with each bin's standard deviation over the clip.
    Std = "std" {
        optional { ddof: usize = 0 => Slips::Numbers(&[1.0]), }
    }
    /// The bins of several lists of steps, side by side. What they begin with in common is computed once.
    Concatenate = "concatenate" {
        required { branches: Vec<Vec<Step>>, }
    }
}

choices! {
    /// A mode of `numpy.pad`.
    PadMode {
        Constant = "constant",
        Reflect = "reflect",
        Symmetric = "symmetric",
        Edge = "edge",
        LinearRamp = "linear_ramp",
        Wrap = "wrap",
    }
}

impl PadMode {
    pub(super) fn padding(self) -> Padding {
        match self {
            Self::Constant => Padding::Zeros,
            Self::Reflect => Padding::Reflect,
            Self::Symmetric => Padding::Symmetric,
            Self::Edge => Padding::Edge,
            Self::LinearRamp => Padding::Ramp,
            Self::Wrap => Padding::Wrap,
        }
    }
}

/// One number for all bins, or one for each.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum PerBin {
    /// The same for all bins.
    All(f32),
    /// One for each bin.
    Each(Vec<f32>),
}

impl PerBin {
    pub(super) fn spread(&self, name: &str, bins: usize) -> Result<Vec<f32>> {
        let values = match self {
            Self::All(value) => std::slice::from_ref(value),
            Self::Each(values) => values,
        };
        ensure!([1, bins].contains(&values.len()), "{name} has {} numbers, but there are {bins} bins", values.len());
        Ok(values.iter().copied().cycle().take(bins).collect())
    }
}

impl Argument for PerBin {
    fn read(value: &Value) -> Result<Self> {
        if value.is_array() { Vec::read(value).map(Self::Each) } else { f32::read(value).map(Self::All) }
    }

    fn write(&self) -> Value {
        match self {
            Self::All(value) => value.write(),
            Self::Each(values) => values.write(),
        }
    }
}

/// Calls that are one stage, whatever came before.
macro_rules! single_stage {
    ($($type:ident: |$call:pat_param| $stage:expr,)*) => {$(
        impl $type {
            fn lower(&self, lowering: &mut Lowering) -> Result<()> {
                let $call = self;
                lowering.push_advising($stage, "use \"normalize\" with fixed statistics")
            }
        }
    )*};
}

single_stage! {
    Abs: |_| Stage::Abs,
    Square: |_| Stage::Map(Map::Square),
    Real: |_| Stage::Real,
    Power: |call| Stage::Map(Map::Power(call.exponent)),
    Scale: |call| Stage::Map(Map::Scale(call.factor)),
    Offset: |call| Stage::Map(Map::Offset(call.value)),
    PadOrTrim: |call| Stage::PadOrTrim(call.length),
    Standardize: |call| Stage::Clip(ClipStage::Standardize(Deviation {
        ddof: call.ddof as f64,
        inner: 0.0,
        outer: call.epsilon,
    })),
    MinMax: |call| Stage::Clip(ClipStage::MinMax(call.epsilon)),
}

impl Log {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        [Map::AtLeast(self.floor), Map::Offset(self.offset), Map::Ln].into_iter().try_for_each(|map| lowering.map(map))
    }
}

impl FilterBank {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        let outputs = self.weights.first().map_or(0, Vec::len);
        ensure!(self.weights.iter().all(|row| row.len() == outputs), "the rows of weights differ in length");
        lowering.matrix(Matrix::from_fn(self.weights.len(), outputs, |input, output| self.weights[input][output])?)
    }
}

impl KeepBins {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        let bins = lowering.shape.bins as i64;
        let index = |index: i64| (if index < 0 { index + bins } else { index }).clamp(0, bins) as usize;
        lowering.push(Stage::Select((index(self.start)..index(self.stop.unwrap_or(bins))).collect()))
    }
}

impl Normalize {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        let (mean, std) =
            (self.mean.spread("mean", lowering.shape.bins)?, self.std.spread("std", lowering.shape.bins)?);
        ensure!(!std.contains(&0.0), "std must not be 0");
        lowering.push(Stage::Normalize(mean.into_iter().zip(std).collect()))
    }
}

impl Pad {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        if self.before + self.after == 0 {
            return Ok(());
        }
        lowering.push(Stage::Reframe(Reframe::padding(self.before, self.after, self.mode.padding())))
    }
}

const INSTEAD_OF_A_SUMMARY: &str = "leave it out to get each frame";

impl Mean {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        lowering.push_advising(Stage::Summary(Summary::Mean), INSTEAD_OF_A_SUMMARY)
    }
}

impl Std {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        let deviation = Deviation { ddof: self.ddof as f64, ..Deviation::default() };
        lowering.push_advising(Stage::Summary(Summary::Deviation(deviation)), INSTEAD_OF_A_SUMMARY)
    }
}

impl Concatenate {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        size("the number of branches", self.branches.len(), limits::RECIPE_STEPS)?;
        let mut branches = Vec::new();
        for (index, steps) in self.branches.iter().enumerate() {
            let stages = lowering.branch(|lowering| lowering.steps(steps));
            branches.push(stages.map_err(|error| error.within(format_args!("branch {}", index + 1)))?);
        }
        let advice = "put what cuts a branch short before it or after it";
        Branches::shared(branches, lowering.shape)?.into_iter().try_for_each(|stage| lowering.place(stage, advice))
    }
}
