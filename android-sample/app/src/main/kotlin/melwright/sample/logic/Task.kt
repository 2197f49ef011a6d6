package melwright.sample.logic

import android.content.Context
import android.net.Uri
import android.provider.OpenableColumns
import kotlinx.coroutines.flow.Flow
import melwright.AudioChunk
import melwright.NoteListener
import melwright.ProgressListener
import java.util.Locale

/** One of the library's jobs, with the model that the user has picked for it. */
interface Task : AutoCloseable {
    /** A line for each answer. */
    fun lines(audio: Flow<AudioChunk>, onNote: NoteListener, onProgress: ProgressListener): Flow<String>
}

/** What the main screen can do, and the files that each needs. */
enum class Kind(val title: String, val needs: String) {
    CLASSES("Classes", "Pick a model, with its settings as JSON and its labels as text or CSV if it needs them."),
    SEGMENTS("Segments", "Pick silero_vad.onnx."),
    WAKE_WORD("Wake word", "Pick an openWakeWord head and its two shared models, or a microWakeWord and its JSON."),
    DENOISE("Denoise", "Pick gtcrn_simple.onnx."),
    TRANSCRIBE("Transcribe", "Pick the folder of a Whisper or wav2vec2 model in ONNX."),
}

/** The files that the user has picked together, by their names. */
class Picked(val context: Context, val uris: List<Uri>) {
    private val byName by lazy { uris.associateBy(::name) }

    val names: Set<String> get() = byName.keys

    fun uri(name: String): Uri = byName.getValue(name)

    /** The text of the file with one of these endings, if there is one. */
    fun text(vararg endings: String): String? = names.find { it.substringAfterLast('.') in endings }?.let { name ->
        checkNotNull(context.contentResolver.openInputStream(uri(name))).use { it.reader().readText() }
    }

    private fun name(uri: Uri): String =
        context.contentResolver.query(uri, arrayOf(OpenableColumns.DISPLAY_NAME), null, null, null)
            ?.use { if (it.moveToFirst()) it.getString(0) else null } ?: uri.lastPathSegment.orEmpty()
}

fun span(start: Double, end: Double) = "%.2f-%.2f s".format(Locale.ROOT, start, end)
