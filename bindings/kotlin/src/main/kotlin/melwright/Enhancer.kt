package melwright

import melwright.ffi.Jni
import melwright.ffi.JobFacts
import melwright.ffi.JobKind
import melwright.ffi.JobPeer
import melwright.ffi.checkRange
import melwright.ffi.counted
import melwright.ffi.storageOf

/** Takes sound from the forms of [Enhancer] that make no garbage. */
fun interface SoundListener {
    /** The first [length] of [samples] are the next sound. The array is used again. */
    fun onSound(samples: FloatArray, length: Int)
}

/**
 * Runs a model that changes sound, such as a denoiser.
 *
 * What comes out is mono, at the source's rate, as long as the source and in time with it. It only arrives later, by at
 * most [delay].
 */
class Enhancer private constructor(facts: JobFacts, source: Source) :
    AudioJob<FloatArray>(JobPeer(facts.handle, "Enhancer", source)) {
    /** For any number of channels. An exception names the setting that is wrong, or cannot be inferred. */
    constructor(model: Model, settings: PipelineSettings, source: Source) :
        this(model.open(JobKind.ENHANCER, settings, source), source)

    /** For mono audio at [sourceRate] hertz. */
    constructor(model: Model, settings: PipelineSettings, sourceRate: Int) : this(model, settings, Source(sourceRate))

    /** The settings in use, with all that was inferred filled in. */
    val settings: PipelineSettings = PipelineSettings(facts.settings)

    /** The most samples that it has taken and not yet given, or null for a model that takes the whole recording. */
    val delay: Int? = facts.delay

    private var sound = FloatArray(0)

    /** Takes any number of samples, and calls [each] if there is sound to give. It makes no garbage. */
    fun push(samples: FloatArray, offset: Int = 0, length: Int, each: SoundListener): Unit =
        job.alone { tell(each, it, job.push(it, samples, offset, checkRange(samples.size, offset, length))) }

    /** Takes any number of samples, and calls [each] if there is sound to give. It makes no garbage. */
    fun push(samples: ShortArray, offset: Int = 0, length: Int, each: SoundListener): Unit =
        job.alone { tell(each, it, job.push(it, samples, offset, checkRange(samples.size, offset, length))) }

    /** Ends the recording: calls [each] with the samples that are still missing, and starts afresh. */
    fun finish(each: SoundListener): Unit = job.alone { tell(each, it, job.finish(it)) }

    /** The sound of a whole recording. It starts afresh first. */
    @JvmOverloads
    fun compute(
        samples: FloatArray, cancellation: Cancellation? = null, onProgress: ProgressListener? = null,
    ): FloatArray = whole(samples, samples.size, cancellation, onProgress)

    /** The sound of a whole recording. It starts afresh first. */
    @JvmOverloads
    fun compute(
        samples: ShortArray, cancellation: Cancellation? = null, onProgress: ProgressListener? = null,
    ): FloatArray = whole(samples, samples.size, cancellation, onProgress)

    override fun take(id: Long, waiting: Int) = FloatArray(waiting).also { copy(id, it, 0) }

    private fun copy(id: Long, out: FloatArray, offset: Int) =
        counted(Jni.takeSound(id, out, storageOf(out), offset, out.size - offset))

    private fun tell(listener: SoundListener, id: Long, waiting: Int) {
        if (waiting > sound.size) sound = FloatArray(waiting)
        if (waiting > 0) listener.onSound(sound, copy(id, sound, 0))
    }

    private fun whole(samples: Any, size: Int, cancellation: Cancellation?, onProgress: ProgressListener?) =
        job.alone { id ->
            val out = FloatArray(size / job.source.channels)
            var filled = 0
            job.whole(id, samples, size, cancellation, onProgress) { filled += copy(id, out, filled) }
            out
        }
}
