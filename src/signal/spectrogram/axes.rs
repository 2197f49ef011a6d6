//! What a recipe's bins and values mean, for whoever draws them.

use super::Spectrogram;
use crate::signal::dsp::{Map, Matrix, Stage};

impl Spectrogram {
    /// The centre of each bin in hertz, or `None` if the bins are not frequency bands, as after a DCT.
    pub fn bin_frequencies(&self) -> Option<Vec<f32>> {
        let (mut rate, mut centres) = (self.recipe().sample_rate() as f32, None::<Vec<f32>>);
        for stage in &self.recipe().lowered().stages {
            match stage {
                Stage::Resample(resample) => rate *= resample.to as f32 / resample.from as f32,
                Stage::Stft(stft) | Stage::ConditionedStft(stft, _) => {
                    centres =
                        Some((0..=stft.fft_length / 2).map(|bin| bin as f32 * rate / stft.fft_length as f32).collect());
                }
                Stage::Select(bins) => centres = bins.iter().map(|bin| centres.as_ref()?.get(*bin).copied()).collect(),
                Stage::Matrix(matrix) => centres = Some(centres_of_mass(matrix, &centres?)?),
                Stage::AppendEnergy => return None,
                _ => {}
            }
        }
        centres.filter(|centres| centres.is_sorted())
    }

    /// What `log10(value)` is multiplied by to give decibels: 20 for magnitudes and 10 for powers. It is `None` for
    /// values that are logarithmic or otherwise compressed already.
    pub fn decibel_factor(&self) -> Option<f32> {
        let mut factor = None;
        for stage in &self.recipe().lowered().stages {
            factor = match stage {
                Stage::Stft(_) | Stage::ConditionedStft(..) => Some(20.0),
                Stage::Map(Map::Square) => factor.map(|factor| factor / 2.0),
                Stage::Map(Map::Sqrt) => factor.map(|factor| factor * 2.0),
                Stage::Map(Map::Power(exponent)) if *exponent > 0.0 => factor.map(|factor| factor / exponent),
                Stage::Map(Map::Scale(scale)) if *scale > 0.0 => factor,
                Stage::Matrix(matrix) if is_filter_bank(matrix) => factor,
                Stage::Abs | Stage::Select(_) | Stage::Conjugate(_) | Stage::PadOrTrim(_) => factor,
                _ => None,
            };
        }
        factor
    }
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
