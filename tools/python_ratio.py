"""Times log-mel from Python beside librosa and torchaudio, on one thread and on two: `python_ratio.py`.

It needs the installed package, librosa, torch and torchaudio. It fails under 8 times librosa or 5 times torchaudio.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import librosa
import numpy as np
import torch
import torchaudio

import melwright

RATE, SIZES = 16000, {"n_fft": 512, "win_length": 400, "hop_length": 160, "n_mels": 80}
CLIP = np.random.default_rng(0).normal(0, 0.1, 10 * RATE).astype(np.float32)
TRANSFORM = torchaudio.transforms.MelSpectrogram(RATE, **SIZES)


def with_librosa(samples: np.ndarray) -> object:
    return np.log(librosa.feature.melspectrogram(y=samples, sr=RATE, **SIZES) + 1e-6)


def with_torchaudio(samples: np.ndarray) -> object:
    return torch.log(TRANSFORM(torch.from_numpy(samples)) + 1e-6)


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def on_threads(count: int, compute: Callable[[np.ndarray], object]) -> None:
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(lambda _: sum(compute(CLIP) is None for _ in range(400 // count)), range(count)))


def main() -> bool:
    is_short = False
    for name, peer, target in ("librosa", with_librosa, 8), ("torchaudio", with_torchaudio, 5):
        compute = melwright.Spectrogram(melwright.Recipe.trace(peer, RATE)).compute
        theirs, ours = np.min([(seconds(peer, CLIP), seconds(compute, CLIP)) for _ in range(300)], axis=0)
        print(f"{name:10} {theirs * 1e3:.2f} ms, melwright {ours * 1e3:.3f} ms: {theirs / ours:.1f} times, of {target}")
        is_short |= bool(theirs / ours < target)
    one, two = np.min([[seconds(on_threads, count, compute) for count in (1, 2)] for _ in range(10)], axis=0)
    print(f"two threads: {one / two:.2f} times one")
    return is_short


if __name__ == "__main__":
    sys.exit(main())
