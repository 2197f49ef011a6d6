package melwright.calls

/** torchaudio's calls, but for those of [Kaldi]. */
object Torchaudio {
    // Generated from src/signal/recipe/calls by `UPDATE_SNAPSHOTS=1 cargo test --lib kotlin`.

    /** `torchaudio.transforms.Spectrogram`. With `power` at null, the spectrum is complex. */
    class Spectrogram : Step<Spectrogram>("torchaudio.transforms.Spectrogram") {
        /** `n_fft`: by default `400`. */
        fun nFft(value: Int): Spectrogram = set("n_fft", value)

        /** `pad`: by default `0`. */
        fun pad(value: Int): Spectrogram = set("pad", value)

        /** `window_fn`: by default `HANN`. */
        fun windowFn(value: Window): Spectrogram = set("window_fn", value)

        /** `normalized`: by default `false`. */
        fun normalized(value: Normalized): Spectrogram = set("normalized", value)

        /** `center`: by default `true`. */
        fun center(value: Boolean): Spectrogram = set("center", value)

        /** `pad_mode`: by default `REFLECT`. */
        fun padMode(value: PadMode): Spectrogram = set("pad_mode", value)

        /** `onesided`: by default `true`. */
        fun onesided(value: Boolean): Spectrogram = set("onesided", value)

        /** `win_length`: by default `null`. */
        fun winLength(value: Int?): Spectrogram = set("win_length", value)

        /** `hop_length`: by default `null`. */
        fun hopLength(value: Int?): Spectrogram = set("hop_length", value)

        /** `power`: by default `2`. */
        fun power(value: Double?): Spectrogram = set("power", value)

        /** `wkwargs`: by default `null`. */
        fun wkwargs(value: WindowOptions?): Spectrogram = set("wkwargs", value)
    }

    /** `torchaudio.transforms.MelSpectrogram`. */
    class MelSpectrogram : Step<MelSpectrogram>("torchaudio.transforms.MelSpectrogram") {
        /** `sample_rate`: by default `16000`. */
        fun sampleRate(value: Int): MelSpectrogram = set("sample_rate", value)

        /** `n_fft`: by default `400`. */
        fun nFft(value: Int): MelSpectrogram = set("n_fft", value)

        /** `f_min`: by default `0`. */
        fun fMin(value: Double): MelSpectrogram = set("f_min", value)

        /** `pad`: by default `0`. */
        fun pad(value: Int): MelSpectrogram = set("pad", value)

        /** `n_mels`: by default `128`. */
        fun nMels(value: Int): MelSpectrogram = set("n_mels", value)

        /** `window_fn`: by default `HANN`. */
        fun windowFn(value: Window): MelSpectrogram = set("window_fn", value)

        /** `power`: by default `2`. */
        fun power(value: Double): MelSpectrogram = set("power", value)

        /** `normalized`: by default `false`. */
        fun normalized(value: Normalized): MelSpectrogram = set("normalized", value)

        /** `center`: by default `true`. */
        fun center(value: Boolean): MelSpectrogram = set("center", value)

        /** `pad_mode`: by default `REFLECT`. */
        fun padMode(value: PadMode): MelSpectrogram = set("pad_mode", value)

        /** `mel_scale`: by default `HTK`. */
        fun melScale(value: MelScale): MelSpectrogram = set("mel_scale", value)

        /** `win_length`: by default `null`. */
        fun winLength(value: Int?): MelSpectrogram = set("win_length", value)

        /** `hop_length`: by default `null`. */
        fun hopLength(value: Int?): MelSpectrogram = set("hop_length", value)

        /** `f_max`: by default `null`. */
        fun fMax(value: Double?): MelSpectrogram = set("f_max", value)

        /** `wkwargs`: by default `null`. */
        fun wkwargs(value: WindowOptions?): MelSpectrogram = set("wkwargs", value)

        /** `norm`: by default `null`. */
        fun norm(value: MelNorm?): MelSpectrogram = set("norm", value)
    }

    /** `torchaudio.transforms.AmplitudeToDB`. */
    class AmplitudeToDb : Step<AmplitudeToDb>("torchaudio.transforms.AmplitudeToDB") {
        /** `stype`: by default `POWER`. */
        fun stype(value: SpectrumType): AmplitudeToDb = set("stype", value)

        /** `top_db`: by default `null`. */
        fun topDb(value: Double?): AmplitudeToDb = set("top_db", value)
    }

    /** `torchaudio.transforms.MFCC`. The `sample_rate` of `melkwargs` is this call's own. */
    class Mfcc : Step<Mfcc>("torchaudio.transforms.MFCC") {
        /** `sample_rate`: by default `16000`. */
        fun sampleRate(value: Int): Mfcc = set("sample_rate", value)

        /** `n_mfcc`: by default `40`. */
        fun nMfcc(value: Int): Mfcc = set("n_mfcc", value)

        /** `log_mels`: by default `false`. */
        fun logMels(value: Boolean): Mfcc = set("log_mels", value)

        /** `norm`: by default `ORTHO`. */
        fun norm(value: DctNorm?): Mfcc = set("norm", value)

        /** `melkwargs`: by default `null`. */
        fun melkwargs(value: MelSpectrogram?): Mfcc = set("melkwargs", value)
    }

    /** `torchaudio.functional.compute_deltas`. */
    class ComputeDeltas : Step<ComputeDeltas>("torchaudio.functional.compute_deltas") {
        /** `win_length`: by default `5`. */
        fun winLength(value: Int): ComputeDeltas = set("win_length", value)

        /** `mode`: by default `REPLICATE`. */
        fun mode(value: PadMode): ComputeDeltas = set("mode", value)
    }

    /** `torchaudio.functional.resample`. */
    class Resample(origFreq: Int, newFreq: Int) :
        Step<Resample>("torchaudio.functional.resample", "orig_freq" to origFreq, "new_freq" to newFreq) {
        /** `lowpass_filter_width`: by default `6`. */
        fun lowpassFilterWidth(value: Int): Resample = set("lowpass_filter_width", value)

        /** `rolloff`: by default `0.99`. */
        fun rolloff(value: Double): Resample = set("rolloff", value)

        /** `resampling_method`: by default `HANN`. */
        fun resamplingMethod(value: ResamplingMethod): Resample = set("resampling_method", value)

        /** `beta`: by default `null`. */
        fun beta(value: Double?): Resample = set("beta", value)
    }

    /** `torchaudio.functional.sliding_window_cmn`. */
    class SlidingWindowCmn : Step<SlidingWindowCmn>("torchaudio.functional.sliding_window_cmn") {
        /** `cmn_window`: by default `600`. */
        fun cmnWindow(value: Int): SlidingWindowCmn = set("cmn_window", value)

        /** `min_cmn_window`: by default `100`. */
        fun minCmnWindow(value: Int): SlidingWindowCmn = set("min_cmn_window", value)

        /** `center`: by default `false`. */
        fun center(value: Boolean): SlidingWindowCmn = set("center", value)

        /** `norm_vars`: by default `false`. */
        fun normVars(value: Boolean): SlidingWindowCmn = set("norm_vars", value)
    }

    /** A window function of `torch`. */
    enum class Window(override val json: String) : Choice {
        HANN("hann_window"),
        HAMMING("hamming_window"),
        BLACKMAN("blackman_window"),
        BARTLETT("bartlett_window"),
        KAISER("kaiser_window"),
        ONES("ones"),
    }

    /** A mode of `torch.nn.functional.pad`. */
    enum class PadMode(override val json: String) : Choice {
        REFLECT("reflect"),
        CONSTANT("constant"),
        REPLICATE("replicate"),
        CIRCULAR("circular"),
    }

    /** `wkwargs`: the arguments of a window function. */
    class WindowOptions : Arguments<WindowOptions>() {
        /** `periodic`: by default `true`. */
        fun periodic(value: Boolean): WindowOptions = set("periodic", value)

        /** `alpha`: by default `null`. */
        fun alpha(value: Double?): WindowOptions = set("alpha", value)

        /** `beta`: by default `null`. */
        fun beta(value: Double?): WindowOptions = set("beta", value)
    }

    /** A mel scale. */
    enum class MelScale(override val json: String) : Choice {
        HTK("htk"),
        SLANEY("slaney"),
    }

    /** How each mel band is scaled. */
    enum class MelNorm(override val json: String) : Choice {
        SLANEY("slaney"),
    }

    /** What the values are that become decibels. */
    enum class SpectrumType(override val json: String) : Choice {
        POWER("power"),
        MAGNITUDE("magnitude"),
    }

    /** How the DCT is scaled. */
    enum class DctNorm(override val json: String) : Choice {
        ORTHO("ortho"),
    }

    /** The window of the resampling filter. */
    enum class ResamplingMethod(override val json: String) : Choice {
        HANN("sinc_interp_hann"),
        KAISER("sinc_interp_kaiser"),
    }

    // The end of what is generated.

    /** What the spectrum is divided by. */
    enum class Normalized(override val json: Any) : Choice {
        /** Nothing: `False`. */
        NO(false),

        /** The root of the window's energy: `True` or `"window"`. */
        WINDOW(true),

        /** The root of `n_fft`. */
        FRAME_LENGTH("frame_length"),
    }
}
