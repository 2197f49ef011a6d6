"""Times exported front ends beside ONNX Runtime, on one thread: `front_end_ratio.py BINARY MODEL...`.

Each model takes 10 s of noise as `[1, samples]`, and perhaps the number of samples.
"""

import json
import os
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
import onnxruntime

SAMPLES = 160_000
ROUNDS = 5


def ratio(binary: str, model: str, folder: Path) -> str:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)
    noise = np.random.default_rng(1).uniform(-0.5, 0.5, (1, SAMPLES)).astype(np.float32)
    inputs = {it.name: noise if "float" in it.type else np.array([SAMPLES]) for it in session.get_inputs()}
    command = [binary, "bench", "--model", model, "--json"]
    for index, (name, array) in enumerate(inputs.items()):
        np.save(folder / f"{index}.npy", array)
        command += ["--input", f"{name}={folder / f'{index}.npy'}"]
    theirs, ours = float("inf"), float("inf")
    for _ in range(ROUNDS):
        theirs = min(theirs, *timeit.repeat(lambda: session.run(None, inputs), number=1, repeat=20))
        ours = min(ours, json.loads(subprocess.check_output(command))["ns_per_run"] / 1e9)
    return f"{model}: ONNX Runtime {theirs * 1e6:.0f} µs, melwright {ours * 1e6:.0f} µs, {theirs / ours:.1f} times"


def main() -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        for model in sys.argv[2:]:
            print(ratio(sys.argv[1], model, Path(folder)))


if __name__ == "__main__":
    main()
