package melwright.sample.logic

/** Samples of a recording, and the number of the first in it. */
class Chunk(size: Int) {
    val samples = ShortArray(size)
    var length = 0
    var position = 0L
}

/**
 * Carries audio from the thread that records to the one that computes. The first never waits for the second: when the
 * queue is full, new audio is lost, and the next chunk's position shows how much.
 */
class AudioQueue(capacity: Int, chunkSize: Int) {
    private val chunks = Array(capacity) { Chunk(chunkSize) }
    private val lock = Object()
    private var written = 0L
    private var read = 0L
    private var position = 0L
    private var closed = false

    /** Copies the samples, or drops them if there is no room. */
    fun offer(samples: ShortArray, length: Int) = synchronized(lock) {
        if (written - read < chunks.size) {
            val chunk = chunks[(written++ % chunks.size).toInt()]
            samples.copyInto(chunk.samples, endIndex = length)
            chunk.length = length
            chunk.position = position
            lock.notify()
        }
        position += length
    }

    /** Lets [drain] return, once it has had all that is queued. */
    fun close() = synchronized(lock) {
        closed = true
        lock.notify()
    }

    /** Hands each chunk to [consume], which must not keep it, until the queue is closed. */
    fun drain(consume: (Chunk) -> Unit) {
        while (true) {
            val chunk = synchronized(lock) {
                while (read == written && !closed) lock.wait()
                if (read == written) return
                chunks[(read % chunks.size).toInt()]
            }
            consume(chunk)
            synchronized(lock) { read++ }
        }
    }
}
