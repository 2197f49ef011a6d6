"""Samples to features."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _native
from ._arrays import FilePath, Floats
from ._errors import InvalidError, LimitError
from ._recipe import Recipe

MOST_PIXELS = 1 << 26
# In a notebook, whatever the number of frames and bins.
SHOWN_SIZE = {"width": 800, "height": 240}


@dataclass(frozen=True)
class Picture:
    """Features as a PNG file, with a column for each frame and the highest bin on top. A notebook shows it."""

    png: bytes = field(repr=False)

    def save(self, path: FilePath) -> None:
        Path(path).write_bytes(self.png)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self.png, SHOWN_SIZE


class Spectrogram:
    """A planned recipe. Any number of threads can share it, and it pickles.

    Audio at a `source_rate` other than the recipe's is resampled first.
    """

    def __init__(self, recipe: Recipe, source_rate: int | None = None) -> None:
        if not isinstance(recipe, Recipe):
            raise TypeError(f"pass a Recipe, such as Recipe.preset(name), not a {type(recipe).__name__}")
        self._recipe = recipe
        self._source_rate = recipe.sample_rate if source_rate is None else source_rate
        self._native = _native.Spectrogram(recipe._native, self._source_rate)
        self._dtype = np.complex64 if self.kind == "complex" else np.float32
        self._frame_shape = () if self.kind == "samples" else (self.bins,)

    @property
    def recipe(self) -> Recipe:
        return self._recipe

    @property
    def source_rate(self) -> int:
        return self._source_rate

    @property
    def kind(self) -> str:
        """`real`, `complex`, or `samples` for a recipe that makes no frames."""
        return self._native.kind()

    @property
    def bins(self) -> int:
        return self._native.bins()

    @property
    def frame_rate(self) -> float:
        """Frames in a second."""
        return self._native.frame_rate()

    def frames_for(self, samples: int) -> int:
        return self._native.frames_for(samples)

    def samples_for(self, frames: int) -> int | None:
        """The fewest samples that give so many frames."""
        return self._native.samples_for(frames)

    def frame_time(self, frame: int) -> float | None:
        """The centre of a frame, in seconds."""
        return self._native.frame_time(frame)

    def bin_frequencies(self) -> Floats | None:
        """The centre of each bin in hertz, where bins are frequencies."""
        return self._native.bin_frequencies()

    def compute(self, samples: ArrayLike) -> NDArray[Any]:
        """`[frames, bins]` of mono samples, or `[clips, frames, bins]` of a batch `[clips, samples]`.

        Samples are floats in [-1, 1) or int16, in an array or a CPU tensor. Features are float32 or complex64.
        """
        clips = _arrays.clips(samples)
        *batch, length = clips.shape
        features = np.empty((*batch, self.frames_for(length), *self._frame_shape), self._dtype)
        self._native.compute_into(math.prod(batch), clips.reshape(-1), features.reshape(-1).view(np.float32))
        return features

    def stream(self) -> "SpectrogramStream":
        """For live audio. A recipe that needs the whole clip is refused, with the step that does."""
        return SpectrogramStream(self)

    def picture(self, features: ArrayLike) -> Picture:
        """Draws one clip's features, in decibels where they are linear."""
        array = np.asarray(features)
        is_of_kind = np.iscomplexobj(array) == (self.kind == "complex")
        if array.shape[1:] != (self.bins,) or array.size == 0 or not is_of_kind:
            raise InvalidError(f"pass one clip's [frames, {self.bins}] from compute, not {array.dtype} {array.shape}")
        if array.size > MOST_PIXELS:
            raise LimitError(f"the number of pixels is {array.size}, past the limit of {MOST_PIXELS}")
        return Picture(self._native.picture(_arrays.contiguous(array, self._dtype).reshape(-1).view(np.float32)))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.recipe, self.source_rate)

    def __repr__(self) -> str:
        return f"Spectrogram({self.recipe}, source_rate={self.source_rate})"


class SpectrogramStream:
    """Gives the bits of the whole clip, however the samples are cut."""

    def __init__(self, spectrogram: Spectrogram) -> None:
        self._spectrogram = spectrogram
        self._native = spectrogram._native.stream()

    @property
    def delay(self) -> int | None:
        """The samples that it takes until its first frame."""
        return self._native.delay()

    def push(self, samples: ArrayLike) -> NDArray[Any]:
        """The frames that these mono samples complete."""
        return self._frames(self._native.push(_arrays.mono(samples)))

    def finish(self) -> NDArray[Any]:
        """The frames that waited for the clip's end. The stream then starts afresh."""
        return self._frames(self._native.finish())

    def reset(self) -> None:
        self._native.reset()

    def _frames(self, values: Floats) -> NDArray[Any]:
        return values.view(self._spectrogram._dtype).reshape(-1, *self._spectrogram._frame_shape)
