package melwright.sample

import android.app.Application
import android.net.Uri
import androidx.lifecycle.AndroidViewModel
import androidx.lifecycle.viewModelScope
import kotlinx.coroutines.CancellationException
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.Job
import kotlinx.coroutines.flow.MutableStateFlow
import kotlinx.coroutines.flow.update
import kotlinx.coroutines.launch
import kotlinx.coroutines.sync.Mutex
import kotlinx.coroutines.sync.withLock
import kotlinx.coroutines.withContext

/** A screen's log, and the work behind its buttons. */
abstract class ScreenModel(protected val app: Application) : AndroidViewModel(app) {
    /** The latest line comes first. */
    val log = MutableStateFlow(emptyList<String>())
    private val turn = Mutex()

    fun say(text: String) = log.update { (listOf(text) + it).take(LOG_LINES) }

    /** Runs [task] after those before it, and logs what it throws. A large file may well exhaust the heap. */
    protected fun work(task: suspend () -> Unit): Job = viewModelScope.launch {
        turn.withLock { runCatching { task() } }.onFailure {
            if (it is CancellationException) throw it
            say(it.message ?: "$it")
        }
    }

    protected suspend fun <T> blocking(task: () -> T): T = withContext(Dispatchers.IO) { task() }

    protected fun asset(name: String) = app.assets.open(name).use { it.readBytes() }

    protected fun read(file: Uri) = checkNotNull(app.contentResolver.openInputStream(file)).use { it.readBytes() }

    private companion object {
        const val LOG_LINES = 200
    }
}
