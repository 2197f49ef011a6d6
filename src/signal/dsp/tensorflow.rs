//! TensorFlow's `AudioSpectrogram` and `Mfcc` operators as stages. Recipes and graphs both hold them.

use super::{
    Framing, Map, Matrix, Stage, Stft,
    design::{
        dct::tensorflow_dct,
        mel::{MelScale, triangles},
        window::Taper,
    },
};
use crate::error::{Result, ensure};

pub(crate) fn audio_spectrogram(window_size: usize, stride: usize, magnitude_squared: bool) -> Result<Vec<Stage>> {
    ensure!(window_size >= 2, "window_size must be at least 2, not {window_size}");
    ensure!(stride >= 1, "stride must be at least 1");
    Stft::check_sizes(window_size, stride, window_size)?;
    let (framing, window) = (Framing::unpadded(window_size, stride), Taper::HANN.weights(window_size, true));
    let mut stages =
        vec![Stage::Stft(Stft { framing, window, fft_length: window_size.next_power_of_two() }), Stage::Abs];
    stages.extend(magnitude_squared.then_some(Stage::Map(Map::Square)));
    Ok(stages)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct MfccOptions {
    pub sample_rate: f64,
    pub upper_frequency_limit: f64,
    pub lower_frequency_limit: f64,
    pub filterbank_channel_count: usize,
    pub dct_coefficient_count: usize,
}

/// From a power spectrogram of `input_bins` bins.
pub(crate) fn mfcc(options: &MfccOptions, input_bins: usize) -> Result<Vec<Stage>> {
    let (low, high) = (options.lower_frequency_limit, options.upper_frequency_limit);
    let (bands, coefficients) = (options.filterbank_channel_count, options.dct_coefficient_count);
    ensure!(options.sample_rate > 0.0, "sample_rate must be positive");
    ensure!(input_bins >= 2, "the spectrogram needs at least 2 bins");
    ensure!(0.0 <= low && low < high, "lower_frequency_limit must be from 0 to below upper_frequency_limit");
    ensure!(coefficients <= bands, "dct_coefficient_count {coefficients} is above filterbank_channel_count {bands}");
    Matrix::check_size(input_bins, bands)?;
    let hertz_per_bin = 0.5 * options.sample_rate / (input_bins - 1) as f64;
    // As in HTK, the bin at or just above the lower limit is left out.
    let used = (1.5 + low / hertz_per_bin) as usize..=(high / hertz_per_bin) as usize;
    ensure!(
        *used.end() < input_bins,
        "upper_frequency_limit {high} is above half the sample rate of {}",
        options.sample_rate
    );
    let mel = |hertz: f64| MelScale::Htk.mel(hertz);
    let place = |bin: usize| if used.contains(&bin) { mel(bin as f64 * hertz_per_bin) } else { -1.0 };
    let places: Vec<_> = (0..input_bins).map(place).collect();
    let corners: Vec<_> = MelScale::Htk.corners(low, high, bands).into_iter().map(mel).collect();
    Ok(vec![
        Stage::Map(Map::Sqrt),
        Stage::Matrix(triangles(&places, &corners)?),
        Stage::Map(Map::AtLeast(1e-12)),
        Stage::Map(Map::Ln),
        Stage::Matrix(tensorflow_dct(bands, coefficients)?),
    ])
}
