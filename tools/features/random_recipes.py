"""Random recipes that reach every call and argument."""

import random
from collections.abc import Callable
from functools import partial
from typing import Any

Json = dict[str, Any]
RATES = [8000, 16000, 16000, 22050, 44100]
FFT_LENGTHS = [64, 200, 255, 256, 320, 400, 401, 441, 480, 512, 512, 960, 1000, 1024, 2048]
SCIPY_WINDOWS = (
    "hann hamming blackman ones bartlett barthann blackmanharris bohman cosine flattop lanczos nuttall parzen triang "
    "tukey hann_symmetric parzen_symmetric triang_symmetric"
).split()
NUMPY_PADDINGS = ["constant", "reflect", "symmetric", "edge", "linear_ramp", "wrap"]
RESAMPLERS = ["soxr_hq", "soxr_vhq", "soxr_mq", "kaiser_best", "kaiser_fast", "polyphase"]
NORMS = [None, "inf", 1, 2, 0.5]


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

    def lengths(self, usual: int) -> Json:
        """The arguments of calling an extractor that pad and cut its result."""
        options = self.some(padding=[True, False, "longest", "max_length"], truncation=[True])
        return options | self.some(pad_to_multiple_of=[None, 3, 8]) | {"max_length": self.pick(usual, 3 * usual + 1)}

    def ast(self) -> list[Json]:
        options = self.some(num_mel_bins=[40, 64], max_length=[20, 160], do_normalize=[False], mean=[1.5], std=[2.0])
        return [{"call": "transformers.ASTFeatureExtractor", "sampling_rate": self.rate, **options}]

    def wav2vec2(self) -> list[Json]:
        options = self.some(do_normalize=[False], padding_value=[0.5], return_attention_mask=[True])
        options |= self.pick({}, self.lengths(5000))
        return [{"call": "transformers.Wav2Vec2FeatureExtractor", "sampling_rate": self.rate, **options}]

    def seamless(self) -> list[Json]:
        options = self.some(num_mel_bins=[23, 40], stride=[1, 3], padding_value=[1], do_normalize_per_mel_bins=[False])
        options |= self.pick({}, self.lengths(33))
        return [{"call": "transformers.SeamlessM4TFeatureExtractor", "sampling_rate": self.rate, **options}]

    def parakeet(self) -> list[Json]:
        options = self.some(feature_size=[40, 128], hop_length=[100, 320], n_fft=[1024, 401], win_length=[320, 399])
        options |= self.some(preemphasis=[None, 0.5]) | self.pick({}, {"padding": "max_length", "max_length": 12000})
        return [{"call": "transformers.ParakeetFeatureExtractor", "sampling_rate": self.rate, **options}]

    def micro(self) -> list[Json]:
        options = self.some(
            window_size=[10, 20, 30, 32, 64],
            window_step=[3, 7, 10],
            num_channels=[1, 13, 40, 80],
            lower_band_limit=[0.0, 20.0, 333.3],
            smoothing_bits=[6, 8, 12],
            even_smoothing=[0.0, 0.1, 1.0],
            odd_smoothing=[0.01, 0.5],
            min_signal_remaining=[0.0, 0.4, 1.0],
            enable_pcan=[False],
            pcan_strength=[0.0, 0.5, 1.0],
            pcan_offset=[1.0, 10.0, 300.0],
            gain_bits=[18, 24],
            enable_log=[False],
            scale_shift=[0, 4, 9],
            left_context=[1, 5],
            right_context=[1, 3],
            frame_stride=[2, 3, 7],
            zero_padding=[True],
            out_scale=[3, 64],
            out_type=["uint16"],
        )
        options |= {"sample_rate": self.rate, "upper_band_limit": self.rate * self.pick(0.3, 0.46875, 0.49)}
        # Some of these clip, and overflow the C code's words.
        gain = self.maybe({"call": "scale", "factor": self.pick(0.01, 4, 1000)})
        return [*gain, {"call": "tf.lite.audio_microfrontend", **options}]

    def speech_features(self, name: str) -> list[Json]:
        options = {"samplerate": self.rate, **self.edges("lowfreq", "highfreq")} | self.some(
            winlen=[0.02, 0.05], winstep=[0.005, 0.06], nfilt=[13, 40, 80], nfft=[400, 1024, 1103], preemph=[0, 0.5]
        )
        if name == "mfcc":
            windows = ["hamming", "hanning", "blackman", "bartlett"]
            options |= self.some(numcep=[1, 20], ceplifter=[0, 10], appendEnergy=[False], winfunc=windows)
        return [*self.maybe({"call": "scale", "factor": 32768}), {"call": f"python_speech_features.{name}", **options}]

    def resample(self, res_type: str) -> list[Json]:
        target = self.pick(4000, 8000, 11025, 16000, 22050, 24000, 32000, 44100, 48000, 96000, 15999)
        options = {"res_type": res_type, **self.some(fix=[False], scale=[True])}
        return [{"call": "librosa.resample", "orig_sr": self.rate, "target_sr": target, **options}]

    def cqt(self) -> list[Json]:
        steps = self.pick(12, 12, 24, 7)
        options = {"sr": self.rate, "bins_per_octave": steps, "n_bins": self.pick(1, 30, 4 * steps, 6 * steps)}
        options |= self.some(
            hop_length=[256, 160, 441, 1024],
            fmin=[27.5, 55.0],
            tuning=[None, 0.3],
            filter_scale=[0.5, 2],
            norm=NORMS,
            sparsity=[0, 0.05],
            window=["hamming", "blackmanharris", "ones"],
            scale=[False],
            pad_mode=["reflect", "edge"],
            res_type=RESAMPLERS,
        )
        return [{"call": "librosa.cqt", **options}]

    def of_spectrum(self, name: str) -> list[Json]:
        """A call that takes the samples, or the magnitudes of an STFT before it."""
        stft = self.framing() | self.some(window=["hamming", "ones"], center=[False], pad_mode=["reflect", "edge"])
        hertz = [[round(self.rate / 2 * (at / (stft["n_fft"] // 2)) ** 1.1) for at in range(stft["n_fft"] // 2 + 1)]]
        options = {
            "chroma_stft": self.some(norm=[*NORMS, "-inf"], tuning=[0.0, -0.27], n_chroma=[7, 24], ctroct=[4.0])
            | self.some(octwidth=[None, 1.0], base_c=[False]),
            "spectral_centroid": self.some(freq=hertz),
            "spectral_bandwidth": self.some(freq=hertz, norm=[False], p=[1, 3, 0.5]),
            "spectral_rolloff": self.some(freq=hertz, roll_percent=[0.1, 0.5, 0.99]),
            "spectral_flatness": self.some(amin=[1e-5], power=[1.0, 1.5]),
            "spectral_contrast": self.some(freq=hertz, fmin=[100.0, 300.0], quantile=[0.1, 0.5], linear=[True])
            | {"n_bands": self.pick(1, 3, 4, 6)},
        }[name]
        step = {"call": f"librosa.feature.{name}", **options} | ({} if "flatness" in name else {"sr": self.rate})
        return self.pick([step | stft], [step | stft], [{"call": "librosa.stft", **stft}, {"call": "abs"}, step])

    def frames_of_samples(self) -> Json:
        return self.some(frame_length=[400, 801, 1024], hop_length=[100, 161, 1500], center=[False])

    def rms(self) -> list[Json]:
        step, length = {"call": "librosa.feature.rms"}, self.pick(*FFT_LENGTHS)
        of_samples = [step | self.frames_of_samples() | self.some(pad_mode=NUMPY_PADDINGS)]
        return self.pick(
            of_samples, of_samples, [{"call": "librosa.stft", "n_fft": length}, step | {"frame_length": length}]
        )

    def zero_crossing_rate(self) -> list[Json]:
        options = self.some(threshold=[0, 1e-3], ref_magnitude=[3.0], pad=[True], zero_pos=[False])
        return [{"call": "librosa.feature.zero_crossing_rate", **self.frames_of_samples(), **options}]

    def yin(self) -> list[Json]:
        options = self.frames_of_samples() | self.some(trough_threshold=[0.02, 0.3], pad_mode=NUMPY_PADDINGS)
        limits = {"fmin": self.pick(50, 65, 120), "fmax": self.pick(400, 2093)}
        return [{"call": "librosa.yin", "sr": self.rate, **limits, **options}]

    def bands(self) -> list[Json]:
        return [{"call": "librosa.feature.melspectrogram", "n_fft": 512, "hop_length": 160, "n_mels": 20}, self.log()]

    def pad(self) -> list[Json]:
        step = {"call": "pad", **self.some(before=[1, 7, 384], after=[1, 9, 500], mode=NUMPY_PADDINGS)}
        return self.pick([step], [step, *self.bands()], [*self.bands(), step])

    def statistic(self, name: str) -> list[Json]:
        options = {} if name == "mean" else self.some(ddof=[1, 1, 2])
        return [*self.bands(), {"call": name, **options} | ({"epsilon": 0.1} if name == "standardize" else {})]

    def concatenate(self) -> list[Json]:
        sizes = {"n_fft": 512, "hop_length": 160}
        delta = {"call": "python_speech_features.delta", "N": self.pick(1, 2, 9)}
        choices = [
            [*self.bands(), *self.maybe(delta, {"call": "min_max"})],
            [*self.bands(), delta, delta],
            [{"call": "librosa.feature.spectral_flatness", **sizes}],
            [{"call": "librosa.feature.chroma_stft", **sizes, **self.some(tuning=[0.0])}],
            [{"call": "librosa.feature.rms", "hop_length": 160}],
            [{"call": "librosa.feature.zero_crossing_rate", "hop_length": 160}],
        ]
        step = {"call": "concatenate", "branches": self.random.sample(choices, self.pick(1, 2, 3, 6))}
        return [step, *self.maybe({"call": "concatenate", "branches": [[{"call": "mean"}], [{"call": "std"}]]})]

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

    def with_tail(self, steps: list[Json]) -> list[Json]:
        # melwright refuses most of these on complex frames.
        is_complex = steps[-1]["call"].endswith(("stft", "keep_bins")) or steps[-1].get("power", 1) is None
        return steps + [{"call": "abs"}] * is_complex + [self.after()] if self.random.random() < 0.35 else steps

    def recipe(self, subject: str) -> Json:
        steps = SUBJECTS[subject](self)
        return {"sample_rate": self.rate, "steps": steps}


SPECTRAL = [f"spectral_{name}" for name in ("centroid", "bandwidth", "rolloff", "flatness", "contrast")]
# What errors are reported for: a call, or a framework's spectrograms with the steps that follow them.
SUBJECTS: dict[str, Callable[[Generator], list[Json]]] = {
    "tf.signal": lambda it: it.with_tail(it.tensorflow()),
    "tf.lite.audio_microfrontend": Generator.micro,
    "librosa": lambda it: it.with_tail(it.librosa()),
    **{f"librosa.resample {name}": partial(Generator.resample, res_type=name) for name in RESAMPLERS},
    "librosa.cqt": Generator.cqt,
    "librosa.yin": Generator.yin,
    **{f"librosa.feature.{name}": partial(Generator.of_spectrum, name=name) for name in ["chroma_stft", *SPECTRAL]},
    "librosa.feature.rms": Generator.rms,
    "librosa.feature.zero_crossing_rate": Generator.zero_crossing_rate,
    "torchaudio": lambda it: it.with_tail(it.torchaudio()),
    "torchaudio.compliance.kaldi": lambda it: it.with_tail(it.kaldi()),
    "transformers.Whisper": lambda it: it.with_tail(it.whisper()),
    "transformers.AST": Generator.ast,
    "transformers.Wav2Vec2": Generator.wav2vec2,
    "transformers.SeamlessM4T": Generator.seamless,
    "transformers.Parakeet": Generator.parakeet,
    "python_speech_features.mfcc": lambda it: it.speech_features("mfcc"),
    "python_speech_features.logfbank": lambda it: it.speech_features("logfbank"),
    "python_speech_features.delta": lambda it: [
        *it.speech_features("logfbank"),
        {"call": "python_speech_features.delta", "N": it.pick(1, 2, 5)},
    ],
    "pad": Generator.pad,
    **{name: partial(Generator.statistic, name=name) for name in ("mean", "std", "standardize")},
    "concatenate": Generator.concatenate,
}
