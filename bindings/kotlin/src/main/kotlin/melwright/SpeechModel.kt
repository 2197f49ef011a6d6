package melwright

import melwright.ffi.Folder
import melwright.ffi.Peer
import melwright.ffi.SpeechFacts
import melwright.ffi.loadSpeechFolder
import melwright.ffi.loadSpeechFrom
import melwright.ffi.rust
import java.io.File

/**
 * A model of speech to text, with its settings and vocabulary: Whisper, or a CTC model such as wav2vec2.
 *
 * It never changes, and any number of threads can each run a [Transcriber] of it.
 */
class SpeechModel private constructor(facts: SpeechFacts) : AutoCloseable {
    internal val peer = Peer(facts.handle, "SpeechModel")

    /** The rate that the model hears, in hertz. A transcriber takes any. */
    val sampleRate: Int = facts.sampleRate

    /** The codes that [TranscriberSettings.language] takes. A CTC model has none. */
    val languages: List<String> = facts.languages

    /** Frees the weights, once its transcribers are closed too. Those go on working until then. */
    override fun close() = peer.close()

    companion object {
        /**
         * Loads a folder as Optimum exports it to ONNX, or with those models under `onnx/`. The [variant] `q4` is the
         * models whose names end in `_q4.onnx`.
         */
        @JvmStatic
        @JvmOverloads
        fun fromFolder(folder: File, variant: String? = null, options: ModelOptions = ModelOptions()): SpeechModel =
            SpeechModel(rust { loadSpeechFolder(options.chosen, folder.path, variant) })

        internal fun load(folder: Folder, variant: String?, options: ModelOptions) =
            SpeechModel(rust { loadSpeechFrom(options.chosen, folder, variant) })
    }
}
