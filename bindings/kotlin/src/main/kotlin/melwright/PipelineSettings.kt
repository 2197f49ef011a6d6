package melwright

import melwright.ffi.Json
import melwright.ffi.SettingsFacts
import melwright.ffi.loadModelFor
import melwright.ffi.rust
import melwright.ffi.settingsChanged
import melwright.ffi.settingsFromJson
import melwright.ffi.settingsPreset
import melwright.ffi.settingsPresets
import melwright.ffi.toJson
import java.io.File

/**
 * How a job feeds a model and reads its output: the JSON that Rust and the `melwright` command read too.
 *
 * What is not set is inferred from the model. Lengths are in samples at [sampleRate].
 */
class PipelineSettings internal constructor(private val facts: SettingsFacts) {
    /** The rate that the model was trained on, in hertz. */
    val sampleRate: Int? get() = facts.sampleRate

    /** The length of a window, without its context. */
    val window: Int? get() = facts.window

    /** From one window's start to the next. */
    val hop: Int? get() = facts.hop

    /** A name for each class. */
    val labels: List<String>? get() = facts.labels

    /** A copy with the labels of a text: one on each line, a CSV table with a header, or a `config.json`. */
    fun withLabelsFromText(text: String): PipelineSettings = PipelineSettings(rust { settingsFromJson(toJson(), text) })

    /** Options that load a model with just the tensors named here, for when they lie inside its graph. */
    fun modelOptions(): ModelOptions = ModelOptions().forSettings(toJson())

    /** Loads the model that these settings are for, whether the tensors that they name are its own or lie inside it. */
    fun loadModel(file: File): Model = Model(rust { loadModelFor(toJson(), file.path) })

    /** Starts from these settings. A [Detection], a [Segmentation], state and constants add to what they have. */
    fun toBuilder(): Builder = Builder(this)

    /** The JSON text, with a line for each setting that is not at its default. */
    fun toJson(): String = facts.json

    override fun equals(other: Any?) = other is PipelineSettings && facts == other.facts

    override fun hashCode() = facts.hashCode()

    override fun toString() = toJson()

    /** [PipelineSettings] in the making, from [PipelineSettings.builder] or [PipelineSettings.toBuilder]. */
    class Builder internal constructor(private val base: PipelineSettings? = null) {
        private val state = mutableListOf<Map<String, Any?>>()
        private val constants = mutableMapOf<String, List<Double>>()
        private val members = mutableMapOf<String, Any>("state" to state, "constants" to constants)

        /** The rate that the model was trained on. */
        fun sampleRate(hertz: Int): Builder = set("sample_rate", hertz)

        /** The input that takes the audio: a WAV string, a waveform or features. */
        fun input(name: String): Builder = set("input", name)

        /** Computes the input from each window. */
        fun recipe(recipe: Recipe): Builder = set("recipe", Json(recipe.toJson()))

        /** Needed where the input's shape fits both orders. */
        fun axisOrder(order: AxisOrder): Builder = set("axis_order", order)

        /** The length of a window. Without it, a model that takes any length gets the whole recording. */
        fun window(samples: Int): Builder = set("window", samples)

        /** From one window's start to the next: by default half a window, or a whole one with state or context. */
        fun hop(samples: Int): Builder = set("hop", samples)

        /** How many samples from before each window the model also gets. */
        fun context(samples: Int): Builder = set("context", samples)

        /** Whether the first context is zeros, as by default, or the first real samples. */
        fun contextStart(start: ContextStart): Builder = set("context_start", start)

        /** Whether the last, partial window is padded, as by default, or dropped. */
        fun lastWindow(last: LastWindow): Builder = set("last_window", last)

        /** Adds an output that the next run gets as an input. It starts as zeros, of [shape] if one is given. */
        @JvmOverloads
        fun state(output: String, input: String, shape: IntArray? = null): Builder =
            apply { state += stateLink(output, input, shape) }

        /** Adds an input with fixed values, such as a sample rate. */
        fun constant(input: String, vararg values: Double): Builder = apply { constants[input] = values.toList() }

        /** An input that is told how many samples of each window are real, or with a recipe how many frames. */
        fun lengthInput(name: String): Builder = set("length_input", name)

        /** The output that is scored. */
        fun output(name: String): Builder = set("output", name)

        /** Applied along the classes, after dequantising. */
        fun activation(activation: Activation): Builder = set("activation", activation)

        /** Applied after the activation: by default the mean. */
        fun pooling(pooling: Pooling): Builder = set("pooling", pooling)

        /** A name for each class. Without any, the model's own or else the classes' numbers are used. */
        fun labels(labels: List<String>): Builder = set("labels", labels.toList())

        /** How many of the best classes a prediction lists: by default 3. */
        fun top(count: Int): Builder = set("top", count)

        /** Turns scores into events. */
        fun detection(detection: Detection): Builder = set("detection", detection.members)

        /** Models that run before this one, in order. Each takes what the one before it gives. */
        fun before(vararg links: ChainLink): Builder = set("before", links.map { it.members })

        /** More models, by their file names beside this one, that get its windows. Their classes follow its own. */
        fun heads(vararg files: String): Builder = set("heads", files.toList())

        /** Whether the recipe runs over the whole recording, and windows are cut from its frames. */
        fun continuous(continuous: Boolean): Builder = set("continuous", continuous)

        /** Multiplies each value before the model gets it. */
        fun scale(factor: Double): Builder = set("scale", factor)

        /** Is added after the scale. */
        fun offset(offset: Double): Builder = set("offset", offset)

        /** Silence that runs before the recording, so that long windows are full when it begins. */
        fun silenceBefore(samples: Int): Builder = set("silence_before", samples)

        /** Silence that runs after it, for a model that answers late. */
        fun silenceAfter(samples: Int): Builder = set("silence_after", samples)

        /** How many classes the model must have. */
        fun classes(count: Int): Builder = set("classes", count)

        /** A file beside the model that gives the labels, where neither the settings nor the model do. */
        fun labelsFile(name: String): Builder = set("labels_file", name)

        /** Whether a wake word's manifest beside the model gives the labels and the detection that are left out. */
        fun manifest(reads: Boolean): Builder = set("manifest", reads)

        /** The least score of a class that a prediction lists. */
        fun minScore(score: Double): Builder = set("min_score", score)

        /** The only labels that are listed or detected. */
        fun allow(vararg labels: String): Builder = set("allow", labels.toList())

        /** Labels that are neither listed nor detected. */
        fun deny(vararg labels: String): Builder = set("deny", labels.toList())

        /** How a [Segmenter] turns scores into stretches of speech. */
        fun segments(segments: Segmentation): Builder = set("segments", segments.members)

        /** What the output is to an [Enhancer]. */
        fun gives(gives: Gives): Builder = set("gives", gives)

        /** How an enhancer joins the samples of windows that overlap. */
        fun overlap(overlap: Overlap): Builder = set("overlap", overlap)

        /** By how much the model's own sound is late. An enhancer takes that back. */
        fun latency(samples: Int): Builder = set("latency", samples)

        /** Whether an [Embedder] scales each vector to a length of 1. */
        fun normalize(normalize: Boolean): Builder = set("normalize", normalize)

        /** Checks the settings, as far as that can be done without the model. */
        fun build(): PipelineSettings = when (base) {
            null -> fromJson(toJson(members))
            else -> PipelineSettings(rust { settingsChanged(base.toJson(), toJson(members)) })
        }

        private fun set(name: String, value: Any) =
            apply { members[name] = if (value is Enum<*>) value.name.lowercase() else value }
    }

    companion object {
        /** Reads the JSON text of settings. */
        @JvmStatic
        fun fromJson(text: String): PipelineSettings = PipelineSettings(rust { settingsFromJson(text, null) })

        /** The settings of a well-known model, such as `silero-vad`. A preset never changes its meaning. */
        @JvmStatic
        fun preset(name: String): PipelineSettings = PipelineSettings(rust { settingsPreset(name) })

        /** The name of each preset, and a line about it. */
        @JvmStatic
        fun presets(): Map<String, String> = rust { settingsPresets() }.chunked(2).associate { it[0] to it[1] }

        /** Starts from settings that infer everything. */
        @JvmStatic
        fun builder(): Builder = Builder()
    }
}
