package melwright.sample.logic

import melwright.DataType
import melwright.Model
import melwright.Pipeline
import melwright.PipelineSettings
import melwright.Prediction
import melwright.Recipe
import melwright.Spectrogram
import java.util.Locale

/** Turns a recording at [rate] hertz into columns of a [Waterfall] and lines of text, with the recording's times. */
class Analyzer(
    model: Model,
    settings: PipelineSettings,
    private val rate: Int,
    private val waterfall: Waterfall,
    private val say: (String) -> Unit,
) : AutoCloseable {
    private val pipeline = Pipeline(model, settings, rate)
    private val stream = Spectrogram(Recipe.preset("yamnet"), rate).use { it.stream() }
    private var frames = FloatArray(0)

    /** The samples, lost ones included, before the one that the pipeline takes for time 0. */
    private var origin = 0L
    private var expected = 0L

    /** Whether the model gives nothing until the recording ends. */
    val waitsForTheEnd: Boolean get() = pipeline.settings.window == null

    fun accept(chunk: Chunk) {
        if (chunk.position != expected) skipTo(chunk.position)
        expected += chunk.length
        draw(chunk.length) { stream.push(chunk.samples, it, length = chunk.length) }
        pipeline.push(chunk.samples, length = chunk.length).forEach(::report)
    }

    /** Analyses a whole clip. */
    fun accept(samples: FloatArray) {
        draw(samples.size) { stream.push(samples, it) }
        pipeline.push(samples).forEach(::report)
    }

    fun finish() = pipeline.finish().forEach(::report)

    override fun close() {
        pipeline.close()
        stream.close()
    }

    /** No window may span a gap, so the analysis starts afresh after it. */
    private fun skipTo(position: Long) {
        say("${span(expected.toDouble() / rate, position.toDouble() / rate)}lost: the model fell behind")
        pipeline.reset()
        stream.reset()
        origin = position
        expected = position
    }

    private inline fun draw(samples: Int, push: (FloatArray) -> Int) {
        val size = stream.framesForPush(samples) * stream.valuesPerFrame
        if (size > frames.size) frames = FloatArray(size)
        waterfall.add(frames, push(frames))
    }

    private fun report(prediction: Prediction) {
        val heard = when {
            prediction.top.isNotEmpty() -> prediction.top.joinToString {
                "%s %.2f".format(Locale.ROOT, it.label, it.score)
            }

            prediction.tensor.dataType == DataType.I64 -> prediction.tensor.longs().joinToString(" ").ifEmpty { "-" }

            else -> "${prediction.tensor}"
        }
        val offset = origin.toDouble() / rate
        say(span(offset + prediction.start, offset + prediction.end) + heard)
    }

    private fun span(start: Double, end: Double) = "%.2f-%.2f s  ".format(Locale.ROOT, start, end)
}
