package melwright.ffi

/** A Rust object, which is freed when this is closed or collected. */
internal class Peer(private val handle: Handle) : AutoCloseable {
    private val id = handle.id()

    /** Written after each call, so that the collector cannot take the handle while only its id is in use. */
    @Volatile
    private var used = false

    inline fun <T> call(function: (id: Long) -> T): T {
        try {
            return rust { function(id) }
        } finally {
            used = true
        }
    }

    /** Calls a function of [Jni]. */
    inline fun count(function: (id: Long) -> Int): Int = call { id ->
        val count = function(id)
        if (count < 0) throwLastFailure()
        count
    }

    override fun close() = handle.close()
}
