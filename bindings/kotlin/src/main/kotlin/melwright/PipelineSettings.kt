package melwright

import melwright.ffi.Json
import melwright.ffi.SettingsFacts
import melwright.ffi.rust
import melwright.ffi.settingsFromJson
import melwright.ffi.toJson

/** What precedes the first window as its context. */
enum class ContextStart {
    /** Silence. */
    ZEROS,

    /** The first real samples. */
    WAIT,
}

/** What finishing does with samples that no window has covered. */
enum class LastWindow {
    /** Pads them with zeros to one more window. */
    PAD,

    /** Drops them. */
    DROP,
}

/** What turns the model's output into scores. */
enum class Activation {
    /** The output is scores already. */
    NONE,

    /** Along the classes, for logits of which one holds. */
    SOFTMAX,

    /** For logits of which several may hold. */
    SIGMOID,
}

/** What makes one row of scores from an output with a row for each frame. */
enum class Pooling {
    /** Each class's mean. */
    MEAN,

    /** Each class's highest score. */
    MAX,

    /** The last frame's row. */
    LAST,
}

/**
 * How a [Pipeline] feeds a model and reads its output: the JSON that Rust and `melwright predict` read too.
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

    /** The JSON text, with a line for each setting that is not at its default. */
    fun toJson(): String = facts.json

    override fun equals(other: Any?) = other is PipelineSettings && facts == other.facts

    override fun hashCode() = facts.hashCode()

    override fun toString() = toJson()

    /** [PipelineSettings] in the making, from [PipelineSettings.builder]. */
    class Builder internal constructor() {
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
            apply { state += mapOf("output" to output, "input" to input, "shape" to shape?.toList()) }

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

        /** Checks the settings, as far as that can be done without the model. */
        fun build(): PipelineSettings = fromJson(toJson(members))

        private fun set(name: String, value: Any) =
            apply { members[name] = if (value is Enum<*>) value.name.lowercase() else value }
    }

    companion object {
        /** Reads the JSON text of settings. */
        @JvmStatic
        fun fromJson(text: String): PipelineSettings = PipelineSettings(rust { settingsFromJson(text, null) })

        /** Starts from settings that infer everything. */
        @JvmStatic
        fun builder(): Builder = Builder()
    }
}

/**
 * When a score counts as an event. A class fires once, and again only after its score has fallen below the threshold.
 * Each setter returns a changed copy.
 */
class Detection private constructor(internal val members: Map<String, Any>) {
    /** A threshold of 0.5, no smoothing, and a second of quiet. */
    constructor() : this(emptyMap())

    /** The smoothed score at which a class fires. */
    fun threshold(score: Double): Detection = Detection(members + ("threshold" to score))

    /** How many of the latest windows are averaged. */
    fun smoothing(windows: Int): Detection = Detection(members + ("smoothing" to windows))

    /** The time after an event in which nothing fires. */
    fun quietTime(seconds: Double): Detection = Detection(members + ("quiet_time" to seconds))

    /** Labels that never fire, such as silence. */
    fun ignore(vararg labels: String): Detection = Detection(members + ("ignore" to labels.toList()))
}
