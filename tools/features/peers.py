#!/usr/bin/env python3
"""Time the resampler beside soxr, and Kaldi filter banks beside kaldi-native-fbank: `peers.py BINARY`.

Each side takes 30 s of noise on one thread, in turn, and the best time counts. The peers are called through Python,
with the conversion of their input left out.
"""

import functools
import json
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import kaldi_native_fbank
import numpy as np
import soxr

SECONDS = 30
TURNS = 5


def noise(rate: int) -> np.ndarray:
    return np.random.default_rng(0).random(SECONDS * rate, np.float32) - 0.5


def soxr_time(rate: int) -> float:
    """Nanoseconds for each output sample, at the default quality."""
    samples = noise(rate)
    return min(timeit.repeat(lambda: soxr.resample(samples, rate, 16000), number=1, repeat=9)) * 1e9 / (SECONDS * 16000)


def fbank_time() -> float:
    """Nanoseconds for each frame. A call with one frame to compute measures the conversion of the samples."""
    samples = (noise(16000) * 32768).tolist()

    def seconds(shift_ms: float) -> float:
        options = kaldi_native_fbank.FbankOptions()
        options.frame_opts.dither, options.frame_opts.frame_shift_ms, options.mel_opts.num_bins = 0, shift_ms, 80
        fbank = kaldi_native_fbank.OnlineFbank(options)
        return timeit.timeit(lambda: fbank.accept_waveform(16000, samples), number=1)

    computing, converting = (min(seconds(shift) for _ in range(5)) for shift in (10, SECONDS * 1000))
    return (computing - converting) * 1e9 / (SECONDS * 100)


def compare(name: str, peer: Callable[[], float], command: list[str]) -> None:
    turns = [(peer(), json.loads(subprocess.check_output(command))["ns_per_frame"]) for _ in range(TURNS)]
    theirs, ours = (min(side) for side in zip(*turns, strict=True))
    print(f"{name}: peer {theirs:.1f} ns, melwright {ours:.1f} ns, {theirs / ours:.1f} times")


def main(binary: str) -> None:
    bench = [binary, "bench", "--json", "--recipe"]
    compare("kaldi-fbank-80, per frame", fbank_time, [*bench, "kaldi-fbank-80"])
    with tempfile.TemporaryDirectory() as folder:
        recipe = Path(folder, "samples.json")
        recipe.write_text('{"sample_rate": 16000, "steps": []}')
        for rate in (48000, 44100):
            command = [*bench, str(recipe), "--source-rate", str(rate)]
            compare(f"{rate} to 16000 Hz, per output", functools.partial(soxr_time, rate), command)


if __name__ == "__main__":
    main(*sys.argv[1:])
