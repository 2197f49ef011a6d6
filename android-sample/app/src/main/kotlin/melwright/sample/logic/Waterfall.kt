package melwright.sample.logic

import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.MutableStateFlow
import kotlinx.coroutines.flow.flow
import melwright.AudioChunk
import melwright.Palette
import melwright.Recipe
import melwright.Spectrogram
import melwright.SpectrogramStream

/** The latest four seconds of log-mel features, as a picture. */
class Waterfall : AutoCloseable {
    private val recipe = Recipe.preset("yamnet")
    private val spectrogram = Spectrogram(recipe)
    val width = 400
    val height = spectrogram.bins
    private val values = FloatArray(width * height) { PALETTE.low }

    /** It changes whenever the picture does. */
    val version = MutableStateFlow(0)

    /** The same audio, which is drawn as it passes. */
    fun drawing(audio: Flow<AudioChunk>): Flow<AudioChunk> = flow {
        var opened: SpectrogramStream? = null
        try {
            audio.collect { chunk ->
                val stream = opened ?: Spectrogram(recipe, chunk.sampleRate).use { it.stream() }.also { opened = it }
                add(stream.push(chunk.samples).values)
                emit(chunk)
            }
        } finally {
            opened?.close()
        }
    }

    fun paint(pixels: IntArray) = spectrogram.paint(values, width, PALETTE, pixels)

    override fun close() = spectrogram.close()

    /** The newest frame is at the right. */
    private fun add(frames: FloatArray) {
        val count = minOf(frames.size, values.size)
        values.copyInto(values, 0, count)
        frames.copyInto(values, values.size - count, frames.size - count)
        version.value++
    }

    private companion object {
        /** In natural logarithms of mel magnitudes. */
        val PALETTE = Palette(-7f, 4f)
    }
}
