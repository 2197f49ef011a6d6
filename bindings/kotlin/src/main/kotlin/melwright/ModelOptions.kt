package melwright

import melwright.ffi.BufferFile
import melwright.ffi.Folder
import melwright.ffi.LoadOptions
import melwright.ffi.folderOf
import melwright.ffi.loadModelBytes
import melwright.ffi.loadModelFile
import melwright.ffi.loadModelFrom
import melwright.ffi.openDescriptor
import melwright.ffi.rust
import java.io.File
import java.io.FileDescriptor
import java.nio.ByteBuffer

/** Which tensors to feed and fetch, and the limits of each run. Each setter returns a changed copy. */
class ModelOptions private constructor(internal val chosen: LoadOptions) {
    /** The model's own inputs and outputs, with fusing and the default limits. */
    constructor() : this(LoadOptions(null, null, null, null, null, null, null, null, null))

    /** Feeds these tensors, which may lie anywhere in the graph. What comes before them needs no kernels. */
    fun inputs(vararg names: String): ModelOptions = ModelOptions(chosen.copy(inputs = names.toList()))

    /** Fetches these tensors, which may lie anywhere in the graph. What comes after them needs no kernels. */
    fun outputs(vararg names: String): ModelOptions = ModelOptions(chosen.copy(outputs = names.toList()))

    /** Whether signal operators become a native front end, and layers are merged. It changes speed and rounding. */
    fun fuse(fuse: Boolean): ModelOptions = ModelOptions(chosen.copy(fuse = fuse))

    /** The most bytes of tensors that one session may hold, weights aside. */
    fun memoryLimit(bytes: Long): ModelOptions = ModelOptions(chosen.copy(memoryLimit = bytes))

    /** The most iterations that all loops together may make in one run. */
    fun loopLimit(iterations: Long): ModelOptions = ModelOptions(chosen.copy(loopLimit = iterations))

    /** Runs this signature of a TFLite file, and not its first. */
    fun signature(name: String): ModelOptions = ModelOptions(chosen.copy(signature = name))

    /** How many threads a run may use: by default 1. The result's bits do not depend on it. */
    fun threads(count: Int): ModelOptions = ModelOptions(chosen.copy(threads = count))

    /**
     * Whether the model may go on reading its large weights from the file's mapping, or from a direct buffer, in place
     * of a copy. Those must then not change while it lives. By default only assets stay mapped.
     */
    fun keepMapped(keep: Boolean): ModelOptions = ModelOptions(chosen.copy(keepMapped = keep))

    /** Loads a model file. If anything between the inputs and the outputs is unsupported, one exception lists it. */
    fun loadFile(file: File): Model = Model(rust { loadModelFile(chosen, file.path) })

    /** As [loadFile], from the file's contents. */
    fun loadBytes(bytes: ByteArray): Model = Model(rust { loadModelBytes(chosen, bytes) })

    /**
     * As [loadFile], from so many bytes of an open file, or with -1 from all after [offset]. They are mapped or, from a
     * pipe, read in small pieces. The descriptor stays open, and can be closed once this returns.
     */
    @JvmOverloads
    fun loadDescriptor(descriptor: FileDescriptor, offset: Long = 0, length: Long = -1): Model =
        load(NAMELESS, folderOf(NAMELESS) { openDescriptor(descriptor, offset, length, null) })

    /** As [loadFile], from the buffer's position to its limit. A direct or mapped buffer is read where it lies. */
    fun loadBuffer(buffer: ByteBuffer): Model {
        val file = buffer.slice()
        return load(NAMELESS, folderOf(NAMELESS) { BufferFile(file.duplicate()) })
    }

    override fun equals(other: Any?) = other is ModelOptions && chosen == other.chosen

    override fun hashCode() = chosen.hashCode()

    internal fun load(name: String, folder: Folder) = Model(rust { loadModelFrom(chosen, name, folder) })

    /** For files that never change. */
    internal fun mappedByDefault() = keepMapped(chosen.keepMapped ?: true)

    internal fun forSettings(json: String) = ModelOptions(chosen.copy(settings = json))
}

/** What messages call a model that has no file name. */
private const val NAMELESS = "model"
