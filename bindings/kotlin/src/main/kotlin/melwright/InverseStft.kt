package melwright

import melwright.ffi.InverseFacts
import melwright.ffi.Jni
import melwright.ffi.OFFSET_ALONE
import melwright.ffi.Peer
import melwright.ffi.checkRange
import melwright.ffi.inverseCompute
import melwright.ffi.inverseStreamFinish
import melwright.ffi.inverseStreamMaxSamples
import melwright.ffi.inverseStreamReset
import melwright.ffi.openInverse
import melwright.ffi.openInverseStream
import melwright.ffi.rust
import melwright.ffi.storageOf
import melwright.ffi.toBytes
import melwright.ffi.toFloats

/** Turns the complex frames of a recipe that is one STFT back into samples. Any number of threads can share it. */
class InverseStft private constructor(facts: InverseFacts) : AutoCloseable {
    /** The inverse that restores the signal. */
    constructor(recipe: Recipe) : this(rust { openInverse(recipe.toJson(), normalized = true) })

    private val peer = Peer(facts.handle, "InverseStft")

    /** The floats in a frame: a real and an imaginary part for each bin. */
    val valuesPerFrame: Int = facts.valuesPerFrame

    /** The samples of whole frames. With a [length], they are cut or padded with zeros to it. */
    @JvmOverloads
    fun compute(frames: FloatArray, length: Int? = null): FloatArray =
        peer.call { inverseCompute(it, frames.toBytes(), length) }.toFloats()

    /** Opens a stream, which gives the bits of [compute] however the frames are cut into chunks. */
    fun stream(): InverseStftStream =
        InverseStftStream(Peer(peer.call { openInverseStream(it) }, "InverseStftStream"), valuesPerFrame)

    /** Frees the plan. Later calls throw [IllegalStateException]. */
    override fun close() = peer.close()

    companion object {
        /** Plain overlap-add under the forward window, as `tf.signal.inverse_stft` does by default. */
        @JvmStatic
        fun unnormalized(recipe: Recipe): InverseStft =
            InverseStft(rust { openInverse(recipe.toJson(), normalized = false) })
    }
}

/** Samples of frames that arrive one after another, from [InverseStft.stream]. It serves one thread at a time. */
class InverseStftStream internal constructor(private val peer: Peer, private val valuesPerFrame: Int) : AutoCloseable {
    /**
     * Takes whole frames, writes the samples that they settle to [out] from [outOffset], and returns how many.
     * It makes no garbage. If [out] is too short, it throws and takes nothing.
     */
    fun push(
        frames: FloatArray, out: FloatArray,
        offset: Int = 0, length: Int = frames.size - offset, outOffset: Int = 0,
    ): Int = peer.count { id ->
        Jni.pushToInverse(
            id, checkRange(frames.size, offset, length) / valuesPerFrame,
            frames, storageOf(frames), offset, length,
            out, storageOf(out), outOffset, checkRange(out.size, outOffset),
        )
    }

    /** The same for the whole array. */
    fun push(frames: FloatArray, out: FloatArray): Int = push(frames, out, 0, frames.size)

    /** The same from an offset to the array's end. */
    @Deprecated(OFFSET_ALONE)
    fun push(frames: FloatArray, out: FloatArray, start: Int): Int = push(frames, out, start, frames.size - start)

    /** The same for a part of the array. */
    fun push(frames: FloatArray, out: FloatArray, offset: Int, length: Int): Int =
        push(frames, out, offset, length, 0)

    /** Ends the signal, returns its last samples or what is missing to a total [length], and starts afresh. */
    @JvmOverloads
    fun finish(length: Int? = null): FloatArray = peer.call { inverseStreamFinish(it, length) }.toFloats()

    /** Forgets everything that was pushed. */
    fun reset(): Unit = peer.call { inverseStreamReset(it) }

    /** Enough samples for any push of at most so many frames. */
    fun maxSamples(frames: Int): Int = peer.call { inverseStreamMaxSamples(it, frames) }

    /** Frees the stream. Later calls throw [IllegalStateException]. */
    override fun close() = peer.close()
}
