"""Runs the melwright command on arrays, for the scripts beside this one."""

import json
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

Arrays = Mapping[str, np.ndarray]


class Failed(Exception):
    """The command gave an error."""


def call(binary: Path, *words: object) -> str:
    done = subprocess.run([binary, *map(str, words)], capture_output=True, text=True, timeout=600, check=False)
    if done.returncode != 0:
        raise Failed(done.stderr.strip())
    return done.stdout


def inspect(binary: Path, model: Path) -> dict[str, Any]:
    return json.loads(call(binary, "inspect", model, "--json"))


def run(binary: Path, model: Path, inputs: Arrays, outputs: Iterable[str]) -> dict[str, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        words = []
        for index, (name, array) in enumerate(inputs.items()):
            np.save(f"{folder}/in{index}.npy", array)
            words += ["--input", f"{name}={folder}/in{index}.npy"]
        files = {name: f"{folder}/out{index}.npy" for index, name in enumerate(outputs)}
        call(
            binary,
            "run",
            model,
            *words,
            *(word for name, file in files.items() for word in ("--output", f"{name}={file}")),
        )
        return {name: np.load(file) for name, file in files.items()}


def distance(found: np.ndarray, expected: np.ndarray) -> float:
    """The worst difference: in steps for integers, and as a share of the largest value for floats."""
    if found.shape != expected.shape or found.dtype != expected.dtype:
        raise Failed(f"got {found.dtype} {found.shape}, expected {expected.dtype} {expected.shape}")
    worst = float(np.abs(found.astype(np.complex128) - expected).max(initial=0))
    return worst / (float(np.abs(expected).max(initial=0)) or 1) if expected.dtype.kind in "fc" else worst
