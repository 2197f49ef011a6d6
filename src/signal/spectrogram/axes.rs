//! What a recipe's frames, bins and values mean, for whoever draws them.

use super::Spectrogram;
use crate::signal::dsp::{Framing, Map, Matrix, Stage, design::mel::MelScale, micro::MicroOptions, music::Music};

impl Spectrogram {
    /// The time of a frame's centre in seconds from the first sample, as `librosa.frames_to_time` gives it. It is
    /// `None` for a summary of the whole clip. Of concatenated branches, the first counts.
    ///
    /// Frames that lie in padding can come before 0. For a recipe that makes no frames, it is a sample's time.
    pub fn frame_time(&self, frame: usize) -> Option<f64> {
        let samples = Clock { first: 0.0, period: f64::from(self.recipe().sample_rate()).recip() };
        samples.after(self.stages()).map(|clock| clock.first + frame as f64 * clock.period)
    }

    /// The centre of each bin in hertz, or `None` if the bins are not frequency bands, as after a DCT.
    /// Where the tuning is estimated from the clip, they are those of a tuning of 0.
    pub fn bin_frequencies(&self) -> Option<Vec<f32>> {
        centres(self.stages(), self.recipe().sample_rate() as f32, None).filter(|centres| centres.is_sorted())
    }

    /// What `log10(value)` is multiplied by to give decibels: 20 for magnitudes and 10 for powers. It is `None` for
    /// values that are logarithmic or otherwise compressed already.
    pub fn decibel_factor(&self) -> Option<f32> {
        decibel_factor(self.stages(), None)
    }

    fn stages(&self) -> &[Stage] {
        &self.recipe().lowered().stages
    }
}

/// When rows lie, in seconds.
#[derive(Clone, Copy)]
struct Clock {
    first: f64,
    period: f64,
}

impl Clock {
    fn after(self, stages: &[Stage]) -> Option<Self> {
        stages.iter().try_fold(self, |clock, stage| {
            // A periodic window peaks on the sample after its middle.
            let of_samples =
                |framing: Framing, used: usize| clock.framed(framing, (framing.length.min(used) / 2) as f64);
            Some(match stage {
                Stage::Stft(stft) | Stage::ConditionedStft(stft, _) => of_samples(stft.framing, stft.fft_length),
                Stage::Music(Music::Level(framing, _) | Music::Yin(framing, _)) => of_samples(*framing, usize::MAX),
                Stage::Micro(options) => of_samples(options.framing(), usize::MAX),
                Stage::Reframe(reframe) => clock.framed(reframe.framing, (reframe.framing.length - 1) as f64 / 2.0),
                Stage::Resize(resize) => Self { first: clock.first - resize.margin as f64 * clock.period, ..clock },
                Stage::Branches(branches) => clock.after(branches.branches.first()?)?,
                Stage::Tuned(tuned) => clock.after(&tuned.in_tune)?,
                Stage::Summary(_) => return None,
                _ => Self { period: clock.period / rate_change(stage), ..clock },
            })
        })
    }

    /// `centre` is counted in rows from a frame's first.
    fn framed(self, framing: Framing, centre: f64) -> Self {
        let first = self.first + (centre - framing.before as f64) * self.period;
        Self { first, period: self.period * framing.hop as f64 }
    }
}

/// What a stage multiplies the sample rate by.
fn rate_change(stage: &Stage) -> f64 {
    match stage {
        Stage::Resample(resample) => f64::from(resample.to) / f64::from(resample.from),
        Stage::Interpolate(sinc) => sinc.to as f64 / sinc.from as f64,
        Stage::Branches(branches) => branches.branches.iter().take(1).flatten().map(rate_change).product(),
        _ => 1.0,
    }
}

/// From samples at `rate`, or from bins with the `known` centres.
fn centres(stages: &[Stage], mut rate: f32, mut known: Option<Vec<f32>>) -> Option<Vec<f32>> {
    for stage in stages {
        known = match stage {
            Stage::Stft(stft) | Stage::ConditionedStft(stft, _) => {
                Some((0..=stft.fft_length / 2).map(|bin| bin as f32 * rate / stft.fft_length as f32).collect())
            }
            Stage::Select(bins) => bins.iter().map(|bin| known.as_ref()?.get(*bin).copied()).collect(),
            Stage::Matrix(matrix) => Some(centres_of_mass(matrix, &known?)?),
            Stage::ComplexMatrix(complex) => Some(complex.centres.iter().map(|centre| *centre as f32 * rate).collect()),
            Stage::Micro(options) => Some(micro_centres(options, rate)),
            Stage::Branches(branches) => {
                let each = branches.branches.iter().map(|branch| centres(branch, rate, known.clone()));
                each.collect::<Option<Vec<_>>>().map(|each| each.concat())
            }
            Stage::Tuned(tuned) => centres(&tuned.in_tune, rate, known),
            Stage::Reframe(reframe) if reframe.framing.length > 1 => return None,
            Stage::AppendEnergy | Stage::Music(_) => return None,
            _ => known,
        };
        rate *= rate_change(stage) as f32;
    }
    known
}

/// The options state a rate of their own, which need not be the audio's.
fn micro_centres(options: &MicroOptions, rate: f32) -> Vec<f32> {
    let (low, high) = (options.lower_band_limit.into(), options.upper_band_limit.into());
    let peaks = MelScale::Htk.corners(low, high, options.num_channels).into_iter().skip(1).take(options.num_channels);
    peaks.map(|hertz| hertz as f32 * rate / options.sample_rate as f32).collect()
}

fn decibel_factor(stages: &[Stage], input: Option<f32>) -> Option<f32> {
    stages.iter().fold(input, |factor, stage| match stage {
        Stage::Stft(_) | Stage::ConditionedStft(..) => Some(20.0),
        Stage::Map(Map::Square) => factor.map(|factor| factor / 2.0),
        Stage::Map(Map::Sqrt) => factor.map(|factor| factor * 2.0),
        Stage::Map(Map::Power(exponent)) if *exponent > 0.0 => factor.map(|factor| factor / exponent),
        Stage::Map(Map::Scale(scale)) if *scale > 0.0 => factor,
        Stage::Matrix(matrix) if is_filter_bank(matrix) => factor,
        Stage::Abs | Stage::Select(_) | Stage::Conjugate(_) | Stage::PadOrTrim(_) => factor,
        Stage::ComplexMatrix(_) | Stage::Reframe(_) | Stage::Summary(_) => factor,
        Stage::Tuned(tuned) => decibel_factor(&tuned.in_tune, factor),
        Stage::Branches(branches) => {
            let each = branches.branches.iter().map(|branch| decibel_factor(branch, factor));
            each.reduce(|all, next| all.filter(|_| all == next)).flatten()
        }
        _ => None,
    })
}

fn is_filter_bank(matrix: &Matrix) -> bool {
    matrix.weights.iter().all(|weight| *weight >= 0.0)
}

fn centres_of_mass(matrix: &Matrix, hertz: &[f32]) -> Option<Vec<f32>> {
    let mut previous = 0.0;
    let centre = |band: usize| {
        let weights = matrix.weights[band..].iter().step_by(matrix.outputs).zip(hertz);
        let (mass, moment) =
            weights.fold((0.0, 0.0), |(mass, moment), (weight, hertz)| (mass + weight, moment + weight * hertz));
        // A band too narrow to hold a bin lies where the one before it does.
        if mass > 0.0 {
            previous = (moment / mass * 10.0f32).round() / 10.0;
        }
        previous
    };
    is_filter_bank(matrix).then(|| (0..matrix.outputs).map(centre).collect())
}
