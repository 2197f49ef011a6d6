package melwright

import melwright.ffi.AudioData
import melwright.ffi.audioFromBytes
import melwright.ffi.audioOpen
import melwright.ffi.audioResampled
import melwright.ffi.audioToWavBytes
import melwright.ffi.hasPartsOf
import melwright.ffi.rust
import melwright.ffi.toBytes
import melwright.ffi.toFloats
import java.io.File

/**
 * A whole recording.
 *
 * @property samples mono samples, nominally in [-1, 1).
 * @property sampleRate samples per second.
 */
class Audio(val samples: FloatArray, val sampleRate: Int) {
    /** What was lost or assumed in reading the file, each with its time. An intact file has none. */
    var notes: List<String> = emptyList()
        internal set

    private constructor(data: AudioData) : this(data.samples.toFloats(), data.sampleRate) {
        notes = data.notes
    }

    /** The same sound at another rate: in time with the source, `ceil(size * new / old)` samples long. */
    fun resampled(sampleRate: Int): Audio =
        Audio(rust { audioResampled(data(), sampleRate) }).also { it.notes = notes }

    /** These samples as an input, a second at a time. */
    fun asInput(): AudioInput = AudioInput { ArrayReader(this) }

    /** A 16-bit mono WAV file. Samples outside [-1, 1) are clipped. */
    fun toWavBytes(): ByteArray = rust { audioToWavBytes(data()) }

    override fun equals(other: Any?) = hasPartsOf(other) { parts() }

    override fun hashCode() = parts().contentDeepHashCode()

    override fun toString() = "Audio(${samples.size} samples at $sampleRate Hz)"

    private fun parts() = arrayOf<Any?>(samples, sampleRate, notes)

    internal fun data() = AudioData(samples.toBytes(), sampleRate, emptyList())

    companion object {
        /** Decodes the content of a file, as [open] does. */
        @JvmStatic
        fun fromBytes(bytes: ByteArray): Audio = Audio(rust { audioFromBytes(bytes) })

        /** Reads a WAV file or, in a build with the feature `codecs`, any other format. Channels are averaged. */
        @JvmStatic
        fun open(file: File): Audio = Audio(rust { audioOpen(file.path) })

        /** The file that [open] reads, in constant memory. On Android, [AudioFile] reads every format. */
        @JvmStatic
        fun input(file: File): AudioInput = AudioInput { RustReader(file) }
    }
}
