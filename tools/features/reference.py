#!/usr/bin/env python3
"""Run a recipe with the frameworks that it names: `reference.py RECIPE.json IN.wav OUT.npy`.

A recipe is {"sample_rate": HZ, "steps": [{"call": NAME, ...arguments}]}. Each call keeps its
framework's own argument names and defaults. Samples come in as mono float32 in [-1, 1).
Features go out as [frames, bins], whatever axis order the framework prefers; with no framing, as [samples].
A framework is imported only when a step needs it.
"""

import functools
import importlib
import json
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.io import wavfile

Json = dict[str, Any]


def tensorflow_step(call: str, x: Any, args: Json) -> Any:
    import tensorflow as tf

    if "window_fn" in args or "periodic" in args:
        window, periodic = args.pop("window_fn", "hann_window"), args.pop("periodic", True)
        args["window_fn"] = window and functools.partial(getattr(tf.signal, window), periodic=periodic)
    if call == "tf.signal.linear_to_mel_weight_matrix":
        return x @ tf.signal.linear_to_mel_weight_matrix(**args).numpy()
    if call == "tf.raw_ops.AudioSpectrogram":
        return tf.raw_ops.AudioSpectrogram(input=x[:, None], **args).numpy()[0]
    if call == "tf.lite.audio_microfrontend":
        from tensorflow.lite.experimental.microfrontend.python.ops.audio_microfrontend_op import audio_microfrontend

        pcm = tf.constant(np.rint(x * 32768).clip(-32768, 32767).astype(np.int16))
        out_type = tf.as_dtype(args.pop("out_type", "float32"))
        return audio_microfrontend(pcm, out_type=out_type, **args).numpy().astype(np.float32)
    if call == "tf.raw_ops.Mfcc":
        return tf.raw_ops.Mfcc(spectrogram=x[None], **args).numpy()[0]
    return getattr(tf.signal, call.rpartition(".")[2])(x, **args).numpy()


def librosa_step(call: str, x: Any, args: Json) -> Any:
    module, _, name = call.rpartition(".")
    function = getattr(importlib.import_module(module), name)
    if args.get("ref") == "max":
        args["ref"] = np.max
    if args.get("norm") in ("inf", "-inf"):
        args["norm"] = float(args["norm"])
    if args.get("freq"):
        args["freq"] = np.array(args["freq"])
    if name in ("melspectrogram", "mfcc", "chroma_stft", "rms") or name.startswith("spectral_"):
        return function(**{"y" if x.ndim == 1 else "S": x.T}, **args).T
    if name == "yin":
        return function(x, **args)[:, None]
    return function(x.T, **args).T


def speech_features_step(call: str, x: Any, args: Json) -> Any:
    import python_speech_features

    if "winfunc" in args:
        args["winfunc"] = getattr(np, args["winfunc"])
    return getattr(python_speech_features, call.rpartition(".")[2])(x, **args)


def torchaudio_step(call: str, x: Any, args: Json) -> Any:
    import torch

    module, _, name = call.rpartition(".")
    function = getattr(importlib.import_module(module), name)
    for options in (args, args.get("melkwargs", {})):
        if "window_fn" in options:
            options["window_fn"] = getattr(torch, options["window_fn"])
    x = torch.from_numpy(x)
    if module.endswith("kaldi"):
        return function(x[None], **args).numpy()
    if module.endswith("transforms"):
        return function(**args)(x.t()).t().numpy()
    if name == "sliding_window_cmn":
        return function(x, **args).numpy()
    return function(x.t(), **args).t().numpy()


def transformers_step(call: str, x: Any, args: Json) -> Any:
    import transformers

    name = call.rpartition(".")[2]
    of_calling = ["padding", "truncation", "max_length", "pad_to_multiple_of", "do_normalize_per_mel_bins"]
    options = {key: args.pop(key) for key in of_calling if key in args and name != "ASTFeatureExtractor"}
    return extracted(getattr(transformers, name)(**args), x, **options)


def extracted(extractor: Any, x: Any, **options: Any) -> Any:
    batch = extractor(x, sampling_rate=extractor.sampling_rate, return_tensors="np", **options)
    features = batch[extractor.model_input_names[0]][0]
    return features.T if "Whisper" in type(extractor).__name__ else features


PLAIN: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "square": np.square,
    "real": np.real,
    "power": lambda x, exponent: x ** np.float32(exponent),
    "scale": lambda x, factor: x * np.float32(factor),
    "offset": lambda x, value: x + np.float32(value),
    "pad_or_trim": lambda x, length: np.pad(x[:length], [(0, max(length - len(x), 0))] + [(0, 0)] * (x.ndim - 1)),
    "filter_bank": lambda x, weights: x @ np.float32(weights),  # weights: [bins in, bins out]
    "normalize": lambda x, mean, std: (x - np.float32(mean)) / np.float32(std),  # a number, or one per bin
    "min_max": lambda x, epsilon=1e-6: (x - x.min()) / (x.max() - x.min() + np.float32(epsilon)),
    "log": lambda x, offset=0.0, floor=0.0: np.log(np.maximum(x, np.float32(floor)) + np.float32(offset)),
    "keep_bins": lambda x, stop, start=0: x[:, start:stop],
    "standardize": lambda x, epsilon=1e-5, ddof=0: (x - x.mean(0)) / (x.std(0, ddof=ddof) + np.float32(epsilon)),
    "pad": lambda x, before=0, after=0, mode="constant": np.pad(x, [(before, after)] + [(0, 0)] * (x.ndim - 1), mode),
    "mean": lambda x: x.mean(0, keepdims=True),
    "std": lambda x, ddof=0: x.std(0, ddof=ddof, keepdims=True),
    "concatenate": lambda x, branches: np.hstack([run({"steps": steps}, x) for steps in branches]),
}
FRAMEWORKS: dict[str, Callable[[str, Any, Json], Any]] = {
    "tf": tensorflow_step,
    "librosa": librosa_step,
    "torchaudio": torchaudio_step,
    "transformers": transformers_step,
    "python_speech_features": speech_features_step,
}


def run(recipe: Json, x: Any) -> Any:
    for step in json.loads(json.dumps(recipe["steps"])):
        call = step.pop("call")
        x = PLAIN[call](x, **step) if call in PLAIN else FRAMEWORKS[call.partition(".")[0]](call, x, step)
    return np.ascontiguousarray(x, np.complex64 if np.iscomplexobj(x) else np.float32)


def read_pcm16(path: str, sample_rate: int) -> Any:
    rate, samples = wavfile.read(path)
    if (rate, samples.dtype, samples.ndim) != (sample_rate, np.int16, 1):
        sys.exit(f"{path}: need mono 16-bit audio at {sample_rate} Hz")
    return samples.astype(np.float32) / 32768


if __name__ == "__main__":
    with open(sys.argv[1]) as file:
        loaded = json.load(file)
    np.save(sys.argv[3], run(loaded, read_pcm16(sys.argv[2], loaded["sample_rate"])))
