//! What a row holds after each stage, and which stages may follow it.

use super::{Map, Matrix, Reframe, Stage, Stft, Summary};
use crate::{
    error::{Result, ensure, unsupported},
    limits,
};

/// What the values of [`Features`](crate::Features) are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FeatureKind {
    /// One value for each bin.
    Real,
    /// Two values for each bin: the real part, then the imaginary part.
    Complex,
    /// The recipe makes no frames, so each "frame" is one sample.
    Samples,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Shape {
    pub kind: FeatureKind,
    pub bins: usize,
}

impl Shape {
    pub(crate) const SAMPLES: Self = Self { kind: FeatureKind::Samples, bins: 1 };

    pub(crate) fn real(bins: usize) -> Self {
        Self { kind: FeatureKind::Real, bins }
    }

    pub(crate) fn is_complex(self) -> bool {
        self.kind == FeatureKind::Complex
    }

    /// The values in a row.
    pub(crate) fn width(self) -> usize {
        self.bins * if self.is_complex() { 2 } else { 1 }
    }

    pub(crate) fn need_samples(self) -> Result<()> {
        ensure!(self.kind == FeatureKind::Samples, "it takes samples, but an earlier step has made frames of them");
        Ok(())
    }

    pub(crate) fn need_frames(self) -> Result<()> {
        ensure!(self.kind != FeatureKind::Samples, "it takes frames, so an STFT must come before it");
        Ok(())
    }

    /// The shape after `stage`, or why the stage cannot run here.
    pub(crate) fn after(self, stage: &Stage) -> Result<Self> {
        let with_bins = |bins: usize| {
            self.need_frames()?;
            ensure!(bins > 0, "no bins would be left");
            Ok(Self { bins, ..self })
        };
        match stage {
            Stage::Stft(stft) | Stage::ConditionedStft(stft, _) => {
                self.need_samples()?;
                stft.check()?;
                Ok(Self { kind: FeatureKind::Complex, bins: stft.fft_length / 2 + 1 })
            }
            Stage::Abs | Stage::Real if self.is_complex() => Ok(Self::real(self.bins)),
            Stage::Matrix(Matrix { inputs, outputs, weights }) => {
                let shape = with_bins(*outputs)?;
                ensure!(*inputs == self.bins, "its matrix takes {inputs} bins, but the frames have {}", self.bins);
                ensure!(inputs.checked_mul(*outputs) == Some(weights.len()), "its matrix is not rectangular");
                Ok(shape)
            }
            Stage::Select(bins) => with_bins(bins.len()),
            Stage::AppendEnergy => with_bins(self.bins + 1),
            Stage::PadOrTrim(rows) => self.padded(*rows),
            Stage::Resize(resize) => self.padded(resize.shortest.max(resize.margin).max(resize.longest.unwrap_or(0))),
            Stage::Map(Map::Scale(_)) | Stage::Conjugate(_) | Stage::Summary(Summary::Mean) => Ok(self),
            Stage::Reframe(Reframe { framing, multiple_of, .. }) => {
                self.padded(framing.before.max(framing.after).unsigned_abs().max(*multiple_of).max(framing.length))?;
                if framing.length == 1 { Ok(self) } else { with_bins(self.bins * framing.length) }
            }
            Stage::Branches(branches) => branches.shape(self),
            Stage::ComplexMatrix(complex) => with_bins(complex.centres.len()),
            Stage::Tuned(tuned) => self.after_all(&tuned.in_tune),
            _ if self.is_complex() => {
                Err(unsupported!("it cannot run on complex values; put an \"abs\" or \"real\" step before it"))
            }
            Stage::Resample(_) | Stage::Interpolate(_) => self.need_samples().map(|()| self),
            Stage::Micro(options) => self.need_samples().map(|()| Self::real(options.num_channels)),
            Stage::Music(music) => music.shape(self),
            _ => Ok(self),
        }
    }

    pub(crate) fn after_all(self, stages: &[Stage]) -> Result<Self> {
        stages.iter().try_fold(self, Self::after)
    }

    fn padded(self, rows: usize) -> Result<Self> {
        limits::check("the padded length in values", rows.saturating_mul(self.width()), limits::PADDED_LENGTH)?;
        Ok(self)
    }
}

impl Stft {
    /// Refuses sizes before anything is allocated for them.
    pub(crate) fn check_sizes(frame_length: usize, hop: usize, fft_length: usize) -> Result<()> {
        for (what, value, limit) in [
            ("the frame length", frame_length, limits::FFT_LENGTH),
            ("the hop", hop, limits::HOP),
            ("the FFT length", fft_length, limits::FFT_LENGTH),
        ] {
            ensure!(value > 0, "{what} must be at least 1 sample");
            limits::check(what, value, limit)?;
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        let framing = &self.framing;
        Self::check_sizes(framing.length, framing.hop, self.fft_length)?;
        ensure!(self.window.len() == framing.length, "the window does not have the frame's length");
        limits::check("the padding", framing.before.unsigned_abs().max(framing.after.unsigned_abs()), 2 * limits::HOP)
    }
}
