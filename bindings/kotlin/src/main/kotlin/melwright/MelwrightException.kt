package melwright

/**
 * What went wrong, with a message that names the cause and, where there is one, the way round it.
 *
 * A closed object, or one that another thread is using, throws [IllegalStateException] instead, and a range outside
 * its array throws [IndexOutOfBoundsException].
 */
open class MelwrightException private constructor(message: String) : RuntimeException(message) {
    /** The input is wrong: a damaged file, an unknown name, a shape or a length that does not fit. */
    class Invalid internal constructor(message: String) : MelwrightException(message)

    /** The input is valid, but this build of melwright cannot compute it. */
    class Unsupported internal constructor(message: String) : MelwrightException(message)

    /** The input is past one of the stated limits. */
    class Limit internal constructor(message: String) : MelwrightException(message)

    /** A file could not be read. */
    class Io internal constructor(message: String) : MelwrightException(message)

    /** The work was stopped through a [Cancellation]. */
    class Cancelled internal constructor(message: String) : MelwrightException(message)

    /**
     * The microphone gives no audio, or no longer all of it.
     *
     * @property problem what happened.
     */
    class Capture internal constructor(val problem: CaptureProblem, message: String) : MelwrightException(message)

    /** A fault in melwright itself: a Rust panic. */
    class Internal internal constructor(message: String) : MelwrightException(message)
}

/** Why a [Microphone] failed. */
enum class CaptureProblem {
    /** The app lacks `RECORD_AUDIO`. */
    NO_PERMISSION,

    /** The device cannot record like this, or not now. */
    UNAVAILABLE,

    /** Reading failed, as when the audio server restarts. A new recording may work. */
    READ_FAILED,

    /** The system gives zeros: a call or another app has the microphone, or this app is in the background. */
    SILENCED,

    /** The reader fell so far behind that audio was lost. */
    DROPPED,
}
