package melwright

import melwright.ffi.TensorData
import melwright.ffi.hasPartsOf
import melwright.ffi.inNativeOrder
import melwright.ffi.toFloats

/** The type of a tensor's elements. */
enum class DataType(internal val size: Int) {
    /** `Float` */
    F32(4),

    /** `Double` */
    F64(8),

    /** `Byte` */
    I8(1),

    /** The bits of a `Byte`, from 0 to 255. */
    U8(1),

    /** `Short` */
    I16(2),

    /** `Int` */
    I32(4),

    /** `Long` */
    I64(8),

    /** `Boolean` */
    BOOL(1),

    /** A pair of `Float`: the real part, then the imaginary one. */
    COMPLEX64(8),

    /** One string of bytes, such as a WAV file. */
    STRING(1),
}

/** A copy of an output. Its elements come in row-major order, and asking for another type than its own throws. */
class Tensor internal constructor(private val data: TensorData) {
    /** The type of its elements. */
    val dataType: DataType = DataType.entries[data.dataType]

    /** The size of each axis. A scalar and a string have none. */
    val shape: IntArray get() = data.shape.toIntArray()

    /** The elements of `F32`, or the parts of `COMPLEX64`. */
    fun floats(): FloatArray = (if (dataType == DataType.COMPLEX64) data.bytes else of(DataType.F32)).toFloats()

    /** The elements of `F64`. */
    fun doubles(): DoubleArray = DoubleArray(count).also { of(DataType.F64).inNativeOrder().asDoubleBuffer().get(it) }

    /** The elements of `I16`. */
    fun shorts(): ShortArray = ShortArray(count).also { of(DataType.I16).inNativeOrder().asShortBuffer().get(it) }

    /** The elements of `I32`. */
    fun ints(): IntArray = IntArray(count).also { of(DataType.I32).inNativeOrder().asIntBuffer().get(it) }

    /** The elements of `I64`. */
    fun longs(): LongArray = LongArray(count).also { of(DataType.I64).inNativeOrder().asLongBuffer().get(it) }

    /** The elements of `BOOL`. */
    fun booleans(): BooleanArray = of(DataType.BOOL).let { bytes -> BooleanArray(count) { bytes[it].toInt() != 0 } }

    /** The elements of `I8` or `U8`, a string, or the bytes of any other type in native order. */
    fun bytes(): ByteArray = data.bytes.copyOf()

    override fun equals(other: Any?) = hasPartsOf(other) { parts() }

    override fun hashCode() = parts().contentDeepHashCode()

    override fun toString() = "Tensor($dataType ${data.shape})"

    private fun parts() = arrayOf<Any?>(dataType, data.shape, data.bytes)

    private val count get() = data.bytes.size / dataType.size

    private fun of(wanted: DataType): ByteArray {
        if (dataType != wanted) throw MelwrightException.Invalid("the tensor holds $dataType, not $wanted")
        return data.bytes
    }
}
