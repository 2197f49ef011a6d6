package melwright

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

    /** The threshold of one class. */
    fun threshold(label: String, score: Double): Detection {
        val others = (members["thresholds"] as Map<*, *>?).orEmpty()
        return Detection(members + ("thresholds" to others + (label to score)))
    }

    /** How many of a recording's first windows never fire. */
    fun warmUp(windows: Int): Detection = Detection(members + ("warm_up" to windows))

    /** The longest pause within one [Event]. */
    fun maxGap(seconds: Double): Detection = Detection(members + ("max_gap" to seconds))

    override fun equals(other: Any?) = other is Detection && members == other.members

    override fun hashCode() = members.hashCode()
}
