"""Random recipes that reach every call and argument."""

import random
from typing import Any

Json = dict[str, Any]
RATES = [8000, 16000, 16000, 22050, 44100]
FFT_LENGTHS = [64, 200, 255, 256, 320, 400, 401, 441, 480, 512, 512, 960, 1000, 1024, 2048]
SCIPY_WINDOWS = (
    "hann hamming blackman ones bartlett barthann blackmanharris bohman cosine flattop lanczos nuttall parzen triang "
    "tukey hann_symmetric parzen_symmetric triang_symmetric"
).split()


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.rate = self.random.choice(RATES)

    def pick(self, *values: Any) -> Any:
        return self.random.choice(values)

    def some(self, **options: list[Any]) -> Json:
        """About half of the arguments, each with one of its values; the others keep their defaults."""
        return {name: self.pick(*values) for name, values in options.items() if self.random.random() < 0.5}

    def maybe(self, *steps: Json) -> list[Json]:
        return [self.pick(*steps)] if self.random.random() < 0.5 else []

    def framing(self) -> Json:
        length = self.pick(*FFT_LENGTHS)
        hops = [80, 100, 160, 161, length // 2, length, length + 7]
        return {"n_fft": length, **self.some(win_length=[length, length * 3 // 4, length - 1], hop_length=hops)}

    def edges(self, low: str, high: str) -> Json:
        return self.some(**{low: [0.0, 20.0, 133.3, 300.0], high: [self.rate / 2, 3800.0, self.rate * 0.45]})

    def tensorflow(self) -> list[Json]:
        length, hop, bands = self.pick(*FFT_LENGTHS), self.pick(64, 160, 333, 700), self.pick(10, 23, 40, 64, 80)
        if self.random.random() < 0.3:
            limits = self.edges("lower_frequency_limit", "upper_frequency_limit")
            counts = self.some(filterbank_channel_count=[20, 26, 64], dct_coefficient_count=[1, 10, 20])
            spectrogram = {"window_size": length, "stride": hop, **self.some(magnitude_squared=[True, False])}
            mfcc = {"call": "tf.raw_ops.Mfcc", "sample_rate": self.rate, **limits, **counts}
            return [{"call": "tf.raw_ops.AudioSpectrogram", **spectrogram}, *self.maybe(mfcc)]
        options = self.some(
            fft_length=FFT_LENGTHS, window_fn=["hann_window", "hamming_window", None], periodic=[False], pad_end=[True]
        )
        steps: list[Json] = [{"call": "tf.signal.stft", "frame_length": length, "frame_step": hop, **options}]
        if self.random.random() < 0.2:
            return steps + self.maybe({"call": "real"}, {"call": "keep_bins", "start": 2, "stop": -3})
        bins = options.get("fft_length", 1 << (length - 1).bit_length()) // 2 + 1
        mel = {"num_mel_bins": bands, "num_spectrogram_bins": bins, "sample_rate": self.rate}
        mel |= self.edges("lower_edge_hertz", "upper_edge_hertz")
        steps += [{"call": "abs"}, *self.maybe({"call": "square"}, {"call": "power", "exponent": 1.5})]
        steps += [{"call": "tf.signal.linear_to_mel_weight_matrix", **mel}, self.log()]
        return steps + self.maybe({"call": "tf.signal.mfccs_from_log_mel_spectrograms"})

    def log(self) -> Json:
        return {"call": "log", self.pick("offset", "floor"): self.pick(1e-6, 1e-3, 0.01)}

    def librosa(self) -> list[Json]:
        stft = self.framing()
        numbers = [round(self.random.random(), 3) for _ in range(stft.get("win_length") or stft["n_fft"])]
        modes = ["constant", "reflect", "reflect", "symmetric", "edge", "linear_ramp"]
        stft |= self.some(window=[*SCIPY_WINDOWS, 5.0, numbers], center=[True, False], pad_mode=modes)
        mel = {"sr": self.rate, **self.edges("fmin", "fmax"), **self.some(n_mels=[13, 40, 80], htk=[True])}
        norms = [None, "slaney", 1, 2.0, 0]
        decibels = self.some(ref=["max", 0.5, 20], amin=[1e-5, 1e-3], top_db=[None, 40.0])
        pcen = self.some(
            sr=[self.rate], hop_length=[160], gain=[0.5, 0.8], bias=[0, 10], power=[0, 0.25], time_constant=[0.06]
        ) | self.some(eps=[1e-3], b=[0.1, 1], max_size=[2, 3, 6], zi=[[[0.0]], [[0.25]]])
        compress = [
            {"call": "librosa.power_to_db", **decibels},
            {"call": "librosa.amplitude_to_db", **decibels},
            {"call": "librosa.pcen", **pcen},
        ]
        cepstrum = self.some(n_mfcc=[5, 13], dct_type=[1, 2, 3, 4], norm=[None, "ortho", "forward"], lifter=[22, 3.5])
        power = self.some(power=[1.0, 2, 1.7])
        bands = {"call": "librosa.feature.melspectrogram", **stft, **mel, **power, **self.some(norm=norms)}
        of_frames = {"call": "librosa.feature.melspectrogram", **mel, **self.some(n_fft=[stft["n_fft"]])}
        steps = self.pick(
            [{"call": "librosa.stft", **stft}],
            [{"call": "librosa.stft", **stft}, {"call": "abs"}, of_frames, self.pick(*compress)],
            [bands, *self.maybe(*compress)],
            [bands, self.log(), {"call": "librosa.feature.mfcc", **cepstrum}],
            [{"call": "librosa.feature.mfcc", **stft, **mel, **power, **cepstrum, **self.some(mel_norm=norms)}],
        )
        return self.maybe({"call": "librosa.effects.preemphasis", **self.some(coef=[0.5], zi=[0.0, [0.1]])}) + steps

    def torchaudio(self) -> list[Json]:
        window = self.pick(*(f"{name}_window" for name in ["hann", "hamming", "blackman", "bartlett", "kaiser"]))
        window_options = {"hamming_window": {"alpha": 0.6, "beta": 0.3}, "kaiser_window": {"beta": 5.0}}.get(window, {})
        stft = {**self.framing(), "window_fn": window} | self.some(
            pad=[1, 300],
            normalized=[True, "window", "frame_length"],
            wkwargs=[{"periodic": False}, {"periodic": True, **window_options}],
            center=[False, True],
            pad_mode=["constant", "replicate", "circular"],
        )
        mel = stft | self.edges("f_min", "f_max")
        mel |= self.some(n_mels=[40, 64], power=[1.0, 2.5], norm=["slaney"], mel_scale=["slaney"])
        decibels = {"call": "torchaudio.transforms.AmplitudeToDB", **self.some(stype=["magnitude"], top_db=[60.0])}
        cepstrum = self.some(n_mfcc=[1, 13], norm=[None], log_mels=[True])
        resample = {"orig_freq": self.rate, "new_freq": self.pick(8000, 16000, 24000, 11025)} | self.some(
            lowpass_filter_width=[2, 16, 64], rolloff=[0.9], resampling_method=["sinc_interp_kaiser"], beta=[6.0]
        )
        return self.pick(
            [{"call": "torchaudio.transforms.Spectrogram", **stft, **self.some(power=[None, 1.0], onesided=[False])}],
            [{"call": "torchaudio.transforms.MelSpectrogram", "sample_rate": self.rate, **mel}, *self.maybe(decibels)],
            [{"call": "torchaudio.transforms.MFCC", "sample_rate": self.rate, "melkwargs": mel, **cepstrum}],
            [{"call": "torchaudio.functional.resample", **resample}],
        )

    def kaldi(self) -> list[Json]:
        flags = "snip_edges round_to_power_of_two remove_dc_offset use_energy raw_energy htk_compat subtract_mean"
        options = {"sample_frequency": self.rate} | self.some(**{flag: [True, False] for flag in flags.split()})
        options |= self.some(
            num_mel_bins=[20, 40, 80],
            frame_length=[20.0, 32.0, 8.0],
            frame_shift=[12.5, 30.0, 5.0],
            window_type=["hamming", "hanning", "rectangular", "blackman"],
            blackman_coeff=[0.4],
            preemphasis_coefficient=[0.0, 0.9],
            low_freq=[0.0, 60.0],
            high_freq=[-400.0, 3700.0],
            energy_floor=[0.0, 10.0],
            vtln_warp=[1.0, 0.9, 1.1],
        )
        fbank = {"call": "torchaudio.compliance.kaldi.fbank", **self.some(use_log_fbank=[False], use_power=[False])}
        mfcc = {"call": "torchaudio.compliance.kaldi.mfcc", **self.some(num_ceps=[1, 20], cepstral_lifter=[0.0, 10.0])}
        return [*self.maybe({"call": "scale", "factor": 32768}), self.pick(fbank, mfcc) | options]

    def whisper(self) -> list[Json]:
        self.rate = self.pick(16000, 16000, 22050)
        options = self.some(feature_size=[40, 128], hop_length=[100, 320], n_fft=[512, 401], padding_value=[0.01])
        options |= self.some(padding=["do_not_pad", "longest"]) | {"chunk_length": self.pick(1, 2)}
        return [{"call": "transformers.WhisperFeatureExtractor", "sampling_rate": self.rate, **options}]

    def after(self) -> Json:
        savgol = self.some(width=[3, 5, 11], order=[1, 2], mode=["nearest", "mirror", "constant", "wrap"], cval=[1.0])
        deltas = self.some(win_length=[3, 4, 9], mode=["constant", "reflect", "circular"])
        sliding = self.some(cmn_window=[7, 30], min_cmn_window=[3, 12, 40], center=[True], norm_vars=[True])
        return self.pick(
            {"call": "librosa.feature.delta", **savgol, **self.some(polyorder=[2], delta=[0.5])},
            {"call": "torchaudio.functional.compute_deltas", **deltas},
            {"call": "torchaudio.functional.sliding_window_cmn", **sliding},
            {"call": "pad_or_trim", "length": self.pick(5, 150)},
            {"call": "normalize", "mean": 0.5, "std": 3.0},
            {"call": self.pick("standardize", "min_max"), "epsilon": 0.1},
        )

    def recipe(self) -> Json:
        steps = self.pick(self.tensorflow, self.librosa, self.torchaudio, self.kaldi)()
        steps = self.whisper() if self.random.random() < 0.06 else steps
        # melwright refuses most of these on complex frames.
        is_complex = steps[-1]["call"].endswith(("stft", "keep_bins")) or steps[-1].get("power", 1) is None
        if self.random.random() < 0.35:
            steps += [{"call": "abs"}] * is_complex + [self.after()]
        return {"sample_rate": self.rate, "steps": steps}
