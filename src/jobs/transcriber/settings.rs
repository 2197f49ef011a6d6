//! What a caller can ask of a transcriber.

/// How a [`Transcriber`](super::Transcriber) reads. The first four are Whisper's, and an error for other models.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TranscriberSettings {
    /// The spoken language, as a code such as `de` or an English name. By default it is the folder's, or detected.
    pub language: Option<String>,
    /// Whether to write English, whatever is spoken.
    pub translate: bool,
    /// Whether the model times its lines. Without, each window is one line, and a word at its edge may be cut.
    pub timestamps: bool,
    /// Tokens that are never written, beside the folder's own.
    pub suppress_tokens: Vec<u32>,
    /// With a segmenter, whether utterances wait to share a window of Whisper's. It is faster for a recording.
    pub join_utterances: bool,
}

impl Default for TranscriberSettings {
    fn default() -> Self {
        Self { language: None, translate: false, timestamps: true, suppress_tokens: Vec::new(), join_utterances: false }
    }
}
