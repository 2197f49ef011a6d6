package melwright.sample

import android.os.Bundle
import melwright.Recipe
import melwright.sample.logic.Comparison

/** Holds this device's features against a reference from the training code. */
class VerifyActivity : Screen() {
    /** Only the working thread touches this. */
    private val comparison by lazy { Comparison(::asset) }

    override fun onCreate(state: Bundle?) {
        super.onCreate(state)
        show(
            row(
                picker("WAV") { comparison.wav = it },
                picker("Recipe") { comparison.recipe = Recipe.fromJson(it.decodeToString()) },
                picker("Reference") { comparison.reference = it },
            ),
            row(button("Compare", ::compare)),
        )
        say("That was the bundled clip beside TensorFlow's log-mel features. Pick your own three files, then Compare.")
        compare()
    }

    private fun compare() = work { say(comparison.report() + "\n") }
}
