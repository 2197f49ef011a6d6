package melwright

import melwright.ffi.Json

/**
 * A model that runs before the last one. The next model gets its output as frames along the last axis.
 *
 * The setters mean what they do in [PipelineSettings.Builder], and each returns a changed copy.
 */
class ChainLink private constructor(internal val members: Map<String, Any>) {
    /** The model of this file name, beside the last one, with everything else left to be inferred. */
    constructor(model: String) : this(mapOf("model" to model))

    /** The input that takes the audio, or the frames of the model before. */
    fun input(name: String): ChainLink = ChainLink(members + ("input" to name))

    /** Computes the first model's input. */
    fun recipe(recipe: Recipe): ChainLink = ChainLink(members + ("recipe" to Json(recipe.toJson())))

    /** Whether windows are cut from the recipe's frames. */
    fun continuous(continuous: Boolean): ChainLink = ChainLink(members + ("continuous" to continuous))

    /** Multiplies each value before the model gets it. */
    fun scale(factor: Double): ChainLink = ChainLink(members + ("scale" to factor))

    /** Is added after the scale. */
    fun offset(offset: Double): ChainLink = ChainLink(members + ("offset" to offset))

    /** Needed where the input's shape fits both orders. */
    fun axisOrder(order: AxisOrder): ChainLink = ChainLink(members + ("axis_order" to order.name.lowercase()))

    /** The length of a window, without its context. */
    fun window(length: Int): ChainLink = ChainLink(members + ("window" to length))

    /** From one window's start to the next. */
    fun hop(length: Int): ChainLink = ChainLink(members + ("hop" to length))

    /** How much from before each window the model also gets. */
    fun context(length: Int): ChainLink = ChainLink(members + ("context" to length))

    /** Whether the first context is zeros. */
    fun contextStart(start: ContextStart): ChainLink = ChainLink(members + ("context_start" to start.name.lowercase()))

    /** Adds an output that the next run gets as an input. */
    @JvmOverloads
    fun state(output: String, input: String, shape: IntArray? = null): ChainLink {
        val others = (members["state"] as List<*>?).orEmpty()
        return ChainLink(members + ("state" to others + listOf(stateLink(output, input, shape))))
    }

    /** Adds an input with fixed values. */
    fun constant(input: String, vararg values: Double): ChainLink {
        val others = (members["constants"] as Map<*, *>?).orEmpty()
        return ChainLink(members + ("constants" to others + (input to values.toList())))
    }

    /** An input that is told how much of each window is real. */
    fun lengthInput(name: String): ChainLink = ChainLink(members + ("length_input" to name))

    /** The output that is handed on. */
    fun output(name: String): ChainLink = ChainLink(members + ("output" to name))

    /** What that output is, in a chain that gives sound. */
    fun gives(gives: Gives): ChainLink = ChainLink(members + ("gives" to gives.name.lowercase()))

    override fun equals(other: Any?) = other is ChainLink && members == other.members

    override fun hashCode() = members.hashCode()
}

internal fun stateLink(output: String, input: String, shape: IntArray?) =
    mapOf("output" to output, "input" to input, "shape" to shape?.toList())
