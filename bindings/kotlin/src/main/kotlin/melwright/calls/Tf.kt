package melwright.calls

/** TensorFlow's calls. */
object Tf {
    // Generated from src/signal/recipe/calls by `UPDATE_SNAPSHOTS=1 cargo test --lib kotlin`.

    /** `tf.signal.stft`. `periodic` is the argument of `window_fn`. */
    class Stft(frameLength: Int, frameStep: Int) :
        Step<Stft>("tf.signal.stft", "frame_length" to frameLength, "frame_step" to frameStep) {
        /** `periodic`: by default `true`. */
        fun periodic(value: Boolean): Stft = set("periodic", value)

        /** `pad_end`: by default `false`. */
        fun padEnd(value: Boolean): Stft = set("pad_end", value)

        /** `fft_length`: by default `null`. */
        fun fftLength(value: Int?): Stft = set("fft_length", value)

        /** `window_fn`: by default `HANN`. */
        fun windowFn(value: Window?): Stft = set("window_fn", value)
    }

    /** `tf.signal.linear_to_mel_weight_matrix`. Each frame is multiplied by the matrix. */
    class LinearToMelWeightMatrix : Step<LinearToMelWeightMatrix>("tf.signal.linear_to_mel_weight_matrix") {
        /** `num_mel_bins`: by default `20`. */
        fun numMelBins(value: Int): LinearToMelWeightMatrix = set("num_mel_bins", value)

        /** `num_spectrogram_bins`: by default `129`. */
        fun numSpectrogramBins(value: Int): LinearToMelWeightMatrix = set("num_spectrogram_bins", value)

        /** `sample_rate`: by default `8000`. */
        fun sampleRate(value: Double): LinearToMelWeightMatrix = set("sample_rate", value)

        /** `lower_edge_hertz`: by default `125`. */
        fun lowerEdgeHertz(value: Double): LinearToMelWeightMatrix = set("lower_edge_hertz", value)

        /** `upper_edge_hertz`: by default `3800`. */
        fun upperEdgeHertz(value: Double): LinearToMelWeightMatrix = set("upper_edge_hertz", value)
    }

    /** `tf.signal.mfccs_from_log_mel_spectrograms`. It gives as many coefficients as there are bands. */
    class MfccsFromLogMelSpectrograms : Step<MfccsFromLogMelSpectrograms>("tf.signal.mfccs_from_log_mel_spectrograms")

    /** `tf.raw_ops.AudioSpectrogram`. */
    class AudioSpectrogram(windowSize: Int, stride: Int) :
        Step<AudioSpectrogram>("tf.raw_ops.AudioSpectrogram", "window_size" to windowSize, "stride" to stride) {
        /** `magnitude_squared`: by default `false`. */
        fun magnitudeSquared(value: Boolean): AudioSpectrogram = set("magnitude_squared", value)
    }

    /** `tf.raw_ops.Mfcc`. */
    class Mfcc(sampleRate: Int) : Step<Mfcc>("tf.raw_ops.Mfcc", "sample_rate" to sampleRate) {
        /** `upper_frequency_limit`: by default `4000`. */
        fun upperFrequencyLimit(value: Double): Mfcc = set("upper_frequency_limit", value)

        /** `lower_frequency_limit`: by default `20`. */
        fun lowerFrequencyLimit(value: Double): Mfcc = set("lower_frequency_limit", value)

        /** `filterbank_channel_count`: by default `40`. */
        fun filterbankChannelCount(value: Int): Mfcc = set("filterbank_channel_count", value)

        /** `dct_coefficient_count`: by default `13`. */
        fun dctCoefficientCount(value: Int): Mfcc = set("dct_coefficient_count", value)
    }

    /**
     * `tf.lite.audio_microfrontend`. The integer front end of TFLite Micro, bit for bit. Samples are first rounded to
     * 16 bits. It needs the cargo feature `microfrontend`.
     */
    class AudioMicrofrontend : Step<AudioMicrofrontend>("tf.lite.audio_microfrontend") {
        /** `sample_rate`: by default `16000`. */
        fun sampleRate(value: Int): AudioMicrofrontend = set("sample_rate", value)

        /** `window_size`: by default `25`. */
        fun windowSize(value: Int): AudioMicrofrontend = set("window_size", value)

        /** `window_step`: by default `10`. */
        fun windowStep(value: Int): AudioMicrofrontend = set("window_step", value)

        /** `num_channels`: by default `32`. */
        fun numChannels(value: Int): AudioMicrofrontend = set("num_channels", value)

        /** `upper_band_limit`: by default `7500`. */
        fun upperBandLimit(value: Double): AudioMicrofrontend = set("upper_band_limit", value)

        /** `lower_band_limit`: by default `125`. */
        fun lowerBandLimit(value: Double): AudioMicrofrontend = set("lower_band_limit", value)

        /** `smoothing_bits`: by default `10`. */
        fun smoothingBits(value: Int): AudioMicrofrontend = set("smoothing_bits", value)

        /** `even_smoothing`: by default `0.025`. */
        fun evenSmoothing(value: Double): AudioMicrofrontend = set("even_smoothing", value)

        /** `odd_smoothing`: by default `0.06`. */
        fun oddSmoothing(value: Double): AudioMicrofrontend = set("odd_smoothing", value)

        /** `min_signal_remaining`: by default `0.05`. */
        fun minSignalRemaining(value: Double): AudioMicrofrontend = set("min_signal_remaining", value)

        /** `enable_pcan`: by default `true`. */
        fun enablePcan(value: Boolean): AudioMicrofrontend = set("enable_pcan", value)

        /** `pcan_strength`: by default `0.95`. */
        fun pcanStrength(value: Double): AudioMicrofrontend = set("pcan_strength", value)

        /** `pcan_offset`: by default `80`. */
        fun pcanOffset(value: Double): AudioMicrofrontend = set("pcan_offset", value)

        /** `gain_bits`: by default `21`. */
        fun gainBits(value: Int): AudioMicrofrontend = set("gain_bits", value)

        /** `enable_log`: by default `true`. */
        fun enableLog(value: Boolean): AudioMicrofrontend = set("enable_log", value)

        /** `scale_shift`: by default `6`. */
        fun scaleShift(value: Int): AudioMicrofrontend = set("scale_shift", value)

        /** `left_context`: by default `0`. */
        fun leftContext(value: Int): AudioMicrofrontend = set("left_context", value)

        /** `right_context`: by default `0`. */
        fun rightContext(value: Int): AudioMicrofrontend = set("right_context", value)

        /** `frame_stride`: by default `1`. */
        fun frameStride(value: Int): AudioMicrofrontend = set("frame_stride", value)

        /** `zero_padding`: by default `false`. */
        fun zeroPadding(value: Boolean): AudioMicrofrontend = set("zero_padding", value)

        /** `out_scale`: by default `1`. */
        fun outScale(value: Int): AudioMicrofrontend = set("out_scale", value)

        /** `out_type`: by default `FLOAT32`. */
        fun outType(value: OutType): AudioMicrofrontend = set("out_type", value)
    }

    /** A window function of `tf.signal`. */
    enum class Window(override val json: String) : Choice {
        HANN("hann_window"),
        HAMMING("hamming_window"),
        KAISER("kaiser_window"),
        VORBIS("vorbis_window"),
    }

    /** Whether the division by `out_scale` keeps its fraction. Features are floats either way. */
    enum class OutType(override val json: String) : Choice {
        FLOAT32("float32"),
        UINT16("uint16"),
    }

    // The end of what is generated.
}
