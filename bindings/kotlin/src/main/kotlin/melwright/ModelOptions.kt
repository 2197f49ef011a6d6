package melwright

import melwright.ffi.LoadOptions
import melwright.ffi.loadModelBytes
import melwright.ffi.loadModelFile
import melwright.ffi.rust
import java.io.File

/** Which tensors to feed and fetch, and the limits of each run. Each setter returns a changed copy. */
class ModelOptions private constructor(internal val chosen: LoadOptions) {
    /** The model's own inputs and outputs, with fusing and the default limits. */
    constructor() : this(LoadOptions(null, null, null, null, null, null))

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

    /** Loads a model file. If anything between the inputs and the outputs is unsupported, one exception lists it. */
    fun loadFile(file: File): Model = Model(rust { loadModelFile(chosen, file.path) })

    /** As [loadFile], from the file's contents. */
    fun loadBytes(bytes: ByteArray): Model = Model(rust { loadModelBytes(chosen, bytes) })

    internal fun forSettings(json: String) = ModelOptions(chosen.copy(settings = json))
}
