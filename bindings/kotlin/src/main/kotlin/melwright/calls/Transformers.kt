package melwright.calls

/** The feature extractors of Hugging Face's transformers. */
object Transformers {
    // Generated from src/signal/recipe/calls by `UPDATE_SNAPSHOTS=1 cargo test --lib kotlin`.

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

        /** `padding_value`: by default `0`. */
        fun paddingValue(value: Double): WhisperFeatureExtractor = set("padding_value", value)

        /** `padding`: by default `"max_length"`. */
        fun padding(value: Padding): WhisperFeatureExtractor = set("padding", value)

        /** `truncation`: by default `true`. */
        fun truncation(value: Boolean): WhisperFeatureExtractor = set("truncation", value)

        /** `max_length`: by default `null`. */
        fun maxLength(value: Int?): WhisperFeatureExtractor = set("max_length", value)
    }

    /**
     * `transformers.ASTFeatureExtractor`. The Audio Spectrogram Transformer's, as it is where torchaudio is installed.
     */
    class AstFeatureExtractor : Step<AstFeatureExtractor>("transformers.ASTFeatureExtractor") {
        /** `sampling_rate`: by default `16000`. */
        fun samplingRate(value: Int): AstFeatureExtractor = set("sampling_rate", value)

        /** `num_mel_bins`: by default `128`. */
        fun numMelBins(value: Int): AstFeatureExtractor = set("num_mel_bins", value)

        /** `max_length`: by default `1024`. */
        fun maxLength(value: Int): AstFeatureExtractor = set("max_length", value)

        /** `do_normalize`: by default `true`. */
        fun doNormalize(value: Boolean): AstFeatureExtractor = set("do_normalize", value)

        /** `mean`: by default `-4.2677393`. */
        fun mean(value: Double): AstFeatureExtractor = set("mean", value)

        /** `std`: by default `4.5689974`. */
        fun std(value: Double): AstFeatureExtractor = set("std", value)
    }

    /**
     * `transformers.Wav2Vec2FeatureExtractor`. It gives samples. `padding`, `truncation`, `max_length` and
     * `pad_to_multiple_of` are the arguments of calling it.
     */
    class Wav2Vec2FeatureExtractor : Step<Wav2Vec2FeatureExtractor>("transformers.Wav2Vec2FeatureExtractor") {
        /** `sampling_rate`: by default `16000`. */
        fun samplingRate(value: Int): Wav2Vec2FeatureExtractor = set("sampling_rate", value)

        /** `padding_value`: by default `0`. */
        fun paddingValue(value: Double): Wav2Vec2FeatureExtractor = set("padding_value", value)

        /** `do_normalize`: by default `true`. */
        fun doNormalize(value: Boolean): Wav2Vec2FeatureExtractor = set("do_normalize", value)

        /** `return_attention_mask`: by default `false`. */
        fun returnAttentionMask(value: Boolean): Wav2Vec2FeatureExtractor = set("return_attention_mask", value)

        /** `padding`: by default `"do_not_pad"`. */
        fun padding(value: PaddingStrategy): Wav2Vec2FeatureExtractor = set("padding", value)

        /** `truncation`: by default `false`. */
        fun truncation(value: Boolean): Wav2Vec2FeatureExtractor = set("truncation", value)

        /** `max_length`: by default `null`. */
        fun maxLength(value: Int?): Wav2Vec2FeatureExtractor = set("max_length", value)

        /** `pad_to_multiple_of`: by default `null`. */
        fun padToMultipleOf(value: Int?): Wav2Vec2FeatureExtractor = set("pad_to_multiple_of", value)
    }

    /**
     * `transformers.SeamlessM4TFeatureExtractor`. The arguments from `do_normalize_per_mel_bins` on are those of
     * calling it, and count frames before `stride`.
     */
    class SeamlessM4tFeatureExtractor : Step<SeamlessM4tFeatureExtractor>("transformers.SeamlessM4TFeatureExtractor") {
        /** `feature_size`: by default `80`. */
        fun featureSize(value: Int): SeamlessM4tFeatureExtractor = set("feature_size", value)

        /** `sampling_rate`: by default `16000`. */
        fun samplingRate(value: Int): SeamlessM4tFeatureExtractor = set("sampling_rate", value)

        /** `num_mel_bins`: by default `80`. */
        fun numMelBins(value: Int): SeamlessM4tFeatureExtractor = set("num_mel_bins", value)

        /** `padding_value`: by default `0`. */
        fun paddingValue(value: Double): SeamlessM4tFeatureExtractor = set("padding_value", value)

        /** `stride`: by default `2`. */
        fun stride(value: Int): SeamlessM4tFeatureExtractor = set("stride", value)

        /** `do_normalize_per_mel_bins`: by default `true`. */
        fun doNormalizePerMelBins(value: Boolean): SeamlessM4tFeatureExtractor = set("do_normalize_per_mel_bins", value)

        /** `padding`: by default `"longest"`. */
        fun padding(value: PaddingStrategy): SeamlessM4tFeatureExtractor = set("padding", value)

        /** `truncation`: by default `false`. */
        fun truncation(value: Boolean): SeamlessM4tFeatureExtractor = set("truncation", value)

        /** `max_length`: by default `null`. */
        fun maxLength(value: Int?): SeamlessM4tFeatureExtractor = set("max_length", value)

        /** `pad_to_multiple_of`: by default `2`. */
        fun padToMultipleOf(value: Int?): SeamlessM4tFeatureExtractor = set("pad_to_multiple_of", value)
    }

    /**
     * `transformers.ParakeetFeatureExtractor`. NeMo's log-mel, normalised over the clip. `padding` and `max_length` are
     * the arguments of calling it.
     */
    class ParakeetFeatureExtractor : Step<ParakeetFeatureExtractor>("transformers.ParakeetFeatureExtractor") {
        /** `feature_size`: by default `80`. */
        fun featureSize(value: Int): ParakeetFeatureExtractor = set("feature_size", value)

        /** `sampling_rate`: by default `16000`. */
        fun samplingRate(value: Int): ParakeetFeatureExtractor = set("sampling_rate", value)

        /** `hop_length`: by default `160`. */
        fun hopLength(value: Int): ParakeetFeatureExtractor = set("hop_length", value)

        /** `n_fft`: by default `512`. */
        fun nFft(value: Int): ParakeetFeatureExtractor = set("n_fft", value)

        /** `win_length`: by default `400`. */
        fun winLength(value: Int): ParakeetFeatureExtractor = set("win_length", value)

        /** `padding_value`: by default `0`. */
        fun paddingValue(value: Double): ParakeetFeatureExtractor = set("padding_value", value)

        /** `padding`: by default `"longest"`. */
        fun padding(value: PaddingStrategy): ParakeetFeatureExtractor = set("padding", value)

        /** `preemphasis`: by default `0.97`. */
        fun preemphasis(value: Double?): ParakeetFeatureExtractor = set("preemphasis", value)

        /** `max_length`: by default `null`. */
        fun maxLength(value: Int?): ParakeetFeatureExtractor = set("max_length", value)
    }

    // The end of what is generated.

    /** Whether a clip is padded to `chunk_length` seconds. */
    enum class Padding(override val json: String) : Choice {
        MAX_LENGTH("max_length"),
        DO_NOT_PAD("do_not_pad"),
    }

    /** What a clip is padded to. */
    enum class PaddingStrategy(override val json: String) : Choice {
        /** To the next multiple of `pad_to_multiple_of`, if that is given. */
        LONGEST("longest"),
        MAX_LENGTH("max_length"),
        DO_NOT_PAD("do_not_pad"),
    }
}
