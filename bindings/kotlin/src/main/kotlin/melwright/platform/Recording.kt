package melwright.platform

import android.media.AudioFormat.CHANNEL_IN_MONO
import android.media.AudioFormat.ENCODING_PCM_16BIT
import android.media.AudioRecord
import android.os.Build
import android.os.Process
import melwright.AudioChunk
import melwright.AudioReader
import melwright.CaptureProblem
import melwright.MelwrightException
import melwright.Microphone
import java.util.concurrent.atomic.AtomicBoolean
import kotlin.concurrent.thread

/** Code that checks the API level before it calls what API 24 lacks. */
@Retention(AnnotationRetention.BINARY)
internal annotation class ChecksApiLevel

/** An `AudioRecord`, and the thread that empties it in time whatever the reader does. */
internal class Recording(private val microphone: Microphone) : AudioReader {
    private val rate = microphone.sampleRate
    private val queue = CaptureQueue(rate, microphone.bufferSeconds, microphone.survivesInterruptions)
    private val record = start()
    private val isClosed = AtomicBoolean()

    /** Exact zeros at the end of what has been recorded. */
    private var zeros = 0L
    private var isSilenced = false

    private val recorder = thread(name = "melwright microphone", isDaemon = true) {
        try {
            Process.setThreadPriority(Process.THREAD_PRIORITY_AUDIO)
            while (!isClosed.get()) recordBlock()
        } catch (failure: Throwable) {
            queue.end(failure)
        } finally {
            synchronized(record) { record.release() }
        }
    }

    override fun read(): AudioChunk? = queue.take()

    /** Any thread can call this, and a [read] that is waiting then returns null. */
    override fun close() {
        if (isClosed.getAndSet(true)) return
        queue.end(null)
        // This ends a read that is waiting for the device.
        synchronized(record) { if (record.state == AudioRecord.STATE_INITIALIZED) record.stop() }
        try {
            recorder.join()
        } catch (_: InterruptedException) {
            Thread.currentThread().interrupt()
        }
    }

    private fun start(): AudioRecord {
        val least = AudioRecord.getMinBufferSize(rate, CHANNEL_IN_MONO, ENCODING_PCM_16BIT)
        // A second, so that a pause of the recording thread loses nothing. It adds no delay.
        val bytes = maxOf(least, rate * Short.SIZE_BYTES)
        val record = try {
            AudioRecord(microphone.source.code, rate, CHANNEL_IN_MONO, ENCODING_PCM_16BIT, bytes)
        } catch (cause: IllegalArgumentException) {
            throw unavailable("${cause.message}").initCause(cause)
        }
        if (record.state == AudioRecord.STATE_INITIALIZED) record.startRecording()
        if (record.recordingState == AudioRecord.RECORDSTATE_RECORDING) return record
        record.release()
        throw unavailable("it may have no microphone, or another app has it")
    }

    private fun unavailable(why: String) = MelwrightException.Capture(
        CaptureProblem.UNAVAILABLE,
        "the device does not record from ${microphone.source} at $rate Hz: $why",
    )

    private fun recordBlock() {
        val block = ShortArray(rate / BLOCKS_PER_SECOND)
        val count = record.read(block, 0, block.size)
        if (count < 0) {
            val meaning = if (count == AudioRecord.ERROR_DEAD_OBJECT) ", and has to be opened again" else ""
            val message = "the microphone failed with error $count$meaning"
            throw MelwrightException.Capture(CaptureProblem.READ_FAILED, message)
        }
        // A recorder that has been stopped returns nothing at once.
        if (count == 0) return Thread.sleep(1000L / BLOCKS_PER_SECOND)
        val samples = if (count == block.size) block else block.copyOf(count)
        watchForSilencing(samples)
        queue.add(samples, isSilenced)
    }

    /** Asking costs a call to another process, so it is done only during exact zeros, and five times a second. */
    private fun watchForSilencing(samples: ShortArray) {
        if (samples.any { it.toInt() != 0 }) {
            zeros = 0
            isSilenced = false
            return
        }
        if (zeros % (rate / 5) < samples.size) isSilenced = saysSilenced()
        zeros += samples.size
    }

    @ChecksApiLevel
    private fun saysSilenced(): Boolean = when {
        Build.VERSION.SDK_INT >= Build.VERSION_CODES.Q -> record.activeRecordingConfiguration?.isClientSilenced == true

        // Android 9 silences apps in the background, and has no way to ask.
        else -> Build.VERSION.SDK_INT == Build.VERSION_CODES.P && zeros >= 2L * rate
    }

    private companion object {
        const val BLOCKS_PER_SECOND = 50
    }
}
