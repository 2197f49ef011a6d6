package melwright

import melwright.ffi.SpeechChoices

/** How a [Transcriber] reads. Each setter returns a changed copy. The first four are an error for all but Whisper. */
class TranscriberSettings private constructor(
    internal val choices: SpeechChoices,
    internal val voice: Pair<Model, PipelineSettings>?,
) {
    /** All of the recording, in its own language, in timed lines. */
    constructor() : this(SpeechChoices(null, false, true, emptyList(), false), null)

    /** The spoken language, as a code such as `de` or an English name. By default it is the folder's, or detected. */
    fun language(language: String): TranscriberSettings = with(choices.copy(language = language))

    /** Whether to write English, whatever is spoken. */
    fun translate(translate: Boolean): TranscriberSettings = with(choices.copy(translate = translate))

    /** Whether the model times its lines. Without, each window is one line, and a word at its edge may be cut. */
    fun timestamps(timestamps: Boolean): TranscriberSettings = with(choices.copy(timestamps = timestamps))

    /** Tokens that are never written, beside the folder's own. */
    fun suppressTokens(vararg tokens: Int): TranscriberSettings = with(choices.copy(suppressTokens = tokens.toList()))

    /** Reads only what a [Segmenter] of this model finds, and gives each utterance's text as soon as it ends. */
    fun segmenter(model: Model, settings: PipelineSettings): TranscriberSettings =
        TranscriberSettings(choices, model to settings)

    /** With a segmenter, whether utterances wait to share a window of Whisper's. It is faster for a recording. */
    fun joinUtterances(join: Boolean): TranscriberSettings = with(choices.copy(joinUtterances = join))

    override fun equals(other: Any?) = other is TranscriberSettings && choices == other.choices && voice == other.voice

    override fun hashCode() = (choices to voice).hashCode()

    private fun with(changed: SpeechChoices) = TranscriberSettings(changed, voice)
}
