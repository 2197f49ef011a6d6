#!/usr/bin/env python3
"""Hold melwright against the real frameworks on random recipes.

Needs tensorflow-cpu, librosa, resampy, torchaudio, transformers and python_speech_features. An error is the largest
difference divided by the largest expected value. Prints each mismatch with its seed, and each subject's worst error.
"""

import argparse
import fnmatch
import json
import logging
import random
import subprocess
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import reference
from random_recipes import SUBJECTS, Generator, Json
from scipy.io import wavfile

SPEECH = Path(__file__).resolve().parents[2] / "tests/fixtures/features/speech-16000.wav"
TOLERANCE = 2e-4


def clip(seed: int) -> Any:
    """Mostly speech; sometimes silence, or too little for a frame."""
    choice, speech = random.Random(seed), wavfile.read(SPEECH)[1]
    length = choice.choice([0, 1, 2, 150, 256, 400, 513, 2000] + [8000, 12800, 9973, len(speech)] * 6)
    start = choice.randrange(len(speech) - length + 1)
    return speech[start : start + length] * np.int16(choice.random() > 0.06)


def ours(binary: str, recipe: Json, samples: Any, folder: Path) -> Any:
    """The features, or the error message."""
    audio, recipe_file, out = folder / "in.wav", folder / "recipe.json", folder / "out.npy"
    wavfile.write(audio, recipe["sample_rate"], samples)
    recipe_file.write_text(json.dumps(recipe))
    command: list[str | Path] = [binary, "features", audio, "--recipe", recipe_file, "--out", out]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return np.load(out) if done.returncode == 0 else f"exit {done.returncode}: {done.stderr.strip()}"


def error_of(got: Any, expected: Any) -> float:
    if got.shape != expected.shape and (got.size or expected.size):
        return np.inf
    # The deltas of a constant are exactly 0 in melwright, and float64 rounding noise in SciPy.
    if not got.any() and np.abs(expected).max(initial=0) < 1e-12:
        return 0.0
    finite = np.isfinite(expected)
    if not expected.size or not np.array_equal(finite, np.isfinite(got)):
        return np.inf if expected.size else 0.0
    return float(np.abs(got[finite] - expected[finite]).max(initial=0) / (np.abs(expected[finite]).max(initial=0) or 1))


def compare(binary: str, recipe: Json, samples: Any) -> tuple[str, float, str]:
    """The outcome, the error where both sides gave features, and the details."""
    with tempfile.TemporaryDirectory() as folder:
        got = ours(binary, recipe, samples, Path(folder))
    try:
        expected = reference.run(recipe, samples.astype(np.float32) / 32768)
    except (ImportError, OSError):
        raise
    except Exception as raised:  # each framework has its own kinds
        expected = repr(raised)[:150]
    detail = " | ".join(side if isinstance(side, str) else str(side.shape) for side in (got, expected))
    if not isinstance(got, str):
        if isinstance(expected, str):
            return "framework refuses", 0.0, detail
        error = error_of(got, expected)
        return "match" if error <= TOLERANCE else "mismatch", error, f"{error:.1e} {detail}"
    gives_no_number = isinstance(expected, str) or not np.isfinite(expected).any()
    return "both refuse" if gives_no_number and got.startswith("exit 1") else "melwright refuses", 0.0, detail


def sweep(binary: str, subject: str, seeds: range) -> None:
    outcomes: Counter[str] = Counter()
    worst = 0.0
    for seed in seeds:
        recipe, samples = Generator(seed).recipe(subject), clip(seed)
        outcome, error, detail = compare(binary, recipe, samples)
        outcomes[outcome] += 1
        worst = max(worst, error if outcome == "match" else 0.0)
        if outcome not in ("match", "both refuse"):
            sound = "samples" if samples.any() else "zeros"
            print(f"  seed {seed}, {len(samples)} {sound}: {outcome}: {detail}\n    {json.dumps(recipe)[:700]}")
    print(f"{subject}: worst match {worst:.1e}, {dict(outcomes)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("count", nargs="?", type=int, default=100, help="recipes for each subject")
    parser.add_argument("first_seed", nargs="?", type=int, default=0)
    parser.add_argument("--only", action="append", metavar="GLOB", help="subjects to run; repeatable")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    for name in SUBJECTS:
        if any(fnmatch.fnmatch(name, pattern) for pattern in arguments.only or ["*"]):
            sweep(arguments.binary, name, range(arguments.first_seed, arguments.first_seed + arguments.count))
