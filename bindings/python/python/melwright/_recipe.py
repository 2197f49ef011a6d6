"""Which features to compute."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from numpy.typing import ArrayLike

from . import _native
from ._stored import Stored, to_json


class Recipe(Stored):
    """The calls of the training code, each a mapping with its `call` and its framework's own arguments."""

    _native_class = _native.Recipe

    def __init__(self, sample_rate: int, steps: Iterable[Mapping[str, Any]]) -> None:
        self._native = _native.Recipe.from_json(to_json({"sample_rate": sample_rate, "steps": list(map(dict, steps))}))

    @property
    def sample_rate(self) -> int:
        return self._native.sample_rate()

    @property
    def steps(self) -> list[dict[str, Any]]:
        return json.loads(self.to_json())["steps"]

    @staticmethod
    def from_object(source: object, sample_rate: int | None = None) -> "Recipe":
        """The recipe of a torchaudio transform, a `Sequential` of them, or a Hugging Face extractor.

        `sample_rate` is for transforms that state none. The recipe is checked as in `trace`.
        """
        from ._trace import recipe_of_object

        return recipe_of_object(source, sample_rate)

    @staticmethod
    def trace(function: Callable[[Any], Any], sample_rate: int, clips: Iterable[ArrayLike] = ()) -> "Recipe":
        """The recipe of a function from mono float32 samples to features, found by running it.

        The recipe is checked against the function on sounds of 0.7 to 35 s, and on your `clips`. Where they differ, a
        `TraceError` names the first step that could not be followed.
        """
        from ._trace import recipe_of_function

        return recipe_of_function(function, sample_rate, clips)
