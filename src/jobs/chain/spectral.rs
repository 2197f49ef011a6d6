//! A model's output as a change to the spectrum that it took.

use crate::{
    error::{Result, ensure, invalid},
    jobs::settings::{ChainLink, Gives},
    limits,
    signal::{AxisOrder, RealFft, Scratch, Stage, Stft},
};

#[derive(Debug)]
pub(super) struct Spectral {
    gives: Gives,
    order: AxisOrder,
    bins: usize,
    /// Frames at the start of a window that only inform the others.
    context: usize,
    spectrum: Vec<f32>,
    /// For a model that another follows.
    inverse: Option<Inverse>,
}

#[derive(Debug)]
struct Inverse {
    fft: RealFft,
    scratch: Scratch,
    frame_length: usize,
    frames: Vec<f32>,
}

/// The transform whose spectrum a link changes.
pub(in crate::jobs) fn transform_of(link: &ChainLink) -> Result<&Stft> {
    let stages = link.recipe.as_ref().map_or(&[][..], |recipe| &recipe.lowered().stages);
    let [Stage::Stft(stft), rest @ ..] = stages else {
        return Err(invalid!("gives: a spectrum or a mask needs a \"recipe\" that begins with a plain STFT"));
    };
    let is_within_a_frame = |stage: &Stage| {
        use Stage::{Abs, Map, Matrix, Normalize, Real, Select};
        matches!(stage, Map(_) | Abs | Real | Matrix(_) | Select(_) | Normalize(_))
    };
    ensure!(rest.iter().all(is_within_a_frame), "recipe: after its STFT, each step must work on single frames");
    ensure!(stft.framing.length <= stft.fft_length, "recipe: its FFT is shorter than a frame, so it has no inverse");
    Ok(stft)
}

impl Spectral {
    pub fn new(gives: Gives, link: &ChainLink, as_samples: bool) -> Result<Self> {
        let stft = transform_of(link)?;
        ensure!(link.hop == link.window, "hop must equal window, so that each frame of the spectrum is changed once");
        let inverse = as_samples.then(|| RealFft::new(stft.fft_length)).transpose()?.map(|fft| Inverse {
            scratch: fft.scratch(),
            fft,
            frame_length: stft.framing.length,
            frames: Vec::new(),
        });
        let (order, bins) = (link.axis_order.unwrap_or(AxisOrder::FramesFirst), stft.fft_length / 2 + 1);
        Ok(Self { gives, order, bins, context: link.context, spectrum: Vec::new(), inverse })
    }

    fn parts(&self) -> usize {
        if matches!(self.gives, Gives::Spectrum | Gives::ComplexMask) { 2 } else { 1 }
    }

    /// The frames of an output for a window of `taken`: all those, or all but the context.
    pub fn frames_in(&self, shape: &[usize], taken: usize) -> Result<usize> {
        let expected = |frames: usize| match self.order {
            AxisOrder::FramesFirst => [frames, self.bins, self.parts()],
            _ => [self.bins, frames, self.parts()],
        };
        let is_long = |size: &usize| *size != 1;
        let fits =
            |frames: &usize| shape.iter().copied().filter(is_long).eq(expected(*frames).into_iter().filter(is_long));
        [taken, taken - self.context].into_iter().find(fits).ok_or_else(|| {
            let expected = expected(taken);
            invalid!("\"gives\" calls for an output like {expected:?}, not {shape:?}; change it, or \"output\"")
        })
    }

    /// The first `count` frames of `window` after its context, as the output changes them.
    pub fn apply(&mut self, window: &[f32], count: usize, shape: &[usize], output: &[f32]) -> Result<&[f32]> {
        let (bins, parts) = (self.bins, self.parts());
        let taken = window.len() / (2 * bins);
        let given = self.frames_in(shape, taken)?;
        let (frame_step, bin_step) = if self.order == AxisOrder::FramesFirst { (bins, 1) } else { (1, given) };
        limits::resize(&mut self.spectrum, count * 2 * bins)?;
        let before = window[self.context * 2 * bins..].chunks_exact(2 * bins);
        for (frame, (after, before)) in self.spectrum.chunks_exact_mut(2 * bins).zip(before).enumerate() {
            let first = (frame + self.context + given - taken) * frame_step;
            for (bin, (after, before)) in after.as_chunks_mut().0.iter_mut().zip(before.as_chunks().0).enumerate() {
                *after = changed(self.gives, *before, &output[(first + bin * bin_step) * parts..]);
            }
        }
        let Some(Inverse { fft, scratch, frame_length, frames }) = &mut self.inverse else { return Ok(&self.spectrum) };
        limits::resize(frames, count.saturating_mul(*frame_length))?;
        for (frame, spectrum) in frames.chunks_exact_mut(*frame_length).zip(self.spectrum.chunks_exact(2 * bins)) {
            fft.inverse(spectrum, frame, scratch);
        }
        Ok(frames)
    }
}

fn changed(gives: Gives, [real, imaginary]: [f32; 2], output: &[f32]) -> [f32; 2] {
    match gives {
        Gives::Mask => [real * output[0], imaginary * output[0]],
        Gives::ComplexMask => [real * output[0] - imaginary * output[1], real * output[1] + imaginary * output[0]],
        Gives::Magnitude => match real.hypot(imaginary) {
            0.0 => [output[0], 0.0],
            magnitude => [real / magnitude * output[0], imaginary / magnitude * output[0]],
        },
        _ => [output[0], output[1]],
    }
}
