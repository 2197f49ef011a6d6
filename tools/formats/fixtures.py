"""Writes a model with what its own runtime gives, for `tests/formats/recorded.rs`."""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from command import Arrays

FOLDER = Path(__file__).resolve().parents[2] / "tests/fixtures/formats"


def described(arrays: Arrays) -> dict[str, object]:
    def one(array: np.ndarray) -> dict[str, object]:
        digits = 17 if array.dtype == np.float64 else 6
        values = (
            [float(f"{value:.{digits}g}") for value in array.flat]
            if array.dtype.kind == "f"
            else array.astype(int).ravel().tolist()
        )
        return {"type": array.dtype.name, "shape": array.shape, "values": values}

    return {name: one(array) for name, array in arrays.items()}


def save(
    file: str,
    model: bytes,
    calls: Iterable[tuple[Arrays, Arrays]],
    tolerance: float,
    front_ends: int = 0,
    folder: Path = FOLDER,
) -> None:
    """`tolerance` is in steps for integers, and a share of the largest value for floats."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / file).write_bytes(model)
    recorded = [{"inputs": described(inputs), "outputs": described(outputs)} for inputs, outputs in calls]
    case = {"tolerance": tolerance, "front_ends": front_ends, "calls": recorded}
    (folder / f"{file}.json").write_text(json.dumps(case, separators=(",", ":")) + "\n")
    print(file, len(model), "bytes", flush=True)


def noise(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """With two decimals, which keeps the files short."""
    return rng.uniform(-1, 1, shape).round(2).astype(np.float32)
