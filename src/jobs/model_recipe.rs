//! A model's front end as a recipe, for an app that runs the rest of the model elsewhere.

use std::path::Path;

use crate::{
    error::{Result, ensure, unsupported},
    runtime::{Features, FrontEnd, Lengths, ModelOptions, TensorInfo},
    signal::{
        AxisOrder, Plan, Recipe, Stage, Step,
        calls::{plain, tf},
        frame_calls, stft_calls,
    },
};

/// What is taken for the rate of a model that states none. It changes no number but those of an `Mfcc` operator.
const USUAL_RATE: u32 = 16_000;

/// A recipe that computes what a model's own front end does, and the tensor that takes its features.
///
/// A recipe speaks for every length, so there is one only where the input's length is fixed, or where the graph is
/// proven to compute the same at all lengths.
///
/// ```
/// # fn main() -> melwright::Result<()> {
/// use melwright::{ModelOptions, ModelRecipe};
///
/// let front_end = ModelRecipe::from_file("assets/digits_ctc.pb", &ModelOptions::new(), Some(16_000))?;
/// let rest = ModelOptions::new().inputs([&front_end.features.name]).load_file("assets/digits_ctc.pb")?;
/// assert_eq!(rest.inputs().len(), 1);
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ModelRecipe {
    /// From mono samples to the features.
    pub recipe: Recipe,
    /// The model's input that the recipe takes the place of.
    pub audio: TensorInfo,
    /// The tensor to feed, with its shape for one clip.
    pub features: TensorInfo,
    /// The order of the frames and the bins in that tensor.
    pub axis_order: AxisOrder,
    /// What was assumed, in words.
    pub notes: Vec<String>,
}

impl ModelRecipe {
    /// For the model as `options` cut it. `sample_rate` is the rate that it was trained on, where it states none.
    ///
    /// The error says why there is no recipe.
    pub fn from_file(path: impl AsRef<Path>, options: &ModelOptions, sample_rate: Option<u32>) -> Result<Self> {
        options.front_end(path.as_ref(), &|front_end| Self::new(front_end, sample_rate))
    }

    fn new(front_end: FrontEnd, given_rate: Option<u32>) -> Result<Self> {
        let FrontEnd { audio, tensor, features, lengths, frames_first, sample_rate: own_rate } = front_end;
        if let Some((own, given)) = own_rate.zip(given_rate) {
            ensure!(own == given, "the model states a sample rate of {own} Hz, not {given}");
        }
        let (rate, mut notes) = (own_rate.or(given_rate), Vec::new());
        if rate.is_none() {
            notes.push(format!("the model states no sample rate, so the recipe has {USUAL_RATE} Hz"));
        }
        if let Lengths::Fixed { samples, cuts: false, .. } = lengths {
            notes.push(format!("the model takes {samples} samples, and the recipe is proven for that length only"));
        }
        let rate = rate.unwrap_or(USUAL_RATE);
        let (framings, later) = calls(&features, rate)?;
        let mut recipes = framings.into_iter().map(|framing| with_frames_of(&lengths, rate, framing, &later));
        let recipe = recipes.find_map(Result::transpose).transpose()?;
        let recipe =
            recipe.ok_or_else(|| unsupported!("no call is proven to give as many frames as the model does"))?;
        let axis_order = if frames_first { AxisOrder::FramesFirst } else { AxisOrder::BinsFirst };
        Ok(Self { recipe, audio, features: tensor, axis_order, notes })
    }
}

/// The ways to write what makes frames, and the calls that follow it.
fn calls(features: &Features, rate: u32) -> Result<(Vec<Vec<Step>>, Vec<Step>)> {
    match features {
        Features::Stages(stft, stages) => {
            let framings = stft_calls(stft, stages.is_empty());
            let later = frame_calls(stft.fft_length / 2 + 1, stages);
            if framings.is_empty() {
                return Err(unsupported!("no call cuts and pads its frames as the model does"));
            }
            Ok((framings, later.ok_or_else(|| unsupported!("no call computes one of its steps"))?))
        }
        &Features::Operators { window, stride, squared, mfcc } => {
            let spectrogram = tf::AudioSpectrogram::new(window, stride).magnitude_squared(squared);
            let mfcc = mfcc.map(|options| {
                tf::Mfcc::new(if options.sample_rate > 0.0 { options.sample_rate as u32 } else { rate })
                    .upper_frequency_limit(options.upper_frequency_limit as f32)
                    .lower_frequency_limit(options.lower_frequency_limit as f32)
                    .filterbank_channel_count(options.filterbank_channel_count)
                    .dct_coefficient_count(options.dct_coefficient_count)
            });
            Ok((vec![vec![spectrogram.into()]], mfcc.into_iter().map(Step::from).collect()))
        }
    }
}

/// The recipe, if it has the model's number of frames or, at a fixed length, can be cut or padded to have it.
fn with_frames_of(lengths: &Lengths, rate: u32, mut steps: Vec<Step>, later: &[Step]) -> Result<Option<Recipe>> {
    let build = |steps: &[Step]| steps.iter().cloned().fold(Recipe::builder(rate), |it, step| it.then(step)).build();
    let framed = build(&steps)?;
    let stages = &framed.lowered().stages;
    let framing = stages.iter().find_map(|stage| if let Stage::Stft(stft) = stage { Some(stft.framing) } else { None });
    let (Some(framing), plan) = (framing, Plan::new(stages)?) else { return Ok(None) };
    let count = |samples| plan.frames(samples).ok();
    let cut = |length| Step::from(plain::PadOrTrim::new(length));

    match *lengths {
        Lengths::Any(ref frames) if frames.is(&count, framing.length, framing.hop) => {}
        Lengths::Any(_) => return Ok(None),
        Lengths::Fixed { samples, frames, cuts } => {
            if count(samples) > Some(frames) {
                steps.push(cut(frames));
            } else if count(samples) < Some(frames) {
                // What the last frames reach of the zeros after the clip.
                let Some(padded) = plan.rows_for(frames).filter(|_| framing.before == 0) else { return Ok(None) };
                steps.insert(0, cut(padded));
            }
            steps.splice(..0, cuts.then(|| cut(samples)));
        }
    }
    build(&[&steps, later].concat()).map(Some)
}
