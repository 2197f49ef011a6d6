package melwright.ffi

import com.sun.jna.Native
import com.sun.jna.Platform
import melwright.MelwrightException

/** Loads the native library, once, for both JNI and JNA. */
internal object Library {
    private const val NAME = "melwright_jni"

    init {
        if (Platform.isAndroid()) {
            System.loadLibrary(NAME)
        } else {
            // Left to itself, JNA would unpack a second copy, which would know none of this one's objects.
            val path = Native.extractFromResourcePath(NAME, Library::class.java.classLoader).absolutePath
            System.load(path)
            System.setProperty("uniffi.component.melwright.libraryOverride", path)
        }
        uniffiEnsureInitialized()
    }

    /** The first call runs the class's initialiser. */
    fun load() = Unit
}

/** Calls Rust, and throws its errors as the public exceptions. */
internal inline fun <T> rust(call: () -> T): T {
    Library.load()
    try {
        return call()
    } catch (failure: Failure) {
        throw translate(failure)
    } catch (panic: InternalException) {
        throw MelwrightException.Internal(panic.message.orEmpty())
    }
}

internal fun translate(failure: Failure): RuntimeException {
    val message = failure.message.orEmpty()
    return when (failure) {
        is Failure.Invalid -> MelwrightException.Invalid(message)
        is Failure.Unsupported -> MelwrightException.Unsupported(message)
        is Failure.Limit -> MelwrightException.Limit(message)
        is Failure.Io -> MelwrightException.Io(message)
        is Failure.State -> IllegalStateException(message)
        is Failure.Panic -> MelwrightException.Internal(message)
    }
}
