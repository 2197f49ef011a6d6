package melwright

/**
 * Live audio at another rate. However it is cut into chunks, it gives the bits of [Audio.resampled].
 *
 * It serves one thread at a time. The forms that fill your array make no garbage.
 *
 * @property from the rate of the samples that it takes, in hertz.
 * @property to the rate of those that it gives.
 */
class Resampler(val from: Int, val to: Int) : AutoCloseable {
    private val stream = Spectrogram(Recipe.of(to), from).use { it.stream() }

    /** How many samples of the source it holds back: an output comes this long after its own time. */
    val delay: Int = (stream.delay ?: 1) - 1

    /**
     * Takes any number of samples, writes those that they settle to [out] from [outOffset], and returns how many.
     * If [out] is too short, it throws and takes nothing; [maxOutput] gives a size that is always enough.
     */
    fun push(
        samples: FloatArray, out: FloatArray,
        offset: Int = 0, length: Int, outOffset: Int = 0,
    ): Int = stream.push(samples, out, offset, length, outOffset)

    /** As for a `FloatArray` of samples. */
    fun push(
        samples: ShortArray, out: FloatArray,
        offset: Int = 0, length: Int, outOffset: Int = 0,
    ): Int = stream.push(samples, out, offset, length, outOffset)

    /** The same for the whole array, to the start of [out]. */
    fun push(samples: FloatArray, out: FloatArray): Int = stream.push(samples, out)

    /** The same for the whole array, to the start of [out]. */
    fun push(samples: ShortArray, out: FloatArray): Int = stream.push(samples, out)

    /** Takes any number of samples, and returns those that they settle, in a new array. */
    fun push(samples: FloatArray): FloatArray = stream.push(samples).values

    /** Takes any number of samples, and returns those that they settle, in a new array. */
    fun push(samples: ShortArray): FloatArray = stream.push(samples).values

    /** Ends the signal: writes the samples that waited for its end, returns how many, and starts afresh. */
    @JvmOverloads
    fun finish(out: FloatArray, outOffset: Int = 0): Int = stream.finish(out, outOffset)

    /** The same, in a new array. */
    fun finish(): FloatArray = stream.finish().values

    /** Forgets everything that was pushed. */
    fun reset(): Unit = stream.reset()

    /** Exactly how many samples pushing so many would give now. */
    fun outputForPush(samples: Int): Int = stream.framesForPush(samples)

    /** Enough room for any push of at most so many samples, and for finishing: size the output with it once. */
    fun maxOutput(samples: Int): Int = stream.maxFrames(samples)

    /** Frees it. Later calls throw [IllegalStateException]. */
    override fun close() = stream.close()
}
