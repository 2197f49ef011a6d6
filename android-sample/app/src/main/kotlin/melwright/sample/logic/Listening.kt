package melwright.sample.logic

import kotlin.concurrent.thread

/** A source of mono samples at [RATE] hertz. All its methods are called on the one thread that records. */
interface Recorder : AutoCloseable {
    /** Waits for samples, and returns how many it wrote. */
    fun read(samples: ShortArray): Int

    companion object {
        const val RATE = 48_000
    }
}

/** Records on a thread of its own, and analyses on the one that calls [run]. */
class Listening(private val openRecorder: () -> Recorder, queueSeconds: Int = 2) {
    private val queue = AudioQueue(queueSeconds * Recorder.RATE / CHUNK, CHUNK)

    @Volatile
    private var stopped = false

    /** Returns after [stop], when the recorder is closed and all audio is analysed. It throws what either throws. */
    fun run(analyzer: Analyzer) {
        var failure: Throwable? = null
        val recording = thread(name = "recording") {
            failure = runCatching(::record).exceptionOrNull()
            queue.close()
        }
        try {
            queue.drain(analyzer::accept)
        } finally {
            stop()
            recording.join()
        }
        failure?.let { throw it }
        analyzer.finish()
    }

    /** Any thread can call this. It does not wait. */
    fun stop() {
        stopped = true
    }

    private fun record() {
        if (stopped) return
        val samples = ShortArray(CHUNK)
        openRecorder().use { while (!stopped) queue.offer(samples, it.read(samples)) }
    }

    private companion object {
        const val CHUNK = Recorder.RATE / 50
    }
}
