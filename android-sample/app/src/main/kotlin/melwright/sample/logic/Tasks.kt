package melwright.sample.logic

import android.content.Context
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.map
import kotlinx.coroutines.withContext
import melwright.AudioChunk
import melwright.DataType
import melwright.Model
import melwright.ModelOptions
import melwright.NoteListener
import melwright.PipelineSettings
import melwright.Prediction
import melwright.ProgressListener
import melwright.Segmentation
import melwright.SpeechModel
import melwright.WavWriter
import melwright.detections
import melwright.enhanced
import melwright.fromTree
import melwright.loadAsset
import melwright.loadUri
import melwright.predictions
import melwright.segments
import melwright.transcript
import java.io.File
import java.util.Locale

/** Loads what was picked. A JSON file among it takes the place of the job's preset. */
fun loadTask(kind: Kind, picked: Picked): Task {
    // A speech model is picked as a folder, which has no JSON beside it.
    val json by lazy { picked.text("json")?.let(PipelineSettings::fromJson) }
    return when (kind) {
        Kind.CLASSES -> {
            val plain = json ?: PipelineSettings.builder().build()
            val settings = picked.text("txt", "csv")?.let(plain::withLabelsFromText) ?: plain
            classes(picked.model(settings, settings.modelOptions()), settings)
        }

        Kind.SEGMENTS -> {
            val settings = json
                ?: PipelineSettings.preset("silero-vad").toBuilder().segments(Segmentation().maxSpeech(30.0)).build()
            segments(picked.model(settings), settings)
        }

        Kind.WAKE_WORD -> (json ?: PipelineSettings.preset("openwakeword")).let { wakeWord(picked.model(it), it) }

        Kind.DENOISE -> (json ?: PipelineSettings.preset("gtcrn")).let {
            denoise(picked.model(it), it, cleanFile(picked.context))
        }

        Kind.TRANSCRIBE -> transcribe(SpeechModel.fromTree(picked.context, picked.uris.single()))
    }
}

fun digitTask(context: Context): Task {
    val settings = PipelineSettings.fromJson(context.assets.open("digits.json").use { it.reader().readText() })
    return classes(settings.modelOptions().loadAsset(context.assets, "digits_ctc.pb"), settings)
}

/** Where the denoised sound goes. */
fun cleanFile(context: Context) = File(context.getExternalFilesDir(null) ?: context.filesDir, "clean.wav")

/** The last model of a chain is the one that its settings do not name. */
private fun Picked.model(settings: PipelineSettings, options: ModelOptions = ModelOptions()): Model {
    val models = names.filter { it.substringAfterLast('.') !in listOf("json", "txt", "csv") }
    val last = models.singleOrNull { "\"$it\"" !in settings.toJson() }
    return options.loadUri(context, uri(requireNotNull(last) { "Which of $names is the model?" }), beside = uris)
}

private fun classes(model: Model, settings: PipelineSettings) = task(model) { onNote, onProgress ->
    predictions(model, settings, onNote, onProgress).map { "${span(it.start, it.end)}  ${describe(it)}" }
}

private fun segments(model: Model, settings: PipelineSettings) = task(model) { onNote, onProgress ->
    segments(model, settings, onNote, onProgress).map { "${span(it.start, it.end)}  speech" }
}

private fun wakeWord(model: Model, settings: PipelineSettings) = task(model) { onNote, onProgress ->
    detections(model, settings, onNote, onProgress).map {
        "%.2f s  %s %.2f".format(Locale.ROOT, it.end, it.label, it.score)
    }
}

private fun transcribe(model: SpeechModel) = task(model) { onNote, onProgress ->
    transcript(model, onNote = onNote, onProgress = onProgress).map { "${span(it.start, it.end)}  ${it.text}" }
}

private fun denoise(model: Model, settings: PipelineSettings, out: File) = task(model) { onNote, onProgress ->
    flow {
        var writer: WavWriter? = null
        var seconds = 0.0
        try {
            enhanced(model, settings, onProgress).collect { chunk ->
                chunk.notes.forEach(onNote::onNote)
                withContext(Dispatchers.IO) {
                    (writer ?: WavWriter(out, chunk.sampleRate).also { writer = it }).write(chunk.samples)
                }
                seconds = chunk.end
            }
        } finally {
            writer?.close()
        }
        emit("${span(0.0, seconds)}  written to ${out.name}")
    }
}

private fun describe(prediction: Prediction) = when {
    prediction.top.isNotEmpty() -> prediction.top.joinToString { "%s %.2f".format(Locale.ROOT, it.label, it.score) }
    prediction.tensor.dataType == DataType.I64 -> prediction.tensor.longs().joinToString(" ").ifEmpty { "-" }
    else -> "${prediction.tensor}"
}

private fun task(model: AutoCloseable, run: Flow<AudioChunk>.(NoteListener, ProgressListener) -> Flow<String>): Task =
    object : Task, AutoCloseable by model {
        override fun lines(audio: Flow<AudioChunk>, onNote: NoteListener, onProgress: ProgressListener) =
            audio.run(onNote, onProgress)
    }
