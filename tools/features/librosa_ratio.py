#!/usr/bin/env python3
"""Time librosa's descriptors of music beside melwright's: `librosa_ratio.py BINARY`.

Each side takes 30 s of noise at 22,050 Hz on one thread, in turn, and the best time counts. librosa is warmed up, and
timed by its CPU time, so that a busy machine cannot flatter melwright.
"""

import json
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import reference
from threadpoolctl import threadpool_limits

RATE, SECONDS, TURNS = 22050, 30, 3
SPECTRAL = ["centroid", "bandwidth", "rolloff", "flatness", "contrast"]
STEPS: list[reference.Json] = [
    {"call": "librosa.cqt"},
    {"call": "librosa.feature.chroma_stft"},
    {"call": "librosa.feature.chroma_stft", "tuning": 0.0},
    {"call": "librosa.yin", "fmin": 65, "fmax": 2093},
    {"call": "librosa.yin", "fmin": 65, "fmax": 500},
    {"call": "librosa.resample", "orig_sr": RATE, "target_sr": 16000},
    *({"call": f"librosa.feature.spectral_{name}"} for name in SPECTRAL),
    {"call": "librosa.feature.rms"},
    {"call": "librosa.feature.zero_crossing_rate"},
]


def compare(binary: str, step: reference.Json, file: Path) -> None:
    recipe = {"sample_rate": RATE, "steps": [step]}
    file.write_text(json.dumps(recipe))
    samples = np.random.default_rng(0).random(SECONDS * RATE, np.float32) - 0.5
    frames = len(reference.run(recipe, samples))

    def turn() -> tuple[float, float]:
        seconds = timeit.repeat(lambda: reference.run(recipe, samples), timer=time.process_time, number=1, repeat=5)
        timing = json.loads(subprocess.check_output([binary, "bench", "--json", "--recipe", file]))
        return min(seconds) * 1e3, timing["ns_per_frame"] * frames / 1e6

    theirs, ours = (min(side) for side in zip(*(turn() for _ in range(TURNS)), strict=True))
    print(f"{json.dumps(step)}: librosa {theirs:.2f} ms, melwright {ours:.2f} ms, {theirs / ours:.1f} times")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        for each in STEPS:
            compare(sys.argv[1], each, Path(folder, "recipe.json"))
