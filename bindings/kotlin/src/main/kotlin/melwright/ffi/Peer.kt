package melwright.ffi

import java.util.concurrent.atomic.AtomicInteger

/** A Rust object, which is freed when this is collected, or once it is closed and no call is under way. */
internal class Peer(private val handle: Handle, private val owner: String) : AutoCloseable {
    private val id = handle.id()

    /** The calls under way, plus [CLOSED]. */
    private val state = AtomicInteger()

    /** The id stays valid throughout [function], however many calls to Rust that makes. */
    inline fun <T> call(function: (id: Long) -> T): T {
        val id = enter()
        try {
            return rust { function(id) }
        } finally {
            leave()
        }
    }

    /** Calls a function of [Jni]. */
    inline fun count(function: (id: Long) -> Int): Int = call { id -> counted(function(id)) }

    fun enter(): Long {
        do {
            val before = state.get()
            check(before and CLOSED == 0) { "this $owner is closed" }
        } while (!state.compareAndSet(before, before + 1))
        return id
    }

    /** Since this may need the handle, neither R8 nor the collector can take it while only its id is in use. */
    fun leave() {
        if (state.decrementAndGet() == CLOSED) handle.close()
    }

    override fun close() {
        do {
            val before = state.get()
            if (before and CLOSED != 0) return
        } while (!state.compareAndSet(before, (before or CLOSED) + 1))
        leave()
    }

    private companion object {
        const val CLOSED = 1 shl 30
    }
}

/** The result of a function of [Jni], within [Peer.call]. */
internal fun counted(count: Int): Int {
    if (count < 0) throwLastFailure()
    return count
}
