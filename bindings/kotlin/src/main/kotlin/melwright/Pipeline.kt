package melwright

import melwright.ffi.Jni
import melwright.ffi.JobKind
import melwright.ffi.JobPeer
import melwright.ffi.OFFSET_ALONE
import melwright.ffi.checkRange
import melwright.ffi.counted
import melwright.ffi.pipelineEvents
import melwright.ffi.storageOf
import melwright.ffi.takePredictions
import java.nio.ByteBuffer
import java.nio.ByteOrder

/**
 * Resampling, front end, windowing, model and scoring in one: PCM in, timed predictions and events out.
 *
 * The model runs inside [push], so call it off the main thread and off the one that records. A pipeline serves one
 * thread at a time: a call while another is under way throws [IllegalStateException]. After any other exception from
 * the model, it starts afresh.
 */
class Pipeline(model: Model, settings: PipelineSettings, source: Source) : AutoCloseable {
    /** For mono audio at [sourceRate] hertz. */
    constructor(model: Model, settings: PipelineSettings, sourceRate: Int) : this(model, settings, Source(sourceRate))

    private val facts = model.open(JobKind.PIPELINE, settings, source)
    internal val job = JobPeer(facts.handle, "Pipeline", source)
    private val outputs = model.outputs
    private val header = ByteBuffer.allocateDirect(3 * Double.SIZE_BYTES).order(ByteOrder.nativeOrder())
    private var scores = FloatArray(0)

    /** The rate of the samples that it takes, in hertz. */
    val sourceRate: Int = source.sampleRate

    /** The settings in use, with all that was inferred filled in. */
    val settings: PipelineSettings = PipelineSettings(facts.settings)

    /** What it has assumed of the model and what contradicts it, and then where the latest recording gave a NaN. */
    val notes: List<String> get() = job.notes

    /** The events that have ended during the last [push] or [finish]. They need a detection in the settings. */
    val events: List<Event> get() = job.peer.call(::endedEvents)

    /** Takes any number of samples, and returns a prediction for every window that they complete. */
    fun push(samples: FloatArray, offset: Int = 0, length: Int = samples.size - offset): List<Prediction> =
        predictions(withTensors = true) { job.push(it, samples, offset, checkRange(samples.size, offset, length)) }

    /** Takes any number of samples, and returns a prediction for every window that they complete. */
    fun push(samples: ShortArray, offset: Int = 0, length: Int = samples.size - offset): List<Prediction> =
        predictions(withTensors = true) { job.push(it, samples, offset, checkRange(samples.size, offset, length)) }

    /** Takes any number of samples, and calls [each] for every window that they complete. It makes no garbage. */
    fun push(samples: FloatArray, offset: Int = 0, length: Int = samples.size - offset, each: ScoreListener): Unit =
        tell(each) { job.push(it, samples, offset, checkRange(samples.size, offset, length)) }

    /** Takes any number of samples, and calls [each] for every window that they complete. It makes no garbage. */
    fun push(samples: ShortArray, offset: Int = 0, length: Int = samples.size - offset, each: ScoreListener): Unit =
        tell(each) { job.push(it, samples, offset, checkRange(samples.size, offset, length)) }

    /** The same for the whole array. */
    fun push(samples: FloatArray): List<Prediction> = push(samples, 0, samples.size)

    /** The same from an offset to the array's end. */
    @Deprecated(OFFSET_ALONE)
    fun push(samples: FloatArray, start: Int): List<Prediction> = push(samples, start, samples.size - start)

    /** The same for the whole array. */
    fun push(samples: ShortArray): List<Prediction> = push(samples, 0, samples.size)

    /** The same from an offset to the array's end. */
    @Deprecated(OFFSET_ALONE)
    fun push(samples: ShortArray, start: Int): List<Prediction> = push(samples, start, samples.size - start)

    /** The same for the whole array. */
    fun push(samples: FloatArray, each: ScoreListener): Unit = push(samples, 0, samples.size, each)

    /** The same from an offset to the array's end. */
    @Deprecated(OFFSET_ALONE)
    fun push(samples: FloatArray, start: Int, each: ScoreListener): Unit =
        push(samples, start, samples.size - start, each)

    /** The same for the whole array. */
    fun push(samples: ShortArray, each: ScoreListener): Unit = push(samples, 0, samples.size, each)

    /** The same from an offset to the array's end. */
    @Deprecated(OFFSET_ALONE)
    fun push(samples: ShortArray, start: Int, each: ScoreListener): Unit =
        push(samples, start, samples.size - start, each)

    /** Ends the recording: returns the predictions that waited for its end, and starts afresh. */
    fun finish(): List<Prediction> = predictions(withTensors = true, job::finish)

    /** Ends the recording: calls [each] for the windows that waited for its end, and starts afresh. */
    fun finish(each: ScoreListener): Unit = tell(each, job::finish)

    /** The events of a whole recording, in the order of their starts. It starts afresh first. */
    @JvmOverloads
    fun findEvents(
        samples: FloatArray, cancellation: Cancellation? = null, onProgress: ProgressListener? = null,
    ): List<Event> = whole(samples, samples.size, cancellation, onProgress)

    /** The events of a whole recording, in the order of their starts. It starts afresh first. */
    @JvmOverloads
    fun findEvents(
        samples: ShortArray, cancellation: Cancellation? = null, onProgress: ProgressListener? = null,
    ): List<Event> = whole(samples, samples.size, cancellation, onProgress)

    /** Forgets the samples, the time and the model's state. */
    fun reset(): Unit = job.reset()

    /** Frees the buffers, once a call that is under way has ended. Later calls throw [IllegalStateException]. */
    override fun close() = job.close()

    /** Pushes samples or, with none, finishes. The predictions have no tensors. */
    internal fun advanceLightly(samples: FloatArray?): List<Prediction> =
        predictions(withTensors = false) {
            if (samples == null) job.finish(it) else job.push(it, samples, 0, samples.size)
        }

    internal fun checkDetects() {
        if (!facts.settings.detects) throw MelwrightException.Invalid("events need a threshold; set \"detection\"")
    }

    private inline fun predictions(withTensors: Boolean, advance: (id: Long) -> Int) = job.alone { id ->
        counted(Jni.keepTensors(id, withTensors))
        if (advance(id) == 0) emptyList() else takePredictions(id).map { Prediction(it, outputs) }
    }

    private inline fun tell(listener: ScoreListener, advance: (id: Long) -> Int) = job.alone { id ->
        counted(Jni.keepTensors(id, false))
        repeat(advance(id)) { tellNext(listener, id) }
    }

    private fun tellNext(listener: ScoreListener, id: Long) {
        val count = takeScores(id)
        if (count != scores.size) {
            scores = FloatArray(count)
            takeScores(id)
        }
        listener.onScores(header.getDouble(0), header.getDouble(8), scores, header.getDouble(16).toInt())
    }

    private fun takeScores(id: Long) = counted(
        Jni.takeScores(id, header, storageOf(header), 0, header.capacity(), scores, storageOf(scores), 0, scores.size),
    )

    private fun endedEvents(id: Long) = pipelineEvents(id).map(::Event)

    private fun whole(samples: Any, size: Int, cancellation: Cancellation?, onProgress: ProgressListener?) =
        job.alone { id ->
            checkDetects()
            counted(Jni.keepTensors(id, false))
            val all = buildList { job.whole(id, samples, size, cancellation, onProgress) { addAll(endedEvents(id)) } }
            all.sortedBy { it.start }
        }
}
