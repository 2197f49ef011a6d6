package melwright

import melwright.ffi.Jni
import melwright.ffi.Peer
import melwright.ffi.checkRange
import melwright.ffi.openWavWriter
import melwright.ffi.rust
import melwright.ffi.storageOf
import java.io.File
import java.util.concurrent.atomic.AtomicBoolean

/** How a WAV file stores its samples. */
enum class WavFormat {
    /** 16-bit integers. Samples are rounded, and clipped to [-1, 1). */
    I16,

    /** 32-bit floats, which keep every sample as it is. */
    F32,
}

/** Writes a mono WAV file as its samples arrive, in place of any file that is there. It serves one thread at a time. */
class WavWriter @JvmOverloads constructor(
    file: File,
    sampleRate: Int,
    format: WavFormat = WavFormat.I16,
) : AutoCloseable {
    private val peer = Peer(rust { openWavWriter(file.path, sampleRate, format == WavFormat.F32) }, "WavWriter")
    private val closed = AtomicBoolean()

    /** The samples in the file so far. */
    var written = 0L
        private set

    /** How many of them did not fit 16 bits: those beyond ±1, and NaN, which becomes 0. */
    var clipped = 0L
        private set

    /** Appends samples, and makes no garbage. If they would take the file past 4 GiB, it throws and takes none. */
    fun write(samples: FloatArray, offset: Int = 0, length: Int): Unit =
        take(samples, offset, checkRange(samples.size, offset, length))

    /** As for a `FloatArray` of samples. */
    fun write(samples: ShortArray, offset: Int = 0, length: Int): Unit =
        take(samples, offset, checkRange(samples.size, offset, length))

    /** The same for the whole array. */
    fun write(samples: FloatArray): Unit = write(samples, 0, samples.size)

    /** The same for the whole array. */
    fun write(samples: ShortArray): Unit = write(samples, 0, samples.size)

    /** Makes the file whole as it stands, so that a crash later loses only what follows. */
    fun flush() {
        peer.count { Jni.flushWav(it) }
    }

    /** Makes the file whole, or throws, and closes it. Later calls throw [IllegalStateException]. */
    override fun close() {
        if (!closed.getAndSet(true)) peer.use { flush() }
    }

    private fun take(samples: Any, offset: Int, length: Int) {
        clipped += peer.count { Jni.writeWav(it, samples, storageOf(samples), offset, length) }
        written += length
    }
}
