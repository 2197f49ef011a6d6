package melwright.calls

/** TensorFlow's calls. */
object Tf {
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

        /** `sample_rate`: by default `8000.0`. */
        fun sampleRate(value: Double): LinearToMelWeightMatrix = set("sample_rate", value)

        /** `lower_edge_hertz`: by default `125.0`. */
        fun lowerEdgeHertz(value: Double): LinearToMelWeightMatrix = set("lower_edge_hertz", value)

        /** `upper_edge_hertz`: by default `3800.0`. */
        fun upperEdgeHertz(value: Double): LinearToMelWeightMatrix = set("upper_edge_hertz", value)
    }

    /** `tf.signal.mfccs_from_log_mel_spectrograms`. It gives as many coefficients as there are bands. */
    class MfccsFromLogMelSpectrograms :
        Step<MfccsFromLogMelSpectrograms>("tf.signal.mfccs_from_log_mel_spectrograms")

    /** `tf.raw_ops.AudioSpectrogram`. */
    class AudioSpectrogram(windowSize: Int, stride: Int) :
        Step<AudioSpectrogram>("tf.raw_ops.AudioSpectrogram", "window_size" to windowSize, "stride" to stride) {
        /** `magnitude_squared`: by default `false`. */
        fun magnitudeSquared(value: Boolean): AudioSpectrogram = set("magnitude_squared", value)
    }

    /** `tf.raw_ops.Mfcc`. */
    class Mfcc(sampleRate: Int) : Step<Mfcc>("tf.raw_ops.Mfcc", "sample_rate" to sampleRate) {
        /** `upper_frequency_limit`: by default `4000.0`. */
        fun upperFrequencyLimit(value: Double): Mfcc = set("upper_frequency_limit", value)

        /** `lower_frequency_limit`: by default `20.0`. */
        fun lowerFrequencyLimit(value: Double): Mfcc = set("lower_frequency_limit", value)

        /** `filterbank_channel_count`: by default `40`. */
        fun filterbankChannelCount(value: Int): Mfcc = set("filterbank_channel_count", value)

        /** `dct_coefficient_count`: by default `13`. */
        fun dctCoefficientCount(value: Int): Mfcc = set("dct_coefficient_count", value)
    }

    /** A window function of `tf.signal`. */
    enum class Window(override val json: String) : Choice {
        HANN("hann_window"),
        HAMMING("hamming_window"),
        KAISER("kaiser_window"),
        VORBIS("vorbis_window"),
    }
}
