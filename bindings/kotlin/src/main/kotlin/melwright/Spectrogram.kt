package melwright

import melwright.ffi.Jni
import melwright.ffi.OFFSET_ALONE
import melwright.ffi.Peer
import melwright.ffi.Recent
import melwright.ffi.arraySize
import melwright.ffi.checkRange
import melwright.ffi.counted
import melwright.ffi.openSpectrogram
import melwright.ffi.openStream
import melwright.ffi.rust
import melwright.ffi.spectrogramComplete
import melwright.ffi.spectrogramPaletteFor
import melwright.ffi.spectrogramSamplesFor
import melwright.ffi.storageOf
import melwright.ffi.toBytes
import melwright.ffi.toFloats
import melwright.ffi.writable
import java.nio.ByteBuffer

/**
 * A planned [Recipe], which any number of threads can share. For a clip now and then, call the static [compute].
 *
 * Samples are mono: floats in [-1, 1), or shorts, which are divided by 32768.
 *
 * @property recipe the recipe that was planned.
 * @property sourceRate the rate of the samples that it takes, in hertz. They are resampled to the recipe's.
 */
class Spectrogram @JvmOverloads constructor(
    val recipe: Recipe,
    val sourceRate: Int = recipe.sampleRate,
) : AutoCloseable {
    private val facts = rust { openSpectrogram(recipe.toJson(), sourceRate) }
    private val peer = Peer(facts.handle, "Spectrogram")

    /** Whether the values are real, complex or plain samples. */
    val kind: FeatureKind = FeatureKind.entries[facts.kind]

    /** The bins in a frame; 1 for plain samples. */
    val bins: Int get() = facts.bins

    /** The floats in a frame: the bins, or twice that if they are complex. */
    val valuesPerFrame: Int get() = bins * kind.valuesPerBin

    /** Frames in a second of audio. */
    val frameRate: Double get() = facts.frameRate

    /** What `log10(value)` is multiplied by to give decibels, or null for values that are compressed already. */
    val decibelFactor: Float? get() = facts.decibelFactor

    /** The centre of each bin in hertz, or null if the bins are not frequency bands, as after a DCT. */
    fun binFrequencies(): FloatArray? = facts.binFrequencies?.toFloats()

    /** The time of a frame's centre in seconds from the first sample, or null for a summary of the whole clip. */
    fun frameTime(frame: Long): Double? = facts.firstFrameTime?.plus(frame / frameRate)

    /** The same, for a frame of [Features]. */
    fun frameTime(frame: Int): Double? = frameTime(frame.toLong())

    /** The scale that the command draws these features with: from their least level to their largest, within 80 dB. */
    fun paletteFor(features: Features): Palette {
        val (low, high) = peer.call { spectrogramPaletteFor(it, own(features).toBytes()) }.toFloats()
        return Palette(low, high)
    }

    /** A picture of `frames` by `bins` ARGB pixels for `Bitmap.createBitmap`, with the highest bin on top. */
    @JvmOverloads
    fun paint(features: Features, palette: Palette = paletteFor(features)): IntArray =
        IntArray(features.frames * features.bins).also { paint(own(features), features.frames, palette, it) }

    /** The same for the first [frames] frames of [values], to the start of [out]. It makes no garbage. */
    fun paint(values: FloatArray, frames: Int, palette: Palette, out: IntArray) {
        val length = arraySize(checkRange(values.size / valuesPerFrame, 0, frames), valuesPerFrame)
        peer.count {
            Jni.paint(
                it, palette.low, palette.high,
                values, storageOf(values), 0, length,
                out, storageOf(out), 0, out.size,
            )
        }
    }

    /** The frames of a clip of this length. Where the framework raises an error, so does this. */
    fun framesFor(samples: Int): Int = peer.count { Jni.framesFor(it, samples) }

    /** The length of the shortest clip that gives at least so many frames, or null if none does. */
    fun samplesFor(frames: Int): Int? = peer.call { spectrogramSamplesFor(it, frames) }

    /** The features of a whole clip. */
    fun compute(samples: FloatArray, offset: Int = 0, length: Int = samples.size - offset): Features =
        features(samples, offset, checkRange(samples.size, offset, length))

    /** The features of a whole clip. */
    fun compute(samples: ShortArray, offset: Int = 0, length: Int = samples.size - offset): Features =
        features(samples, offset, checkRange(samples.size, offset, length))

    /** The same for the whole array. */
    fun compute(samples: FloatArray): Features = compute(samples, 0, samples.size)

    /** The same from an offset to the array's end. */
    @Deprecated(OFFSET_ALONE)
    fun compute(samples: FloatArray, start: Int): Features = compute(samples, start, samples.size - start)

    /** The same for the whole array. */
    fun compute(samples: ShortArray): Features = compute(samples, 0, samples.size)

    /** The same from an offset to the array's end. */
    @Deprecated(OFFSET_ALONE)
    fun compute(samples: ShortArray, start: Int): Features = compute(samples, start, samples.size - start)

    /** Writes the features of a whole clip to [out] from [outOffset], and returns the frames. It makes no garbage. */
    fun computeInto(
        samples: FloatArray, out: FloatArray,
        offset: Int = 0, length: Int = samples.size - offset, outOffset: Int = 0, layout: Layout = Layout.PLAIN,
    ): Int = fill(samples, offset, checkRange(samples.size, offset, length), layout, out, outOffset)

    /** Writes the features of a whole clip to [out] from [outOffset], and returns the frames. It makes no garbage. */
    fun computeInto(
        samples: ShortArray, out: FloatArray,
        offset: Int = 0, length: Int = samples.size - offset, outOffset: Int = 0, layout: Layout = Layout.PLAIN,
    ): Int = fill(samples, offset, checkRange(samples.size, offset, length), layout, out, outOffset)

    /** The same, into a direct buffer in native order, from its position. The position stays where it is. */
    fun computeInto(
        samples: FloatArray, out: ByteBuffer,
        offset: Int = 0, length: Int = samples.size - offset, layout: Layout = Layout.PLAIN,
    ): Int = fill(samples, offset, checkRange(samples.size, offset, length), layout, out)

    /** The same, into a direct buffer in native order, from its position. The position stays where it is. */
    fun computeInto(
        samples: ShortArray, out: ByteBuffer,
        offset: Int = 0, length: Int = samples.size - offset, layout: Layout = Layout.PLAIN,
    ): Int = fill(samples, offset, checkRange(samples.size, offset, length), layout, out)

    /** The same for the whole array. */
    fun computeInto(samples: FloatArray, out: FloatArray): Int = computeInto(samples, out, 0, samples.size)

    /** The same from an offset to the array's end. */
    @Deprecated(OFFSET_ALONE)
    fun computeInto(samples: FloatArray, out: FloatArray, start: Int): Int =
        computeInto(samples, out, start, samples.size - start)

    /** The same for a part of the array. */
    fun computeInto(samples: FloatArray, out: FloatArray, offset: Int, length: Int): Int =
        computeInto(samples, out, offset, length, 0)

    /** The same for a part of each array. */
    fun computeInto(samples: FloatArray, out: FloatArray, offset: Int, length: Int, outOffset: Int): Int =
        computeInto(samples, out, offset, length, outOffset, Layout.PLAIN)

    /** The same for the whole array. */
    fun computeInto(samples: ShortArray, out: FloatArray): Int = computeInto(samples, out, 0, samples.size)

    /** The same from an offset to the array's end. */
    @Deprecated(OFFSET_ALONE)
    fun computeInto(samples: ShortArray, out: FloatArray, start: Int): Int =
        computeInto(samples, out, start, samples.size - start)

    /** The same for a part of the array. */
    fun computeInto(samples: ShortArray, out: FloatArray, offset: Int, length: Int): Int =
        computeInto(samples, out, offset, length, 0)

    /** The same for a part of each array. */
    fun computeInto(samples: ShortArray, out: FloatArray, offset: Int, length: Int, outOffset: Int): Int =
        computeInto(samples, out, offset, length, outOffset, Layout.PLAIN)

    /** The same for the whole array. */
    fun computeInto(samples: FloatArray, out: ByteBuffer): Int = computeInto(samples, out, 0, samples.size)

    /** The same from an offset to the array's end. */
    @Deprecated(OFFSET_ALONE)
    fun computeInto(samples: FloatArray, out: ByteBuffer, start: Int): Int =
        computeInto(samples, out, start, samples.size - start)

    /** The same for a part of the array. */
    fun computeInto(samples: FloatArray, out: ByteBuffer, offset: Int, length: Int): Int =
        computeInto(samples, out, offset, length, Layout.PLAIN)

    /** The same for the whole array. */
    fun computeInto(samples: ShortArray, out: ByteBuffer): Int = computeInto(samples, out, 0, samples.size)

    /** The same from an offset to the array's end. */
    @Deprecated(OFFSET_ALONE)
    fun computeInto(samples: ShortArray, out: ByteBuffer, start: Int): Int =
        computeInto(samples, out, start, samples.size - start)

    /** The same for a part of the array. */
    fun computeInto(samples: ShortArray, out: ByteBuffer, offset: Int, length: Int): Int =
        computeInto(samples, out, offset, length, Layout.PLAIN)

    /**
     * Opens a stream, which gives the bits of [compute] however the samples are cut into chunks, and outlives this.
     *
     * @throws MelwrightException.Unsupported if a step needs the whole clip; see [partialStream].
     */
    fun stream(): SpectrogramStream = SpectrogramStream(peer.call { openStream(it, partial = false) })

    /** Opens a stream of everything up to the first step that needs the whole clip. [complete] does the rest. */
    fun partialStream(): SpectrogramStream = SpectrogramStream(peer.call { openStream(it, partial = true) })

    /** Finishes a stretch of frames from a [partialStream], taking the clip's statistics from that stretch. */
    fun complete(partialFrames: FloatArray): Features =
        Features(peer.call { spectrogramComplete(it, partialFrames.toBytes()) })

    /** Frees the plan, once the calls that are under way have ended. Later calls throw [IllegalStateException]. */
    override fun close() = peer.close()

    private fun own(features: Features): FloatArray {
        if (features.kind == kind && features.bins == bins) return features.values
        throw MelwrightException.Invalid("$features are not this spectrogram's, which has $bins bins, $kind")
    }

    private fun features(samples: Any, offset: Int, length: Int): Features = peer.call { id ->
        val values = FloatArray(arraySize(counted(Jni.framesFor(id, length)), valuesPerFrame))
        write(id, samples, offset, length, Layout.PLAIN, values, 0, values.size)
        Features(kind, bins, values)
    }

    private fun fill(samples: Any, offset: Int, length: Int, layout: Layout, out: FloatArray, outOffset: Int): Int {
        if (layout.dataType != DataType.F32) throw MelwrightException.Invalid("a quantized layout needs a ByteBuffer")
        return peer.call { write(it, samples, offset, length, layout, out, outOffset, checkRange(out.size, outOffset)) }
    }

    private fun fill(samples: Any, offset: Int, length: Int, layout: Layout, out: ByteBuffer) =
        peer.call {
            write(it, samples, offset, length, layout, out, out.position(), out.writable(layout.dataType.size))
        }

    private fun write(
        id: Long, samples: Any, offset: Int, length: Int, layout: Layout, out: Any, outOffset: Int, room: Int,
    ) = counted(
        Jni.compute(
            id, layout.order.ordinal, layout.dataType.ordinal, layout.scale, layout.zeroPoint,
            samples, storageOf(samples), offset, length,
            out, storageOf(out), outOffset, room,
        ),
    )

    companion object {
        private val plans = Recent { (recipe, rate): Pair<Recipe, Int> -> Spectrogram(recipe, rate) }

        /** The features of a whole clip at [sourceRate] hertz. The plans of the last eight recipes are kept. */
        @JvmStatic
        @JvmOverloads
        fun compute(samples: FloatArray, recipe: Recipe, sourceRate: Int = recipe.sampleRate): Features =
            plans[recipe to sourceRate].compute(samples)

        /** The features of a whole clip at [sourceRate] hertz. The plans of the last eight recipes are kept. */
        @JvmStatic
        @JvmOverloads
        fun compute(samples: ShortArray, recipe: Recipe, sourceRate: Int = recipe.sampleRate): Features =
            plans[recipe to sourceRate].compute(samples)
    }
}
