package melwright

import melwright.ffi.Jni
import melwright.ffi.OFFSET_ALONE
import melwright.ffi.Peer
import melwright.ffi.StreamFacts
import melwright.ffi.arraySize
import melwright.ffi.checkRange
import melwright.ffi.counted
import melwright.ffi.storageOf
import melwright.ffi.streamMaxFrames
import melwright.ffi.streamReset
import melwright.ffi.streamSamplesFor
import melwright.ffi.writable
import java.nio.ByteBuffer

/**
 * Features of live audio, from [Spectrogram.stream]. The forms that fill your array or buffer make no garbage.
 *
 * It serves one thread at a time: a call while another is under way throws [IllegalStateException].
 */
class SpectrogramStream internal constructor(facts: StreamFacts) : AutoCloseable {
    private val peer = Peer(facts.handle, "SpectrogramStream")

    /** Whether the values are real, complex or plain samples. */
    val kind: FeatureKind = FeatureKind.entries[facts.kind]

    /** The bins in a frame. */
    val bins: Int = facts.bins

    /** The floats in a frame: the bins, or twice that if they are complex. */
    val valuesPerFrame: Int get() = bins * kind.valuesPerBin

    /** The samples that a new stream takes until its first frame comes out, or null if only its end gives one. */
    val delay: Int? = samplesFor(1)

    /**
     * Takes any number of samples, writes the frames that they complete to [out] from [outOffset], and returns how
     * many. If [out] is too short, it throws and takes nothing; [maxFrames] gives a size that is always enough.
     */
    fun push(
        samples: FloatArray, out: FloatArray,
        offset: Int = 0, length: Int = samples.size - offset, outOffset: Int = 0,
    ): Int =
        take(samples, offset, checkRange(samples.size, offset, length), out, outOffset, checkRange(out.size, outOffset))

    /** As for a `FloatArray` of samples. */
    fun push(
        samples: ShortArray, out: FloatArray,
        offset: Int = 0, length: Int = samples.size - offset, outOffset: Int = 0,
    ): Int =
        take(samples, offset, checkRange(samples.size, offset, length), out, outOffset, checkRange(out.size, outOffset))

    /** The same, into a direct buffer in native order, from its position. The position stays where it is. */
    fun push(samples: FloatArray, out: ByteBuffer, offset: Int = 0, length: Int = samples.size - offset): Int =
        take(samples, offset, checkRange(samples.size, offset, length), out, out.position(), out.writable())

    /** The same, into a direct buffer in native order, from its position. The position stays where it is. */
    fun push(samples: ShortArray, out: ByteBuffer, offset: Int = 0, length: Int = samples.size - offset): Int =
        take(samples, offset, checkRange(samples.size, offset, length), out, out.position(), out.writable())

    /** The same for the whole array. */
    fun push(samples: FloatArray, out: FloatArray): Int = push(samples, out, 0, samples.size)

    /** The same from an offset to the array's end. */
    @Deprecated(OFFSET_ALONE)
    fun push(samples: FloatArray, out: FloatArray, start: Int): Int = push(samples, out, start, samples.size - start)

    /** The same for a part of the array. */
    fun push(samples: FloatArray, out: FloatArray, offset: Int, length: Int): Int =
        push(samples, out, offset, length, 0)

    /** The same for the whole array. */
    fun push(samples: ShortArray, out: FloatArray): Int = push(samples, out, 0, samples.size)

    /** The same from an offset to the array's end. */
    @Deprecated(OFFSET_ALONE)
    fun push(samples: ShortArray, out: FloatArray, start: Int): Int = push(samples, out, start, samples.size - start)

    /** The same for a part of the array. */
    fun push(samples: ShortArray, out: FloatArray, offset: Int, length: Int): Int =
        push(samples, out, offset, length, 0)

    /** The same for the whole array. */
    fun push(samples: FloatArray, out: ByteBuffer): Int = push(samples, out, 0, samples.size)

    /** The same from an offset to the array's end. */
    @Deprecated(OFFSET_ALONE)
    fun push(samples: FloatArray, out: ByteBuffer, start: Int): Int = push(samples, out, start, samples.size - start)

    /** The same for the whole array. */
    fun push(samples: ShortArray, out: ByteBuffer): Int = push(samples, out, 0, samples.size)

    /** The same from an offset to the array's end. */
    @Deprecated(OFFSET_ALONE)
    fun push(samples: ShortArray, out: ByteBuffer, start: Int): Int = push(samples, out, start, samples.size - start)

    /** Takes any number of samples, and returns the frames that they complete, in a new array. */
    fun push(samples: FloatArray): Features = features(samples, samples.size)

    /** Takes any number of samples, and returns the frames that they complete, in a new array. */
    fun push(samples: ShortArray): Features = features(samples, samples.size)

    /**
     * Ends the signal: writes the frames that waited for its end, returns how many, and starts afresh.
     * It throws, as the framework does, if the signal was too short.
     */
    @JvmOverloads
    fun finish(out: FloatArray, outOffset: Int = 0): Int = end(out, outOffset, checkRange(out.size, outOffset))

    /** The same, into a direct buffer in native order, from its position. The position stays where it is. */
    fun finish(out: ByteBuffer): Int = end(out, out.position(), out.writable())

    /** The same, in a new array. */
    fun finish(): Features = peer.call { id ->
        features(streamMaxFrames(id, 0)) { out -> Jni.finish(id, out, storageOf(out), 0, out.size) }
    }

    /** Forgets everything that was pushed. */
    fun reset(): Unit = peer.call { streamReset(it) }

    /** Exactly how many frames pushing so many samples would give now. */
    fun framesForPush(samples: Int): Int = peer.count { Jni.framesForPush(it, samples) }

    /** Exactly how many frames finishing would give now. */
    fun framesForFinish(): Int = peer.count { Jni.framesForFinish(it) }

    /** Enough frames for any push of at most so many samples, and for finishing: size the output with it once. */
    fun maxFrames(samples: Int): Int = peer.call { streamMaxFrames(it, samples) }

    /** The samples that a new stream takes until so many frames have come out, or null if only its end gives them. */
    fun samplesFor(frames: Int): Int? = peer.call { streamSamplesFor(it, frames) }

    /** Frees the stream. Later calls throw [IllegalStateException]. */
    override fun close() = peer.close()

    private fun features(samples: Any, size: Int) = peer.call { id ->
        features(counted(Jni.framesForPush(id, size))) { out ->
            Jni.push(id, samples, storageOf(samples), 0, size, out, storageOf(out), 0, out.size)
        }
    }

    private inline fun features(mostFrames: Int, fill: (FloatArray) -> Int): Features {
        val values = FloatArray(arraySize(mostFrames, valuesPerFrame))
        val frames = counted(fill(values))
        return Features(kind, bins, if (frames == mostFrames) values else values.copyOf(frames * valuesPerFrame))
    }

    private fun take(samples: Any, offset: Int, length: Int, out: Any, outOffset: Int, room: Int): Int =
        peer.count { Jni.push(it, samples, storageOf(samples), offset, length, out, storageOf(out), outOffset, room) }

    private fun end(out: Any, offset: Int, room: Int) = peer.count { Jni.finish(it, out, storageOf(out), offset, room) }
}
