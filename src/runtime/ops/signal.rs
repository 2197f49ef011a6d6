//! Operators that read audio or run on the native front end.

use std::sync::Arc;

use super::cache::Cache;
use crate::{
    error::{Result, ensure, invalid},
    runtime::graph::{DataType, Inputs, Operator, Prepared, TensorType, Work, volume},
    signal::{
        Plan, Stage, Wav,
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
}

/// The options at the sample rate of input 1.
fn at_rate(options: MfccOptions, inputs: &Inputs) -> Result<MfccOptions> {
    Ok(MfccOptions { sample_rate: inputs.float(1)?, ..options })
}

/// A probe cannot know a rate that comes from a WAV file, and needs no kernel.
fn awaits_rate(inputs: &Inputs) -> bool {
    inputs.probe.is_some() && inputs.has(1) && inputs.fixed(1).is_none()
}

fn type_only(output: TensorType) -> Result<Prepared> {
    Ok(Prepared { outputs: vec![output], work: Work::Skip, scratch: 0 })
}

impl Operator for AudioSpectrogram {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let input = inputs.f32(0)?;
        let &[samples, channels] = &input.shape[..] else { return Err(invalid!("{input} is not [samples, channels]")) };
        let (frames, bins) =
            (samples.checked_sub(self.window).map_or(0, |spare| spare / self.stride + 1), self.fft_length() / 2 + 1);
        let output =
            input.with_shape(&[channels, frames, self.then.map_or(bins, |mfcc| mfcc.dct_coefficient_count)])?;
        if awaits_rate(inputs) {
            return type_only(output);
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
        if awaits_rate(inputs) {
            return type_only(output);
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

/// Framing, window, FFT and what follows them, in one pass.
///
/// Inputs: the signals, the shape that their frames had in the graph, and the shape of the output.
pub(crate) struct FrontEnd {
    plan: Arc<Plan>,
    cut: FrameCut,
}

/// How frames are cut from signals that lie one after another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FrameCut {
    /// How many first axes of the frames tell the signals apart.
    pub batch_axes: usize,
    /// Where the first frame starts in its signal.
    pub offset: usize,
    pub length: usize,
    pub hop: usize,
}

impl FrameCut {
    /// The number of signals, and of frames in each, in a tensor of frames.
    pub(crate) fn counts(&self, frames: &[usize]) -> Option<(usize, usize)> {
        let (batch, rest) = frames.split_last()?.1.split_at_checked(self.batch_axes)?;
        Some((volume(batch), volume(rest)))
    }
}

impl FrontEnd {
    pub(crate) fn new(cut: FrameCut, stages: &[Stage]) -> Result<Self> {
        Ok(Self { plan: Arc::new(Plan::new(stages)?), cut })
    }
}

impl Operator for FrontEnd {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, plan, FrameCut { offset, length, hop, .. }) = (inputs.f32(0)?, self.plan.clone(), self.cut);
        let dtype = if plan.is_complex() { DataType::Complex64 } else { DataType::F32 };
        let output = TensorType::new(dtype, &inputs.sizes(2)?)?;
        let misfit =
            || invalid!("the fused front end does not fit an input of {input}; load the model with fusing off");
        let (signals, frames) = self.cut.counts(&inputs.sizes(1)?).ok_or_else(misfit)?;
        let (samples, used) =
            (input.len() / signals.max(1), frames.saturating_sub(1).saturating_mul(hop).saturating_add(length));
        if output.len() != volume(&[signals, frames, plan.bins()])
            || (output.len() > 0 && used > samples.saturating_sub(offset))
        {
            return Err(misfit());
        }
        let mut workspace = plan.workspace();
        Prepared::new(output, move |inputs, outputs| {
            let to = outputs.get::<f32>(0);
            let each = to.len() / signals;
            for (from, to) in inputs.get::<f32>(0).chunks_exact(samples).zip(to.chunks_exact_mut(each)) {
                plan.run(&from[offset..][..used], to, &mut workspace)?;
            }
            Ok(())
        })
    }
}

/// An operator whose outputs are needed for their shapes alone, because a [`FrontEnd`] has taken over its work.
pub(crate) struct ShapesOnly(pub Arc<dyn Operator>);

impl Operator for ShapesOnly {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        Ok(Prepared { outputs: self.0.prepare(inputs)?.outputs, work: Work::Skip, scratch: 0 })
    }
}
