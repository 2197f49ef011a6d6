//! Samples as the bytes of a string.

use crate::{
    error::{Result, ensure, invalid},
    runtime::graph::{DataType, Inputs, Operator, Prepared, TensorType},
};

/// A vector of this little-endian type. Inputs: a string.
pub(crate) struct DecodeRaw(pub DataType);

impl Operator for DecodeRaw {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (bytes, dtype) = (inputs.of(0, DataType::String)?.len(), self.0);
        ensure!(bytes.is_multiple_of(dtype.size()), "{bytes} bytes are no whole number of {dtype} values");
        Prepared::resizing(vec![TensorType::new(dtype, &[inputs.probe.unwrap_or(0)])?], move |inputs, outputs| {
            outputs.resize(0, dtype, &[bytes / dtype.size()]).map(|to| to.copy_from_slice(inputs.bytes(0)))
        })
    }
}

/// A 16-bit WAV file. Inputs: `[samples, channels]`, the sample rate.
pub(crate) struct EncodeWav;

impl Operator for EncodeWav {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let input = inputs.f32(0)?;
        let &[_, channels @ 1..=0x7fff] = &input.shape[..] else {
            return Err(invalid!("{input} is not [samples, channels]"));
        };
        ensure!(inputs.integer(1)?.len() == 1, "the sample rate must be one number");
        let (channels, size) = (channels as u32, 2 * input.len() as u32);
        Prepared::new(TensorType::new(DataType::String, &[44 + size as usize])?, move |inputs, outputs| {
            let rate = u32::try_from(inputs.element::<i64>(1, 0)).ok().filter(|&rate| rate > 0);
            let rate = rate.ok_or_else(|| invalid!("the sample rate must be positive"))?;
            let [riff, wave, format, data] = [b"RIFF", b"WAVE", b"fmt ", b"data"].map(|tag| u32::from_le_bytes(*tag));
            let (frame, pcm) = (2 * channels, 1 | channels << 16);
            let words =
                [riff, 36 + size, wave, format, 16, pcm, rate, rate.wrapping_mul(frame), frame | 16 << 16, data, size];
            let (header, samples) = outputs.bytes(0).split_at_mut(44);
            header.copy_from_slice(words.map(u32::to_le_bytes).as_flattened());
            for (slot, sample) in samples.as_chunks_mut().0.iter_mut().zip(inputs.get::<f32>(0)) {
                *slot = ((sample * 32768.0).round() as i16).to_le_bytes();
            }
            Ok(())
        })
    }
}
