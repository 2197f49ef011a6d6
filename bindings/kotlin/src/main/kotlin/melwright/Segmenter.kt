package melwright

import melwright.ffi.Jni
import melwright.ffi.JobFacts
import melwright.ffi.JobKind
import melwright.ffi.JobPeer
import melwright.ffi.hasPartsOf
import melwright.ffi.takeSegments
import melwright.ffi.toFloats

/**
 * A stretch of speech.
 *
 * @property firstSample its place in the recording, in samples at the source's rate.
 * @property samples its mono samples.
 * @property sampleRate their rate, which is the source's.
 */
class Segment internal constructor(val firstSample: Long, val samples: FloatArray, val sampleRate: Int) {
    /** Where it starts, in seconds from the first sample. */
    val start: Double get() = firstSample.toDouble() / sampleRate

    /** Where it ends, in seconds from the first sample. */
    val end: Double get() = (firstSample + samples.size).toDouble() / sampleRate

    override fun equals(other: Any?) = hasPartsOf(other) { parts() }

    override fun hashCode() = parts().contentDeepHashCode()

    override fun toString() = "Segment($start s to $end s)"

    private fun parts() = arrayOf<Any?>(firstSample, sampleRate, samples)
}

/**
 * Finds stretches of speech with a voice activity model. Each comes as soon as its pause is long enough.
 *
 * A segment holds all its samples, so set [Segmentation.maxSpeech] for audio that may never pause.
 */
class Segmenter private constructor(facts: JobFacts, source: Source) :
    AudioJob<List<Segment>>(JobPeer(facts.handle, "Segmenter", source)) {
    /** For any number of channels. An exception names the setting that is wrong, or cannot be inferred. */
    constructor(model: Model, settings: PipelineSettings, source: Source) :
        this(model.open(JobKind.SEGMENTER, settings, source), source)

    /** For mono audio at [sourceRate] hertz. */
    constructor(model: Model, settings: PipelineSettings, sourceRate: Int) : this(model, settings, Source(sourceRate))

    /** The settings in use, with all that was inferred filled in. */
    val settings: PipelineSettings = PipelineSettings(facts.settings)

    /** Whether speech has begun and not ended. It may yet prove too short for a segment. */
    val isSpeaking: Boolean get() = job.peer.count { Jni.isSpeaking(it) } != 0

    /** The segments of a whole recording. It starts afresh first. */
    @JvmOverloads
    fun compute(
        samples: FloatArray, cancellation: Cancellation? = null, onProgress: ProgressListener? = null,
    ): List<Segment> = whole(samples, samples.size, cancellation, onProgress)

    /** The segments of a whole recording. It starts afresh first. */
    @JvmOverloads
    fun compute(
        samples: ShortArray, cancellation: Cancellation? = null, onProgress: ProgressListener? = null,
    ): List<Segment> = whole(samples, samples.size, cancellation, onProgress)

    override fun take(id: Long, waiting: Int): List<Segment> {
        if (waiting == 0) return emptyList()
        return takeSegments(id).map { Segment(it.firstSample, it.samples.toFloats(), sourceRate) }
    }

    private fun whole(samples: Any, size: Int, cancellation: Cancellation?, onProgress: ProgressListener?) =
        job.alone { id ->
            buildList { job.whole(id, samples, size, cancellation, onProgress) { addAll(take(id, it)) } }
        }
}
