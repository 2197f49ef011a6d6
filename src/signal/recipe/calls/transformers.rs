//! Hugging Face transformers 5.27.

use serde_json::Value;

use super::torchaudio::PadMode;
use crate::{
    error::Result,
    limits,
    signal::{
        dsp::{
            ClipStage, Framing, Map, Resize, Stage, Stft,
            design::{
                mel::{MelScale, equalize_areas, triangles},
                window::Taper,
            },
        },
        recipe::{Argument, Lowering, argument::choose, calls, lowering::size, slips::Slips},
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
            "return_attention_mask": [] "",
        }
    }
}

/// Whether a short clip is padded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Padding {
    /// `"max_length"`: to `chunk_length` seconds.
    MaxLength,
    /// `"do_not_pad"`. For one clip, `"longest"`, `true` and `false` mean the same.
    DoNotPad,
}

impl Argument for Padding {
    fn read(value: &Value) -> Result<Self> {
        let pads = !value.is_boolean() && choose(value, &["max_length", "do_not_pad", "longest"])? == 0;
        Ok(if pads { Self::MaxLength } else { Self::DoNotPad })
    }

    fn write(&self) -> Value {
        Value::from(if *self == Self::MaxLength { "max_length" } else { "do_not_pad" })
    }

    fn choices() -> Vec<Value> {
        vec![Self::MaxLength.write(), Self::DoNotPad.write()]
    }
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

        let bins = lowering.shape.bins;
        let hertz: Vec<_> = (0..bins).map(|bin| (rate / 2) as f64 * bin as f64 / (bins - 1).max(1) as f64).collect();
        let corners = MelScale::Slaney.corners(0.0, 8000.0, size("feature_size", self.feature_size, limits::BANDS)?);
        let mut bank = triangles(&hertz, &corners)?;
        equalize_areas(&mut bank, &corners);
        lowering.matrix(bank)?;
        // Whisper limits the range to 8 and then takes (x + 4) / 4. In this order, that joins the logarithm's pass.
        lowering.log10(1e-10, 0.25)?;
        lowering.map(Map::Offset(1.0))?;
        lowering.push_advising(Stage::Clip(ClipStage::LimitRange(2.0)), "compute each stretch as a clip")
    }
}
