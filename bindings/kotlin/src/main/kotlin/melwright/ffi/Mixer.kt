package melwright.ffi

import melwright.Source

/** Interleaved PCM to mono samples, which keep the first rate when the format changes. */
internal class Mixer(source: Source, number: NumberType) : AutoCloseable {
    private val peer = Peer(rust { openPcm(source.data, number) }, "source")

    val sampleRate = source.sampleRate

    /** The samples that [take] would give. */
    var waiting = 0
        private set

    fun setFormat(source: Source, number: NumberType): Unit = peer.call { pcmSetFormat(it, source.data, number) }

    /** Takes an array, or bytes of a direct buffer. */
    fun push(pcm: Any, offset: Int, length: Int) {
        waiting = peer.count { Jni.pushPcm(it, pcm, storageOf(pcm), offset, length) }
    }

    fun finish() {
        waiting = peer.call { pcmFinish(it) }
    }

    /** It follows [push] or [finish]. */
    fun take(): FloatArray {
        val samples = FloatArray(waiting)
        peer.count { Jni.takePcm(it, samples, storageOf(samples), 0, samples.size) }
        waiting = 0
        return samples
    }

    override fun close() = peer.close()
}
