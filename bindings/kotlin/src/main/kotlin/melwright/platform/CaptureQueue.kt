package melwright.platform

import melwright.AudioChunk
import melwright.CaptureProblem
import melwright.MelwrightException
import java.util.concurrent.locks.ReentrantLock
import kotlin.concurrent.withLock

/** Carries audio from the thread that records to the one that reads. The first never waits for the second. */
internal class CaptureQueue(private val rate: Int, private val seconds: Double, private val survives: Boolean) {
    private class Block(val samples: ShortArray, val isSilenced: Boolean)

    private val lock = ReentrantLock()
    private val changed = lock.newCondition()
    private val blocks = ArrayDeque<Block>()

    // Places in the recording: of the first block, after the last, and after the reader's last chunk.
    private var first = 0L
    private var recorded = 0L
    private var taken = 0L

    private var wasSilenced = false
    private var hasEnded = false
    private var failure: Throwable? = null

    fun add(samples: ShortArray, isSilenced: Boolean): Unit = lock.withLock {
        if (hasEnded) return
        if (isSilenced && !survives) throw interruption(CaptureProblem.SILENCED, silenced(recorded))
        if (recorded - first + samples.size > seconds * rate) {
            val problem = "at ${time(recorded)} the reader was ${seconds(seconds)} behind, so audio was lost"
            if (!survives) throw interruption(CaptureProblem.DROPPED, problem)
            // One long gap lets the reader catch up. Many short ones would leave no window whole.
            blocks.clear()
            first = recorded
        }
        blocks += Block(samples, isSilenced)
        recorded += samples.size
        changed.signal()
    }

    /** The reader gets what is queued, and then the failure, if there is one. */
    fun end(cause: Throwable?): Unit = lock.withLock {
        if (!hasEnded) failure = cause
        hasEnded = true
        changed.signalAll()
    }

    /** All that has come, up to a second, so that a reader that is slow to be scheduled needs fewer turns. */
    fun take(): AudioChunk? = lock.withLock {
        while (blocks.isEmpty() && !hasEnded) changed.await()
        if (blocks.isEmpty()) return failure?.let { throw it }
        val isSilenced = blocks.first().isSilenced
        val notes = buildList {
            if (first > taken) add("the audio from ${time(taken)} to ${time(first)} was lost: the reader fell behind")
            if (isSilenced && !wasSilenced) add(silenced(first))
            if (wasSilenced && !isSilenced) add("at ${time(first)} the microphone is heard again")
        }
        val start = first
        val alike = mutableListOf<Block>()
        while (first - start < rate && blocks.firstOrNull()?.isSilenced == isSilenced) {
            alike += blocks.removeFirst().also { first += it.samples.size }
        }
        taken = first
        wasSilenced = isSilenced
        AudioChunk(floats(alike, (first - start).toInt()), rate, start, notes, isSilenced = isSilenced)
    }

    private fun floats(blocks: List<Block>, size: Int): FloatArray {
        val floats = FloatArray(size)
        var index = 0
        for (block in blocks) for (sample in block.samples) floats[index++] = sample / 32768f
        return floats
    }

    private fun time(position: Long) = seconds(position.toDouble() / rate)

    private fun silenced(position: Long) = "at ${time(position)} the system silenced the microphone: a call or " +
        "another app has it, its switch is off, or this app is in the background with no microphone service"

    private fun interruption(problem: CaptureProblem, message: String) =
        MelwrightException.Capture(problem, "$message. To go on through that, set `survivesInterruptions`")
}
