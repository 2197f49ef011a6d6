//! Features of audio that arrives in chunks.

use std::sync::Arc;

use crate::{
    error::Result,
    signal::{
        dsp::FeatureKind,
        planning::{Plan, Sample, Workspace},
    },
};

/// Features of live audio, from [`Spectrogram::stream`](crate::Spectrogram::stream). Once it is made, nothing here
/// allocates or locks, so it can run in an audio callback.
///
/// ```
/// use melwright::{Recipe, Spectrogram};
///
/// let mut stream = Spectrogram::with_source_rate(&Recipe::preset("kaldi-fbank-80")?, 48_000)?.stream()?;
/// let mut out = vec![0.0; stream.max_frames(480) * stream.values_per_frame()];
/// let mut frames = 0;
/// for chunk in [0i16; 48_000].chunks(480) {
///     frames += stream.push(chunk, &mut out)?;
/// }
/// frames += stream.finish(&mut out)?;
/// assert_eq!(frames, 98);
/// # Ok::<(), melwright::Error>(())
/// ```
#[derive(Debug)]
pub struct SpectrogramStream {
    plan: Arc<Plan>,
    workspace: Workspace,
}

impl SpectrogramStream {
    pub(crate) fn new(plan: Arc<Plan>) -> Self {
        Self { workspace: plan.workspace(), plan }
    }

    /// Takes any number of mono samples, writes the frames that they complete to the start of `out`, and returns
    /// how many. If `out` is too short, it fails and takes nothing.
    pub fn push<T: Sample>(&mut self, samples: &[T], out: &mut [f32]) -> Result<usize> {
        self.plan.push(samples, out, &mut self.workspace)
    }

    /// Ends the signal: writes the frames that waited for its end, returns how many, and starts afresh.
    /// It fails, as the framework does, if the signal was too short.
    pub fn finish(&mut self, out: &mut [f32]) -> Result<usize> {
        self.plan.finish(out, &mut self.workspace)
    }

    /// Forgets everything that was pushed.
    pub fn reset(&mut self) {
        self.workspace.restart();
    }

    /// Whether the values are real, complex or plain samples.
    pub fn kind(&self) -> FeatureKind {
        self.plan.output().kind
    }

    /// The bins in a frame.
    pub fn bins(&self) -> usize {
        self.plan.bins()
    }

    /// The `f32` values in a frame: the bins, or twice that if they are complex.
    pub fn values_per_frame(&self) -> usize {
        self.plan.output().width()
    }

    /// Exactly how many frames pushing so many samples would give now.
    pub fn frames_for_push(&self, samples: usize) -> usize {
        self.plan.frames_of_push(samples, &self.workspace)
    }

    /// Exactly how many frames finishing would give now.
    pub fn frames_for_finish(&self) -> Result<usize> {
        self.plan.frames_of_finish(&self.workspace)
    }

    /// Enough frames for any push of at most so many samples, and for finishing: size the output with it once.
    pub fn max_frames(&self, samples: usize) -> usize {
        self.plan.most_frames(samples)
    }

    /// The samples that a new stream takes until so many frames have come out, or `None` if only its end gives them.
    pub fn samples_for(&self, frames: usize) -> Option<usize> {
        self.plan.rows_until(frames)
    }

    /// The delay in samples: how many a new stream takes until its first frame comes out. Frame `n` comes at most
    /// this long after sample `n * hop`. It is `None` if only the end of the signal gives a frame.
    pub fn delay(&self) -> Option<usize> {
        self.samples_for(1)
    }
}
