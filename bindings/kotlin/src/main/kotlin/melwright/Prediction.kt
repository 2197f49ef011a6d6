package melwright

import melwright.ffi.EventData
import melwright.ffi.PredictionData
import melwright.ffi.ScoreData
import melwright.ffi.hasPartsOf
import melwright.ffi.toFloats

/** A class and its score. */
class Score internal constructor(data: ScoreData) {
    /** The class's place in the output. */
    val index: Int = data.index

    /** Its label, or its number if there are no labels. */
    val label: String = data.label

    /** Its score. */
    val score: Float = data.score

    override fun equals(other: Any?) = hasPartsOf(other) { parts() }

    override fun hashCode() = parts().contentDeepHashCode()

    override fun toString() = "$label $score"

    private fun parts() = arrayOf<Any?>(index, label, score)
}

/** The result for one window. It is a copy, which you can keep. */
class Prediction internal constructor(private val data: PredictionData, private val outputs: List<TensorInfo>) {
    private val tensors = data.tensors.map(::Tensor)

    /** Where the window starts, after its context, in seconds from the first sample. */
    val start: Double = data.start

    /** Where the window's real samples end, in seconds from the first sample. */
    val end: Double = data.end

    /** A score for each class. There are none if the output holds plain integers, such as decoded text. */
    val scores: FloatArray = data.scores.toFloats()

    /** The best classes, best first: as many as the settings' `top`. */
    val top: List<Score> = data.top.map(::Score)

    /** The class that fired at this window, with its smoothed score, if the settings ask for detection. */
    val detection: Score? = data.detection?.let(::Score)

    /** The raw tensor of the settings' `output`. */
    val tensor: Tensor get() = tensors[0]

    /** Any of the model's outputs, raw. */
    fun output(name: String): Tensor {
        val index = outputs.indexOfFirst { it.name.removeSuffix(":0") == name.removeSuffix(":0") }
        if (index < 0) throw MelwrightException.Invalid("the model has no output `$name`, only $outputs")
        return tensors[1 + index]
    }

    override fun equals(other: Any?) = hasPartsOf(other) { parts() }

    override fun hashCode() = parts().contentDeepHashCode()

    override fun toString() = "Prediction($start s to $end s, $top)"

    private fun parts() = arrayOf<Any?>(start, end, scores, top, detection, tensors)

    internal fun later(seconds: Double) = Prediction(data.copy(start = start + seconds, end = end + seconds), outputs)
}

/** A stretch in which a class's smoothed score reached its threshold. Those of different classes may overlap. */
class Event internal constructor(private val data: EventData) {
    /** The class's place in the scores. */
    val index: Int get() = data.index

    /** Its label, or its number if there are no labels. */
    val label: String get() = data.label

    /** Where its first window starts, in seconds from the first sample. */
    val start: Double get() = data.start

    /** Where its last window ends. */
    val end: Double get() = data.end

    /** Its highest smoothed score. */
    val score: Float get() = data.score

    override fun equals(other: Any?) = other is Event && data == other.data

    override fun hashCode() = data.hashCode()

    override fun toString() = "Event($label $score, $start s to $end s)"

    internal fun later(seconds: Double) = Event(data.copy(start = start + seconds, end = end + seconds))
}

/** Takes the scores of each window, from the forms of [Pipeline] that make no garbage. */
fun interface ScoreListener {
    /**
     * [start], [end] and [scores] are as in [Prediction], but the array is used again for the next window.
     * [detection] is the index of the class that fired, or -1.
     */
    fun onScores(start: Double, end: Double, scores: FloatArray, detection: Int)
}
