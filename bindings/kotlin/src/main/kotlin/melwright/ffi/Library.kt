package melwright.ffi

import com.sun.jna.Native
import com.sun.jna.Platform
import melwright.MelwrightException
import java.io.IOException

/** Loads the native library, once, for both JNI and JNA. */
internal object Library {
    private const val NAME = "melwright_jni"

    /** Unlike a class's initialiser, this fails with the same message each time. */
    private val loaded by lazy {
        if (Platform.isAndroid()) loadOnAndroid() else loadOnDesktop()
        uniffiEnsureInitialized()
    }

    fun load() = loaded

    private fun loadOnAndroid() {
        try {
            System.loadLibrary(NAME)
        } catch (cause: UnsatisfiedLinkError) {
            throw missing(
                cause,
                "Set the app's `ndk.abiFilters` to the ABIs in melwright's AAR, and build that with this one among " +
                    "those of `bindings/build --abi`: arm64-v8a, armeabi-v7a or x86_64",
            )
        }
    }

    private fun loadOnDesktop() {
        // Left to itself, JNA would unpack a second copy, which would know none of this one's objects.
        val path = try {
            Native.extractFromResourcePath(NAME, Library::class.java.classLoader).absolutePath
        } catch (cause: IOException) {
            throw missing(
                cause,
                "Off Android, as in unit tests, depend on `melwright-jvm`, built on this kind of machine",
            )
        }
        System.load(path)
        System.setProperty("uniffi.component.melwright.libraryOverride", path)
    }

    private fun missing(cause: Throwable, advice: String): Throwable {
        val problem = "melwright cannot load its native library in this ${System.getProperty("os.arch")} process"
        return UnsatisfiedLinkError("$problem. $advice.").initCause(cause)
    }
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
        is Failure.Cancelled -> MelwrightException.Cancelled(message)
        is Failure.State -> IllegalStateException(message)
        is Failure.Panic -> MelwrightException.Internal(message)
    }
}
