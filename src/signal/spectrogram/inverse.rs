//! From a complex spectrogram back to samples.

use std::sync::Arc;

use crate::{
    error::{Result, ensure, invalid},
    limits,
    signal::{
        dsp::{
            Stage,
            inverse_stft::{Overlap, Sums, Synthesis},
        },
        fft::Bins,
        recipe::Recipe,
    },
};

/// The inverse of a recipe that is one complex STFT, as that call's framework computes it. Cheap to clone and share.
///
/// | The recipe's call | equals |
/// |---|---|
/// | `librosa.stft` | `librosa.istft` |
/// | `torchaudio.transforms.Spectrogram` with no `power` | `torch.istft` |
/// | `tf.signal.stft` | `tf.signal.inverse_stft` with `inverse_stft_window_fn` |
///
/// ```
/// use melwright::{InverseStft, Recipe, Spectrogram, calls::librosa};
///
/// let recipe = Recipe::builder(16_000).then(librosa::Stft::new().n_fft(512)).build()?;
/// let samples: Vec<f32> = (0..4000).map(|at| (at as f32 * 0.1).sin()).collect();
/// let spectrum = Spectrogram::new(&recipe)?.compute(&samples)?;
/// let restored = InverseStft::new(&recipe)?.compute(spectrum.values(), Some(samples.len()))?;
/// assert!(restored.iter().zip(&samples).all(|(a, b)| (a - b).abs() < 1e-5));
/// # Ok::<(), melwright::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct InverseStft {
    synthesis: Arc<Synthesis>,
    values_per_frame: usize,
}

impl InverseStft {
    /// The inverse that restores the signal.
    pub fn new(recipe: &Recipe) -> Result<Self> {
        let is_tensorflow = recipe.written().steps.iter().any(|step| step.call.name.starts_with("tf."));
        Self::with_overlap(recipe, if is_tensorflow { Overlap::Steady } else { Overlap::Measured })
    }

    /// Plain overlap-add under the forward window, which scales the signal by the windows' overlap. It is
    /// `tf.signal.inverse_stft` given the forward `window_fn`, as it is by default.
    pub fn unnormalized(recipe: &Recipe) -> Result<Self> {
        Self::with_overlap(recipe, Overlap::Ignored)
    }

    fn with_overlap(recipe: &Recipe, overlap: Overlap) -> Result<Self> {
        let [Stage::Stft(stft)] = &recipe.lowered().stages[..] else {
            return Err(invalid!("only a recipe of one complex, one-sided STFT with no \"pad\" has an inverse"));
        };
        let synthesis = Arc::new(Synthesis::new(stft, overlap)?);
        Ok(Self { synthesis, values_per_frame: Bins::Complex.values(stft.fft_length) })
    }

    /// The `f32` values in a frame: a real and an imaginary part for each bin.
    pub fn values_per_frame(&self) -> usize {
        self.values_per_frame
    }

    /// The samples of whole frames. With a `length`, they are cut or padded with zeros to it.
    pub fn compute(&self, frames: &[f32], length: Option<usize>) -> Result<Vec<f32>> {
        let (mut stream, mut samples) = (self.stream(), Vec::new());
        let early = stream.samples_for_push(frames.len() / self.values_per_frame);
        limits::resize(&mut samples, early)?;
        stream.push(frames, &mut samples)?;
        limits::resize(&mut samples, early.saturating_add(stream.samples_for_finish(length)))?;
        stream.finish(length, &mut samples[early..])?;
        samples.truncate(length.unwrap_or(usize::MAX));
        Ok(samples)
    }

    /// Opens a stream, which gives the bits of [`compute`](Self::compute) however the frames are cut into chunks.
    pub fn stream(&self) -> InverseStftStream {
        InverseStftStream { sums: self.synthesis.sums(), inverse: self.clone() }
    }
}

/// Samples of frames that arrive one after another, from [`InverseStft::stream`]. It does not allocate or lock.
#[derive(Debug)]
pub struct InverseStftStream {
    inverse: InverseStft,
    sums: Sums,
}

fn measure(out: &mut [f32], needed: usize) -> Result<&mut [f32]> {
    let given = out.len();
    out.get_mut(..needed).ok_or_else(|| invalid!("the output holds {given} samples, but {needed} are needed"))
}

impl InverseStftStream {
    /// Takes whole frames, writes the samples that they settle to the start of `out`, and returns how many.
    /// If `out` is too short, it fails and takes nothing.
    pub fn push(&mut self, frames: &[f32], out: &mut [f32]) -> Result<usize> {
        let width = self.inverse.values_per_frame;
        ensure!(frames.len().is_multiple_of(width), "{} values are no whole frames of {width}", frames.len());
        let count = self.samples_for_push(frames.len() / width);
        let mut out = measure(out, count)?;
        frames.chunks_exact(width).for_each(|frame| self.inverse.synthesis.add(frame, &mut self.sums, &mut out));
        Ok(count)
    }

    /// Ends the signal, writes its last samples, returns how many, and starts afresh. With a `length`, it writes what
    /// is missing to that total.
    pub fn finish(&mut self, length: Option<usize>, out: &mut [f32]) -> Result<usize> {
        let count = self.samples_for_finish(length);
        self.inverse.synthesis.flush(&mut self.sums, measure(out, count)?);
        self.reset();
        Ok(count)
    }

    /// Forgets everything that was pushed.
    pub fn reset(&mut self) {
        self.inverse.synthesis.restart(&mut self.sums);
    }

    /// Exactly how many samples pushing so many frames would give now.
    pub fn samples_for_push(&self, frames: usize) -> usize {
        usize::try_from(self.inverse.synthesis.samples_of_push(frames, &self.sums)).unwrap_or(usize::MAX)
    }

    /// Exactly how many samples finishing would give now.
    pub fn samples_for_finish(&self, length: Option<usize>) -> usize {
        usize::try_from(self.inverse.synthesis.samples_of_finish(length, &self.sums)).unwrap_or(usize::MAX)
    }

    /// Enough samples for any push of at most so many frames, and for finishing at the natural length.
    pub fn max_samples(&self, frames: usize) -> usize {
        frames.saturating_mul(self.inverse.synthesis.hop).max(self.inverse.synthesis.frame_length())
    }
}
