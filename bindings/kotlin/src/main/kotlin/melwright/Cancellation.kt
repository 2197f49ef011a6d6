package melwright

import melwright.ffi.Peer
import melwright.ffi.cancelWork
import melwright.ffi.openCancellation
import melwright.ffi.rust

/** Stops long work from any thread. It needs no closing, and coroutines need none: see the `suspend` forms. */
class Cancellation {
    internal val peer = Peer(rust { openCancellation() }, "Cancellation")

    /** Whether [cancel] has been called. */
    @Volatile
    var isCancelled = false
        private set

    /** Makes each call that has been given this, or will be, throw [MelwrightException.Cancelled]. */
    fun cancel() {
        isCancelled = true
        peer.call { cancelWork(it) }
    }

    internal fun check() {
        if (isCancelled) throw MelwrightException.Cancelled("the work was cancelled")
    }
}

/** Is told how far long work has come. */
fun interface ProgressListener {
    /** [share] never falls, and is 1 only when all is done. */
    fun onProgress(share: Double)
}
