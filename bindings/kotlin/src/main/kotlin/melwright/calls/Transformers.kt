package melwright.calls

/** The feature extractors of Hugging Face's transformers. */
object Transformers {
    /**
     * `transformers.WhisperFeatureExtractor`. `padding`, `truncation` and `max_length` are the arguments of calling the
     * extractor.
     */
    class WhisperFeatureExtractor : Step<WhisperFeatureExtractor>("transformers.WhisperFeatureExtractor") {
        /** `feature_size`: by default `80`. */
        fun featureSize(value: Int): WhisperFeatureExtractor = set("feature_size", value)

        /** `sampling_rate`: by default `16000`. */
        fun samplingRate(value: Int): WhisperFeatureExtractor = set("sampling_rate", value)

        /** `hop_length`: by default `160`. */
        fun hopLength(value: Int): WhisperFeatureExtractor = set("hop_length", value)

        /** `chunk_length`: by default `30`. */
        fun chunkLength(value: Int): WhisperFeatureExtractor = set("chunk_length", value)

        /** `n_fft`: by default `400`. */
        fun nFft(value: Int): WhisperFeatureExtractor = set("n_fft", value)

        /** `padding_value`: by default `0.0`. */
        fun paddingValue(value: Double): WhisperFeatureExtractor = set("padding_value", value)

        /** `padding`: by default `MAX_LENGTH`. */
        fun padding(value: Padding): WhisperFeatureExtractor = set("padding", value)

        /** `truncation`: by default `true`. */
        fun truncation(value: Boolean): WhisperFeatureExtractor = set("truncation", value)

        /** `max_length`: by default `null`. */
        fun maxLength(value: Int?): WhisperFeatureExtractor = set("max_length", value)
    }

    /** Whether a clip is padded to `chunk_length` seconds. */
    enum class Padding(override val json: String) : Choice {
        MAX_LENGTH("max_length"),
        DO_NOT_PAD("do_not_pad"),
    }
}
