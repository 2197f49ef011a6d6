package melwright

import melwright.ffi.JobFacts
import melwright.ffi.JobKind
import melwright.ffi.JobPeer
import melwright.ffi.checkRange
import melwright.ffi.openJob

/**
 * PCM in, and [Answers] out. How the samples are cut into chunks never changes them.
 *
 * The model runs inside [push], so call it off the main thread and off the one that records. A job serves one thread at
 * a time: a call while another is under way throws [IllegalStateException]. After any other exception from the model,
 * it starts afresh.
 */
abstract class AudioJob<Answers> internal constructor(internal val job: JobPeer) : AutoCloseable {
    /** The rate of the samples that it takes, in hertz. */
    val sourceRate: Int get() = job.source.sampleRate

    /** What it has assumed of the model and what contradicts it, and then what went wrong in the latest recording. */
    val notes: List<String> get() = job.notes

    /** Takes any number of samples, and returns the answers that they complete. */
    fun push(samples: FloatArray): Answers = push(samples, 0, samples.size)

    /** Takes any number of samples, and returns the answers that they complete. */
    fun push(samples: ShortArray): Answers = push(samples, 0, samples.size)

    /** The same for a part of the array, as in `push(buffer, length = read)`. */
    fun push(samples: FloatArray, offset: Int = 0, length: Int): Answers =
        job.alone { take(it, job.push(it, samples, offset, checkRange(samples.size, offset, length))) }

    /** The same for a part of the array, as in `push(buffer, length = read)`. */
    fun push(samples: ShortArray, offset: Int = 0, length: Int): Answers =
        job.alone { take(it, job.push(it, samples, offset, checkRange(samples.size, offset, length))) }

    /** Ends the recording: returns the answers that waited for its end, and starts afresh. */
    fun finish(): Answers = job.alone { take(it, job.finish(it)) }

    /** Forgets the samples, the time and the model's state. */
    fun reset(): Unit = job.reset()

    /** Frees the buffers, once a call that is under way has ended. Later calls throw [IllegalStateException]. */
    override fun close() = job.close()

    internal abstract fun take(id: Long, waiting: Int): Answers
}

internal fun Model.open(kind: JobKind, settings: PipelineSettings, source: Source): JobFacts =
    peer.call { openJob(kind, it, settings.toJson(), source.data) }
