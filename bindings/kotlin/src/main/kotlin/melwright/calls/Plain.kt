package melwright.calls

/** The arithmetic that training code does between a framework's calls. */
object Plain {
    // Generated from src/signal/recipe/calls by `UPDATE_SNAPSHOTS=1 cargo test --lib kotlin`.

    /** `abs`. The magnitude of complex values, or the absolute value of real ones. */
    class Abs : Step<Abs>("abs")

    /** `square`. `x * x` */
    class Square : Step<Square>("square")

    /** `real`. The real part. */
    class Real : Step<Real>("real")

    /** `power`. `x ** exponent` */
    class Power(exponent: Double) : Step<Power>("power", "exponent" to exponent)

    /** `scale`. `x * factor`. As a first step with 32768, it gives the int16 scale that Kaldi expects. */
    class Scale(factor: Double) : Step<Scale>("scale", "factor" to factor)

    /** `offset`. `x + value` */
    class Offset(value: Double) : Step<Offset>("offset", "value" to value)

    /** `log`. The natural logarithm of `max(x, floor) + offset`. */
    class Log : Step<Log>("log") {
        /** `offset`: by default `0`. */
        fun offset(value: Double): Log = set("offset", value)

        /** `floor`: by default `0`. */
        fun floor(value: Double): Log = set("floor", value)
    }

    /** `pad_or_trim`. The first `length` samples or frames, with zeros after a shorter input. */
    class PadOrTrim(length: Int) : Step<PadOrTrim>("pad_or_trim", "length" to length)

    /** `filter_bank`. Each frame times a matrix of `[bins in, bins out]`. */
    class FilterBank(weights: Array<FloatArray>) : Step<FilterBank>("filter_bank", "weights" to weights)

    /** `keep_bins`. The bins `start:stop`, as Python slices them. */
    class KeepBins(stop: Int?) : Step<KeepBins>("keep_bins", "stop" to stop) {
        /** `start`: by default `0`. */
        fun start(value: Int): KeepBins = set("start", value)
    }

    /** `normalize`. `(x - mean) / std`, with fixed statistics. */
    class Normalize private constructor(mean: Any, std: Any) :
        Step<Normalize>("normalize", "mean" to mean, "std" to std) {
        constructor(mean: Double, std: Double) : this(mean as Any, std as Any)

        constructor(mean: FloatArray, std: FloatArray) : this(mean as Any, std as Any)
    }

    /** `standardize`. Each bin to zero mean and unit deviation over the clip. */
    class Standardize : Step<Standardize>("standardize") {
        /** `epsilon`: by default `0.00001`. */
        fun epsilon(value: Double): Standardize = set("epsilon", value)

        /** `ddof`: by default `0`. */
        fun ddof(value: Int): Standardize = set("ddof", value)
    }

    /** `min_max`. The clip's values to the range from 0 to 1. */
    class MinMax : Step<MinMax>("min_max") {
        /** `epsilon`: by default `1e-6`. */
        fun epsilon(value: Double): MinMax = set("epsilon", value)
    }

    /** `pad`. `numpy.pad` along time, of samples or frames. */
    class Pad : Step<Pad>("pad") {
        /** `before`: by default `0`. */
        fun before(value: Int): Pad = set("before", value)

        /** `after`: by default `0`. */
        fun after(value: Int): Pad = set("after", value)

        /** `mode`: by default `CONSTANT`. */
        fun mode(value: PadMode): Pad = set("mode", value)
    }

    /** `mean`. One frame with each bin's mean over the clip. */
    class Mean : Step<Mean>("mean")

    /** `std`. One frame with each bin's standard deviation over the clip. */
    class Std : Step<Std>("std") {
        /** `ddof`: by default `0`. */
        fun ddof(value: Int): Std = set("ddof", value)
    }

    /**
     * `concatenate`. The bins of several lists of steps, side by side. What they begin with in common is computed once.
     */
    class Concatenate(branches: List<List<Step<*>>>) : Step<Concatenate>("concatenate", "branches" to branches)

    /** A mode of `numpy.pad`. */
    enum class PadMode(override val json: String) : Choice {
        CONSTANT("constant"),
        REFLECT("reflect"),
        SYMMETRIC("symmetric"),
        EDGE("edge"),
        LINEAR_RAMP("linear_ramp"),
        WRAP("wrap"),
    }

    // The end of what is generated.
}
