package melwright

import melwright.ffi.VerificationFacts
import melwright.ffi.hasPartsOf
import melwright.ffi.rust
import melwright.ffi.toBytes
import melwright.ffi.verify

/** A reference from the training code: `[frames, bins]` or `[bins, frames]`. [Verification.run] checks it. */
class Expected private constructor(internal val bytes: ByteArray, internal val shape: List<Int>?) {
    /** Row-major values of this shape. Complex ones have a last axis of 2, for the real and the imaginary part. */
    constructor(shape: IntArray, values: FloatArray) : this(values.toBytes(), shape.toList())

    override fun equals(other: Any?) = hasPartsOf(other) { parts() }

    override fun hashCode() = parts().contentDeepHashCode()

    private fun parts() = arrayOf<Any?>(bytes, shape)

    companion object {
        /** The content of a `.npy` file of floats or complex numbers, in C or Fortran order. */
        @JvmStatic
        fun fromNpy(bytes: ByteArray): Expected = Expected(bytes, null)
    }
}

/**
 * Whether a recipe gives the training code's features and, if not, why. [toString] is the whole report.
 *
 * An error is the largest difference divided by the largest expected value.
 */
class Verification private constructor(facts: VerificationFacts) {
    private val report = facts.report

    /** Whether the recipe, as given, gives the expected features. */
    @get:JvmName("agrees")
    val agrees: Boolean = facts.agrees

    /** The error of the recipe as given: infinite if the shapes differ. */
    val worstError: Float = facts.worstError

    /** Each argument or step that is wrong, with its right value. There are some only if [mendedRecipe] matches. */
    val causes: List<String> = facts.causes

    /** The recipe with the causes mended. */
    val mendedRecipe: Recipe? = facts.mendedRecipe?.let(::Recipe)

    /** What can be seen of the difference: shapes, a constant offset or factor, edge frames, the worst value. */
    val observations: List<String> = facts.observations

    /** The features of the recipe as given. */
    val computed: Features = Features(facts.computed)

    /** The reference, as `[frames, bins]`. */
    val expected: Features = Features(facts.expected)

    override fun equals(other: Any?) = hasPartsOf(other) { parts() }

    override fun hashCode() = parts().contentDeepHashCode()

    override fun toString() = report

    private fun parts() = arrayOf<Any?>(report, mendedRecipe, computed, expected)

    companion object {
        /** Compares the features of [audio]. Where they differ, it tries the usual slips, which can take seconds. */
        @JvmStatic
        fun run(recipe: Recipe, audio: Audio, expected: Expected): Verification =
            Verification(rust { verify(recipe.toJson(), audio.data(), expected.bytes, expected.shape) })
    }
}
