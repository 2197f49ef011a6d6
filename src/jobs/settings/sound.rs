//! The settings of the jobs that give sound.

use super::settings;
use crate::signal::choices;

choices! {
    /// How the samples of overlapping windows are joined: faded into each other, or added as they are.
    Overlap {
        Crossfade = "crossfade",
        Add = "add",
    }
}

settings! {
    /// When scores count as speech. Lengths are in seconds, and the defaults are those of Silero VAD's own code.
    Segmentation {
        /// The class that means speech: by default the only one, or the one labelled `speech`.
        label: Option<String> = None,
        /// The score at which speech begins, or goes on after a pause.
        threshold: f64 = 0.5,
        /// The score below which a pause begins: by default 0.15 under the threshold, and at least 0.01.
        end_threshold: Option<f64> = None,
        /// Speech of at most this length is left out.
        min_speech: f64 = 0.25,
        /// A pause of this length ends a segment.
        min_silence: f64 = 0.1,
        /// Added before and after each segment. Two that would overlap share the pause between them.
        padding: f64 = 0.03,
        /// A segment that reaches this length is cut at its longest pause, or where it is if it has none.
        max_speech: Option<f64> = None,
        /// Only a longer pause counts for such a cut.
        min_silence_at_max_speech: f64 = 0.098,
    }
}
