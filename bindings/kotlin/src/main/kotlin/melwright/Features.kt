package melwright

import melwright.ffi.FeatureData
import melwright.ffi.hasPartsOf
import melwright.ffi.toFloats

/** What the values of [Features] are. */
enum class FeatureKind(internal val valuesPerBin: Int) {
    /** One value for each bin. */
    REAL(1),

    /** Two values for each bin: the real part, then the imaginary part. */
    COMPLEX(2),

    /** The recipe makes no frames, so each "frame" is one sample. */
    SAMPLES(1),
}

/**
 * Values as `[frames, bins]`, row-major, whatever axis order the framework prefers.
 *
 * @property kind whether the values are real, complex or plain samples.
 * @property bins the bins in a frame.
 * @property values all values, frame after frame. The array is yours to change.
 */
class Features internal constructor(val kind: FeatureKind, val bins: Int, val values: FloatArray) {
    internal constructor(data: FeatureData) : this(FeatureKind.entries[data.kind], data.bins, data.values.toFloats())

    /** The values in a frame: the bins, or twice that if they are complex. */
    val valuesPerFrame: Int get() = bins * kind.valuesPerBin

    /** The number of frames, or of samples if the recipe makes no frames. */
    val frames: Int get() = values.size / valuesPerFrame

    /** The value of a bin, or its real part. */
    operator fun get(frame: Int, bin: Int): Float = values[index(frame, bin)]

    /** The imaginary part of a bin: 0 unless the values are complex. */
    fun imaginary(frame: Int, bin: Int): Float =
        index(frame, bin).let { if (kind == FeatureKind.COMPLEX) values[it + 1] else 0f }

    /** A copy of the values of one frame. */
    fun frame(index: Int): FloatArray = index(index, 0).let { values.copyOfRange(it, it + valuesPerFrame) }

    override fun equals(other: Any?) = hasPartsOf(other) { parts() }

    override fun hashCode() = parts().contentDeepHashCode()

    override fun toString() = "Features($frames frames of $bins bins, $kind)"

    private fun parts() = arrayOf<Any?>(kind, bins, values)

    private fun index(frame: Int, bin: Int): Int {
        if (frame !in 0 until frames || bin !in 0 until bins) {
            throw IndexOutOfBoundsException("[$frame, $bin] lies outside [$frames, $bins]")
        }
        return (frame * bins + bin) * kind.valuesPerBin
    }
}
