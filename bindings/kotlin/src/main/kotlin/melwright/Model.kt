package melwright

import melwright.ffi.ModelFacts
import melwright.ffi.Peer
import melwright.ffi.openSession
import java.io.File
import java.io.FileDescriptor

/**
 * A loaded model: a frozen TensorFlow graph, a TFLite model or an ONNX model.
 *
 * It never changes, and any number of threads can each run a [Session] or a job of it.
 */
class Model internal constructor(facts: ModelFacts) : AutoCloseable {
    internal val peer = Peer(facts.handle, "Model")

    /** The tensors to set before a run. */
    val inputs: List<TensorInfo> = facts.inputs.map(::TensorInfo)

    /** The tensors that a run gives. */
    val outputs: List<TensorInfo> = facts.outputs.map(::TensorInfo)

    /** The signal operators that run as native front ends. */
    val frontEnds: List<FrontEndInfo> = facts.frontEnds.map(::FrontEndInfo)

    /** The names of the classes, if the model's metadata has them. */
    val labels: List<String>? = facts.labels

    /** The sample rate that the model expects, if its metadata or its graph states one. */
    val sampleRate: Int? = facts.sampleRate

    /** New buffers and state, for one caller. */
    fun session(): Session = Session(this, Peer(peer.call { openSession(it) }, "Session"))

    /** Frees the weights, once its sessions and jobs are closed too. Those go on working until then. */
    override fun close() = peer.close()

    companion object {
        /**
         * Loads a model with its own inputs and outputs. [ModelOptions] chooses others.
         *
         * @throws MelwrightException.Unsupported with a list of all that this build cannot compute.
         */
        @JvmStatic
        fun fromFile(file: File): Model = ModelOptions().loadFile(file)

        /** As [fromFile], from the file's contents. */
        @JvmStatic
        fun fromBytes(bytes: ByteArray): Model = ModelOptions().loadBytes(bytes)

        /** As [ModelOptions.loadDescriptor]. */
        @JvmStatic
        @JvmOverloads
        fun fromDescriptor(descriptor: FileDescriptor, offset: Long = 0, length: Long = -1): Model =
            ModelOptions().loadDescriptor(descriptor, offset, length)
    }
}
