package melwright.sample

import android.os.Bundle
import android.view.WindowManager
import androidx.activity.result.contract.ActivityResultContracts.OpenDocumentTree
import androidx.activity.viewModels

/**
 * Times the standard workloads and a model, or a transcription.
 *
 * The intent's extras: `run` starts it, and `millis` is the time for each side of each comparison. `model` names a
 * file beside `benchmark.json`. `speech` names a speech model's folder there, with `audio` a file to transcribe, and
 * `threads` and `variant` how.
 */
class BenchmarkActivity : Screen() {
    override val model: BenchmarkModel by viewModels()

    private val pickSpeech = registerForActivityResult(OpenDocumentTree()) { if (it != null) model.timeSpeech(it) }

    override fun onCreate(savedInstanceState: Bundle?) {
        super.onCreate(savedInstanceState)
        window.addFlags(WindowManager.LayoutParams.FLAG_KEEP_SCREEN_ON)
        model.extras = intent.extras ?: Bundle.EMPTY
        show(
            row(button("Run") { model.runAsAsked() }, picker("Run a model") { model.timeModel(it) }),
            row(picker("Audio", model::chooseAudio), button("Transcribe with…") { pickSpeech.launch(null) }),
        )
        if (savedInstanceState == null && intent.getBooleanExtra("run", false)) model.runAsAsked()
    }
}
