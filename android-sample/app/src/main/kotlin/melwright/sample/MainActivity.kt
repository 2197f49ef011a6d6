package melwright.sample

import android.Manifest.permission.RECORD_AUDIO
import android.content.Intent
import android.os.Bundle
import android.widget.ProgressBar
import android.widget.RadioButton
import androidx.activity.result.contract.ActivityResultContracts.OpenDocumentTree
import androidx.activity.result.contract.ActivityResultContracts.OpenMultipleDocuments
import androidx.activity.result.contract.ActivityResultContracts.RequestPermission
import androidx.activity.viewModels
import melwright.sample.logic.Kind

/** A scrolling spectrogram and a job's answers, from the microphone or from a file. */
class MainActivity : Screen() {
    override val model: MainModel by viewModels()

    private val pickFiles = registerForActivityResult(OpenMultipleDocuments()) { if (it.isNotEmpty()) model.load(it) }
    private val pickFolder = registerForActivityResult(OpenDocumentTree()) { if (it != null) model.load(listOf(it)) }
    private val askToListen = registerForActivityResult(RequestPermission()) { isGranted ->
        if (isGranted) model.listen() else model.say("Without the microphone permission, only Clip and File work.")
    }

    override fun onCreate(savedInstanceState: Bundle?) {
        super.onCreate(savedInstanceState)
        // After the process has been killed, a picker's answer has to find its job.
        val saved = savedInstanceState?.getString(KIND)?.let(Kind::valueOf)
        if (saved != null && saved != model.state.value.kind) model.choose(saved)

        val picture = WaterfallView(this, model.waterfall)
        val kinds = Kind.entries.associateWith(::choice)
        val pick = button("Model…", ::pickModel)
        val inputs = listOf(
            button("Listen") { askToListen.launch(RECORD_AUDIO) },
            picker("File", model::readFile),
            button("Clip", model::readClip),
        )
        val stop = button("Cancel") {
            if (model.state.value.doing == Doing.LISTENING) model.stopListening() else model.cancel()
        }
        val play = button("Play", model::playCleanSound)
        val progress = ProgressBar(this, null, android.R.attr.progressBarStyleHorizontal)
        progress.id = android.R.id.progress
        show(
            picture,
            *kinds.values.chunked(3) { row(*it.toTypedArray()).apply { weightSum = 3f } }.toTypedArray(),
            row(pick, *inputs.toTypedArray()),
            row(stop, play, opener<VerifyActivity>("Verify"), opener<BenchmarkActivity>("Bench")),
            progress,
        )

        watch(model.waterfall.version) { picture.invalidate() }
        watch(model.state) { state ->
            val isIdle = state.doing == Doing.NOTHING
            kinds.forEach { (kind, choice) -> choice.isChecked = kind == state.kind }
            (kinds.values + pick + inputs).forEach { it.isEnabled = isIdle }
            stop.isEnabled = state.doing == Doing.LISTENING || state.doing == Doing.READING
            stop.text = if (state.doing == Doing.LISTENING) "Stop" else "Cancel"
            play.isEnabled = isIdle && state.kind == Kind.DENOISE
            progress.isIndeterminate = state.doing == Doing.LOADING
            progress.progress = (state.progress * progress.max).toInt()
            picture.keepScreenOn = !isIdle
        }
    }

    override fun onSaveInstanceState(outState: Bundle) {
        super.onSaveInstanceState(outState)
        outState.putString(KIND, model.state.value.kind.name)
    }

    /** With no service of its own, the app would hear only silence in the background. */
    override fun onStop() {
        if (!isChangingConfigurations) model.stopListening()
        super.onStop()
    }

    private fun choice(kind: Kind) = RadioButton(this).apply {
        text = kind.title
        setOnClickListener { model.choose(kind) }
    }

    private inline fun <reified S : Screen> opener(label: String) =
        button(label) { startActivity(Intent(this, S::class.java)) }

    private fun pickModel() =
        if (model.state.value.kind == Kind.TRANSCRIBE) pickFolder.launch(null) else pickFiles.launch(ANY_TYPE)

    private companion object {
        const val KIND = "kind"
    }
}
