//! Hugging Face transformers 5.27.

mod padding;

use padding::Lengths;
pub use padding::{Padding, PaddingStrategy};

use super::{kaldi, librosa::fft_frequencies, torchaudio::PadMode};
use crate::{
    error::{Result, ensure},
    limits,
    signal::{
        dsp::{
            self, ClipStage, Conditioning, Deviation, Framing, Map, Reframe, Resize, Stage, Stft,
            design::{
                mel::{MelScale, equalize_areas, triangles},
                window::{Taper, centred, povey},
            },
        },
        recipe::{Lowering, calls, lowering::size, slips::Slips},
    },
};

calls! {
    /// `padding`, `truncation` and `max_length` are the arguments of calling the extractor.
    WhisperFeatureExtractor = "transformers.WhisperFeatureExtractor" {
        optional {
            feature_size: usize = 80 => Slips::Numbers(&[128.0]),
            sampling_rate: u32 = 16000,
            hop_length: usize = 160,
            chunk_length: usize = 30,
            n_fft: usize = 400,
            padding_value: f32 = 0.0,
            padding: Padding = Padding::MaxLength => Slips::Any,
            truncation: bool = true => Slips::Any,
        }
        nullable { max_length: usize = None, }
        restricted {
            "dither": [0] "dither is random noise, so no run can equal another",
            "do_normalize": [false, null] "put \"standardize\" first instead",
            "pad_to_multiple_of": [null] "put \"pad_or_trim\" first instead",
            "padding_side": ["right"] "put \"pad\" before it instead",
            "return_attention_mask": [] "",
        }
    }
    /// The Audio Spectrogram Transformer's, as it is where torchaudio is installed.
    AstFeatureExtractor = "transformers.ASTFeatureExtractor" {
        optional {
            sampling_rate: u32 = 16000 => Slips::SampleRate,
            num_mel_bins: usize = 128,
            max_length: usize = 1024 => Slips::Numbers(&[128.0, 512.0]),
            do_normalize: bool = true => Slips::Any,
            mean: f32 = -4.2677393,
            std: f32 = 4.5689974,
        }
        restricted {
            "feature_size": [] "",
            "padding_value": [] "",
            "padding_side": [] "",
            "return_attention_mask": [] "",
        }
    }
    /// It gives samples. `padding`, `truncation`, `max_length` and `pad_to_multiple_of` are the arguments of calling it.
    Wav2Vec2FeatureExtractor = "transformers.Wav2Vec2FeatureExtractor" {
        optional {
            sampling_rate: u32 = 16000,
            padding_value: f32 = 0.0,
            do_normalize: bool = true => Slips::Any,
            return_attention_mask: bool = false => Slips::Any,
            padding: PaddingStrategy = PaddingStrategy::DoNotPad => Slips::Any,
            truncation: bool = false => Slips::Any,
        }
        nullable {
            max_length: usize = None,
            pad_to_multiple_of: usize = None,
        }
        restricted {
            "feature_size": [1] "the audio is mono",
            "padding_side": ["right"] "put \"pad\" before it instead",
        }
    }
    /// The arguments from `do_normalize_per_mel_bins` on are those of calling it, and count frames before `stride`.
    SeamlessM4tFeatureExtractor = "transformers.SeamlessM4TFeatureExtractor" {
        optional {
            feature_size: usize = 80,
            sampling_rate: u32 = 16000 => Slips::SampleRate,
            num_mel_bins: usize = 80,
            padding_value: f32 = 0.0 => Slips::Numbers(&[1.0]),
            stride: usize = 2 => Slips::Numbers(&[1.0]),
            do_normalize_per_mel_bins: bool = true => Slips::Any,
            padding: PaddingStrategy = PaddingStrategy::Longest => Slips::Any,
            truncation: bool = false => Slips::Any,
        }
        nullable {
            max_length: usize = None,
            pad_to_multiple_of: usize = Some(2),
        }
        restricted {
            "padding_side": ["right"] "put \"pad\" before it instead",
            "return_attention_mask": [] "",
        }
    }
    /// NeMo's log-mel, normalised over the clip. `padding` and `max_length` are the arguments of calling it.
    ParakeetFeatureExtractor = "transformers.ParakeetFeatureExtractor" {
        optional {
            feature_size: usize = 80 => Slips::Numbers(&[128.0]),
            sampling_rate: u32 = 16000 => Slips::SampleRate,
            hop_length: usize = 160,
            n_fft: usize = 512 => Slips::Numbers(&[400.0]),
            win_length: usize = 400 => Slips::Numbers(&[320.0, 512.0]),
            padding_value: f32 = 0.0,
            padding: PaddingStrategy = PaddingStrategy::Longest => Slips::Any,
        }
        nullable {
            preemphasis: f32 = Some(0.97) => Slips::Any,
            max_length: usize = None,
        }
        restricted {
            "truncation": [false] "it would take its statistics over the uncut length; put \"pad_or_trim\" first instead",
            "pad_to_multiple_of": [null] "give \"max_length\" instead",
            "padding_side": ["right"] "put \"pad\" before it instead",
            "do_normalize": [] "",
            "return_attention_mask": [] "",
        }
    }
}

/// Slaney's bands from 0 to `highest` hertz.
fn lower_slaney_bands(lowering: &mut Lowering, feature_size: usize, hertz: &[f64], highest: f64) -> Result<()> {
    let corners = MelScale::Slaney.corners(0.0, highest, size("feature_size", feature_size, limits::BANDS)?);
    let mut bank = triangles(hertz, &corners)?;
    equalize_areas(&mut bank, &corners);
    lowering.matrix(bank)
}

/// Each bin to zero mean and unit deviation. Where the extractor would divide 0 by 0, the audio is too short.
fn lower_standardizing(lowering: &mut Lowering, deviation: Deviation, advice: &'static str) -> Result<()> {
    if deviation.ddof > 0.0 {
        lowering.push(Stage::Reframe(Reframe::requiring(deviation.ddof as usize + 1)))?;
    }
    lowering.push_advising(Stage::Clip(ClipStage::Standardize(deviation)), advice)
}

impl WhisperFeatureExtractor {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        lowering.shape.need_samples()?;
        let (length, hop) =
            (size("n_fft", self.n_fft, limits::FFT_LENGTH)?, size("hop_length", self.hop_length, limits::HOP)?);
        let rate = size("sampling_rate", self.sampling_rate as usize, limits::SAMPLE_RATE)?;
        let chunk = self.max_length.unwrap_or(self.chunk_length.saturating_mul(rate));
        let chunk = size("chunk_length in samples", chunk, limits::PADDED_LENGTH)?;
        let shortest = if self.padding == Padding::MaxLength { chunk } else { 0 };
        let longest = self.truncation.then_some(chunk);
        lowering.push(Stage::Resize(Resize { margin: 0, shortest, longest, fill: self.padding_value }))?;

        // Whisper drops the last frame.
        let centred = PadMode::Reflect.framing(length, hop);
        let framing = Framing { after: centred.after - hop as isize, ..centred };
        lowering.push(Stage::Stft(Stft { framing, window: Taper::HANN.weights(length, true), fft_length: length }))?;
        lowering.magnitude(2.0)?;

        // It spreads the bins up to half the rate, even where an odd length has none there.
        let bins = lowering.shape.bins;
        let hertz: Vec<_> = (0..bins).map(|bin| (rate / 2) as f64 * bin as f64 / (bins - 1).max(1) as f64).collect();
        lower_slaney_bands(lowering, self.feature_size, &hertz, 8000.0)?;
        // Whisper limits the range to 8 and then takes (x + 4) / 4. In this order, that joins the logarithm's pass.
        lowering.log10(1e-10, 0.25)?;
        lowering.map(Map::Offset(1.0))?;
        lowering.push_advising(Stage::Clip(ClipStage::LimitRange(2.0)), "compute each stretch as a clip")
    }
}

impl AstFeatureExtractor {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        let rate = size("sampling_rate", self.sampling_rate as usize, limits::SAMPLE_RATE)?;
        let fbank = kaldi::Fbank::new().sample_frequency(rate as f64).window_type(kaldi::Window::Hanning);
        fbank.num_mel_bins(self.num_mel_bins).lower(lowering)?;
        lowering.push(Stage::PadOrTrim(size("max_length", self.max_length, limits::PADDED_LENGTH)?))?;
        if !self.do_normalize {
            return Ok(());
        }
        ensure!(self.std != 0.0, "std must not be 0");
        lowering.push(Stage::Normalize(vec![(self.mean, 2.0 * self.std); self.num_mel_bins]))
    }
}

impl Wav2Vec2FeatureExtractor {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        lowering.shape.need_samples()?;
        size("sampling_rate", self.sampling_rate as usize, limits::SAMPLE_RATE)?;
        let Self { padding, truncation, max_length, pad_to_multiple_of, padding_value, .. } = *self;
        let lengths = Lengths { padding, truncation, max_length, pad_to_multiple_of, padding_value };
        lengths.truncate(lowering)?;
        // Without a mask, it cannot tell the padding from the audio.
        if !self.return_attention_mask {
            lengths.pad(lowering)?;
        }
        if self.do_normalize {
            let deviation = Deviation { ddof: 0.0, inner: 1e-7, outer: 0.0 };
            lower_standardizing(lowering, deviation, "compute each stretch as a clip")?;
        }
        if self.return_attention_mask { lengths.pad(lowering) } else { Ok(()) }
    }
}

impl SeamlessM4tFeatureExtractor {
    /// In samples, at any rate.
    const FRAME: usize = 400;
    const HOP: usize = 160;
    const FFT_LENGTH: usize = 512;
    const LOWEST_HERTZ: f64 = 20.0;

    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        ensure!(self.feature_size > 1, "feature_size must be above 1, or the extractor pads the bins too");
        self.lower_bands(lowering)?;
        if self.do_normalize_per_mel_bins {
            let deviation = Deviation { ddof: 1.0, inner: 1e-7, outer: 0.0 };
            lower_standardizing(lowering, deviation, "compute each stretch as a clip")?;
        }
        let Self { padding, truncation, max_length, pad_to_multiple_of, padding_value, .. } = *self;
        let lengths = Lengths { padding, truncation, max_length, pad_to_multiple_of, padding_value };
        lengths.truncate(lowering)?;
        lengths.pad(lowering)?;
        let stride = size("stride", self.stride, limits::DELTA_WIDTH)?;
        lowering.push(Stage::Reframe(Reframe::stacking(Framing::unpadded(stride, stride))))
    }

    /// Kaldi's filter bank, but with the sizes above, and weights in double precision.
    fn lower_bands(&self, lowering: &mut Lowering) -> Result<()> {
        let rate = size("sampling_rate", self.sampling_rate as usize, limits::SAMPLE_RATE)?;
        let highest = (rate / 2) as f64;
        ensure!(highest > Self::LOWEST_HERTZ, "sampling_rate {rate} leaves no room for the bands");
        let framing = Framing { min_samples: Self::FRAME - Self::HOP, ..Framing::unpadded(Self::FRAME, Self::HOP) };
        let stft = Stft { framing, window: povey(Self::FRAME), fft_length: Self::FFT_LENGTH };
        lowering.map(Map::Scale(32768.0))?;
        let conditioning = Conditioning { remove_mean: true, preemphasis: 0.97, energy: None, skip_below: 0 };
        lowering.push(Stage::ConditionedStft(stft, conditioning))?;
        lowering.magnitude(2.0)?;
        let (mel, hertz_per_bin) = (|hertz| MelScale::Htk.mel(hertz), rate as f64 / Self::FFT_LENGTH as f64);
        let places: Vec<_> = (0..lowering.shape.bins).map(|bin| mel(bin as f64 * hertz_per_bin)).collect();
        let bands = size("num_mel_bins", self.num_mel_bins, limits::BANDS)?;
        let corners: Vec<_> = MelScale::Htk.corners(Self::LOWEST_HERTZ, highest, bands).into_iter().map(mel).collect();
        lowering.matrix(triangles(&places, &corners)?)?;
        lowering.map(Map::AtLeast(f32::EPSILON))?;
        lowering.map(Map::Ln)
    }
}

impl ParakeetFeatureExtractor {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        lowering.shape.need_samples()?;
        let rate = size("sampling_rate", self.sampling_rate as usize, limits::SAMPLE_RATE)?;
        let length = size("n_fft", self.n_fft, limits::FFT_LENGTH)?;
        let hop = size("hop_length", self.hop_length, limits::HOP)?;
        let window_length = size("win_length", self.win_length, limits::FFT_LENGTH)?;
        ensure!(window_length <= length, "win_length {window_length} is above n_fft {length}");
        if let Some(coefficient) = self.preemphasis {
            lowering.push(Stage::Preemphasis { coefficient, initial: Some(0.0) })?;
        }
        // The extractor masks its last frame, and all of the padding: they are zeros, and count in no statistic.
        let all = Framing::centred(length, hop, dsp::Padding::Zeros);
        let framing = Framing { after: all.after - hop as isize, ..all };
        let window = centred(&Taper::HANN.weights(window_length, false), length);
        lowering.push(Stage::Stft(Stft { framing, window, fft_length: length }))?;
        lowering.magnitude(2.0)?;
        lower_slaney_bands(lowering, self.feature_size, &fft_frequencies(rate as f64, length), rate as f64 / 2.0)?;
        lowering.map(Map::Offset(f32::EPSILON / 2.0))?;
        lowering.map(Map::Ln)?;
        let deviation = Deviation { ddof: 1.0, inner: 0.0, outer: 1e-5 };
        lower_standardizing(lowering, deviation, "compute each stretch as a clip")?;
        lowering.push(Stage::Reframe(Reframe::padding(0, 1, dsp::Padding::Zeros)))?;
        let Some(samples) = self.padding.padded_length(self.max_length)? else { return Ok(()) };
        let pads_with_zeros = self.padding_value == 0.0 || self.preemphasis.is_some();
        ensure!(pads_with_zeros, "padding_value must be 0 where there is no preemphasis");
        let frames = 1 + samples.saturating_sub(length % 2) / hop;
        lowering.push(Stage::Resize(Resize { margin: 0, shortest: frames, longest: None, fill: 0.0 }))
    }
}
