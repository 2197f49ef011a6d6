package melwright

import melwright.ffi.EmbeddingData
import melwright.ffi.JobFacts
import melwright.ffi.JobKind
import melwright.ffi.JobPeer
import melwright.ffi.embedderMean
import melwright.ffi.hasPartsOf
import melwright.ffi.rust
import melwright.ffi.takeEmbeddings
import melwright.ffi.toBytes
import melwright.ffi.toFloats
import melwright.ffi.vectorSimilarity

/**
 * A vector that stands for a stretch of audio.
 *
 * @property start where the stretch starts, in seconds from the first sample.
 * @property end where it ends.
 * @property values the vector.
 */
class Embedding internal constructor(val start: Double, val end: Double, val values: FloatArray) {
    internal constructor(data: EmbeddingData) : this(data.start, data.end, data.values.toFloats())

    /** The cosine of the angle to another, from -1 to 1. It throws if they differ in size, or one has no direction. */
    fun similarity(other: Embedding): Float = similarity(other.values)

    /** The same, for a vector that you have stored. */
    fun similarity(other: FloatArray): Float = rust { vectorSimilarity(values.toBytes(), other.toBytes()) }

    override fun equals(other: Any?) = hasPartsOf(other) { parts() }

    override fun hashCode() = parts().contentDeepHashCode()

    override fun toString() = "Embedding($start s to $end s, ${values.size} values)"

    private fun parts() = arrayOf<Any?>(start, end, values)
}

/** Gives a vector for each window, and their mean for the recording. */
class Embedder private constructor(facts: JobFacts, source: Source) :
    AudioJob<List<Embedding>>(JobPeer(facts.handle, "Embedder", source)) {
    /** For any number of channels. An exception names the setting that is wrong, or cannot be inferred. */
    constructor(model: Model, settings: PipelineSettings, source: Source) :
        this(model.open(JobKind.EMBEDDER, settings, source), source)

    /** For mono audio at [sourceRate] hertz. */
    constructor(model: Model, settings: PipelineSettings, sourceRate: Int) : this(model, settings, Source(sourceRate))

    /** The settings in use, with all that was inferred filled in. */
    val settings: PipelineSettings = PipelineSettings(facts.settings)

    /** The values in a vector. */
    val size: Int = checkNotNull(facts.size)

    /** The mean of the windows of the recording that has just been finished, if it had any. */
    val mean: Embedding? get() = job.peer.call { embedderMean(it) }?.let(::Embedding)

    /** One vector for a whole recording: the mean of its windows. It starts afresh first. */
    @JvmOverloads
    fun compute(
        samples: FloatArray, cancellation: Cancellation? = null, onProgress: ProgressListener? = null,
    ): Embedding = whole(samples, samples.size, cancellation, onProgress)

    /** One vector for a whole recording: the mean of its windows. It starts afresh first. */
    @JvmOverloads
    fun compute(
        samples: ShortArray, cancellation: Cancellation? = null, onProgress: ProgressListener? = null,
    ): Embedding = whole(samples, samples.size, cancellation, onProgress)

    override fun take(id: Long, waiting: Int) = if (waiting == 0) emptyList() else takeEmbeddings(id).map(::Embedding)

    private fun whole(samples: Any, size: Int, cancellation: Cancellation?, onProgress: ProgressListener?) =
        job.alone { id ->
            job.whole(id, samples, size, cancellation, onProgress) {}
            Embedding(embedderMean(id) ?: throw MelwrightException.Invalid("the audio is too short for a window"))
        }
}
