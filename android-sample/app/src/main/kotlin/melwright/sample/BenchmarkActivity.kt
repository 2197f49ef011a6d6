package melwright.sample

import android.os.Build
import android.os.Bundle
import android.util.Log
import android.view.WindowManager
import melwright.Bench
import org.json.JSONObject
import java.io.File

/**
 * Times the standard workloads and a model, and writes the figures to the screen, to logcat and to `benchmark.json`.
 *
 * The intent's extras: `run` starts it, `model` names a file beside `benchmark.json`, and `millis` is the time for each
 * side of each comparison.
 */
class BenchmarkActivity : Screen() {
    private val folder by lazy { getExternalFilesDir(null) ?: filesDir }

    override fun onCreate(state: Bundle?) {
        super.onCreate(state)
        window.addFlags(WindowManager.LayoutParams.FLAG_KEEP_SCREEN_ON)
        show(row(button("Run", ::runAsAsked), picker("Run a model") { model -> measure("picked") { model } }))
        if (state == null && intent.getBooleanExtra("run", false)) runAsAsked()
    }

    private fun runAsAsked() = work {
        when (val name = intent.getStringExtra("model")) {
            null -> measure("digits_ctc.pb") { asset("digits_ctc.pb") }
            else -> measure(name) { File(folder, File(name).name).readBytes() }
        }
    }

    private fun measure(name: String, model: () -> ByteArray) {
        say("Measuring…")
        val out = File(folder, "benchmark.json").apply { delete() }
        val millis = intent.getIntExtra("millis", 1000).toLong()
        // Whoever started this from a shell sees no screen, so a model's failure is part of the report.
        val modelReport = runCatching { JSONObject(Bench.modelReport(model(), budgetMillis = millis)) }
            .getOrElse { JSONObject().put("error", it.message) }
        val report = JSONObject(Bench.frontEndReport(millis))
            .put("device", "${Build.MANUFACTURER} ${Build.MODEL} (${Build.HARDWARE})")
            .put("android_api", Build.VERSION.SDK_INT)
            .put("abi", Build.SUPPORTED_ABIS?.firstOrNull())
            .put("model", modelReport.put("name", name))
        out.writeText("$report\n")
        Log.i("melwright", "$report")
        say("${report.toString(2)}\nWritten to $out")
    }
}
