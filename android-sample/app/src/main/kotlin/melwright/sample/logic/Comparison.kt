package melwright.sample.logic

import melwright.Audio
import melwright.Expected
import melwright.Recipe
import melwright.Verification

/** A clip, a recipe, and the `.npy` file of what the training code makes of that clip. The user can replace each. */
class Comparison(asset: (String) -> ByteArray) {
    var audio = Audio.fromBytes(asset("digits.wav"))
    var recipe = Recipe.preset("yamnet")

    /** At first, what TensorFlow computes for the bundled clip with the steps of the `yamnet` preset. */
    var reference = asset("digits_yamnet.npy")

    fun report(): String {
        val verification = Verification.run(recipe, audio, Expected.fromNpy(reference))
        return listOfNotNull(verification, verification.mendedRecipe).joinToString("\n\n")
    }
}
