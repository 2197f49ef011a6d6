package melwright.calls

/** librosa's calls. */
object Librosa {
    /** `librosa.stft`. */
    class Stft : Step<Stft>("librosa.stft") {
        /** `n_fft`: by default `2048`. */
        fun nFft(value: Int): Stft = set("n_fft", value)

        /** `window`: by default `HANN`. */
        fun window(value: Window): Stft = set("window", value)

        /** `center`: by default `true`. */
        fun center(value: Boolean): Stft = set("center", value)

        /** `pad_mode`: by default `CONSTANT`. */
        fun padMode(value: PadMode): Stft = set("pad_mode", value)

        /** `hop_length`: by default `null`. */
        fun hopLength(value: Int?): Stft = set("hop_length", value)

        /** `win_length`: by default `null`. */
        fun winLength(value: Int?): Stft = set("win_length", value)
    }

    /**
     * `librosa.feature.melspectrogram`. After another step has made frames, they are its `S`, and only the mel
     * arguments and `n_fft` count.
     */
    class Melspectrogram : Step<Melspectrogram>("librosa.feature.melspectrogram") {
        /** `sr`: by default `22050.0`. */
        fun sr(value: Double): Melspectrogram = set("sr", value)

        /** `n_fft`: by default `2048`. */
        fun nFft(value: Int): Melspectrogram = set("n_fft", value)

        /** `window`: by default `HANN`. */
        fun window(value: Window): Melspectrogram = set("window", value)

        /** `center`: by default `true`. */
        fun center(value: Boolean): Melspectrogram = set("center", value)

        /** `pad_mode`: by default `CONSTANT`. */
        fun padMode(value: PadMode): Melspectrogram = set("pad_mode", value)

        /** `power`: by default `2.0`. */
        fun power(value: Double): Melspectrogram = set("power", value)

        /** `n_mels`: by default `128`. */
        fun nMels(value: Int): Melspectrogram = set("n_mels", value)

        /** `fmin`: by default `0.0`. */
        fun fmin(value: Double): Melspectrogram = set("fmin", value)

        /** `htk`: by default `false`. */
        fun htk(value: Boolean): Melspectrogram = set("htk", value)

        /** `hop_length`: by default `512`. */
        fun hopLength(value: Int?): Melspectrogram = set("hop_length", value)

        /** `win_length`: by default `null`. */
        fun winLength(value: Int?): Melspectrogram = set("win_length", value)

        /** `fmax`: by default `null`. */
        fun fmax(value: Double?): Melspectrogram = set("fmax", value)

        /** `norm`: by default `SLANEY`. */
        fun norm(value: MelNorm?): Melspectrogram = set("norm", value)
    }

    /**
     * `librosa.feature.mfcc`. After another step has made frames, they are its `S`, and only the DCT's arguments count.
     */
    class Mfcc : Step<Mfcc>("librosa.feature.mfcc") {
        /** `sr`: by default `22050.0`. */
        fun sr(value: Double): Mfcc = set("sr", value)

        /** `n_mfcc`: by default `20`. */
        fun nMfcc(value: Int): Mfcc = set("n_mfcc", value)

        /** `dct_type`: by default `2`. */
        fun dctType(value: Int): Mfcc = set("dct_type", value)

        /** `lifter`: by default `0.0`. */
        fun lifter(value: Double): Mfcc = set("lifter", value)

        /** `n_fft`: by default `2048`. */
        fun nFft(value: Int): Mfcc = set("n_fft", value)

        /** `window`: by default `HANN`. */
        fun window(value: Window): Mfcc = set("window", value)

        /** `center`: by default `true`. */
        fun center(value: Boolean): Mfcc = set("center", value)

        /** `pad_mode`: by default `CONSTANT`. */
        fun padMode(value: PadMode): Mfcc = set("pad_mode", value)

        /** `power`: by default `2.0`. */
        fun power(value: Double): Mfcc = set("power", value)

        /** `n_mels`: by default `128`. */
        fun nMels(value: Int): Mfcc = set("n_mels", value)

        /** `fmin`: by default `0.0`. */
        fun fmin(value: Double): Mfcc = set("fmin", value)

        /** `htk`: by default `false`. */
        fun htk(value: Boolean): Mfcc = set("htk", value)

        /** `norm`: by default `ORTHO`. */
        fun norm(value: DctNorm?): Mfcc = set("norm", value)

        /** `mel_norm`: by default `SLANEY`. */
        fun melNorm(value: MelNorm?): Mfcc = set("mel_norm", value)

        /** `hop_length`: by default `512`. */
        fun hopLength(value: Int?): Mfcc = set("hop_length", value)

        /** `win_length`: by default `null`. */
        fun winLength(value: Int?): Mfcc = set("win_length", value)

        /** `fmax`: by default `null`. */
        fun fmax(value: Double?): Mfcc = set("fmax", value)
    }

    /** `librosa.feature.delta`. `polyorder`, `delta` and `cval` go to `scipy.signal.savgol_filter`. */
    class Delta : Step<Delta>("librosa.feature.delta") {
        /** `width`: by default `9`. */
        fun width(value: Int): Delta = set("width", value)

        /** `order`: by default `1`. */
        fun order(value: Int): Delta = set("order", value)

        /** `mode`: by default `INTERP`. */
        fun mode(value: DeltaMode): Delta = set("mode", value)

        /** `delta`: by default `1.0`. */
        fun delta(value: Double): Delta = set("delta", value)

        /** `cval`: by default `0.0`. */
        fun cval(value: Double): Delta = set("cval", value)

        /** `polyorder`: by default `null`. */
        fun polyorder(value: Int?): Delta = set("polyorder", value)
    }

    /** `librosa.power_to_db`. */
    class PowerToDb : Step<PowerToDb>("librosa.power_to_db") {
        /** `ref`: by default `1.0`. */
        fun reference(value: Double): PowerToDb = set("ref", value)

        /** `ref`, taken from the clip. */
        fun reference(value: Reference): PowerToDb = set("ref", value)

        /** `amin`: by default `1e-10`. */
        fun amin(value: Double): PowerToDb = set("amin", value)

        /** `top_db`: by default `80.0`. */
        fun topDb(value: Double?): PowerToDb = set("top_db", value)
    }

    /** `librosa.amplitude_to_db`. */
    class AmplitudeToDb : Step<AmplitudeToDb>("librosa.amplitude_to_db") {
        /** `ref`: by default `1.0`. */
        fun reference(value: Double): AmplitudeToDb = set("ref", value)

        /** `ref`, taken from the clip. */
        fun reference(value: Reference): AmplitudeToDb = set("ref", value)

        /** `amin`: by default `1e-5`. */
        fun amin(value: Double): AmplitudeToDb = set("amin", value)

        /** `top_db`: by default `80.0`. */
        fun topDb(value: Double?): AmplitudeToDb = set("top_db", value)
    }

    /** `librosa.pcen`. `zi` is `[[number]]`, or has one such row for each bin. */
    class Pcen : Step<Pcen>("librosa.pcen") {
        /** `sr`: by default `22050.0`. */
        fun sr(value: Double): Pcen = set("sr", value)

        /** `hop_length`: by default `512`. */
        fun hopLength(value: Int): Pcen = set("hop_length", value)

        /** `gain`: by default `0.98`. */
        fun gain(value: Double): Pcen = set("gain", value)

        /** `bias`: by default `2.0`. */
        fun bias(value: Double): Pcen = set("bias", value)

        /** `power`: by default `0.5`. */
        fun power(value: Double): Pcen = set("power", value)

        /** `time_constant`: by default `0.4`. */
        fun timeConstant(value: Double): Pcen = set("time_constant", value)

        /** `eps`: by default `1e-6`. */
        fun eps(value: Double): Pcen = set("eps", value)

        /** `max_size`: by default `1`. */
        fun maxSize(value: Int): Pcen = set("max_size", value)

        /** `b`: by default `null`. */
        fun b(value: Double?): Pcen = set("b", value)

        /** `zi`: by default `null`. */
        fun zi(value: Array<FloatArray>?): Pcen = set("zi", value)
    }

    /** `librosa.effects.preemphasis`. */
    class Preemphasis : Step<Preemphasis>("librosa.effects.preemphasis") {
        /** `coef`: by default `0.97`. */
        fun coef(value: Double): Preemphasis = set("coef", value)

        /** `zi`: by default `null`. */
        fun zi(value: Double?): Preemphasis = set("zi", value)
    }

    /** A mode of `numpy.pad`. librosa refuses those that need the whole signal. */
    enum class PadMode(override val json: String) : Choice {
        CONSTANT("constant"),
        REFLECT("reflect"),
        SYMMETRIC("symmetric"),
        EDGE("edge"),
        LINEAR_RAMP("linear_ramp"),
    }

    /** How `scipy.signal.savgol_filter` treats the edges. */
    enum class DeltaMode(override val json: String) : Choice {
        INTERP("interp"),
        NEAREST("nearest"),
        MIRROR("mirror"),
        CONSTANT("constant"),
        WRAP("wrap"),
    }

    /** The scaling of `scipy.fft.dct`. */
    enum class DctNorm(override val json: String) : Choice {
        ORTHO("ortho"),
        BACKWARD("backward"),
        FORWARD("forward"),
    }

    /** A SciPy window that needs no parameter. */
    enum class WindowName(override val json: String) : Window {
        HANN("hann"),
        HAMMING("hamming"),
        BLACKMAN("blackman"),
        BOXCAR("boxcar"),
        BARTLETT("bartlett"),
        BARTLETT_HANN("barthann"),
        BLACKMAN_HARRIS("blackmanharris"),
        BOHMAN("bohman"),
        COSINE("cosine"),
        FLAT_TOP("flattop"),
        LANCZOS("lanczos"),
        NUTTALL("nuttall"),
        PARZEN("parzen"),
        TRIANGLE("triang"),
        TUKEY("tukey"),
    }

    /** The level that becomes 0 dB, where it is no fixed number. */
    enum class Reference(override val json: String) : Choice {
        /** The clip's largest value: `np.max`. */
        MAX("max"),
    }

    /** How each mel band is scaled. */
    class MelNorm private constructor(override val json: Any) : Choice {
        companion object {
            /** To equal areas. */
            @JvmField
            val SLANEY = MelNorm("slaney")

            /** To a p-norm of 1. [p] may be infinite. */
            @JvmStatic
            fun p(p: Double): MelNorm = MelNorm(if (p == Double.POSITIVE_INFINITY) "inf" else p)
        }
    }

    /** A periodic window by its [WindowName], or one from the functions here. */
    sealed interface Window : Choice {
        companion object {
            /** The symmetric form of a window. */
            @JvmStatic
            fun symmetric(name: WindowName): Window = OtherWindow("${name.json}_symmetric")

            /** `("kaiser", beta)` */
            @JvmStatic
            fun kaiser(beta: Double): Window = OtherWindow(listOf("kaiser", beta))

            /** `("tukey", alpha)` */
            @JvmStatic
            fun tukey(alpha: Double): Window = OtherWindow(listOf("tukey", alpha))

            /** `("gaussian", std)` */
            @JvmStatic
            fun gaussian(std: Double): Window = OtherWindow(listOf("gaussian", std))

            /** One weight for each of `win_length` samples. */
            @JvmStatic
            fun values(weights: FloatArray): Window = OtherWindow(weights.toList())
        }
    }

    private class OtherWindow(override val json: Any) : Window
}
