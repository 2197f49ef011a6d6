@file:JvmName("LongWork")

package melwright

import melwright.coroutines.longWork

// Each of these computes on `Dispatchers.Default`, stops when its coroutine is cancelled, and tells its progress in
// the caller's context. The object can be used again afterwards.

/** [Session.run] for a coroutine. */
suspend fun Session.runCancellable(onProgress: ProgressListener? = null): Unit =
    longWork(onProgress) { cancellation, progress -> run(cancellation, progress.takeIf { onProgress != null }) }

/** [Pipeline.findEvents] for a coroutine. */
suspend fun Pipeline.findEventsCancellable(samples: FloatArray, onProgress: ProgressListener? = null): List<Event> =
    longWork(onProgress) { cancellation, progress -> findEvents(samples, cancellation, progress) }

/** [Pipeline.findEvents] for a coroutine. */
suspend fun Pipeline.findEventsCancellable(samples: ShortArray, onProgress: ProgressListener? = null): List<Event> =
    longWork(onProgress) { cancellation, progress -> findEvents(samples, cancellation, progress) }

/** [Segmenter.compute] for a coroutine. */
suspend fun Segmenter.computeCancellable(samples: FloatArray, onProgress: ProgressListener? = null): List<Segment> =
    longWork(onProgress) { cancellation, progress -> compute(samples, cancellation, progress) }

/** [Segmenter.compute] for a coroutine. */
suspend fun Segmenter.computeCancellable(samples: ShortArray, onProgress: ProgressListener? = null): List<Segment> =
    longWork(onProgress) { cancellation, progress -> compute(samples, cancellation, progress) }

/** [Enhancer.compute] for a coroutine. */
suspend fun Enhancer.computeCancellable(samples: FloatArray, onProgress: ProgressListener? = null): FloatArray =
    longWork(onProgress) { cancellation, progress -> compute(samples, cancellation, progress) }

/** [Enhancer.compute] for a coroutine. */
suspend fun Enhancer.computeCancellable(samples: ShortArray, onProgress: ProgressListener? = null): FloatArray =
    longWork(onProgress) { cancellation, progress -> compute(samples, cancellation, progress) }

/** [Embedder.compute] for a coroutine. */
suspend fun Embedder.computeCancellable(samples: FloatArray, onProgress: ProgressListener? = null): Embedding =
    longWork(onProgress) { cancellation, progress -> compute(samples, cancellation, progress) }

/** [Embedder.compute] for a coroutine. */
suspend fun Embedder.computeCancellable(samples: ShortArray, onProgress: ProgressListener? = null): Embedding =
    longWork(onProgress) { cancellation, progress -> compute(samples, cancellation, progress) }

/** [Transcriber.compute] for a coroutine. */
suspend fun Transcriber.computeCancellable(samples: FloatArray, onProgress: ProgressListener? = null): List<TimedText> =
    longWork(onProgress) { cancellation, progress -> compute(samples, cancellation, progress) }

/** [Transcriber.compute] for a coroutine. */
suspend fun Transcriber.computeCancellable(samples: ShortArray, onProgress: ProgressListener? = null): List<TimedText> =
    longWork(onProgress) { cancellation, progress -> compute(samples, cancellation, progress) }
