"""Finding a function's recipe, and holding it against the function on other audio."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Floats, mono_floats
from .._errors import Error, TraceError
from .._recipe import Recipe
from .._spectrogram import Spectrogram
from . import arithmetic
from .hooks import watched, watching
from .tape import Array, Node, Step, Tape, Unfollowed, as_array, loaded

Function = Callable[[Any], Any]
# As `verify` has it: the largest difference, over the largest value.
TOLERANCE = 2e-4
# The seconds and the peak of each sound. They lie on both sides of the lengths that models are padded to.
SOUNDS = [(0.7, 0.9), (2.3, 0.02), (11.0, 0.3), (35.0, 0.6)]


def sound(seconds: float, peak: float, sample_rate: int) -> Floats:
    """A gliding voice in syllables, over noise, with a gap of silence that tries every floor."""
    time = np.arange(round(seconds * sample_rate) + 37) / sample_rate
    phase = 2 * np.pi * np.cumsum(170 + 60 * np.sin(1.7 * time + seconds)) / sample_rate
    voice = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 9)) * (1.1 + np.sin(19 * time))
    mixed = voice + np.random.default_rng(round(seconds * 10)).normal(0.02, 0.2, len(time))
    mixed[(time > 1.0) & (time < 1.6)] = 0
    return (mixed * peak / np.abs(mixed).max()).astype(np.float32)


def sounds(sample_rate: int) -> list[Floats]:
    return [sound(seconds, peak, sample_rate) for seconds, peak in SOUNDS]


def taking_arrays(function: Function, samples: Floats) -> Function:
    """The function with what it takes: an array, or a tensor as torchaudio loads it."""
    try:
        function(samples.copy())
        return function
    except Exception as error:
        torch = loaded("torch")
        for shape in ((1, -1), (-1,)) if torch else ():
            with contextlib.suppress(Exception):
                function(torch.from_numpy(samples.copy()).reshape(shape))
                return lambda array: function(torch.from_numpy(array).reshape(shape))  # noqa: B023
        raise TraceError(f"the function must take mono float32 samples, but for those it raises {error!r}") from error


def features_of(function: Function, samples: Floats) -> Array:
    result = function(samples.copy())
    features = as_array(result)
    if features is None:
        raise TraceError(f"the function must return one array or tensor, not a {type(result).__name__}")
    return features


def follow(function: Function, samples: Floats) -> Node:
    tape = Tape(samples)
    with watching(tape, function):
        result = function(watched(samples.copy()))
    found = tape.find(result)
    if found is None or found.node.lost:
        raise TraceError(f"could not follow {(found and found.node.lost) or tape.unseen()}")
    try:
        return arithmetic.whole(found.node)
    except Unfollowed as why:
        raise TraceError(f"could not follow the result: {why}") from None


def written(steps: Iterable[Step], is_length_fixed: bool) -> list[Step]:
    """With each padding at the end as its amount, or as the length that it reached."""

    def settled(step: Step) -> Step:
        if "branches" in step:
            return {**step, "branches": [written(branch, is_length_fixed) for branch in step["branches"]]}
        if "padded to" in step and is_length_fixed:
            return {"call": "pad_or_trim", "length": step["padded to"]}
        return {key: value for key, value in step.items() if key != "padded to"}

    return list(map(settled, steps))


def difference(recipe: Recipe, samples: Floats, expected: Array) -> str | None:
    """How the recipe's features differ, in whichever order of axes fits best."""
    try:
        computed, expected = Spectrogram(recipe).compute(samples).squeeze(), expected.squeeze()
    except Error as error:
        return str(error)
    readings = [reading for reading in (expected, expected.T) if reading.shape == computed.shape]
    if not readings:
        return f"the recipe gives the shape {computed.shape}, not {expected.shape}"
    peak = np.abs(expected[np.isfinite(expected)]).max(initial=np.finfo(np.float32).tiny)

    def error_of(reading: Array) -> float:
        is_same = (computed == reading) | (np.isnan(computed) & np.isnan(reading))
        gaps = np.abs(computed[~is_same] - reading[~is_same])
        return float(np.nan_to_num(gaps, nan=np.inf, posinf=np.inf).max(initial=0)) / float(peak)

    worst = min(map(error_of, readings))
    return None if worst <= TOLERANCE else f"the recipe differs by {worst:.2g} of the largest value"


def lineage(node: Node | None) -> Iterator[Node]:
    if node:
        yield from lineage(node.parent)
        yield from () if node.part or not node.steps else (node,)


def blame(first: Node, function: Function, samples: Floats, sample_rate: int) -> str | None:
    """The first step that is wrong for these samples, or other than it was for the `first` trace."""
    last = follow(function, samples)
    for node in lineage(last):
        try:
            found = difference(Recipe(sample_rate, written(node.steps, False)), samples, node.values)
        except Error as error:
            found = str(error)
        if found:
            return f"{node.place}: {found}"
    earlier = [written(node.steps, True) for node in lineage(first)]
    changed = (node for node in lineage(last) if written(node.steps, True) not in earlier)
    missing = (node for node in lineage(first) if node.steps != last.steps[: len(node.steps)])
    for node in itertools.chain(changed, missing):
        return f"{node.place}: it depends on the clip or its length, where a recipe's steps are fixed"
    return None


def recipe_of_function(function: Function, sample_rate: int, clips: Iterable[ArrayLike]) -> Recipe:
    tried = [*sounds(sample_rate), *map(mono_floats, clips)]
    function = taking_arrays(function, tried[0])
    expected = [features_of(function, samples) for samples in tried]
    node = follow(function, tried[0])
    for is_length_fixed in False, True:
        try:
            recipe = Recipe(sample_rate, written(node.steps, is_length_fixed))
        except Error as error:
            raise TraceError(f"could not follow {blame(node, function, tried[0], sample_rate) or error}") from None
        failures = ((samples, difference(recipe, samples, it)) for samples, it in zip(tried, expected, strict=True))
        failure = next((pair for pair in failures if pair[1]), None)
        if failure is None:
            return recipe
    assert failure
    samples, found = failure
    cause = blame(node, function, samples, sample_rate) or f"the function, which may be random: {found}"
    raise TraceError(f"could not follow {cause} (on a clip of {len(samples) / sample_rate:.1f} s)")
