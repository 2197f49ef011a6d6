"""Finding why features differ from those of training."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import contiguous, mono_floats
from ._audio import Audio
from ._errors import InvalidError
from ._recipe import Recipe


@dataclass(frozen=True)
class Verification:
    """Whether a recipe gives the expected features and, if not, why. It is true if they agree."""

    agrees: bool
    worst_error: float
    causes: list[str]
    observations: list[str]
    mended_recipe: Recipe | None
    report: str = field(repr=False)

    def __bool__(self) -> bool:
        return self.agrees

    def __str__(self) -> str:
        return self.report


def verify(recipe: Recipe, audio: Audio | ArrayLike, expected: ArrayLike) -> Verification:
    """Compares the recipe's features with `expected`, in either order of axes, and tries the usual slips.

    Bare samples are taken to have the recipe's rate.
    """
    heard = audio if isinstance(audio, Audio) else Audio(audio, recipe.sample_rate)
    array = np.asarray(expected)
    if array.dtype.kind not in "fc":
        raise InvalidError(f"the expected features are {array.dtype}; pass floats or complex numbers")
    is_complex = array.dtype.kind == "c"
    values = contiguous(array, np.complex64 if is_complex else np.float32).reshape(-1).view(np.float32)
    shape = (*array.shape, 2) if is_complex else array.shape
    verdict = _native.verify(recipe._native, mono_floats(heard.samples), heard.sample_rate, values, shape)
    agrees, worst_error, causes, observations, mended, report = verdict
    return Verification(agrees, worst_error, causes, observations, mended and Recipe._around(mended), report)
