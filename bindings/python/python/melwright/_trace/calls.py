"""The frameworks' calls that are one step each, and their arguments as a recipe writes them."""

import functools
import inspect
import math
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .tape import Found, Step, Unfollowed, loaded

FUNCTIONS = {
    "librosa": "stft power_to_db amplitude_to_db pcen resample yin cqt effects.preemphasis util.fix_length "
    "feature.melspectrogram feature.mfcc feature.delta feature.chroma_stft feature.rms feature.zero_crossing_rate "
    "feature.spectral_centroid feature.spectral_bandwidth feature.spectral_rolloff feature.spectral_flatness "
    "feature.spectral_contrast",
    "torchaudio": "functional.compute_deltas functional.resample functional.sliding_window_cmn functional.preemphasis "
    "compliance.kaldi.fbank compliance.kaldi.mfcc",
    "tf": "signal.stft signal.mfccs_from_log_mel_spectrograms signal.linear_to_mel_weight_matrix",
    "python_speech_features": "mfcc logfbank delta",
}
MATRIX = "tf.signal.linear_to_mel_weight_matrix"
# They give samples for samples.
UNFRAMED = ("resample", "preemphasis", "pad_or_trim")
TORCH_WINDOWS = ("hann_window", "hamming_window", "blackman_window", "bartlett_window", "kaiser_window")


def functions() -> Iterator[tuple[str, Callable[..., Any]]]:
    """Those of the frameworks that are loaded, by their names in a recipe."""
    for root, paths in FUNCTIONS.items():
        package = "tensorflow" if root == "tf" else root
        # Asking librosa for a function loads its module, and that takes seconds.
        modules = [module for name, module in list(sys.modules.items()) if name.startswith(package + ".")]
        for path in paths.split() if loaded(package) else ():
            name = path.rpartition(".")[2]
            if root != "librosa" or any(inspect.isfunction(vars(module).get(name)) for module in modules if module):
                yield f"{root}.{path}", functools.reduce(getattr, path.split("."), loaded(package))


def given_arguments(function: Callable[..., Any], args: tuple, options: dict[str, Any]) -> dict[str, Any]:
    """By name, without the defaults: those of a recipe are the framework's."""
    signature = inspect.signature(function)
    named: dict[str, Any] = {}
    for name, value in signature.bind(*args, **options).arguments.items():
        is_rest = signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD
        named.update(value if is_rest else {name: value})
    return named


def step_of_function(call: str, arguments: dict[str, Any], found: Found | None) -> Step:
    """`arguments` has all but the audio."""
    axis = arguments.pop("axis", None)
    if found and axis is not None and not found.is_time(axis):
        raise Unfollowed("a recipe has this step only along time")
    if call == "librosa.util.fix_length":
        return {"call": "pad_or_trim", "length": int(arguments.pop("size")), **arguments}
    if call == "torchaudio.functional.preemphasis":
        return {"call": "librosa.effects.preemphasis", "coef": arguments.get("coeff", 0.97), "zi": 0}
    if isinstance(window := arguments.get("window_fn"), functools.partial):
        arguments |= {"window_fn": window.func, **window.keywords}
    unused = [name for name in ("y", "S") if name in arguments and arguments[name] is None]
    return {"call": call, **{name: written(value) for name, value in arguments.items() if name not in unused}}


def is_time_last(call: str) -> bool:
    return call.startswith(("librosa", "torchaudio.transforms", "torchaudio.functional.compute_deltas"))


def written(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(written, value))
    if isinstance(value, np.dtype) or type(value).__name__ == "DType":
        return value.name
    if callable(value):
        return {"amax": "max"}.get(name := getattr(value, "__name__", repr(value)), name)
    if hasattr(value, "__array__"):
        return written(np.asarray(value).tolist())
    return str(value) if isinstance(value, float) and math.isinf(value) else value


def attributes(module: Any, names: str) -> Step:
    return {name: written(getattr(module, name)) for name in names.split()}


def torch_window(window: Any) -> Step:
    torch = loaded("torch")
    for name in TORCH_WINDOWS:
        for periodic in True, False:
            if torch.allclose(window.cpu().float(), getattr(torch, name)(len(window), periodic=periodic), atol=1e-6):
                return {"window_fn": name} | ({} if periodic else {"wkwargs": {"periodic": False}})
    raise Unfollowed("its window is none of PyTorch's with their usual shape")


def spectrogram(module: Any) -> Step:
    return attributes(module, "n_fft win_length hop_length pad power normalized center pad_mode") | torch_window(
        module.window
    )


def mel_spectrogram(module: Any) -> Step:
    return spectrogram(module.spectrogram) | attributes(
        module.mel_scale, "sample_rate n_mels f_min f_max norm mel_scale"
    )


def mfcc(module: Any) -> Step:
    mel = {name: value for name, value in mel_spectrogram(module.MelSpectrogram).items() if name != "sample_rate"}
    return attributes(module, "sample_rate n_mfcc norm log_mels") | {"melkwargs": mel}


# Each of torchaudio's transforms that is one step, with what reads its arguments. The others call what is watched.
TRANSFORMS: dict[str, Callable[[Any], Step]] = {
    "Spectrogram": lambda module: spectrogram(module) | attributes(module, "onesided"),
    "MelSpectrogram": mel_spectrogram,
    "MFCC": mfcc,
    "AmplitudeToDB": lambda module: attributes(module, "stype top_db"),
    "Resample": lambda module: (
        {"call": "torchaudio.functional.resample"}
        | attributes(module, "orig_freq new_freq lowpass_filter_width rolloff resampling_method beta")
    ),
}


def step_of_torch_stft(arguments: dict[str, Any]) -> Step:
    """torchaudio's `Spectrogram` without a power is this call, but for its defaults."""
    if arguments.get("window") is None or not arguments.get("return_complex") or arguments.get("normalized"):
        raise Unfollowed("a recipe has it only with a window and return_complex, and not normalized")
    sizes: Step = {"n_fft": arguments["n_fft"], "hop_length": arguments.get("hop_length") or arguments["n_fft"] // 4}
    given: Step = {name: arguments[name] for name in ("win_length", "center", "pad_mode") if name in arguments}
    step: Step = {"call": "torchaudio.transforms.Spectrogram", "power": None, **sizes, **given}
    return step | torch_window(arguments["window"])
