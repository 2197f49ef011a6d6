//! Operators that read audio or run on the native front end.

use super::cache::Cache;
use crate::{
    error::{Result, ensure, invalid},
    runtime::graph::{DataType, Inputs, Operator, Prepared, TensorType},
    signal::{
        Plan, Wav,
        tensorflow::{self, MfccOptions},
    },
};

/// Gives `[samples, channels]` and the sample rate. It keeps the first channels and repeats the last, and never mixes.
///
/// Inputs: a WAV file, or floats: the sample rate, then mono samples.
#[derive(Clone, Copy)]
pub(crate) struct DecodeWav {
    pub channels: Option<usize>,
    /// Longer audio is cut, and shorter audio gets zeros after it.
    pub samples: Option<usize>,
}

impl Operator for DecodeWav {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (Self { channels, samples }, decoded) = (*self, inputs.ty(0)?.dtype == DataType::F32);
        if !decoded {
            inputs.of(0, DataType::String)?;
        }
        let likely = TensorType::new(DataType::F32, &[samples.or(inputs.probe).unwrap_or(0), channels.unwrap_or(1)])?;
        let mut interleaved = Vec::new();
        Prepared::resizing(vec![likely, TensorType::new(DataType::I32, &[])?], move |inputs, outputs| {
            let (rate, held, from) = if decoded {
                let (rate, samples) = inputs.get::<f32>(0).split_first().ok_or_else(|| invalid!("it has no input"))?;
                (*rate as i32, 1, samples)
            } else {
                let wav = Wav::parse(inputs.bytes(0))?;
                let len = wav.frames().min(samples.unwrap_or(usize::MAX)) * wav.channels();
                outputs.context.budget.afford(len.saturating_mul(size_of::<f32>()))?;
                interleaved.resize(len, 0.0);
                wav.read_interleaved(&mut interleaved);
                (wav.sample_rate() as i32, wav.channels(), &interleaved[..])
            };
            let (count, wanted) = (samples.unwrap_or(from.len() / held), channels.unwrap_or(held));
            let to = outputs.resize::<f32>(0, DataType::F32, &[count, wanted])?;
            let (to, silence) = to.split_at_mut(count.min(from.len() / held) * wanted);
            if wanted == held {
                to.copy_from_slice(&from[..to.len()]);
            } else {
                to.iter_mut()
                    .enumerate()
                    .for_each(|(at, slot)| *slot = from[at / wanted * held + (at % wanted).min(held - 1)]);
            }
            silence.fill(0.0);
            if outputs.tensors.len() > 1 {
                outputs.resize::<i32>(1, DataType::I32, &[])?[0] = rate;
            }
            Ok(())
        })
    }
}

/// TensorFlow's `AudioSpectrogram`, giving `[channels, frames, bins]`. Inputs: `[samples, channels]`.
///
/// Fused with the [`Mfcc`] after it, it also takes the sample rate.
#[derive(Clone)]
pub(crate) struct AudioSpectrogram {
    pub window: usize,
    pub stride: usize,
    pub squared: bool,
    pub then: Option<MfccOptions>,
    plans: Cache<Option<MfccOptions>, Plan>,
}

impl AudioSpectrogram {
    pub(crate) fn new(window: usize, stride: usize, squared: bool) -> Result<Self> {
        tensorflow::audio_spectrogram(window, stride, squared)?;
        Ok(Self { window, stride, squared, then: None, plans: Cache::default() })
    }

    pub(crate) fn fft_length(&self) -> usize {
        self.window.next_power_of_two()
    }

    /// The values that it gives for a frame.
    pub(crate) fn width(&self) -> usize {
        self.then.map_or(self.fft_length() / 2 + 1, |mfcc| mfcc.dct_coefficient_count)
    }
}

/// The options at the sample rate of input 1.
fn at_rate(options: MfccOptions, inputs: &Inputs) -> Result<MfccOptions> {
    Ok(MfccOptions { sample_rate: inputs.float(1)?, ..options })
}

impl Operator for AudioSpectrogram {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let input = inputs.f32(0)?;
        let &[samples, channels] = &input.shape[..] else { return Err(invalid!("{input} is not [samples, channels]")) };
        let (frames, bins) =
            (samples.checked_sub(self.window).map_or(0, |spare| spare / self.stride + 1), self.fft_length() / 2 + 1);
        let output = input.with_shape(&[channels, frames, self.width()])?;
        if inputs.types_only {
            return Prepared::type_only(output);
        }
        let plan = self.plans.get(self.then.map(|mfcc| at_rate(mfcc, inputs)).transpose()?, |mfcc| {
            let mut stages = tensorflow::audio_spectrogram(self.window, self.stride, self.squared)?;
            if let Some(options) = mfcc {
                stages.extend(tensorflow::mfcc(options, bins)?);
            }
            Plan::new(&stages)
        })?;
        let mut workspace = plan.workspace();
        let prepared = Prepared::new(output, move |inputs, outputs| {
            let (all, (to, one)) = (inputs.get::<f32>(0), outputs.with_scratch::<f32, f32>(0));
            for (channel, to) in to.chunks_exact_mut(frames * plan.bins()).enumerate() {
                one.iter_mut().zip(all[channel..].iter().step_by(channels)).for_each(|(slot, sample)| *slot = *sample);
                plan.run(if channels == 1 { all } else { &*one }, to, &mut workspace)?;
            }
            Ok(())
        });
        Ok(prepared?.scratch::<f32>(if channels == 1 { 0 } else { samples }))
    }
}

/// TensorFlow's `Mfcc`. Inputs: a power spectrogram `[channels, frames, bins]`, the sample rate.
pub(crate) struct Mfcc {
    /// Their sample rate is not used.
    pub options: MfccOptions,
    plans: Cache<(MfccOptions, usize), Plan>,
}

impl Mfcc {
    pub(crate) fn new(options: MfccOptions) -> Self {
        Self { options, plans: Cache::default() }
    }
}

impl Operator for Mfcc {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let input = inputs.f32(0)?;
        ensure!(input.rank() == 3, "{input} is not [channels, frames, bins]");
        let output = input.resized(2, self.options.dct_coefficient_count)?;
        if inputs.types_only {
            return Prepared::type_only(output);
        }
        let key = (at_rate(self.options, inputs)?, input.shape[2]);
        let plan =
            self.plans.get(key, |(options, bins)| Plan::for_frames(*bins, &tensorflow::mfcc(options, *bins)?))?;
        let mut workspace = plan.workspace();
        Prepared::new(output, move |inputs, outputs| {
            plan.run(inputs.get::<f32>(0), outputs.get(0), &mut workspace).map(drop)
        })
    }
}
