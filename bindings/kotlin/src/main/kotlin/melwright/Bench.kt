package melwright

import melwright.ffi.benchFrontEndReport
import melwright.ffi.benchModelReport
import melwright.ffi.rust

/**
 * The harness of `melwright bench`, on this thread. Only `melwright-bench` and the desktop jar have it: with the
 * other libraries, its calls throw [MelwrightException.Unsupported].
 */
object Bench {
    /** The standard workloads, each beside plain realfft, as JSON. [budgetMillis] is the time for each side of each. */
    @JvmStatic
    @JvmOverloads
    fun frontEndReport(budgetMillis: Long = 300): String = rust { benchFrontEndReport(budgetMillis) }

    /** A model's time on noise, fused and unfused, as JSON. [budgetMillis] is the time for each of the two. */
    @JvmStatic
    @JvmOverloads
    fun modelReport(model: ByteArray, options: ModelOptions = ModelOptions(), budgetMillis: Long = 700): String =
        rust { benchModelReport(options.chosen, model, budgetMillis) }
}
