package melwright

import melwright.calls.Step
import melwright.ffi.Json
import melwright.ffi.Recent
import melwright.ffi.RecipeFacts
import melwright.ffi.recipeFromJson
import melwright.ffi.recipePreset
import melwright.ffi.recipePresets
import melwright.ffi.rust
import melwright.ffi.toJson

/**
 * Which features to compute: the calls of the training code, in order. It is checked when made, and never changes.
 *
 * ```
 * Recipe.of(16_000, Tf.Stft(2048, 512).periodic(false).padEnd(true), Plain.Abs())
 * ```
 */
class Recipe internal constructor(private val facts: RecipeFacts) {
    /** The rate that the first step expects, in hertz. */
    val sampleRate: Int get() = facts.sampleRate

    /** The JSON text, with one line for each step. */
    fun toJson(): String = facts.json

    /** Recipes are equal when they have the same JSON text. */
    override fun equals(other: Any?) = other is Recipe && facts == other.facts

    override fun hashCode() = facts.hashCode()

    override fun toString() = toJson()

    /** A [Recipe] in the making, from [Recipe.builder]. */
    class Builder internal constructor(private val sampleRate: Int) {
        private val steps = mutableListOf<Json>()

        /** Adds a call after the others. */
        fun then(step: Step<*>): Builder = apply { steps += step.written() }

        /** Checks every call. An exception names the step and the argument. */
        fun build(): Recipe = fromJson(toJson(mapOf("sample_rate" to sampleRate, "steps" to steps)))
    }

    companion object {
        private val byText = Recent { text: String -> Recipe(rust { recipeFromJson(text) }) }
        private val byName = Recent { name: String -> Recipe(rust { recipePreset(name) }) }

        /** Reads a recipe's JSON text. */
        @JvmStatic
        fun fromJson(text: String): Recipe = byText[text]

        /** The recipe of a well-known model. A preset's steps never change. */
        @JvmStatic
        fun preset(name: String): Recipe = byName[name]

        /** The name of each preset, and a line about it. */
        @JvmStatic
        fun presets(): Map<String, String> = rust { recipePresets() }.chunked(2).associate { it[0] to it[1] }

        /** These calls, for audio at this rate in hertz. */
        @JvmStatic
        fun of(sampleRate: Int, vararg steps: Step<*>): Recipe = steps.fold(builder(sampleRate), Builder::then).build()

        /** Starts a recipe for audio at this rate, in hertz. */
        @JvmStatic
        fun builder(sampleRate: Int): Builder = Builder(sampleRate)
    }
}
