package melwright.coroutines

import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.FlowCollector
import kotlinx.coroutines.flow.flow
import melwright.AudioChunk
import melwright.Cancellation
import melwright.MelwrightException
import melwright.NoteListener
import melwright.ProgressListener
import melwright.ffi.JobPeer
import melwright.ffi.NEARLY_ALL

/**
 * A stream or a job, as a flow runs it. [advance] pushes samples or, with none, finishes. `origin` is the place in the
 * recording of the sample that the job takes for its first.
 */
internal class Stage<T>(
    val owner: AutoCloseable,
    val job: JobPeer?,
    val advance: (samples: FloatArray?, origin: Long) -> List<T>,
)

/** The answers of the stage that [open] makes for the first chunk's rate. */
internal fun <T> Flow<AudioChunk>.through(
    onNote: NoteListener?, onProgress: ProgressListener?, open: (rate: Int) -> Stage<T>,
): Flow<T> = flow {
    Run(this, onNote, open).use { run ->
        collect { chunk ->
            run.take(chunk)
            val total = chunk.totalSeconds ?: 0.0
            if (total > 0) onProgress?.onProgress(minOf(run.secondsDone() / total, NEARLY_ALL))
        }
        run.finish()
        onProgress?.onProgress(1.0)
    }
}

/** One collection. Only the computing leaves the collector's context, so nothing is buffered. */
private class Run<T>(
    private val collector: FlowCollector<T>,
    private val onNote: NoteListener?,
    private val open: (rate: Int) -> Stage<T>,
) : AutoCloseable {
    private var stage: Stage<T>? = null
    private var cancellation: Cancellation? = null
    private var rate = 0
    private var origin = 0L
    private var expected = 0L
    private var told = emptySet<String>()

    suspend fun take(chunk: AudioChunk) {
        if (stage == null) begin(chunk)
        if (chunk.sampleRate != rate) {
            throw MelwrightException.Invalid("the chunks' rate changed from $rate Hz to ${chunk.sampleRate} Hz")
        }
        if (chunk.position < expected) {
            throw MelwrightException.Invalid("a chunk's position is ${chunk.position}, but the last ended at $expected")
        }
        // No window may span a gap.
        if (chunk.position > expected) {
            finish()
            origin = chunk.position
        }
        expected = chunk.position + chunk.samples.size
        chunk.notes.forEach { onNote?.onNote(it) }
        advance(chunk.samples)
    }

    suspend fun finish() = advance(null)

    fun secondsDone(): Double {
        val lagging = stage?.job?.run { secondsDone?.let { peer.call(it) } }
        return if (lagging == null) expected.toDouble() / rate else origin.toDouble() / rate + lagging
    }

    override fun close() {
        stage?.owner?.close()
        cancellation?.peer?.close()
    }

    private suspend fun begin(first: AudioChunk) = offThread(null) {
        rate = first.sampleRate
        origin = first.position
        expected = origin
        stage = open(rate)
        cancellation = stage?.job?.let { job -> Cancellation().also(job::stopOn) }
    }

    private suspend fun advance(samples: FloatArray?) {
        val stage = stage ?: return
        val answers = offThread(cancellation) { stage.advance(samples, origin) }
        if (onNote != null) {
            val notes = stage.job?.notes.orEmpty()
            (notes - told).forEach(onNote::onNote)
            told = notes.toSet()
        }
        for (answer in answers) collector.emit(answer)
    }
}
