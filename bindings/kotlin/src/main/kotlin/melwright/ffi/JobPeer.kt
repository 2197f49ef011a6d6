package melwright.ffi

import melwright.Cancellation
import melwright.ProgressListener
import melwright.Source
import java.util.concurrent.atomic.AtomicBoolean

/** Progress before the job has finished: a stated length can be too short, and finishing can take long. */
internal const val NEARLY_ALL = 0.99

/**
 * A Rust job. Its answers are made in one call and taken in others, and no other caller may come in between.
 *
 * @property secondsDone tells the progress of a job that lags far behind what it is given.
 */
internal class JobPeer(
    handle: Handle,
    private val owner: String,
    val source: Source,
    val secondsDone: ((id: Long) -> Double)? = null,
) : AutoCloseable {
    val peer = Peer(handle, owner)
    private val busy = AtomicBoolean()

    val isBusy: Boolean get() = busy.get()

    val notes: List<String> get() = peer.call { jobNotes(it) }

    inline fun <T> alone(function: (id: Long) -> T): T = peer.call { id ->
        claim()
        try {
            function(id)
        } finally {
            release()
        }
    }

    fun claim() =
        check(busy.compareAndSet(false, true)) { "this $owner is in use by another thread, or by its own listener" }

    fun release() = busy.set(false)

    /** Returns how many answers then wait, within [alone]. */
    fun push(id: Long, samples: Any, offset: Int, length: Int): Int =
        counted(Jni.pushToJob(id, samples, storageOf(samples), offset, length))

    /** Returns how many answers then wait, within [alone]. */
    fun finish(id: Long): Int = counted(Jni.finishJob(id))

    fun reset(): Unit = alone { jobReset(it) }

    /** Lets this stop all later calls. */
    fun stopOn(cancellation: Cancellation): Unit = alone { id -> cancellation.peer.call { jobSetCancellation(id, it) } }

    /** Runs a whole recording a second at a time, within [alone]. It calls [take] with the answers that wait. */
    fun whole(
        id: Long, samples: Any, size: Int, cancellation: Cancellation?, onProgress: ProgressListener?,
        take: (waiting: Int) -> Unit,
    ) {
        jobReset(id)
        cancellation?.peer?.call { jobSetCancellation(id, it) }
        try {
            val second = minOf(source.sampleRate.toLong() * source.channels, Int.MAX_VALUE.toLong()).toInt()
            for (offset in 0 until size step second) {
                val done = secondsDone?.let { it(id) * second } ?: offset.toDouble()
                onProgress?.onProgress(minOf(done / size, NEARLY_ALL))
                cancellation?.check()
                take(push(id, samples, offset, minOf(second, size - offset)))
            }
            take(finish(id))
            onProgress?.onProgress(1.0)
        } finally {
            if (cancellation != null) jobSetCancellation(id, null)
            jobReset(id)
        }
    }

    override fun close() = peer.close()
}
