package melwright

import melwright.ffi.hasPartsOf

/** Which axis of a model's input comes first. PyTorch models mostly take `[bins, frames]`. */
enum class AxisOrder {
    /** `[frames, bins]` */
    FRAMES_FIRST,

    /** `[bins, frames]` */
    BINS_FIRST,
}

/** How features are written for a model. Complex parts stay side by side, as a last axis. */
class Layout private constructor(
    internal val order: AxisOrder,
    internal val dataType: DataType,
    internal val scale: Float,
    internal val zeroPoint: Int,
) {
    /** Floats in this order. */
    constructor(order: AxisOrder) : this(order, DataType.F32, 1f, 0)

    /**
     * Integers, for a `ByteBuffer`: `round(value / scale) + zeroPoint`, clamped to the range of [dataType], which is
     * `I8`, `U8` or `I16`.
     */
    @JvmOverloads
    fun quantized(scale: Float, zeroPoint: Int, dataType: DataType = DataType.I8): Layout {
        if (dataType !in DataType.I8..DataType.I16) {
            throw MelwrightException.Invalid("features are quantized as I8, U8 or I16, not $dataType")
        }
        return Layout(order, dataType, scale, zeroPoint)
    }

    override fun equals(other: Any?) = hasPartsOf(other) { parts() }

    override fun hashCode() = parts().contentDeepHashCode()

    private fun parts() = arrayOf<Any?>(order, dataType, scale, zeroPoint)

    internal companion object {
        val PLAIN = Layout(AxisOrder.FRAMES_FIRST)
    }
}
