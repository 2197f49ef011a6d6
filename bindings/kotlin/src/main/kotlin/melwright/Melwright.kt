package melwright

import melwright.ffi.rust

/** Facts about the native library. */
object Melwright {
    /** The vector instructions that the kernels use on this CPU, such as `neon`. Any first call loads the library. */
    @JvmStatic
    fun simdPath(): String = rust { melwright.ffi.simdPath() }
}
