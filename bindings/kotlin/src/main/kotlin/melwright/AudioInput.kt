@file:JvmName("AudioInputs")

package melwright

import melwright.ffi.Peer
import melwright.ffi.arraySize
import melwright.ffi.audioReaderNext
import melwright.ffi.hasPartsOf
import melwright.ffi.openAudioReader
import melwright.ffi.rust
import melwright.ffi.toFloats
import java.io.File

/**
 * The next piece of a recording. It is yours to keep.
 *
 * @property samples mono samples, nominally in [-1, 1). A chunk that only carries notes has none.
 * @property sampleRate their rate in hertz, which is the same throughout the recording.
 * @property position the place of the first of them in the recording. It skips ahead where audio was lost.
 * @property notes what was lost or assumed since the chunk before.
 * @property totalSeconds the length of the whole recording, if that is known or stated in advance.
 * @property isSilenced whether the system gave zeros in place of the microphone's sound.
 */
class AudioChunk @JvmOverloads constructor(
    val samples: FloatArray,
    val sampleRate: Int,
    val position: Long,
    val notes: List<String> = emptyList(),
    val totalSeconds: Double? = null,
    val isSilenced: Boolean = false,
) {
    /** Where it starts, in seconds from the first sample. */
    val start: Double get() = position.toDouble() / sampleRate

    /** Where it ends, in seconds from the first sample. */
    val end: Double get() = (position + samples.size).toDouble() / sampleRate

    override fun equals(other: Any?) = hasPartsOf(other) { parts() }

    override fun hashCode() = parts().contentDeepHashCode()

    override fun toString() = "AudioChunk($start s to $end s at $sampleRate Hz)"

    private fun parts() = arrayOf<Any?>(samples, sampleRate, position, notes, totalSeconds, isSilenced)
}

/** Where audio comes from: a [Microphone], an [AudioFile], or your own. With coroutines, call [asFlow] on it. */
fun interface AudioInput {
    /** Starts a reading of its own. This may block, so call it off the main thread. */
    fun open(): AudioReader
}

/** One reading of an [AudioInput]. It serves one thread at a time. */
interface AudioReader : AutoCloseable {
    /** Waits for the next chunk, and returns null at the end. */
    @Throws(InterruptedException::class)
    fun read(): AudioChunk?

    /** Frees the microphone, the file or the decoder. */
    override fun close()
}

/** The whole of an input that ends, with zeros for what was lost. A minute at 48 kHz needs 23 MB of heap. */
@Throws(InterruptedException::class)
fun AudioInput.readAll(): Audio {
    val chunks = open().use { generateSequence(it::read).toList() }
    val last = chunks.lastOrNull() ?: throw MelwrightException.Invalid("the input gave no audio")
    val length = minOf(last.position + last.samples.size, Int.MAX_VALUE.toLong()).toInt()
    val samples = FloatArray(arraySize(length, 1))
    for (chunk in chunks) chunk.samples.copyInto(samples, chunk.position.toInt())
    return Audio(samples, last.sampleRate).apply { notes = chunks.flatMap { it.notes } }
}

internal class ArrayReader(private val audio: Audio) : AudioReader {
    private var position = 0
    private var hasBegun = false

    override fun read(): AudioChunk? = with(audio) {
        if (hasBegun && position == samples.size) return null
        val start = position
        position += minOf(sampleRate.coerceAtLeast(1), samples.size - start)
        val news = if (hasBegun) emptyList() else notes
        hasBegun = true
        val seconds = samples.size.toDouble() / sampleRate
        AudioChunk(samples.copyOfRange(start, position), sampleRate, start.toLong(), news, seconds)
    }

    override fun close() = Unit
}

internal class RustReader(file: File) : AudioReader {
    private val peer = Peer(rust { openAudioReader(file.path) }, "AudioReader")
    private var position = 0L
    private var told = emptySet<String>()
    private var hasEnded = false

    override fun read(): AudioChunk? {
        if (hasEnded) return null
        val data = peer.call { audioReaderNext(it) }
        val chunk = AudioChunk(data.samples.toFloats(), data.sampleRate, position, data.notes - told)
        position += chunk.samples.size
        told = data.notes.toSet()
        hasEnded = chunk.samples.isEmpty()
        return chunk
    }

    override fun close() = peer.close()
}
