package melwright

import melwright.ffi.Jni
import melwright.ffi.Peer
import melwright.ffi.checkRange
import melwright.ffi.openPipeline
import melwright.ffi.pipelineNotes
import melwright.ffi.pipelineReset
import melwright.ffi.pipelineTakePredictions
import melwright.ffi.storageOf
import java.nio.ByteBuffer
import java.nio.ByteOrder
import java.util.concurrent.atomic.AtomicBoolean

/**
 * Resampling, front end, windowing, model and scoring in one: mono PCM in, timed predictions out.
 *
 * The model runs inside [push], so call it off the main thread and off the one that records. A pipeline serves one
 * thread at a time: a call while another is under way throws [IllegalStateException]. After any other exception from
 * the model, it starts afresh.
 *
 * @property sourceRate the rate of the samples that it takes, in hertz.
 */
class Pipeline(model: Model, settings: PipelineSettings, val sourceRate: Int) : AutoCloseable {
    private val facts = model.peer.call { openPipeline(it, settings.toJson(), sourceRate) }
    private val peer = Peer(facts.handle)
    private val outputs = model.outputs

    /** Predictions are made in one call to Rust and taken in others, and no other caller may come in between. */
    private val busy = AtomicBoolean()
    private val header = ByteBuffer.allocateDirect(3 * Double.SIZE_BYTES).order(ByteOrder.nativeOrder())
    private var scores = FloatArray(0)

    /** The settings in use, with all that was inferred filled in. */
    val settings: PipelineSettings = PipelineSettings(facts.settings)

    /** What it has assumed of the model and what contradicts it, and then where the latest recording gave a NaN. */
    val notes: List<String> get() = peer.call { pipelineNotes(it) }

    /** Takes any number of samples, and returns a prediction for every window that they complete. */
    @JvmOverloads
    fun push(samples: FloatArray, offset: Int = 0, length: Int = samples.size - offset): List<Prediction> =
        alone { predictions(take(samples, offset, checkRange(samples.size, offset, length), withTensors = true)) }

    /** Takes any number of samples, and returns a prediction for every window that they complete. */
    @JvmOverloads
    fun push(samples: ShortArray, offset: Int = 0, length: Int = samples.size - offset): List<Prediction> =
        alone { predictions(take(samples, offset, checkRange(samples.size, offset, length), withTensors = true)) }

    /** Takes any number of samples, and calls [each] for every window that they complete. It makes no garbage. */
    @JvmOverloads
    fun push(samples: FloatArray, offset: Int = 0, length: Int = samples.size - offset, each: ScoreListener): Unit =
        alone { tell(each, take(samples, offset, checkRange(samples.size, offset, length), withTensors = false)) }

    /** Takes any number of samples, and calls [each] for every window that they complete. It makes no garbage. */
    @JvmOverloads
    fun push(samples: ShortArray, offset: Int = 0, length: Int = samples.size - offset, each: ScoreListener): Unit =
        alone { tell(each, take(samples, offset, checkRange(samples.size, offset, length), withTensors = false)) }

    /** Ends the recording: returns the predictions that waited for its end, and starts afresh. */
    fun finish(): List<Prediction> = alone { predictions(peer.count { Jni.finishPipeline(it, withTensors = true) }) }

    /** Ends the recording: calls [each] for the windows that waited for its end, and starts afresh. */
    fun finish(each: ScoreListener): Unit = alone {
        tell(each, peer.count { Jni.finishPipeline(it, withTensors = false) })
    }

    /** Forgets the samples, the time and the model's state. */
    fun reset(): Unit = alone { peer.call { pipelineReset(it) } }

    /** Frees the buffers. Later calls throw [IllegalStateException]. */
    override fun close() = peer.close()

    private inline fun <T> alone(call: () -> T): T {
        check(busy.compareAndSet(false, true)) { "this Pipeline is in use by another thread, or by its own listener" }
        try {
            return call()
        } finally {
            busy.set(false)
        }
    }

    private fun take(samples: Any, offset: Int, length: Int, withTensors: Boolean) =
        peer.count { Jni.pushToPipeline(it, withTensors, samples, storageOf(samples), offset, length) }

    private fun predictions(waiting: Int) =
        if (waiting == 0) emptyList() else peer.call { pipelineTakePredictions(it) }.map { Prediction(it, outputs) }

    private fun tell(listener: ScoreListener, waiting: Int) = repeat(waiting) {
        val count = takeScores()
        if (count != scores.size) {
            scores = FloatArray(count)
            takeScores()
        }
        listener.onScores(header.getDouble(0), header.getDouble(8), scores, header.getDouble(16).toInt())
    }

    private fun takeScores() = peer.count { id ->
        Jni.takeScores(id, header, storageOf(header), 0, header.capacity(), scores, storageOf(scores), 0, scores.size)
    }
}
