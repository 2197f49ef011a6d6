package melwright.calls

/** The arithmetic that training code does between a framework's calls. */
object Plain {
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
        /** `offset`: by default `0.0`. */
        fun offset(value: Double): Log = set("offset", value)

        /** `floor`: by default `0.0`. */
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
        /** The same statistics for all bins. */
        constructor(mean: Double, std: Double) : this(mean as Any, std)

        /** Statistics for each bin. */
        constructor(mean: FloatArray, std: FloatArray) : this(mean as Any, std)
    }

    /** `standardize`. Each bin to zero mean and unit deviation over the clip. */
    class Standardize : Step<Standardize>("standardize") {
        /** `epsilon`: by default `1e-5`. */
        fun epsilon(value: Double): Standardize = set("epsilon", value)
    }

    /** `min_max`. The clip's values to the range from 0 to 1. */
    class MinMax : Step<MinMax>("min_max") {
        /** `epsilon`: by default `1e-6`. */
        fun epsilon(value: Double): MinMax = set("epsilon", value)
    }
}
