package melwright.sample

import android.content.res.Configuration.ORIENTATION_LANDSCAPE
import android.graphics.Typeface
import android.net.Uri
import android.view.View
import android.view.ViewGroup.LayoutParams.MATCH_PARENT
import android.view.ViewGroup.LayoutParams.WRAP_CONTENT
import android.widget.Button
import android.widget.LinearLayout
import android.widget.ScrollView
import android.widget.TextView
import androidx.activity.ComponentActivity
import androidx.activity.result.contract.ActivityResultContracts.OpenDocument
import androidx.lifecycle.lifecycleScope
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.launch

/** Controls and a log, one above the other or side by side. All state is in the [model], which outlives a rotation. */
abstract class Screen : ComponentActivity() {
    abstract val model: ScreenModel

    protected fun show(vararg controls: View) {
        val log = TextView(this).apply {
            id = android.R.id.text1
            typeface = Typeface.MONOSPACE
            setTextIsSelectable(true)
            (8 * resources.displayMetrics.density).toInt().let { setPadding(it, it, it, it) }
        }
        watch(model.log) { log.text = it.joinToString("\n") }
        val column = LinearLayout(this).apply { orientation = LinearLayout.VERTICAL }
        controls.forEach(column::addView)

        val page = LinearLayout(this).apply { fitsSystemWindows = true }
        if (resources.configuration.orientation == ORIENTATION_LANDSCAPE) {
            page.addView(scrolling(column), LinearLayout.LayoutParams(0, MATCH_PARENT, 1f))
            page.addView(scrolling(log), LinearLayout.LayoutParams(0, MATCH_PARENT, 1f))
        } else {
            page.orientation = LinearLayout.VERTICAL
            page.addView(column)
            page.addView(scrolling(log), LinearLayout.LayoutParams(MATCH_PARENT, 0, 1f))
        }
        setContentView(page)
    }

    protected fun <T> watch(values: Flow<T>, show: (T) -> Unit) {
        lifecycleScope.launch { values.collect(show) }
    }

    protected fun row(vararg views: View) = LinearLayout(this).apply {
        views.forEach { addView(it, LinearLayout.LayoutParams(0, WRAP_CONTENT, 1f)) }
    }

    protected fun button(label: String, click: () -> Unit) = Button(this).apply {
        text = label
        isAllCaps = false
        setOnClickListener { click() }
    }

    /** A button that lets the user pick a file. */
    protected fun picker(label: String, take: (Uri) -> Unit): Button {
        val launcher = registerForActivityResult(OpenDocument()) { it?.let(take) }
        return button("$label…") { launcher.launch(ANY_TYPE) }
    }

    private fun scrolling(view: View) = ScrollView(this).apply { addView(view) }

    protected companion object {
        val ANY_TYPE = arrayOf("*/*")
    }
}
