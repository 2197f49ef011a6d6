//! A model's front end on its own, from the audio to a tensor that can be fed, for every length that the model takes.

mod ending;
mod proof;
mod source;
mod streams;

use ending::{Ending, endings};
use proof::Prover;
use source::Source;

use super::{convolutions::expose_frames, propose::Survey};
use crate::{
    error::{Result, unsupported},
    runtime::{
        executor::{
            Declared, Guess,
            sizes::{Analysis, Fact, Formulas, Size, Trend},
        },
        graph::{Graph, ValueId},
    },
    signal::{Stage, Stft, tensorflow::MfccOptions},
};

/// What is computed from the samples.
pub(crate) enum Features {
    /// The framing says where frames start, and what lies outside the signal. [`Lengths`] says how many there are.
    Stages(Stft, Vec<Stage>),
    /// TensorFlow's two operators. The sample rate of the second is 0 if it is that of the WAV file.
    Operators { window: usize, stride: usize, squared: bool, mfcc: Option<MfccOptions> },
}

pub(crate) enum Lengths<'a> {
    /// With `cuts`, the model cuts or pads any audio to this length itself.
    Fixed {
        samples: usize,
        frames: usize,
        cuts: bool,
    },
    Any(FrameCount<'a>),
}

/// The number of frames as a formula of the number of samples.
pub(crate) struct FrameCount<'a> {
    formulas: &'a Formulas,
    frames: Size,
    samples: Size,
}

impl FrameCount<'_> {
    /// Whether it is proven to be `count` at every length that has one. From `from` on, that grows by 1 for each `hop`.
    pub(crate) fn is(&self, count: &dyn Fn(usize) -> Option<usize>, from: usize, hop: usize) -> bool {
        let agrees = |samples: i64, frames: i64| count(samples as usize).is_none_or(|own| own as i64 == frames.max(0));
        let trend = Trend { from: from as i64, period: hop as i64 };
        self.formulas.always(self.frames, self.samples, trend, &agrees) == Some(true)
    }
}

pub(crate) struct Detached<'a> {
    /// The position of the input that takes the audio.
    pub input: usize,
    pub features: Features,
    pub lengths: Lengths<'a>,
    pub result: ValueId,
    /// What is known of the result for one clip.
    pub fact: &'a Fact,
    pub frames_first: bool,
}

/// What `accept` makes of the longest front end that it takes, among those that end in a value that `has_name`.
/// The error is that of the shortest.
pub(crate) fn detach<T>(
    mut graph: Graph,
    inputs: &[Declared],
    has_name: &dyn Fn(ValueId) -> bool,
    accept: &dyn Fn(Detached) -> Result<T>,
) -> Result<T> {
    let Guess { probe, length, inputs: guessed } = Guess::new(&graph, inputs);
    let probe = expose_frames(&mut graph, probe, length);
    let mut survey = Survey::new(&graph, &probe);
    let (signal, endings) = endings(&mut survey, has_name)?;
    let source = Source::of(&survey, signal, inputs, &guessed)?;
    let mut analysis = Analysis::default();
    let (samples, facts) = source.facts(&graph, inputs, &mut analysis);
    let mut prover = Prover { survey, facts: &facts, varies: source.shape.contains(&None) };

    let mut attempt = |Ending { result, operators }| {
        let (features, frames, frames_first) = match operators {
            Some(features) => (features, prover.before_operators(&source, signal, result)?, true),
            None => prover.region(&source, signal, result)?,
        };
        let lengths = match (samples, frames) {
            (Size::Known(samples), Size::Known(frames)) => {
                Lengths::Fixed { samples: samples as usize, frames: frames as usize, cuts: source.cuts }
            }
            _ => Lengths::Any(FrameCount { formulas: &analysis.formulas, frames, samples }),
        };
        accept(Detached { input: source.input, features, lengths, result, fact: &facts[result.index()], frames_first })
    };
    let none = Err(unsupported!("no named tensor holds its features and is all that the rest needs of the audio"));
    endings.into_iter().fold(none, |outcome, ending| outcome.or_else(|_| attempt(ending)))
}
