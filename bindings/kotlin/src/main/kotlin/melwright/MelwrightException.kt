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

    /** A fault in melwright itself: a Rust panic. */
    class Internal internal constructor(message: String) : MelwrightException(message)
}
