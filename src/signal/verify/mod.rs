//! Compares features with a reference from training, and finds why they differ.

mod distance;
mod edits;
mod emptiness;
mod expected;
mod observations;
mod search;

use std::fmt;

use distance::{Distance, TOLERANCE};
pub use expected::Expected;
use search::Search;

use crate::{
    error::Result,
    signal::{
        audio::Audio,
        recipe::Recipe,
        spectrogram::{Features, Spectrogram},
    },
};

/// Whether a recipe gives the training code's features and, if not, why. Its `Display` is the whole report.
///
/// An error is the largest difference divided by the largest expected value; features agree up to 2e-4.
///
/// ```
/// use melwright::{Audio, Expected, Recipe, Spectrogram, Verification};
///
/// let audio = Audio::open("assets/digits.wav")?;
/// let trained = Spectrogram::new(&Recipe::preset("vggish")?)?.compute(audio.samples())?;
/// let expected = Expected::new(&[trained.frames(), trained.bins()], trained.into_values())?;
///
/// let verification = Verification::run(&Recipe::preset("yamnet")?, &audio, &expected)?;
/// assert_eq!(verification.causes(), ["step 4 (log): offset should be 0.01, not 0.001"]);
/// # Ok::<(), melwright::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Verification {
    computed: Features,
    expected: Features,
    worst_error: f32,
    /// With its own worst error.
    mended: Option<(Recipe, f32)>,
    causes: Vec<String>,
    observations: Vec<String>,
}

impl Verification {
    /// Computes the features of `audio` and compares them. Where they differ, it tries the usual slips, alone and in pairs.
    pub fn run(recipe: &Recipe, audio: &Audio, expected: &Expected) -> Result<Self> {
        let resampled = audio.resampled(recipe.sample_rate())?;
        let computed = Spectrogram::new(recipe)?.compute(resampled.samples())?;
        let mut readings = expected.readings(computed.kind())?;
        let unlikeness = |reading: &Features| {
            let size_gap = reading.frames().abs_diff(computed.frames()) as f64 / computed.frames().max(1) as f64;
            (reading.bins() != computed.bins(), size_gap, Distance::between(&computed, reading).typical)
        };
        if let [stored, transposed] = &readings[..]
            && unlikeness(transposed) < unlikeness(stored)
        {
            readings.reverse();
        }
        let worst_error = Distance::between(&computed, &readings[0]).worst;
        let (mut mended, mut causes) = (None, Vec::new());
        let mut observations = Vec::from_iter(emptiness::reason(recipe, resampled.samples(), &readings)?);
        if worst_error > TOLERANCE {
            let search = || Search::new(recipe, resampled.samples(), &readings).run();
            match observations.is_empty().then(search).flatten() {
                Some(found) if emptiness::silence_agrees(&found.recipe, resampled.samples().len(), &readings)? => {
                    observations.push(format!(
                        "a change to step {} would agree, but only because it throws the signal away: it gives the \
                         reference for silence too. Check that the training code was given this audio, at its scale",
                        found.edits[0].step + 1
                    ));
                }
                Some(found) => {
                    causes = found.edits.iter().map(|edit| edit.describe(recipe.written())).collect();
                    mended = Some((found.recipe, found.worst));
                }
                None => {}
            }
            observations.extend(observations::observe(&computed, &readings[0]));
            if audio.sample_rate() != recipe.sample_rate() {
                observations.push(format!(
                    "the audio was resampled from {} Hz, and no two resamplers agree: verify on a clip at {} Hz",
                    audio.sample_rate(),
                    recipe.sample_rate()
                ));
            }
        }
        Ok(Self { computed, expected: readings.swap_remove(0), worst_error, mended, causes, observations })
    }

    /// Whether the recipe, as given, gives the expected features.
    pub fn agrees(&self) -> bool {
        self.worst_error <= TOLERANCE
    }

    /// The error of the recipe as given: infinite if the shapes differ.
    pub fn worst_error(&self) -> f32 {
        self.worst_error
    }

    /// Each argument or step that is wrong, with its right value. There are some only if the mended recipe really
    /// matches, and would not do so on silence.
    pub fn causes(&self) -> &[String] {
        &self.causes
    }

    /// The recipe with the causes mended.
    pub fn mended_recipe(&self) -> Option<&Recipe> {
        self.mended.as_ref().map(|(recipe, _)| recipe)
    }

    /// What can be seen of the difference: shapes, a constant offset or factor, edge frames, the worst value. Silent
    /// audio, or a reference with no sound in it, comes first, and is listed even where the features agree.
    pub fn observations(&self) -> &[String] {
        &self.observations
    }

    /// The features of the recipe as given.
    pub fn computed(&self) -> &Features {
        &self.computed
    }

    /// The reference, as `[frames, bins]`.
    pub fn expected(&self) -> &Features {
        &self.expected
    }
}

impl fmt::Display for Verification {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (error, shape) = (self.worst_error, observations::describe(&self.computed));
        if self.agrees() {
            write!(formatter, "The features agree: {shape}, worst error {error:.1e}.")?;
            return self.observations.iter().try_for_each(|line| write!(formatter, "\nThat says little: {line}"));
        }
        match error.is_finite() {
            true => {
                write!(formatter, "The features differ: worst error {error:.1e}, where {TOLERANCE:.0e} would agree.")?
            }
            false => write!(formatter, "The features differ.")?,
        }
        let lines = match &self.mended {
            Some((_, error)) => {
                write!(formatter, "\nThey agree, to {error:.1e}, with this mended:").map(|()| &self.causes)
            }
            None => write!(formatter, "\nNo usual slip or pair of them explains it. What can be seen:")
                .map(|()| &self.observations),
        };
        lines?.iter().try_for_each(|line| write!(formatter, "\n  - {line}"))
    }
}
