package melwright

/** When scores count as speech, for a [Segmenter]. Each setter returns a changed copy. */
class Segmentation private constructor(internal val members: Map<String, Any>) {
    /** The defaults of Silero VAD's own code. */
    constructor() : this(emptyMap())

    /** The class that means speech: by default the only one, or the one labelled `speech`. */
    fun label(label: String): Segmentation = Segmentation(members + ("label" to label))

    /** The score at which speech begins, or goes on after a pause: by default 0.5. */
    fun threshold(score: Double): Segmentation = Segmentation(members + ("threshold" to score))

    /** The score below which a pause begins: by default 0.15 under the threshold. */
    fun endThreshold(score: Double): Segmentation = Segmentation(members + ("end_threshold" to score))

    /** Speech of at most this length is left out: by default 0.25 s. */
    fun minSpeech(seconds: Double): Segmentation = Segmentation(members + ("min_speech" to seconds))

    /** A pause of this length ends a segment: by default 0.1 s. */
    fun minSilence(seconds: Double): Segmentation = Segmentation(members + ("min_silence" to seconds))

    /** Added before and after each segment: by default 0.03 s. */
    fun padding(seconds: Double): Segmentation = Segmentation(members + ("padding" to seconds))

    /** A segment that reaches this length is cut at its longest pause, or where it is if it has none. */
    fun maxSpeech(seconds: Double): Segmentation = Segmentation(members + ("max_speech" to seconds))

    /** Only a longer pause counts for such a cut: by default 0.098 s. */
    fun minSilenceAtMaxSpeech(seconds: Double): Segmentation =
        Segmentation(members + ("min_silence_at_max_speech" to seconds))

    override fun equals(other: Any?) = other is Segmentation && members == other.members

    override fun hashCode() = members.hashCode()
}
