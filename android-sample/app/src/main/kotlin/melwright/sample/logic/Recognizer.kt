package melwright.sample.logic

import melwright.Audio
import melwright.PipelineSettings

/** A model file with its settings, of which the user can replace either. */
class Recognizer(private val model: ByteArray, private val settings: PipelineSettings) {
    /** Another model starts with settings that infer everything. */
    fun withModel(file: ByteArray) = Recognizer(file, PipelineSettings.builder().build())

    fun withSettings(file: ByteArray) = Recognizer(model, PipelineSettings.fromJson(file.decodeToString()))

    fun withLabels(file: ByteArray) = Recognizer(model, settings.withLabelsFromText(file.decodeToString()))

    fun analyzer(rate: Int, waterfall: Waterfall, say: (String) -> Unit): Analyzer =
        settings.modelOptions().loadBytes(model).use { Analyzer(it, settings, rate, waterfall, say) }

    fun analyze(wav: ByteArray, waterfall: Waterfall, say: (String) -> Unit) {
        val audio = Audio.fromBytes(wav)
        analyzer(audio.sampleRate, waterfall, say).use {
            it.accept(audio.samples)
            it.finish()
        }
    }

    companion object {
        fun bundled(asset: (String) -> ByteArray) =
            Recognizer(asset("digits_ctc.pb"), PipelineSettings.fromJson(asset("digits.json").decodeToString()))
    }
}
