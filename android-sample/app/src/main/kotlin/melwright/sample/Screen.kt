package melwright.sample

import android.app.Activity
import android.content.Intent
import android.graphics.Typeface
import android.view.View
import android.view.ViewGroup.LayoutParams.MATCH_PARENT
import android.view.ViewGroup.LayoutParams.WRAP_CONTENT
import android.widget.Button
import android.widget.LinearLayout
import android.widget.ScrollView
import android.widget.TextView
import java.util.concurrent.Executors

/** Rows of buttons over a log, and one thread that does the work behind them in order. */
abstract class Screen : Activity() {
    private val worker = Executors.newSingleThreadExecutor()
    private val lines = ArrayDeque<String>()
    private val pickers = mutableListOf<(ByteArray) -> Unit>()
    private val log by lazy { TextView(this) }

    protected fun show(vararg views: View) {
        log.id = android.R.id.text1
        log.typeface = Typeface.MONOSPACE
        log.setTextIsSelectable(true)
        val column = LinearLayout(this)
        column.orientation = LinearLayout.VERTICAL
        column.fitsSystemWindows = true
        views.forEach { column.addView(it) }
        column.addView(ScrollView(this).apply { addView(log) }, LinearLayout.LayoutParams(MATCH_PARENT, 0, 1f))
        setContentView(column)
    }

    protected fun row(vararg buttons: Button) = LinearLayout(this).apply {
        buttons.forEach { addView(it, LinearLayout.LayoutParams(0, WRAP_CONTENT, 1f)) }
    }

    protected fun button(label: String, click: () -> Unit) = Button(this).apply {
        text = label
        setOnClickListener { click() }
    }

    /** A button that lets the user pick a file, whose content [take] gets on the working thread. */
    protected fun picker(label: String, take: (ByteArray) -> Unit): Button {
        val request = pickers.size
        pickers += take
        val intent = Intent(Intent.ACTION_OPEN_DOCUMENT).addCategory(Intent.CATEGORY_OPENABLE).setType("*/*")
        return button("$label…") { startActivityForResult(intent, request) }
    }

    /** Runs [task] off the main thread, and logs what it throws. A large file may well exhaust the heap. */
    protected fun work(task: () -> Unit) = worker.execute { runCatching(task).onFailure { say(it.message ?: "$it") } }

    /** Puts text at the top of the log. Any thread can call this. */
    protected fun say(text: String) = runOnUiThread {
        lines.addFirst(text)
        if (lines.size > LOG_LINES) lines.removeLast()
        log.text = lines.joinToString("\n")
    }

    protected fun asset(name: String) = assets.open(name).use { it.readBytes() }

    override fun onActivityResult(request: Int, result: Int, data: Intent?) {
        val file = data?.data.takeIf { result == RESULT_OK } ?: return
        work { pickers[request](contentResolver.openInputStream(file)!!.use { it.readBytes() }) }
    }

    override fun onDestroy() {
        worker.shutdown()
        super.onDestroy()
    }

    private companion object {
        const val LOG_LINES = 100
    }
}
