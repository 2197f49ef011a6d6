package melwright.ffi

import melwright.MelwrightException
import java.nio.ByteBuffer
import java.nio.ByteOrder

/** The ordinal of Rust's `Storage`. */
internal fun storageOf(array: Any): Int = when (array) {
    is FloatArray -> 0
    is ShortArray -> 1
    is ByteArray -> 2
    is IntArray -> 3
    is LongArray -> 4
    is DoubleArray -> 5
    is BooleanArray -> 6
    else -> 7
}

/** Returns `length`, after a check that it lies within an array of this size. */
internal fun checkRange(size: Int, offset: Int, length: Int = size - offset): Int {
    if (offset < 0 || length < 0 || length > size - offset) {
        throw IndexOutOfBoundsException("offset $offset and length $length lie outside an array of $size")
    }
    return length
}

/** The bytes from the position to the limit, after a check that Rust can read values of this size there. */
internal fun ByteBuffer.readable(valueSize: Int = Float.SIZE_BYTES): Int {
    if (!isDirect) throw MelwrightException.Invalid("the ByteBuffer must be direct: use ByteBuffer.allocateDirect")
    if (valueSize > 1 && order() != ByteOrder.nativeOrder()) {
        throw MelwrightException.Invalid("the ByteBuffer has the wrong byte order: call order(ByteOrder.nativeOrder())")
    }
    return remaining()
}

internal fun ByteBuffer.writable(valueSize: Int = Float.SIZE_BYTES): Int {
    if (isReadOnly) throw MelwrightException.Invalid("the ByteBuffer is read-only")
    return readable(valueSize)
}

/** The size of an array of so many rows, or an exception that names the limit. */
internal fun arraySize(rows: Int, rowSize: Int): Int {
    val size = rows.toLong() * rowSize
    if (size > Int.MAX_VALUE - 8) throw MelwrightException.Limit("$rows times $rowSize is past the limit of an array")
    return size.toInt()
}

internal fun ByteArray.inNativeOrder(): ByteBuffer = ByteBuffer.wrap(this).order(ByteOrder.nativeOrder())

internal fun ByteArray.toFloats() = FloatArray(size / Float.SIZE_BYTES).also { inNativeOrder().asFloatBuffer().get(it) }

internal fun FloatArray.toBytes() =
    ByteArray(arraySize(size, Float.SIZE_BYTES)).also { it.inNativeOrder().asFloatBuffer().put(this) }
