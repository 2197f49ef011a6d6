package melwright.ffi

import com.sun.jna.Native
import com.sun.jna.Pointer
import java.io.Closeable
import java.io.FileDescriptor
import java.io.FileInputStream
import java.io.IOException
import java.io.InputStream
import java.nio.ByteBuffer
import java.nio.channels.FileChannel

// Files on their way to Rust: mapped where that is possible, and else in small pieces.

private const val PIECE_BYTES = 1 shl 18

/** [find] gives null for a file that is not there. */
internal class FoundFolder(private val find: (name: String) -> OpenFile?) : Folder {
    override fun open(name: String): Contents? = readable { find(name) }
}

/** The folder of a file that has no neighbours. */
internal fun folderOf(name: String, open: () -> OpenFile) = FoundFolder { if (it == name) open() else null }

internal abstract class OpenFile(private val owner: Closeable?) : Contents, Closeable {
    /** Rust keeps this object for as long as it reads the mapping, and so keeps the buffer from the collector. */
    private var mapped: ByteBuffer? = null

    /** A direct buffer that holds just the file. */
    protected open fun map(): ByteBuffer? = null

    /** Returns how many of the next bytes it wrote, or -1 at the end. */
    abstract fun read(piece: ByteArray): Int

    override fun mapping(): Mapping? = readable {
        mapped = mapped ?: map()
        mapped?.let { Mapping(Pointer.nativeValue(Native.getDirectBufferPointer(it)), it.capacity()) }
    }

    override fun readPiece(): ByteArray = readable { ByteArray(PIECE_BYTES).let { it.copyOf(maxOf(read(it), 0)) } }

    override fun release() = readable { close() }

    override fun close() {
        owner?.close()
    }
}

internal class BufferFile(private val buffer: ByteBuffer) : OpenFile(null) {
    override fun map(): ByteBuffer? = buffer.takeIf { it.isDirect && it.hasRemaining() }

    override fun read(piece: ByteArray) = minOf(piece.size, buffer.remaining()).also { buffer.get(piece, 0, it) }
}

internal class StreamFile(private val stream: InputStream, owner: Closeable? = stream) : OpenFile(owner) {
    override fun read(piece: ByteArray) = stream.read(piece)
}

/** A stretch of a file that can be read at any place. */
internal class StretchFile(
    val descriptor: FileDescriptor, val offset: Long, val length: Long, owner: Closeable?,
) : OpenFile(owner) {
    private val channel = FileInputStream(descriptor).channel
    private var done = 0L

    override fun map(): ByteBuffer? {
        if (length > Int.MAX_VALUE) throw IOException("its $length bytes are past the limit of ${Int.MAX_VALUE}")
        return try {
            channel.map(FileChannel.MapMode.READ_ONLY, offset, length).takeIf { length > 0 }
        } catch (_: IOException) {
            // The files of some document providers can only be read.
            null
        }
    }

    override fun read(piece: ByteArray): Int {
        if (done == length) return -1
        val room = ByteBuffer.wrap(piece, 0, minOf(piece.size.toLong(), length - done).toInt())
        return channel.read(room, offset + done).also { done += maxOf(it, 0) }
    }
}

/** With a [length] of -1, the file reaches to the descriptor's end. */
internal fun openDescriptor(descriptor: FileDescriptor, offset: Long, length: Long, owner: Closeable?): OpenFile {
    val stream = FileInputStream(descriptor)
    // A pipe has no size.
    val size = runCatching { stream.channel.size() }.getOrDefault(0)
    if (size == 0L && offset == 0L) return StreamFile(stream, owner)
    if (offset !in 0..size || length !in -1..size - offset) {
        owner?.close()
        throw IOException("offset $offset and length $length lie outside a file of $size bytes")
    }
    return StretchFile(descriptor, offset, if (length < 0) size - offset else length, owner)
}

private inline fun <T> readable(call: () -> T): T {
    try {
        return call()
    } catch (cause: Exception) {
        throw FileException.Unreadable(cause.message ?: "$cause")
    }
}
