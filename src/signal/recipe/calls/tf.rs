//! TensorFlow 2.22.

use crate::{
    error::{Result, ensure},
    limits,
    signal::{
        dsp::{
            self, Framing, Stage,
            design::{
                dct::tensorflow_dct,
                mel::{single_precision_mel, triangles},
                window::Taper,
            },
            micro::MicroOptions,
            tensorflow,
        },
        recipe::{Lowering, calls, choices, lowering::size, slips::Slips},
    },
};

calls! {
    /// `periodic` is the argument of `window_fn`.
    Stft = "tf.signal.stft" {
        required {
            frame_length: usize,
            frame_step: usize,
        }
        optional {
            periodic: bool = true => Slips::Any,
            pad_end: bool = false => Slips::Any,
        }
        nullable {
            fft_length: usize = None,
            window_fn: Window = Some(Window::Hann) => Slips::Any,
        }
        restricted { "name": [] "", }
    }
    /// Each frame is multiplied by the matrix.
    LinearToMelWeightMatrix = "tf.signal.linear_to_mel_weight_matrix" {
        optional {
            num_mel_bins: usize = 20,
            num_spectrogram_bins: usize = 129,
            sample_rate: f64 = 8000.0 => Slips::SampleRate,
            lower_edge_hertz: f64 = 125.0 => Slips::LowEdge,
            upper_edge_hertz: f64 = 3800.0 => Slips::HighEdge,
        }
        restricted {
            "dtype": ["float32"] "features are float32",
            "name": [] "",
        }
    }
    /// It gives as many coefficients as there are bands.
    MfccsFromLogMelSpectrograms = "tf.signal.mfccs_from_log_mel_spectrograms" {
        restricted { "name": [] "", }
    }
    AudioSpectrogram = "tf.raw_ops.AudioSpectrogram" {
        required {
            window_size: usize,
            stride: usize,
        }
        optional { magnitude_squared: bool = false => Slips::Any, }
        restricted { "name": [] "", }
    }
    Mfcc = "tf.raw_ops.Mfcc" {
        required { sample_rate: u32 => Slips::SampleRate, }
        optional {
            upper_frequency_limit: f32 = 4000.0 => Slips::HighEdge,
            lower_frequency_limit: f32 = 20.0 => Slips::LowEdge,
            filterbank_channel_count: usize = 40,
            dct_coefficient_count: usize = 13,
        }
        restricted { "name": [] "", }
    }
    /// The integer front end of TFLite Micro, bit for bit. Samples are first rounded to 16 bits.
    AudioMicrofrontend = "tf.lite.audio_microfrontend" if "microfrontend" {
        optional {
            sample_rate: u32 = 16000 => Slips::SampleRate,
            window_size: usize = 25 => Slips::Numbers(&[20.0, 30.0, 32.0, 40.0]),
            window_step: usize = 10 => Slips::Numbers(&[20.0]),
            num_channels: usize = 32 => Slips::Numbers(&[40.0]),
            upper_band_limit: f32 = 7500.0 => Slips::HighEdge,
            lower_band_limit: f32 = 125.0 => Slips::LowEdge,
            smoothing_bits: usize = 10,
            even_smoothing: f32 = 0.025,
            odd_smoothing: f32 = 0.06,
            min_signal_remaining: f32 = 0.05 => Slips::Numbers(&[1.0]),
            enable_pcan: bool = true => Slips::Any,
            pcan_strength: f32 = 0.95,
            pcan_offset: f32 = 80.0,
            gain_bits: usize = 21,
            enable_log: bool = true => Slips::Any,
            scale_shift: usize = 6,
            left_context: usize = 0,
            right_context: usize = 0,
            frame_stride: usize = 1,
            zero_padding: bool = false => Slips::Any,
            out_scale: usize = 1,
            out_type: OutType = OutType::Float32 => Slips::Any,
        }
    }
}

choices! {
    /// Whether the division by `out_scale` keeps its fraction. Features are floats either way.
    OutType {
        Float32 = "float32",
        Uint16 = "uint16",
    }
    /// A window function of `tf.signal`.
    Window {
        Hann = "hann_window",
        Hamming = "hamming_window",
        Kaiser = "kaiser_window",
        Vorbis = "vorbis_window",
    }
}

impl Stft {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        let length = size("frame_length", self.frame_length, limits::FFT_LENGTH)?;
        let hop = size("frame_step", self.frame_step, limits::HOP)?;
        let fft_length = size("fft_length", self.fft_length.unwrap_or(length.next_power_of_two()), limits::FFT_LENGTH)?;
        // TensorFlow's windows of odd length are symmetric, whatever `periodic` says.
        let periodic = self.periodic && length.is_multiple_of(2);
        let window = match self.window_fn {
            None => vec![1.0; length],
            Some(Window::Hann) => Taper::HANN.weights(length, periodic),
            Some(Window::Hamming) => Taper::HAMMING.weights(length, periodic),
            Some(_) if !self.periodic => return Err(crate::error::invalid!("this window_fn has no argument periodic")),
            Some(Window::Kaiser) => Taper::Kaiser(12.0).weights(length, false),
            Some(Window::Vorbis) => Taper::Vorbis.weights(length, false),
        };
        let after = if self.pad_end { length as isize - 1 } else { 0 };
        lowering.push(Stage::Stft(dsp::Stft {
            framing: Framing { after, ..Framing::unpadded(length, hop) },
            window,
            fft_length,
        }))
    }
}

/// `tf.linspace`, with its `f32` rounding.
fn linspace(start: f32, stop: f32, count: usize) -> impl Iterator<Item = f32> {
    let step = (stop - start) / (count.max(2) - 1) as f32;
    (0..count).map(move |index| if index > 0 && index + 1 == count { stop } else { start + step * index as f32 })
}

impl LinearToMelWeightMatrix {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        lowering.shape.need_frames()?;
        let (low, high, bins) = (self.lower_edge_hertz, self.upper_edge_hertz, lowering.shape.bins);
        let bands = size("num_mel_bins", self.num_mel_bins, limits::BANDS)?;
        let stated = self.num_spectrogram_bins;
        ensure!(stated == bins, "num_spectrogram_bins is {stated}, but the frames have {bins} bins");
        ensure!(0.0 <= low && low < high, "lower_edge_hertz must be from 0 to below upper_edge_hertz");
        let rate = self.sample_rate;
        ensure!(high <= rate / 2.0, "upper_edge_hertz {high} is above half the sample_rate of {rate}");
        let places: Vec<_> =
            linspace(0.0, rate as f32 / 2.0, bins).map(|hertz| single_precision_mel(hertz).into()).collect();
        let corners = linspace(single_precision_mel(low as f32), single_precision_mel(high as f32), bands + 2);
        lowering.matrix(triangles(&places, &corners.map(f64::from).collect::<Vec<_>>())?)
    }
}

impl MfccsFromLogMelSpectrograms {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        lowering.matrix(tensorflow_dct(lowering.shape.bins, lowering.shape.bins)?)
    }
}

impl AudioSpectrogram {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        lowering.extend(tensorflow::audio_spectrogram(self.window_size, self.stride, self.magnitude_squared)?)
    }
}

impl Mfcc {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        lowering.shape.need_frames()?;
        let options = tensorflow::MfccOptions {
            sample_rate: self.sample_rate.into(),
            upper_frequency_limit: self.upper_frequency_limit.into(),
            lower_frequency_limit: self.lower_frequency_limit.into(),
            filterbank_channel_count: size("filterbank_channel_count", self.filterbank_channel_count, limits::BANDS)?,
            dct_coefficient_count: size("dct_coefficient_count", self.dct_coefficient_count, limits::BANDS)?,
        };
        lowering.extend(tensorflow::mfcc(&options, lowering.shape.bins)?)
    }
}

impl AudioMicrofrontend {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        let (sample_rate, out_float) = (self.sample_rate as usize, self.out_type == OutType::Float32);
        macro_rules! options_with {
            ($($same:ident)*) => { MicroOptions { sample_rate, out_float, $($same: self.$same),* } };
        }
        let options = options_with!(window_size window_step num_channels upper_band_limit lower_band_limit
            smoothing_bits even_smoothing odd_smoothing min_signal_remaining enable_pcan pcan_strength pcan_offset
            gain_bits enable_log scale_shift left_context right_context frame_stride zero_padding out_scale);
        lowering.extend(options.stages()?)
    }
}
