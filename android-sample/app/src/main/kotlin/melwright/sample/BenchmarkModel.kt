package melwright.sample

import android.app.Application
import android.net.Uri
import android.os.Build
import android.os.Bundle
import android.util.Log
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.ensureActive
import kotlinx.coroutines.flow.onEach
import kotlinx.coroutines.flow.toList
import melwright.AudioFile
import melwright.Bench
import melwright.Melwright
import melwright.ModelOptions
import melwright.SpeechModel
import melwright.asFlow
import melwright.fromTree
import melwright.transcript
import org.json.JSONObject
import java.io.File
import kotlin.time.DurationUnit
import kotlin.time.measureTimedValue

/** Writes each report to the screen, to logcat and to `benchmark.json`. */
class BenchmarkModel(app: Application) : ScreenModel(app) {
    var extras: Bundle = Bundle.EMPTY
    private val folder = app.getExternalFilesDir(null) ?: app.filesDir
    private var pickedAudio: AudioFile? = null

    fun runAsAsked() {
        val (speech, model) = pushed("speech") to pushed("model")
        when {
            speech != null -> timeSpeech(speech.name) { variant, options ->
                SpeechModel.fromFolder(speech, variant, options)
            }

            model != null -> timeModel(model.name, model::readBytes)

            else -> timeModel("digits_ctc.pb") { asset("digits_ctc.pb") }
        }
    }

    fun chooseAudio(file: Uri) {
        pickedAudio = AudioFile(app, file)
        say("That file will be transcribed, in place of the bundled clip.")
    }

    fun timeModel(file: Uri) = timeModel("picked") { read(file) }

    fun timeSpeech(tree: Uri) = timeSpeech("picked") { variant, options ->
        SpeechModel.fromTree(app, tree, variant, options)
    }

    private fun pushed(extra: String) = extras.getString(extra)?.let { File(folder, File(it).name) }

    private fun timeModel(name: String, model: () -> ByteArray) = report {
        val millis = extras.getInt("millis", 1000).toLong()
        val times = orError { JSONObject(blocking { Bench.modelReport(model(), budgetMillis = millis) }) }
        JSONObject(blocking { Bench.frontEndReport(millis) }).put("model", times.put("name", name))
    }

    /** The time includes decoding the audio, as an app's would. */
    private fun timeSpeech(name: String, load: (variant: String?, ModelOptions) -> SpeechModel) = report {
        val threads = extras.getInt("threads", 1)
        val audio = pickedAudio ?: pushed("audio")?.let(::AudioFile) ?: AudioFile(app.assets, "digits.wav")
        val times = orError {
            val options = ModelOptions().threads(threads)
            val loaded = measureTimedValue { blocking { load(extras.getString("variant"), options) } }
            var audioSeconds = 0.0
            val lines = loaded.value.use { model ->
                measureTimedValue { audio.asFlow().onEach { audioSeconds = it.end }.transcript(model).toList() }
            }
            val seconds = lines.duration.toDouble(DurationUnit.SECONDS)
            JSONObject().put("load_seconds", loaded.duration.toDouble(DurationUnit.SECONDS)).put("seconds", seconds)
                .put("audio_seconds", audioSeconds).put("real_time_factor", seconds / audioSeconds)
                .put("text", lines.value.joinToString(" ") { it.text })
        }
        times.put("name", name).put("threads", threads)
        JSONObject().put("simd", Melwright.simdPath()).put("transcription", times)
    }

    /** Whoever started this from a shell sees no screen, so a model's failure is part of the report. */
    private suspend fun orError(measure: suspend () -> JSONObject) = runCatching { measure() }.getOrElse {
        currentCoroutineContext().ensureActive()
        JSONObject().put("error", it.message)
    }

    private fun report(measure: suspend () -> JSONObject) = work {
        say("Measuring…")
        val out = blocking { File(folder, "benchmark.json").apply { delete() } }
        val report = measure()
            .put("device", "${Build.MANUFACTURER} ${Build.MODEL} (${Build.HARDWARE})")
            .put("android_api", Build.VERSION.SDK_INT)
            .put("abi", Build.SUPPORTED_ABIS?.firstOrNull())
        blocking { out.writeText("$report\n") }
        Log.i("melwright", "$report")
        say("${report.toString(2)}\nWritten to $out")
    }
}
