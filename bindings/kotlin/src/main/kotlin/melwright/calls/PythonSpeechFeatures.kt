package melwright.calls

/** python_speech_features. If training read samples at int16 scale, put `Plain.Scale(32768.0)` first. */
object PythonSpeechFeatures {
    // Generated from src/signal/recipe/calls by `UPDATE_SNAPSHOTS=1 cargo test --lib kotlin`.

    /** `python_speech_features.mfcc`. */
    class Mfcc : Step<Mfcc>("python_speech_features.mfcc") {
        /** `samplerate`: by default `16000`. */
        fun samplerate(value: Double): Mfcc = set("samplerate", value)

        /** `winlen`: by default `0.025`. */
        fun winlen(value: Double): Mfcc = set("winlen", value)

        /** `winstep`: by default `0.01`. */
        fun winstep(value: Double): Mfcc = set("winstep", value)

        /** `numcep`: by default `13`. */
        fun numcep(value: Int): Mfcc = set("numcep", value)

        /** `nfilt`: by default `26`. */
        fun nfilt(value: Int): Mfcc = set("nfilt", value)

        /** `nfft`: by default `512`. */
        fun nfft(value: Int): Mfcc = set("nfft", value)

        /** `lowfreq`: by default `0`. */
        fun lowfreq(value: Double): Mfcc = set("lowfreq", value)

        /** `preemph`: by default `0.97`. */
        fun preemph(value: Double): Mfcc = set("preemph", value)

        /** `ceplifter`: by default `22`. */
        fun ceplifter(value: Double): Mfcc = set("ceplifter", value)

        /** `appendEnergy`: by default `true`. */
        fun appendEnergy(value: Boolean): Mfcc = set("appendEnergy", value)

        /** `winfunc`: by default `ONES`. */
        fun winfunc(value: Window): Mfcc = set("winfunc", value)

        /** `highfreq`: by default `null`. */
        fun highfreq(value: Double?): Mfcc = set("highfreq", value)
    }

    /** `python_speech_features.logfbank`. */
    class Logfbank : Step<Logfbank>("python_speech_features.logfbank") {
        /** `samplerate`: by default `16000`. */
        fun samplerate(value: Double): Logfbank = set("samplerate", value)

        /** `winlen`: by default `0.025`. */
        fun winlen(value: Double): Logfbank = set("winlen", value)

        /** `winstep`: by default `0.01`. */
        fun winstep(value: Double): Logfbank = set("winstep", value)

        /** `nfilt`: by default `26`. */
        fun nfilt(value: Int): Logfbank = set("nfilt", value)

        /** `nfft`: by default `512`. */
        fun nfft(value: Int): Logfbank = set("nfft", value)

        /** `lowfreq`: by default `0`. */
        fun lowfreq(value: Double): Logfbank = set("lowfreq", value)

        /** `preemph`: by default `0.97`. */
        fun preemph(value: Double): Logfbank = set("preemph", value)

        /** `highfreq`: by default `null`. */
        fun highfreq(value: Double?): Logfbank = set("highfreq", value)
    }

    /** `python_speech_features.delta`. */
    class Delta(n: Int) : Step<Delta>("python_speech_features.delta", "N" to n)

    /** A window function of NumPy. */
    enum class Window(override val json: String) : Choice {
        ONES("ones"),
        HAMMING("hamming"),
        HANNING("hanning"),
        BLACKMAN("blackman"),
        BARTLETT("bartlett"),
    }

    // The end of what is generated.
}
