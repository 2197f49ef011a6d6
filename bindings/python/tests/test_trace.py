"""Tracing plain NumPy. `test_frameworks.py` has the frameworks' calls."""

import numpy as np
import pytest

from melwright import InvalidError, Recipe, TraceError


def fixed_length(y):
    y = np.asarray(y) * 32768
    return np.pad(y, (0, 16000 - len(y))) if len(y) < 16000 else y[:16000]


def in_place(y):
    y -= y.mean()
    y /= y.std() + 1e-7
    return y


def emphasised(y):
    return 20 * np.log10(np.maximum(np.abs(np.append(y[0], y[1:] - 0.97 * y[:-1])), 1e-2))


def calls(recipe):
    return [step["call"] for step in recipe.steps]


@pytest.mark.parametrize(
    ("function", "wanted"),
    [
        (fixed_length, ["scale", "pad_or_trim"]),
        (lambda y: np.pad(y, (0, 100)), ["pad"]),
        (in_place, ["standardize"]),
        (emphasised, ["librosa.effects.preemphasis", "abs", "log", "scale", "scale"]),
        (lambda y: (y - y.min()) / (y.max() - y.min()), ["min_max"]),
        (lambda y: np.log(1e-3 + y * y).astype(np.float64)[None], ["square", "log"]),
    ],
)
def test_arithmetic_becomes_steps(function, wanted):
    assert calls(Recipe.trace(function, 16000)) == wanted


def peak_normalised(y):
    return y / np.abs(y).max()


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda y: np.tanh(y * 2) + 1, r"NumPy's tanh at test_trace\.py:\d+: a recipe has no such step"),
        (peak_normalised, "NumPy's (true_)?divide at test_trace"),
        (lambda y: y / float(np.abs(y).max()), "NumPy's (true_)?divide at .* depends on the clip"),
        (lambda y: y * 2 if len(y) < 20 * 16000 else y * 3, "multiply at .* clip of 35.0 s"),
        (lambda y: np.frombuffer((y * 2).tobytes(), "f4") + 1, "what comes after NumPy's multiply"),
        (lambda y: y + np.random.default_rng().normal(0, 0.1, len(y)), "add at"),
        (lambda y: open(y), "must take mono float32 samples"),
        (lambda y: {"features": y}, "not a dict"),
    ],
)
def test_what_cannot_be_followed_is_named(function, words):
    asarray = np.asarray
    with pytest.raises(TraceError, match=words):
        Recipe.trace(function, 16000)
    assert np.asarray is asarray


def test_the_users_own_clips_are_tried():
    def special(y):
        return y * (3 if len(y) == 100 else 2)

    assert calls(Recipe.trace(special, 16000)) == ["scale"]
    with pytest.raises(TraceError):
        Recipe.trace(special, 16000, [np.ones(100)])


def test_an_unknown_object_is_refused():
    with pytest.raises(InvalidError, match="Recipe.trace takes a function"):
        Recipe.from_object(peak_normalised)


def test_a_function_of_very_many_operations_is_refused():
    def features(samples):
        for _ in range(5000):
            samples = samples * 1.001
        return samples

    with pytest.raises(TraceError, match="limit of 500 array operations at test_trace"):
        Recipe.trace(features, 16000)
