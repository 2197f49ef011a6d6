package melwright.sample

import android.Manifest.permission.RECORD_AUDIO
import android.content.Intent
import android.content.pm.PackageManager.PERMISSION_GRANTED
import android.os.Bundle
import melwright.sample.logic.Listening
import melwright.sample.logic.Recognizer
import melwright.sample.logic.Recorder
import melwright.sample.logic.Waterfall

/** A scrolling spectrogram and a model's predictions, from the microphone or from a WAV file. */
class MainActivity : Screen() {
    private val waterfall = Waterfall()
    private val picture by lazy { WaterfallView(this, waterfall) }
    private val listen by lazy { button("Listen") { if (listening == null) askToListen() else stopListening() } }
    private var listening: Listening? = null

    /** Only the working thread touches this. */
    private lateinit var recognizer: Recognizer

    override fun onCreate(state: Bundle?) {
        super.onCreate(state)
        show(
            picture,
            row(listen, button("Clip") { instead { analyze(asset("digits.wav")) } }, picker("WAV", ::analyze)),
            row(
                picker("Model") { choose("model", recognizer.withModel(it)) },
                picker("Settings") { choose("settings", recognizer.withSettings(it)) },
                picker("Labels") { choose("labels", recognizer.withLabels(it)) },
            ),
            row(
                button("Digits") { instead(::chooseDigits) },
                button("Verify") { startActivity(Intent(this, VerifyActivity::class.java)) },
                button("Benchmark") { startActivity(Intent(this, BenchmarkActivity::class.java)) },
            ),
        )
        work(::chooseDigits)
    }

    override fun onPause() {
        stopListening()
        super.onPause()
    }

    override fun onRequestPermissionsResult(request: Int, permissions: Array<out String>, results: IntArray) {
        when (results.firstOrNull()) {
            PERMISSION_GRANTED -> startListening()
            else -> say("Without the microphone permission, only Clip and WAV work.")
        }
    }

    private fun chooseDigits() {
        recognizer = Recognizer.bundled(::asset)
        say("The digit model knows synthetic voices only: try Clip.")
    }

    private fun choose(part: String, changed: Recognizer) {
        recognizer = changed
        say("Took the $part.")
    }

    private fun analyze(wav: ByteArray) {
        recognizer.analyze(wav, waterfall, ::say)
        picture.postInvalidate()
    }

    /** Listening occupies the working thread. */
    private fun instead(task: () -> Unit) {
        stopListening()
        work(task)
    }

    private fun askToListen() = when (checkSelfPermission(RECORD_AUDIO)) {
        PERMISSION_GRANTED -> startListening()
        else -> requestPermissions(arrayOf(RECORD_AUDIO), 0)
    }

    private fun startListening() {
        val started = Listening(::Microphone)
        setListening(started)
        work {
            try {
                recognizer.analyzer(Recorder.RATE, waterfall, ::say).use { analyzer ->
                    if (analyzer.waitsForTheEnd) say("With no window in its settings, this model runs when you stop.")
                    started.run(analyzer)
                }
            } finally {
                runOnUiThread { if (listening === started) stopListening() }
            }
        }
    }

    private fun stopListening() = setListening(null)

    private fun setListening(next: Listening?) {
        listening?.stop()
        listening = next
        listen.text = if (next == null) "Listen" else "Stop"
        picture.live = next != null
        picture.keepScreenOn = next != null
    }
}
