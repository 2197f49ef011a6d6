package melwright

import melwright.ffi.FrontEndFacts
import melwright.ffi.TensorFacts
import melwright.ffi.hasPartsOf

/** A model's input or output. [toString] reads as in `samples: float32 [1, ?]`. */
class TensorInfo internal constructor(private val facts: TensorFacts) {
    /** The name in the model, or as it was asked for. */
    val name: String get() = facts.name

    /** The type of its elements. */
    val dataType: DataType get() = DataType.entries[facts.dataType]

    /** The size of each axis, null where it varies. The whole is null if even the number of axes is unknown. */
    val shape: List<Int?>? get() = facts.shape

    /** What its integers stand for, if it is quantised. */
    val quantization: Quantization? = facts.scale?.let { Quantization(it, facts.zeroPoint) }

    override fun equals(other: Any?) = other is TensorInfo && facts == other.facts

    override fun hashCode() = facts.hashCode()

    override fun toString() = facts.description
}

/**
 * An integer `q` stands for `scale * (q - zeroPoint)`.
 *
 * @property scale the step between neighbouring integers.
 * @property zeroPoint the integer that stands for zero.
 */
class Quantization internal constructor(val scale: Float, val zeroPoint: Int) {
    override fun equals(other: Any?) = hasPartsOf(other) { parts() }

    override fun hashCode() = parts().contentDeepHashCode()

    override fun toString() = "Quantization($scale, $zeroPoint)"

    private fun parts() = arrayOf<Any?>(scale, zeroPoint)
}

/** Signal operators of a model that run as one native front end. */
class FrontEndInfo internal constructor(private val facts: FrontEndFacts) {
    /** The name of the FFT node. */
    val node: String get() = facts.node

    /** Samples in a frame. */
    val frameLength: Int get() = facts.frameLength

    /** Samples from one frame to the next. */
    val hopLength: Int get() = facts.hopLength

    /** Points of the FFT. */
    val fftLength: Int get() = facts.fftLength

    /** The window, in words, such as `periodic Hann`. */
    val window: String get() = facts.window

    /** The number of bands, if there is a filter bank. */
    val melBands: Int? get() = facts.melBands

    /** What follows the FFT, in words, such as `magnitude`, `64 mel bands` and `log`. */
    val steps: List<String> get() = facts.steps

    override fun equals(other: Any?) = other is FrontEndInfo && facts == other.facts

    override fun hashCode() = facts.hashCode()

    override fun toString() = facts.description
}
