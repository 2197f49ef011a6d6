package melwright.ffi

/**
 * The calls that move arrays or run in an audio loop. Each returns a count, or -1 before [throwLastFailure].
 *
 * An array or direct buffer is passed as four arguments: itself, [storageOf] it, an offset and a length.
 */
internal object Jni {
    external fun framesFor(id: Long, samples: Int): Int

    external fun compute(
        id: Long, order: Int, dataType: Int, scale: Float, zeroPoint: Int,
        samples: Any, storage: Int, offset: Int, length: Int,
        out: Any, outStorage: Int, outOffset: Int, outLength: Int,
    ): Int

    external fun paint(
        id: Long, low: Float, high: Float,
        values: Any, storage: Int, offset: Int, length: Int,
        out: Any, outStorage: Int, outOffset: Int, outLength: Int,
    ): Int

    /** Returns how many of the samples were clipped. */
    external fun writeWav(id: Long, samples: Any, storage: Int, offset: Int, length: Int): Int

    external fun flushWav(id: Long): Int

    external fun push(
        id: Long,
        samples: Any, storage: Int, offset: Int, length: Int,
        out: Any, outStorage: Int, outOffset: Int, outLength: Int,
    ): Int

    external fun finish(id: Long, out: Any, storage: Int, offset: Int, length: Int): Int

    external fun framesForPush(id: Long, samples: Int): Int

    external fun framesForFinish(id: Long): Int

    external fun pushToInverse(
        id: Long, count: Int,
        frames: Any, storage: Int, offset: Int, length: Int,
        out: Any, outStorage: Int, outOffset: Int, outLength: Int,
    ): Int

    external fun setInput(
        id: Long, name: String,
        shape: Any, shapeStorage: Int, shapeOffset: Int, shapeLength: Int,
        values: Any, storage: Int, offset: Int, length: Int,
    ): Int

    external fun run(id: Long): Int

    external fun outputInto(id: Long, name: String, out: Any, storage: Int, offset: Int, length: Int): Int

    external fun pushPcm(id: Long, bytes: Any, storage: Int, offset: Int, length: Int): Int

    external fun takePcm(id: Long, out: Any, storage: Int, offset: Int, length: Int): Int

    external fun pushToJob(id: Long, samples: Any, storage: Int, offset: Int, length: Int): Int

    external fun finishJob(id: Long): Int

    external fun keepTensors(id: Long, keep: Boolean): Int

    external fun isSpeaking(id: Long): Int

    external fun takeSound(id: Long, out: Any, storage: Int, offset: Int, length: Int): Int

    external fun takeScores(
        id: Long,
        header: Any, headerStorage: Int, headerOffset: Int, headerLength: Int,
        scores: Any, storage: Int, offset: Int, length: Int,
    ): Int
}
