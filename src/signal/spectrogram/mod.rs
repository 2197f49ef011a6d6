//! The public face of the front end.

mod axes;
mod features;
mod inverse;
mod layout;
mod palette;
mod resampler;
mod stream;
#[cfg(test)]
mod tests;

use std::sync::{Arc, Mutex, PoisonError};

pub use features::Features;
pub use inverse::{InverseStft, InverseStftStream};
pub use layout::{AxisOrder, Layout, LayoutValue};
pub use palette::Palette;
pub use resampler::Resampler;
pub use stream::SpectrogramStream;

use crate::{
    error::{Result, over_limit, unsupported},
    limits,
    signal::{
        dsp::{FeatureKind, Shape, Stage},
        planning::{Plan, Sample, Workspace},
        recipe::Recipe,
    },
};

/// A planned [`Recipe`]. Make it once, and share or clone it between threads.
///
/// ```
/// use melwright::{Recipe, Spectrogram};
///
/// let spectrogram = Spectrogram::new(&Recipe::preset("yamnet")?)?;
/// let features = spectrogram.compute(&[0i16; 16_000])?;
/// assert_eq!((features.frames(), features.bins()), (98, 64));
/// # Ok::<(), melwright::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Spectrogram(Arc<Planned>);

#[derive(Debug)]
struct Planned {
    recipe: Recipe,
    source_rate: u32,
    plan: Arc<Plan>,
    /// The stages before the first that needs the whole clip, and the rest; planned when first asked for.
    halves: std::sync::OnceLock<Result<(Arc<Plan>, Plan)>>,
    /// Working memory that no call is using, with a buffer for features on their way to another layout.
    idle: Mutex<Vec<(Workspace, Vec<f32>)>>,
}

/// A recipe's stages, after resampling if the source has another rate.
fn stages(recipe: &Recipe, source_rate: u32) -> Vec<Stage> {
    Stage::resampling(source_rate, recipe.sample_rate())
        .into_iter()
        .chain(recipe.lowered().stages.iter().cloned())
        .collect()
}

impl Spectrogram {
    /// Plans a recipe for audio at its own sample rate.
    pub fn new(recipe: &Recipe) -> Result<Self> {
        Self::with_source_rate(recipe, recipe.sample_rate())
    }

    /// Plans a recipe for audio at any rate, in hertz, which is first resampled to the recipe's.
    pub fn with_source_rate(recipe: &Recipe, source_rate: u32) -> Result<Self> {
        let plan = Arc::new(Plan::new(&stages(recipe, source_rate))?);
        let idle = Mutex::new(vec![(plan.workspace(), Vec::new())]);
        Ok(Self(Arc::new(Planned { recipe: recipe.clone(), source_rate, plan, halves: Default::default(), idle })))
    }

    /// The recipe that was planned.
    pub fn recipe(&self) -> &Recipe {
        &self.0.recipe
    }

    /// The rate of the samples that it takes, in hertz.
    pub fn source_rate(&self) -> u32 {
        self.0.source_rate
    }

    /// Whether the values are real, complex or plain samples.
    pub fn kind(&self) -> FeatureKind {
        self.0.plan.output().kind
    }

    /// The bins in a frame; 1 for plain samples.
    pub fn bins(&self) -> usize {
        self.0.plan.bins()
    }

    /// The `f32` values in a frame: the bins, or twice that if they are complex.
    pub fn values_per_frame(&self) -> usize {
        self.0.plan.output().width()
    }

    /// Frames in a second of audio.
    pub fn frame_rate(&self) -> f64 {
        f64::from(self.0.source_rate) / self.0.plan.pace()
    }

    /// The frames of a clip of this length. Where the framework raises an error, this says how many samples are needed.
    pub fn frames_for(&self, samples: usize) -> Result<usize> {
        self.0.plan.frames(samples)
    }

    /// The length of the shortest clip that gives at least so many frames, or `None` if none does.
    pub fn samples_for(&self, frames: usize) -> Option<usize> {
        self.0.plan.rows_for(frames)
    }

    /// The features of a whole clip of mono samples.
    pub fn compute<T: Sample>(&self, samples: &[T]) -> Result<Features> {
        let mut values = Vec::new();
        limits::resize(&mut values, self.frames_for(samples.len())?.saturating_mul(self.values_per_frame()))?;
        self.compute_into(samples, &mut values)?;
        Ok(Features::with_shape(self.0.plan.output(), values))
    }

    /// Writes the features of a whole clip to the start of `out` as `[frames, bins]`, and returns the frames.
    ///
    /// It does not allocate, with two exceptions, each of which keeps its memory for later calls: more threads
    /// computing at once than ever before, and the longest clip so far where steps follow one that needs the whole clip.
    pub fn compute_into<T: Sample>(&self, samples: &[T], out: &mut [f32]) -> Result<usize> {
        self.with_memory(|workspace, _| self.0.plan.run(samples, out, workspace))
    }

    /// As [`compute_into`](Self::compute_into), in the axis order and number type of a model's input.
    pub fn compute_into_layout<T: Sample, V: LayoutValue>(
        &self,
        samples: &[T],
        layout: Layout,
        out: &mut [V],
    ) -> Result<usize> {
        self.with_memory(|workspace, values| {
            limits::resize(values, self.frames_for(samples.len())?.saturating_mul(self.values_per_frame()))?;
            let frames = self.0.plan.run(samples, values, workspace)?;
            layout.write(values, self.0.plan.output(), out).map(|()| frames)
        })
    }

    fn with_memory<R>(&self, work: impl FnOnce(&mut Workspace, &mut Vec<f32>) -> R) -> R {
        let idle = || self.0.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let taken = idle().pop();
        let (mut workspace, mut values) = taken.unwrap_or_else(|| (self.0.plan.workspace(), Vec::new()));
        let result = work(&mut workspace, &mut values);
        idle().push((workspace, values));
        result
    }

    /// Opens a stream, which gives the bits of [`compute`](Self::compute) however the samples are cut into chunks.
    ///
    /// It fails, naming the call, if a step needs the whole clip; see [`partial_stream`](Self::partial_stream).
    pub fn stream(&self) -> Result<SpectrogramStream> {
        if let Some((call, advice)) = self.0.recipe.lowered().blocker {
            return Err(unsupported!(
                "{call} needs the whole clip, so this recipe cannot stream: {advice}, or stream the steps before it \
                 and complete each stretch of frames (partial_stream and complete)"
            ));
        }
        Ok(SpectrogramStream::new(self.0.plan.clone()))
    }

    /// Opens a stream of everything up to the first operation that needs the whole clip, such as `top_db` or Whisper's
    /// clamp. [`complete`](Self::complete) does the rest for any stretch of its frames.
    pub fn partial_stream(&self) -> Result<SpectrogramStream> {
        Ok(SpectrogramStream::new(self.halves()?.0.clone()))
    }

    /// Finishes a stretch of frames from a [`partial_stream`](Self::partial_stream), taking the clip's statistics from
    /// that stretch. All the frames of a clip give the bits of [`compute`](Self::compute).
    pub fn complete(&self, partial_frames: &[f32]) -> Result<Features> {
        let (rest, mut values) = (&self.halves()?.1, Vec::new());
        let frames = rest.frames(partial_frames.len() / rest.input().width())?;
        let count = frames.checked_mul(rest.output().width()).ok_or_else(|| over_limit!("too many frames"))?;
        limits::resize(&mut values, count)?;
        rest.run(partial_frames, &mut values, &mut rest.workspace())?;
        Ok(Features::with_shape(rest.output(), values))
    }

    fn halves(&self) -> Result<&(Arc<Plan>, Plan)> {
        let plan = || {
            let stages = stages(&self.0.recipe, self.0.source_rate);
            let (early, late) =
                stages.split_at(stages.iter().position(Stage::needs_whole_clip).unwrap_or(stages.len()));
            let early = Plan::for_shape(Shape::SAMPLES, early)?;
            let late = Plan::for_shape(early.output(), late)?;
            Ok((Arc::new(early), late))
        };
        self.0.halves.get_or_init(plan).as_ref().map_err(Clone::clone)
    }
}
