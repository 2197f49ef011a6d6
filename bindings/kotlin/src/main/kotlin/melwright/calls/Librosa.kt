package melwright.calls

/** librosa's calls. */
object Librosa {
    // Generated from src/signal/recipe/calls by `UPDATE_SNAPSHOTS=1 cargo test --lib kotlin`.

    /** `librosa.stft`. */
    class Stft : Step<Stft>("librosa.stft") {
        /** `n_fft`: by default `2048`. */
        fun nFft(value: Int): Stft = set("n_fft", value)

        /** `window`: by default `"hann"`. */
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
        /** `sr`: by default `22050`. */
        fun sr(value: Double): Melspectrogram = set("sr", value)

        /** `n_fft`: by default `2048`. */
        fun nFft(value: Int): Melspectrogram = set("n_fft", value)

        /** `window`: by default `"hann"`. */
        fun window(value: Window): Melspectrogram = set("window", value)

        /** `center`: by default `true`. */
        fun center(value: Boolean): Melspectrogram = set("center", value)

        /** `pad_mode`: by default `CONSTANT`. */
        fun padMode(value: PadMode): Melspectrogram = set("pad_mode", value)

        /** `power`: by default `2`. */
        fun power(value: Double): Melspectrogram = set("power", value)

        /** `n_mels`: by default `128`. */
        fun nMels(value: Int): Melspectrogram = set("n_mels", value)

        /** `fmin`: by default `0`. */
        fun fmin(value: Double): Melspectrogram = set("fmin", value)

        /** `htk`: by default `false`. */
        fun htk(value: Boolean): Melspectrogram = set("htk", value)

        /** `hop_length`: by default `512`. */
        fun hopLength(value: Int?): Melspectrogram = set("hop_length", value)

        /** `win_length`: by default `null`. */
        fun winLength(value: Int?): Melspectrogram = set("win_length", value)

        /** `fmax`: by default `null`. */
        fun fmax(value: Double?): Melspectrogram = set("fmax", value)

        /** `norm`: by default `"slaney"`. */
        fun norm(value: MelNorm?): Melspectrogram = set("norm", value)
    }

    /**
     * `librosa.feature.mfcc`. After another step has made frames, they are its `S`, and only the DCT's arguments count.
     */
    class Mfcc : Step<Mfcc>("librosa.feature.mfcc") {
        /** `sr`: by default `22050`. */
        fun sr(value: Double): Mfcc = set("sr", value)

        /** `n_mfcc`: by default `20`. */
        fun nMfcc(value: Int): Mfcc = set("n_mfcc", value)

        /** `dct_type`: by default `2`. */
        fun dctType(value: Int): Mfcc = set("dct_type", value)

        /** `lifter`: by default `0`. */
        fun lifter(value: Double): Mfcc = set("lifter", value)

        /** `n_fft`: by default `2048`. */
        fun nFft(value: Int): Mfcc = set("n_fft", value)

        /** `window`: by default `"hann"`. */
        fun window(value: Window): Mfcc = set("window", value)

        /** `center`: by default `true`. */
        fun center(value: Boolean): Mfcc = set("center", value)

        /** `pad_mode`: by default `CONSTANT`. */
        fun padMode(value: PadMode): Mfcc = set("pad_mode", value)

        /** `power`: by default `2`. */
        fun power(value: Double): Mfcc = set("power", value)

        /** `n_mels`: by default `128`. */
        fun nMels(value: Int): Mfcc = set("n_mels", value)

        /** `fmin`: by default `0`. */
        fun fmin(value: Double): Mfcc = set("fmin", value)

        /** `htk`: by default `false`. */
        fun htk(value: Boolean): Mfcc = set("htk", value)

        /** `norm`: by default `ORTHO`. */
        fun norm(value: DctNorm?): Mfcc = set("norm", value)

        /** `mel_norm`: by default `"slaney"`. */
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

        /** `delta`: by default `1`. */
        fun delta(value: Double): Delta = set("delta", value)

        /** `cval`: by default `0`. */
        fun cval(value: Double): Delta = set("cval", value)

        /** `polyorder`: by default `null`. */
        fun polyorder(value: Int?): Delta = set("polyorder", value)
    }

    /** `librosa.power_to_db`. */
    class PowerToDb : Step<PowerToDb>("librosa.power_to_db") {
        /** `ref`: by default `1`. */
        fun reference(value: Double): PowerToDb = set("ref", value)

        /** `ref`: by default `1`. */
        fun reference(value: Reference): PowerToDb = set("ref", value)

        /** `amin`: by default `1e-10`. */
        fun amin(value: Double): PowerToDb = set("amin", value)

        /** `top_db`: by default `80`. */
        fun topDb(value: Double?): PowerToDb = set("top_db", value)
    }

    /** `librosa.amplitude_to_db`. */
    class AmplitudeToDb : Step<AmplitudeToDb>("librosa.amplitude_to_db") {
        /** `ref`: by default `1`. */
        fun reference(value: Double): AmplitudeToDb = set("ref", value)

        /** `ref`: by default `1`. */
        fun reference(value: Reference): AmplitudeToDb = set("ref", value)

        /** `amin`: by default `0.00001`. */
        fun amin(value: Double): AmplitudeToDb = set("amin", value)

        /** `top_db`: by default `80`. */
        fun topDb(value: Double?): AmplitudeToDb = set("top_db", value)
    }

    /** `librosa.pcen`. `zi` is `[[number]]`, or has one such row for each bin. */
    class Pcen : Step<Pcen>("librosa.pcen") {
        /** `sr`: by default `22050`. */
        fun sr(value: Double): Pcen = set("sr", value)

        /** `hop_length`: by default `512`. */
        fun hopLength(value: Int): Pcen = set("hop_length", value)

        /** `gain`: by default `0.98`. */
        fun gain(value: Double): Pcen = set("gain", value)

        /** `bias`: by default `2`. */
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

    /** `librosa.resample`. */
    class Resample(origSr: Int, targetSr: Int) :
        Step<Resample>("librosa.resample", "orig_sr" to origSr, "target_sr" to targetSr) {
        /** `res_type`: by default `SOXR_HQ`. */
        fun resType(value: ResType): Resample = set("res_type", value)

        /** `fix`: by default `true`. */
        fun fix(value: Boolean): Resample = set("fix", value)

        /** `scale`: by default `false`. */
        fun scale(value: Boolean): Resample = set("scale", value)
    }

    /**
     * `librosa.feature.chroma_stft`. With no `tuning`, that is estimated from the whole clip. After another step has
     * made frames, they are its `S`. It needs the cargo feature `music`.
     */
    class ChromaStft : Step<ChromaStft>("librosa.feature.chroma_stft") {
        /** `sr`: by default `22050`. */
        fun sr(value: Double): ChromaStft = set("sr", value)

        /** `n_chroma`: by default `12`. */
        fun nChroma(value: Int): ChromaStft = set("n_chroma", value)

        /** `ctroct`: by default `5`. */
        fun ctroct(value: Double): ChromaStft = set("ctroct", value)

        /** `base_c`: by default `true`. */
        fun baseC(value: Boolean): ChromaStft = set("base_c", value)

        /** `n_fft`: by default `2048`. */
        fun nFft(value: Int): ChromaStft = set("n_fft", value)

        /** `window`: by default `"hann"`. */
        fun window(value: Window): ChromaStft = set("window", value)

        /** `center`: by default `true`. */
        fun center(value: Boolean): ChromaStft = set("center", value)

        /** `pad_mode`: by default `CONSTANT`. */
        fun padMode(value: PadMode): ChromaStft = set("pad_mode", value)

        /** `norm`: by default `"inf"`. */
        fun norm(value: Norm?): ChromaStft = set("norm", value)

        /** `tuning`: by default `null`. */
        fun tuning(value: Double?): ChromaStft = set("tuning", value)

        /** `octwidth`: by default `2`. */
        fun octwidth(value: Double?): ChromaStft = set("octwidth", value)

        /** `hop_length`: by default `512`. */
        fun hopLength(value: Int?): ChromaStft = set("hop_length", value)

        /** `win_length`: by default `null`. */
        fun winLength(value: Int?): ChromaStft = set("win_length", value)
    }

    /**
     * `librosa.feature.spectral_centroid`. After another step has made frames, they are its `S`. It needs the cargo
     * feature `music`.
     */
    class SpectralCentroid : Step<SpectralCentroid>("librosa.feature.spectral_centroid") {
        /** `sr`: by default `22050`. */
        fun sr(value: Double): SpectralCentroid = set("sr", value)

        /** `n_fft`: by default `2048`. */
        fun nFft(value: Int): SpectralCentroid = set("n_fft", value)

        /** `window`: by default `"hann"`. */
        fun window(value: Window): SpectralCentroid = set("window", value)

        /** `center`: by default `true`. */
        fun center(value: Boolean): SpectralCentroid = set("center", value)

        /** `pad_mode`: by default `CONSTANT`. */
        fun padMode(value: PadMode): SpectralCentroid = set("pad_mode", value)

        /** `freq`: by default `null`. */
        fun freq(value: FloatArray?): SpectralCentroid = set("freq", value)

        /** `hop_length`: by default `512`. */
        fun hopLength(value: Int?): SpectralCentroid = set("hop_length", value)

        /** `win_length`: by default `null`. */
        fun winLength(value: Int?): SpectralCentroid = set("win_length", value)
    }

    /**
     * `librosa.feature.spectral_bandwidth`. After another step has made frames, they are its `S`. It needs the cargo
     * feature `music`.
     */
    class SpectralBandwidth : Step<SpectralBandwidth>("librosa.feature.spectral_bandwidth") {
        /** `sr`: by default `22050`. */
        fun sr(value: Double): SpectralBandwidth = set("sr", value)

        /** `norm`: by default `true`. */
        fun norm(value: Boolean): SpectralBandwidth = set("norm", value)

        /** `p`: by default `2`. */
        fun p(value: Double): SpectralBandwidth = set("p", value)

        /** `n_fft`: by default `2048`. */
        fun nFft(value: Int): SpectralBandwidth = set("n_fft", value)

        /** `window`: by default `"hann"`. */
        fun window(value: Window): SpectralBandwidth = set("window", value)

        /** `center`: by default `true`. */
        fun center(value: Boolean): SpectralBandwidth = set("center", value)

        /** `pad_mode`: by default `CONSTANT`. */
        fun padMode(value: PadMode): SpectralBandwidth = set("pad_mode", value)

        /** `freq`: by default `null`. */
        fun freq(value: FloatArray?): SpectralBandwidth = set("freq", value)

        /** `hop_length`: by default `512`. */
        fun hopLength(value: Int?): SpectralBandwidth = set("hop_length", value)

        /** `win_length`: by default `null`. */
        fun winLength(value: Int?): SpectralBandwidth = set("win_length", value)
    }

    /**
     * `librosa.feature.spectral_rolloff`. After another step has made frames, they are its `S`. It needs the cargo
     * feature `music`.
     */
    class SpectralRolloff : Step<SpectralRolloff>("librosa.feature.spectral_rolloff") {
        /** `sr`: by default `22050`. */
        fun sr(value: Double): SpectralRolloff = set("sr", value)

        /** `roll_percent`: by default `0.85`. */
        fun rollPercent(value: Double): SpectralRolloff = set("roll_percent", value)

        /** `n_fft`: by default `2048`. */
        fun nFft(value: Int): SpectralRolloff = set("n_fft", value)

        /** `window`: by default `"hann"`. */
        fun window(value: Window): SpectralRolloff = set("window", value)

        /** `center`: by default `true`. */
        fun center(value: Boolean): SpectralRolloff = set("center", value)

        /** `pad_mode`: by default `CONSTANT`. */
        fun padMode(value: PadMode): SpectralRolloff = set("pad_mode", value)

        /** `freq`: by default `null`. */
        fun freq(value: FloatArray?): SpectralRolloff = set("freq", value)

        /** `hop_length`: by default `512`. */
        fun hopLength(value: Int?): SpectralRolloff = set("hop_length", value)

        /** `win_length`: by default `null`. */
        fun winLength(value: Int?): SpectralRolloff = set("win_length", value)
    }

    /**
     * `librosa.feature.spectral_flatness`. After another step has made frames, they are its `S`. It needs the cargo
     * feature `music`.
     */
    class SpectralFlatness : Step<SpectralFlatness>("librosa.feature.spectral_flatness") {
        /** `amin`: by default `1e-10`. */
        fun amin(value: Double): SpectralFlatness = set("amin", value)

        /** `power`: by default `2`. */
        fun power(value: Double): SpectralFlatness = set("power", value)

        /** `n_fft`: by default `2048`. */
        fun nFft(value: Int): SpectralFlatness = set("n_fft", value)

        /** `window`: by default `"hann"`. */
        fun window(value: Window): SpectralFlatness = set("window", value)

        /** `center`: by default `true`. */
        fun center(value: Boolean): SpectralFlatness = set("center", value)

        /** `pad_mode`: by default `CONSTANT`. */
        fun padMode(value: PadMode): SpectralFlatness = set("pad_mode", value)

        /** `hop_length`: by default `512`. */
        fun hopLength(value: Int?): SpectralFlatness = set("hop_length", value)

        /** `win_length`: by default `null`. */
        fun winLength(value: Int?): SpectralFlatness = set("win_length", value)
    }

    /**
     * `librosa.feature.spectral_contrast`. Unless it is `linear`, it limits its decibels to 80 below the clip's
     * largest. After another step has made frames, they are its `S`. It needs the cargo feature `music`.
     */
    class SpectralContrast : Step<SpectralContrast>("librosa.feature.spectral_contrast") {
        /** `sr`: by default `22050`. */
        fun sr(value: Double): SpectralContrast = set("sr", value)

        /** `fmin`: by default `200`. */
        fun fmin(value: Double): SpectralContrast = set("fmin", value)

        /** `n_bands`: by default `6`. */
        fun nBands(value: Int): SpectralContrast = set("n_bands", value)

        /** `quantile`: by default `0.02`. */
        fun quantile(value: Double): SpectralContrast = set("quantile", value)

        /** `linear`: by default `false`. */
        fun linear(value: Boolean): SpectralContrast = set("linear", value)

        /** `n_fft`: by default `2048`. */
        fun nFft(value: Int): SpectralContrast = set("n_fft", value)

        /** `window`: by default `"hann"`. */
        fun window(value: Window): SpectralContrast = set("window", value)

        /** `center`: by default `true`. */
        fun center(value: Boolean): SpectralContrast = set("center", value)

        /** `pad_mode`: by default `CONSTANT`. */
        fun padMode(value: PadMode): SpectralContrast = set("pad_mode", value)

        /** `freq`: by default `null`. */
        fun freq(value: FloatArray?): SpectralContrast = set("freq", value)

        /** `hop_length`: by default `512`. */
        fun hopLength(value: Int?): SpectralContrast = set("hop_length", value)

        /** `win_length`: by default `null`. */
        fun winLength(value: Int?): SpectralContrast = set("win_length", value)
    }

    /**
     * `librosa.feature.rms`. After another step has made frames, they are its `S`, and only `frame_length` counts. It
     * needs the cargo feature `music`.
     */
    class Rms : Step<Rms>("librosa.feature.rms") {
        /** `frame_length`: by default `2048`. */
        fun frameLength(value: Int): Rms = set("frame_length", value)

        /** `hop_length`: by default `512`. */
        fun hopLength(value: Int): Rms = set("hop_length", value)

        /** `center`: by default `true`. */
        fun center(value: Boolean): Rms = set("center", value)

        /** `pad_mode`: by default `CONSTANT`. */
        fun padMode(value: Plain.PadMode): Rms = set("pad_mode", value)
    }

    /** `librosa.feature.zero_crossing_rate`. It needs the cargo feature `music`. */
    class ZeroCrossingRate : Step<ZeroCrossingRate>("librosa.feature.zero_crossing_rate") {
        /** `frame_length`: by default `2048`. */
        fun frameLength(value: Int): ZeroCrossingRate = set("frame_length", value)

        /** `hop_length`: by default `512`. */
        fun hopLength(value: Int): ZeroCrossingRate = set("hop_length", value)

        /** `center`: by default `true`. */
        fun center(value: Boolean): ZeroCrossingRate = set("center", value)

        /** `threshold`: by default `1e-10`. */
        fun threshold(value: Double): ZeroCrossingRate = set("threshold", value)

        /** `pad`: by default `false`. */
        fun pad(value: Boolean): ZeroCrossingRate = set("pad", value)

        /** `zero_pos`: by default `true`. */
        fun zeroPos(value: Boolean): ZeroCrossingRate = set("zero_pos", value)

        /** `ref_magnitude`: by default `null`. */
        fun refMagnitude(value: Double?): ZeroCrossingRate = set("ref_magnitude", value)
    }

    /** `librosa.yin`. The fundamental frequency of each frame, in hertz. It needs the cargo feature `music`. */
    class Yin(fmin: Double, fmax: Double) : Step<Yin>("librosa.yin", "fmin" to fmin, "fmax" to fmax) {
        /** `sr`: by default `22050`. */
        fun sr(value: Double): Yin = set("sr", value)

        /** `frame_length`: by default `2048`. */
        fun frameLength(value: Int): Yin = set("frame_length", value)

        /** `trough_threshold`: by default `0.1`. */
        fun troughThreshold(value: Double): Yin = set("trough_threshold", value)

        /** `center`: by default `true`. */
        fun center(value: Boolean): Yin = set("center", value)

        /** `pad_mode`: by default `CONSTANT`. */
        fun padMode(value: Plain.PadMode): Yin = set("pad_mode", value)

        /** `hop_length`: by default `null`. */
        fun hopLength(value: Int?): Yin = set("hop_length", value)
    }

    /**
     * `librosa.cqt`. The constant-Q transform, whose values are complex. With no `tuning`, that is estimated from the
     * whole clip. It needs the cargo feature `music`.
     */
    class Cqt : Step<Cqt>("librosa.cqt") {
        /** `sr`: by default `22050`. */
        fun sr(value: Double): Cqt = set("sr", value)

        /** `hop_length`: by default `512`. */
        fun hopLength(value: Int): Cqt = set("hop_length", value)

        /** `n_bins`: by default `84`. */
        fun nBins(value: Int): Cqt = set("n_bins", value)

        /** `bins_per_octave`: by default `12`. */
        fun binsPerOctave(value: Int): Cqt = set("bins_per_octave", value)

        /** `filter_scale`: by default `1`. */
        fun filterScale(value: Double): Cqt = set("filter_scale", value)

        /** `sparsity`: by default `0.01`. */
        fun sparsity(value: Double): Cqt = set("sparsity", value)

        /** `window`: by default `"hann"`. */
        fun window(value: Window): Cqt = set("window", value)

        /** `scale`: by default `true`. */
        fun scale(value: Boolean): Cqt = set("scale", value)

        /** `pad_mode`: by default `CONSTANT`. */
        fun padMode(value: PadMode): Cqt = set("pad_mode", value)

        /** `res_type`: by default `SOXR_HQ`. */
        fun resType(value: ResType): Cqt = set("res_type", value)

        /** `fmin`: by default `null`. */
        fun fmin(value: Double?): Cqt = set("fmin", value)

        /** `tuning`: by default `0`. */
        fun tuning(value: Double?): Cqt = set("tuning", value)

        /** `norm`: by default `1`. */
        fun norm(value: Norm?): Cqt = set("norm", value)
    }

    /** A mode of `numpy.pad`. librosa refuses those that need the whole signal. */
    enum class PadMode(override val json: String) : Choice {
        CONSTANT("constant"),
        REFLECT("reflect"),
        SYMMETRIC("symmetric"),
        EDGE("edge"),
        LINEAR_RAMP("linear_ramp"),
    }

    /** The scaling of `scipy.fft.dct`. */
    enum class DctNorm(override val json: String) : Choice {
        ORTHO("ortho"),
        BACKWARD("backward"),
        FORWARD("forward"),
    }

    /** How `scipy.signal.savgol_filter` treats the edges. */
    enum class DeltaMode(override val json: String) : Choice {
        INTERP("interp"),
        NEAREST("nearest"),
        MIRROR("mirror"),
        CONSTANT("constant"),
        WRAP("wrap"),
    }

    /** A resampler. Before version 0.10, librosa's default was `kaiser_best`. */
    enum class ResType(override val json: String) : Choice {
        SOXR_HQ("soxr_hq"),
        SOXR_VHQ("soxr_vhq"),
        SOXR_MQ("soxr_mq"),
        KAISER_BEST("kaiser_best"),
        KAISER_FAST("kaiser_fast"),
        POLYPHASE("polyphase"),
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

    // The end of what is generated.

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

    /** What `librosa.util.normalize` scales to 1. */
    class Norm private constructor(override val json: Any) : Choice {
        companion object {
            /** The largest magnitude: `np.inf`. */
            @JvmField
            val MAX = Norm("inf")

            /** The smallest: `-np.inf`. */
            @JvmField
            val MIN = Norm("-inf")

            /** The p-norm. */
            @JvmStatic
            fun p(p: Double): Norm = if (p == Double.POSITIVE_INFINITY) MAX else Norm(p)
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
