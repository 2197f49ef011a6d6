package melwright.calls

/** `torchaudio.compliance.kaldi`. If training read samples at int16 scale, put `Plain.Scale(32768.0)` first. */
object Kaldi {
    // Generated from src/signal/recipe/calls by `UPDATE_SNAPSHOTS=1 cargo test --lib kotlin`.

    /** `torchaudio.compliance.kaldi.fbank`. */
    class Fbank : Options<Fbank>("torchaudio.compliance.kaldi.fbank") {
        /** `use_log_fbank`: by default `true`. */
        fun useLogFbank(value: Boolean): Fbank = set("use_log_fbank", value)

        /** `use_power`: by default `true`. */
        fun usePower(value: Boolean): Fbank = set("use_power", value)
    }

    /** `torchaudio.compliance.kaldi.mfcc`. */
    class Mfcc : Options<Mfcc>("torchaudio.compliance.kaldi.mfcc") {
        /** `num_ceps`: by default `13`. */
        fun numCeps(value: Int): Mfcc = set("num_ceps", value)

        /** `cepstral_lifter`: by default `22`. */
        fun cepstralLifter(value: Double): Mfcc = set("cepstral_lifter", value)
    }

    /** The arguments that all these calls have. */
    abstract class Options<Self : Options<Self>> internal constructor(call: String) : Step<Self>(call) {
        /** `num_mel_bins`: by default `23`. */
        fun numMelBins(value: Int): Self = set("num_mel_bins", value)

        /** `sample_frequency`: by default `16000`. */
        fun sampleFrequency(value: Double): Self = set("sample_frequency", value)

        /** `frame_length`: by default `25`. */
        fun frameLength(value: Double): Self = set("frame_length", value)

        /** `frame_shift`: by default `10`. */
        fun frameShift(value: Double): Self = set("frame_shift", value)

        /** `snip_edges`: by default `true`. */
        fun snipEdges(value: Boolean): Self = set("snip_edges", value)

        /** `window_type`: by default `POVEY`. */
        fun windowType(value: Window): Self = set("window_type", value)

        /** `blackman_coeff`: by default `0.42`. */
        fun blackmanCoeff(value: Double): Self = set("blackman_coeff", value)

        /** `round_to_power_of_two`: by default `true`. */
        fun roundToPowerOfTwo(value: Boolean): Self = set("round_to_power_of_two", value)

        /** `remove_dc_offset`: by default `true`. */
        fun removeDcOffset(value: Boolean): Self = set("remove_dc_offset", value)

        /** `preemphasis_coefficient`: by default `0.97`. */
        fun preemphasisCoefficient(value: Double): Self = set("preemphasis_coefficient", value)

        /** `low_freq`: by default `20`. */
        fun lowFreq(value: Double): Self = set("low_freq", value)

        /** `high_freq`: by default `0`. */
        fun highFreq(value: Double): Self = set("high_freq", value)

        /** `use_energy`: by default `false`. */
        fun useEnergy(value: Boolean): Self = set("use_energy", value)

        /** `raw_energy`: by default `true`. */
        fun rawEnergy(value: Boolean): Self = set("raw_energy", value)

        /** `energy_floor`: by default `1`. */
        fun energyFloor(value: Double): Self = set("energy_floor", value)

        /** `htk_compat`: by default `false`. */
        fun htkCompat(value: Boolean): Self = set("htk_compat", value)

        /** `subtract_mean`: by default `false`. */
        fun subtractMean(value: Boolean): Self = set("subtract_mean", value)

        /** `min_duration`: by default `0`. */
        fun minDuration(value: Double): Self = set("min_duration", value)

        /** `vtln_warp`: by default `1`. */
        fun vtlnWarp(value: Double): Self = set("vtln_warp", value)

        /** `vtln_low`: by default `100`. */
        fun vtlnLow(value: Double): Self = set("vtln_low", value)

        /** `vtln_high`: by default `-500`. */
        fun vtlnHigh(value: Double): Self = set("vtln_high", value)
    }

    /** A symmetric window. */
    enum class Window(override val json: String) : Choice {
        POVEY("povey"),
        HAMMING("hamming"),
        HANNING("hanning"),
        RECTANGULAR("rectangular"),
        BLACKMAN("blackman"),
    }

    // The end of what is generated.
}
