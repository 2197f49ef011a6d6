"""Users' arrays as the native module takes them. What could be read in two ways is refused."""

import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import InvalidError

FilePath = str | os.PathLike[str]
Floats = NDArray[np.float32]
# A last axis of up to this size, under a longer first one, looks like channels and not like samples.
MOST_CHANNELS = 32


def contiguous(array: NDArray[Any], dtype: Any) -> NDArray[Any]:
    """The array itself, if it has this type and lies in order."""
    is_ready = array.dtype == dtype and array.flags.c_contiguous and array.flags.aligned
    return array if is_ready else np.array(array, dtype, order="C")


def pcm(samples: ArrayLike) -> NDArray[Any]:
    """Contiguous float32 or int16, in any shape."""
    if isinstance(samples, str | bytes | os.PathLike):
        raise InvalidError("pass an array of samples; Audio.open(path) reads a file, and Audio.from_bytes its contents")
    if np.ma.is_masked(samples):
        raise InvalidError("the samples are masked; pass samples.filled(0)")
    array = np.asarray(samples)
    if array.dtype.kind == "f":
        return contiguous(array, np.float32)
    if array.dtype.kind == "i" and array.dtype.itemsize == 2:
        return contiguous(array, np.int16)
    raise InvalidError(
        f"the samples are {array.dtype}, whose full scale is not known; pass floats in [-1, 1), or int16"
    )


def mono(samples: ArrayLike) -> NDArray[Any]:
    array = pcm(samples)
    if array.ndim != 1:
        raise InvalidError(f"the samples have the shape {array.shape}; pass one axis of mono samples")
    return array


def mono_floats(samples: ArrayLike) -> Floats:
    array = mono(samples)
    return array / np.float32(32768) if array.dtype == np.int16 else array


def clips(samples: ArrayLike) -> NDArray[Any]:
    """One clip, or a batch of them."""
    array = pcm(samples)
    if array.ndim not in (1, 2):
        raise InvalidError(f"the samples have the shape {array.shape}; pass [samples], or a batch as [clips, samples]")
    if array.ndim == 2 and array.shape[0] > array.shape[1] and array.shape[1] <= MOST_CHANNELS:
        raise InvalidError(
            f"the shape {array.shape} looks like [samples, channels]; pass samples.mean(axis=1) for their mix, "
            "or samples.T for a batch of [clips, samples]"
        )
    return array


def interleaved(samples: ArrayLike, channels: int) -> NDArray[Any]:
    array = pcm(samples)
    if array.ndim == 1 or array.shape[1:] == (channels,):
        return array.reshape(-1)
    raise InvalidError(
        f"the samples have the shape {array.shape}; pass [samples, {channels}] or one axis, or make the job with "
        "other `channels`"
    )


def tensor(data_type: str, shape: list[int], data: NDArray[np.uint8]) -> NDArray[Any] | bytes:
    """An output, from the native module's parts."""
    if data_type == "string":
        return data.tobytes()
    values = data.view(data_type)
    return contiguous(values, values.dtype).reshape(shape)
