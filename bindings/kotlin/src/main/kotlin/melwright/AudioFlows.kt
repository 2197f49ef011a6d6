@file:JvmName("AudioFlows")

package melwright

import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.NonCancellable
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.runInterruptible
import kotlinx.coroutines.withContext
import melwright.ffi.Mixer
import melwright.ffi.NumberType

/**
 * The chunks of this input. Each collection opens it, reads it off the collector's thread, and closes it when it ends,
 * fails or is cancelled. A file is read only as fast as it is collected.
 */
fun AudioInput.asFlow(): Flow<AudioChunk> = flow {
    var opened: AudioReader? = null
    try {
        // A result would be lost to a cancellation, so the reader is kept from within.
        val reader = runInterruptible(Dispatchers.IO) { open().also { opened = it } }
        while (true) emit(runInterruptible(Dispatchers.IO, reader::read) ?: break)
    } finally {
        withContext(NonCancellable + Dispatchers.IO) { opened?.close() }
    }
}

/** Your own PCM as chunks. An array may end between the channels of a sample, and can be used again once emitted. */
@JvmName("shortsAsAudio")
fun Flow<ShortArray>.asAudio(source: Source): Flow<AudioChunk> = mixed(source, NumberType.I16) { it.size }

/** As for arrays of shorts. */
@JvmName("floatsAsAudio")
fun Flow<FloatArray>.asAudio(source: Source): Flow<AudioChunk> = mixed(source, NumberType.F32) { it.size }

private fun <T : Any> Flow<T>.mixed(source: Source, number: NumberType, size: (T) -> Int) = flow {
    Mixer(source, number).use { mixer ->
        var position = 0L
        collect { array ->
            mixer.push(array, 0, size(array))
            val samples = mixer.take()
            if (samples.isNotEmpty()) emit(AudioChunk(samples, source.sampleRate, position))
            position += samples.size
        }
        mixer.finish()
    }
}
