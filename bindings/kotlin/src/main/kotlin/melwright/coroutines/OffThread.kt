package melwright.coroutines

import kotlinx.coroutines.CoroutineStart
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.isActive
import kotlinx.coroutines.launch
import kotlinx.coroutines.withContext
import melwright.Cancellation
import melwright.ProgressListener

/** Computes on `Dispatchers.Default`. If the caller is cancelled, so is the work, and this throws once it has ended. */
internal suspend fun <T> offThread(cancellation: Cancellation?, work: () -> T): T = coroutineScope {
    val caller = this
    // It needs no free thread: the work may occupy the last.
    val watcher = launch(Dispatchers.Unconfined, CoroutineStart.UNDISPATCHED) {
        try {
            awaitCancellation()
        } finally {
            if (!caller.isActive) cancellation?.cancel()
        }
    }
    // What the stopped work throws must not take the place of the CancellationException.
    withContext(Dispatchers.Default) { runCatching(work) }.also { watcher.cancel() }
}.getOrThrow()

/** As [offThread], with the latest progress told in the caller's context. */
internal suspend fun <T> longWork(
    onProgress: ProgressListener?, work: (Cancellation, ProgressListener) -> T,
): T = coroutineScope {
    val cancellation = Cancellation()
    val shares = Channel<Double>(Channel.CONFLATED)
    launch { for (share in shares) onProgress?.onProgress(share) }
    try {
        offThread(cancellation) { work(cancellation) { shares.trySend(it) } }
    } finally {
        shares.close()
        cancellation.peer.close()
    }
}
