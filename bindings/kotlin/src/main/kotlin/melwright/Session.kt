package melwright

import melwright.ffi.Jni
import melwright.ffi.OFFSET_ALONE
import melwright.ffi.Peer
import melwright.ffi.RunWatcher
import melwright.ffi.checkRange
import melwright.ffi.readable
import melwright.ffi.sessionCarry
import melwright.ffi.sessionOutput
import melwright.ffi.sessionReset
import melwright.ffi.sessionRunUntil
import melwright.ffi.sessionSetInputBytes
import melwright.ffi.storageOf
import melwright.ffi.writable
import java.nio.ByteBuffer

/**
 * Runs a [Model]: set the inputs, call [run], and read the outputs. Inputs keep their values until they are set again.
 *
 * Names work with or without `:0`. [setInput], [run] and [outputInto] make no garbage. A session serves one thread at
 * a time: a call while another is under way throws [IllegalStateException].
 *
 * @property model the model that this runs.
 */
class Session internal constructor(val model: Model, private val peer: Peer) : AutoCloseable {
    /** Copies row-major values to an input of `F32`, or their parts to one of `COMPLEX64`. */
    fun setInput(
        name: String, shape: IntArray,
        values: FloatArray, offset: Int = 0, length: Int = values.size - offset,
    ) = set(name, shape, values, checkRange(values.size, offset, length), offset)

    /** The same for the whole array. */
    fun setInput(name: String, shape: IntArray, values: FloatArray): Unit =
        setInput(name, shape, values, 0, values.size)

    /** The same from an offset to the array's end. */
    @Deprecated(OFFSET_ALONE)
    fun setInput(name: String, shape: IntArray, values: FloatArray, start: Int): Unit =
        setInput(name, shape, values, start, values.size - start)

    /** Copies row-major values to an input of `F64`. */
    fun setInput(name: String, shape: IntArray, values: DoubleArray) = set(name, shape, values, values.size)

    /** Copies row-major values to an input of `I8` or `U8`. */
    fun setInput(name: String, shape: IntArray, values: ByteArray) = set(name, shape, values, values.size)

    /** Copies row-major values to an input of `I16`. */
    fun setInput(
        name: String, shape: IntArray,
        values: ShortArray, offset: Int = 0, length: Int = values.size - offset,
    ) = set(name, shape, values, checkRange(values.size, offset, length), offset)

    /** The same for the whole array. */
    fun setInput(name: String, shape: IntArray, values: ShortArray): Unit =
        setInput(name, shape, values, 0, values.size)

    /** The same from an offset to the array's end. */
    @Deprecated(OFFSET_ALONE)
    fun setInput(name: String, shape: IntArray, values: ShortArray, start: Int): Unit =
        setInput(name, shape, values, start, values.size - start)

    /** Copies row-major values to an input of `I32`. */
    fun setInput(name: String, shape: IntArray, values: IntArray) = set(name, shape, values, values.size)

    /** Copies row-major values to an input of `I64`. */
    fun setInput(name: String, shape: IntArray, values: LongArray) = set(name, shape, values, values.size)

    /** Copies row-major values to an input of `BOOL`. */
    fun setInput(name: String, shape: IntArray, values: BooleanArray) = set(name, shape, values, values.size)

    /** Copies values of the input's own type from a direct buffer in native order, from its position to its limit. */
    fun setInput(name: String, shape: IntArray, values: ByteBuffer) =
        set(name, shape, values, values.readable(), values.position())

    /** Copies bytes, such as a WAV file, to a string input. */
    fun setInputBytes(name: String, bytes: ByteArray): Unit = peer.call { sessionSetInputBytes(it, name, bytes) }

    /** Computes the outputs. Every input that they need must have been set. */
    fun run() {
        peer.count { Jni.run(it) }
    }

    /**
     * The same, unless it is cancelled first, which leaves the inputs and the state as they were. [onProgress] is told
     * the share of the model's nodes that are done; what it throws is thrown once the run has ended.
     */
    @JvmOverloads
    fun run(cancellation: Cancellation, onProgress: ProgressListener? = null) {
        val watcher = onProgress?.let(::Watcher)
        peer.call { id -> cancellation.peer.call { sessionRunUntil(id, it, watcher) } }
        watcher?.failure?.let { throw it }
    }

    /**
     * Makes each of these outputs of the last run the next run's input of the name that it maps to. Read the other
     * outputs first: this ends their validity. A cache of attention then grows where it lies.
     */
    fun carry(inputsByOutput: Map<String, String>): Unit =
        peer.call { sessionCarry(it, inputsByOutput.keys.toList(), inputsByOutput.values.toList()) }

    /** A copy of an output of the last run. */
    fun output(name: String): Tensor = Tensor(peer.call { sessionOutput(it, name) })

    /** Copies an output of `F32` or `COMPLEX64` to [out] from [outOffset], and returns how many floats it has. */
    @JvmOverloads
    fun outputInto(name: String, out: FloatArray, outOffset: Int = 0): Int =
        copy(name, out, outOffset, checkRange(out.size, outOffset)) / Float.SIZE_BYTES

    /** Copies an output to a direct buffer in native order, from its position, which stays. Returns its bytes. */
    fun outputInto(name: String, out: ByteBuffer): Int = copy(name, out, out.position(), out.writable())

    /** Returns the state that a model keeps in variables to what it was at load. */
    fun reset(): Unit = peer.call { sessionReset(it) }

    /** Frees the buffers. Later calls throw [IllegalStateException]. */
    override fun close() = peer.close()

    private fun set(name: String, shape: IntArray, values: Any, length: Int, offset: Int = 0) {
        peer.count { id ->
            Jni.setInput(id, name, shape, storageOf(shape), 0, shape.size, values, storageOf(values), offset, length)
        }
    }

    private fun copy(name: String, out: Any, offset: Int, room: Int) =
        peer.count { Jni.outputInto(it, name, out, storageOf(out), offset, room) }
}

/** No exception may pass through Rust. */
private class Watcher(private val listener: ProgressListener) : RunWatcher {
    var failure: Throwable? = null

    override fun reach(share: Float) {
        if (failure == null) failure = runCatching { listener.onProgress(share.toDouble()) }.exceptionOrNull()
    }
}
