package melwright

import melwright.ffi.LineData
import melwright.ffi.WordData

/** A line of a transcript. Times are seconds from the source's first sample. */
class TimedText internal constructor(private val data: LineData) {
    /** Where it starts. It is never before the end of the line before. */
    val start: Double get() = data.start

    /** Where it ends. */
    val end: Double get() = data.end

    /** Never empty, and with no space at either end. */
    val text: String get() = data.text

    /** Its words with their times, from a CTC model. Whisper gives none. */
    val words: List<Word> = data.words.map(::Word)

    /** The code of the language that was spoken, from Whisper. */
    val language: String? get() = data.language

    /** The tokens of the text, as the folder's vocabulary numbers them. */
    val tokens: List<Int> get() = data.tokens

    override fun equals(other: Any?) = other is TimedText && data == other.data

    override fun hashCode() = data.hashCode()

    override fun toString() = "TimedText($start s to $end s, $text)"

    internal fun later(seconds: Double): TimedText {
        val words = data.words.map { it.copy(start = it.start + seconds, end = it.end + seconds) }
        return TimedText(data.copy(start = start + seconds, end = end + seconds, words = words))
    }
}

/** A word of a [TimedText]. */
class Word internal constructor(private val data: WordData) {
    /** Where its first token starts, in seconds from the source's first sample. */
    val start: Double get() = data.start

    /** Where its last token ends. */
    val end: Double get() = data.end

    /** Its letters. */
    val text: String get() = data.text

    override fun equals(other: Any?) = other is Word && data == other.data

    override fun hashCode() = data.hashCode()

    override fun toString() = "Word($start s to $end s, $text)"
}
