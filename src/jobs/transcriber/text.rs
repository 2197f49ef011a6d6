//! What a transcriber gives.

/// A line of a transcript. Times are seconds from the source's first sample.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TimedText {
    /// Where it starts. It is never before the end of the line before.
    pub start: f64,
    /// Where it ends.
    pub end: f64,
    /// Never empty, and with no space at either end.
    pub text: String,
    /// Its words with their times, from a CTC model. Whisper gives none.
    pub words: Vec<Word>,
    /// The code of the language that was spoken, from Whisper.
    pub language: Option<String>,
    /// The tokens of the text, as the folder's vocabulary numbers them.
    pub tokens: Vec<u32>,
}

/// A word of a [`TimedText`].
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Word {
    /// Where its first token starts, in seconds from the source's first sample.
    pub start: f64,
    /// Where its last token ends.
    pub end: f64,
    /// Its letters.
    pub text: String,
}
