package melwright.sample

import android.app.Application
import android.net.Uri
import android.os.Bundle
import androidx.activity.viewModels
import melwright.Audio
import melwright.Recipe
import melwright.sample.logic.Comparison

/** Holds this device's features against a reference from the training code. */
class VerifyActivity : Screen() {
    override val model: VerifyModel by viewModels()

    override fun onCreate(savedInstanceState: Bundle?) {
        super.onCreate(savedInstanceState)
        show(
            row(
                picker("WAV") { model.replace(it) { bytes -> audio = Audio.fromBytes(bytes) } },
                picker("Recipe") { model.replace(it) { bytes -> recipe = Recipe.fromJson(bytes.decodeToString()) } },
                picker("Reference") { model.replace(it) { bytes -> reference = bytes } },
            ),
            row(button("Compare") { model.compare() }),
        )
    }
}

class VerifyModel(app: Application) : ScreenModel(app) {
    private val comparison by lazy { Comparison(::asset) }

    init {
        say("That was the bundled clip beside TensorFlow's log-mel features. Pick your own three files, then Compare.")
        compare()
    }

    fun replace(file: Uri, change: Comparison.(ByteArray) -> Unit) = work { blocking { comparison.change(read(file)) } }

    fun compare() = work { say(blocking { comparison.report() } + "\n") }
}
