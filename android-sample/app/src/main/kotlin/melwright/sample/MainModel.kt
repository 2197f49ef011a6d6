package melwright.sample

import android.app.Application
import android.media.MediaPlayer
import android.net.Uri
import kotlinx.coroutines.Job
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.MutableStateFlow
import kotlinx.coroutines.flow.takeWhile
import kotlinx.coroutines.flow.update
import melwright.AudioChunk
import melwright.AudioFile
import melwright.Microphone
import melwright.asFlow
import melwright.sample.logic.Kind
import melwright.sample.logic.Picked
import melwright.sample.logic.Task
import melwright.sample.logic.Waterfall
import melwright.sample.logic.cleanFile
import melwright.sample.logic.digitTask
import melwright.sample.logic.loadTask

enum class Doing { NOTHING, LOADING, LISTENING, READING }

data class MainState(val kind: Kind = Kind.CLASSES, val doing: Doing = Doing.NOTHING, val progress: Double = 0.0)

/** Runs the chosen job on the microphone or on a file. It lives on the main thread, which the library's flows leave. */
class MainModel(app: Application) : ScreenModel(app) {
    val state = MutableStateFlow(MainState())
    val waterfall = Waterfall()
    private val tasks = mutableMapOf<Kind, Task>()
    private var running: Job? = null
    private var player: MediaPlayer? = null

    init {
        start(Doing.LOADING) {
            tasks[Kind.CLASSES] = blocking { digitTask(app) }
            say("The bundled digit model knows synthetic voices only: try Clip.")
        }
    }

    fun choose(kind: Kind) {
        state.update { it.copy(kind = kind) }
        if (kind !in tasks) say(kind.needs)
    }

    fun load(files: List<Uri>) = start(Doing.LOADING) {
        val kind = state.value.kind
        val task = blocking { loadTask(kind, Picked(app, files)) }
        tasks.put(kind, task)?.close()
        say("${kind.title}: the model is loaded.")
    }

    /** Ending the flow, unlike cancelling it, lets the job give its last answers. */
    fun listen() {
        val microphone = Microphone(app, survivesInterruptions = true)
        analyze(Doing.LISTENING, microphone.asFlow().takeWhile { state.value.doing == Doing.LISTENING })
    }

    fun stopListening() = state.update { if (it.doing == Doing.LISTENING) it.copy(doing = Doing.READING) else it }

    fun readFile(file: Uri) = analyze(Doing.READING, AudioFile(app, file).asFlow())

    fun readClip() = analyze(Doing.READING, AudioFile(app.assets, "digits.wav").asFlow())

    fun cancel() {
        running?.cancel()
        say("Cancelled.")
    }

    fun playCleanSound() = start(Doing.LOADING) {
        check(cleanFile(app).exists()) { "Nothing has been denoised yet." }
        player?.release()
        player = MediaPlayer.create(app, Uri.fromFile(cleanFile(app)))?.apply { start() }
    }

    override fun onCleared() {
        tasks.values.forEach { it.close() }
        player?.release()
        waterfall.close()
    }

    private fun analyze(doing: Doing, audio: Flow<AudioChunk>) = start(doing) {
        val task = checkNotNull(tasks[state.value.kind]) { state.value.kind.needs }
        val lines = task.lines(waterfall.drawing(audio), { say("Note: $it") }) { share ->
            state.update { it.copy(progress = share) }
        }
        lines.collect(::say)
        say("Done.")
    }

    private fun start(doing: Doing, task: suspend () -> Unit) {
        running = work {
            state.update { it.copy(doing = doing, progress = 0.0) }
            try {
                task()
            } finally {
                state.update { it.copy(doing = Doing.NOTHING) }
            }
        }
    }
}
