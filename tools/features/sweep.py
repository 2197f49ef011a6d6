#!/usr/bin/env python3
"""Hold melwright against the real frameworks on random recipes: `sweep.py BINARY [COUNT [FIRST_SEED]]`.

Needs tensorflow-cpu, librosa, torchaudio and transformers. An error is the largest difference divided by the largest
expected value. Prints each mismatch with its seed, then the worst error of each framework's calls.
"""

import json
import random
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import reference
from random_recipes import Generator, Json
from scipy.io import wavfile

SPEECH = Path(__file__).resolve().parents[2] / "tests/fixtures/features/speech-16000.wav"
TOLERANCE = 2e-4


def clip(seed: int) -> Any:
    """Mostly speech; sometimes silence, or too little for a frame."""
    choice, speech = random.Random(seed), wavfile.read(SPEECH)[1]
    length = choice.choice([0, 1, 2, 150, 256, 400, 513, 2000] + [8000, 12800, 9973, len(speech)] * 6)
    start = choice.randrange(len(speech) - length + 1)
    return speech[start : start + length] * np.int16(choice.random() > 0.04)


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


def main(binary: str, count: str = "400", first_seed: str = "0") -> None:
    outcomes: Counter[str] = Counter()
    worst: dict[str, float] = {}
    for seed in range(int(first_seed), int(first_seed) + int(count)):
        recipe, samples = Generator(seed).recipe(), clip(seed)
        with tempfile.TemporaryDirectory() as folder:
            got = ours(binary, recipe, samples, Path(folder))
        try:
            expected = reference.run(recipe, samples.astype(np.float32) / 32768)
        except (ImportError, OSError):
            raise
        except Exception as raised:  # each framework has its own kinds
            expected = repr(raised)[:150]
        if isinstance(got, str) or isinstance(expected, str):
            sides = [side if isinstance(side, str) else str(side.shape) for side in (got, expected)]
            agree = isinstance(expected, str) and str(got).startswith("exit 1")
            outcome = "both refuse" if agree else "melwright refuses" if isinstance(got, str) else "framework refuses"
            detail = " | ".join(sides)
        else:
            error = error_of(got, expected)
            outcome, detail = "match" if error <= TOLERANCE else "mismatch", f"{error:.1e} {got.shape} {expected.shape}"
            family = next(step["call"] for step in recipe["steps"] if "." in step["call"]).rpartition(".")[0]
            worst[family] = max(worst.get(family, 0.0), error if outcome == "match" else 0.0)
        outcomes[outcome] += 1
        if outcome not in ("match", "both refuse"):
            sound = "samples" if samples.any() else "zeros"
            print(f"seed {seed}, {len(samples)} {sound}: {outcome}: {detail}\n  {json.dumps(recipe)[:700]}")
    print(dict(outcomes), {family: f"{error:.1e}" for family, error in sorted(worst.items())})


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(*sys.argv[1:])
