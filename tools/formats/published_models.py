"""Holds published models against their own runtimes: `published_models.py BINARY FOLDER`.

FOLDER has the publishers' files, at any depth: YAMNet with metadata, `silero_vad.onnx`,
`okay_nabu.tflite`, `audio_preprocessor_int8.tflite`, and the LibriSpeech recording `198-209-0000.ogg`. Peak memory is
measured for every TFLite and ONNX model in it. One check calls cargo, and one needs GNU time.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import command
import fixtures
import librosa
import numpy as np
import onnxruntime
import soundfile
from litert import invoke, reference

PROJECT = Path(__file__).resolve().parents[2]
RATE = 16000
# What was measured, its value, and the most that it may be.
Figures = Iterator[tuple[str, float, float]]


class Checks:
    def __init__(self, binary: Path, folder: Path, scratch: Path) -> None:
        self.binary, self.folder, self.scratch = binary, folder, scratch
        self.recording = self.find("198-209-0000.ogg")
        self.speech = librosa.load(self.recording, sr=RATE)[0]
        self.wav = self.write("speech.wav", self.speech)

    def find(self, pattern: str) -> Path:
        return next(self.folder.rglob(pattern))

    def write(self, name: str, samples: np.ndarray) -> Path:
        soundfile.write(self.scratch / name, samples, RATE, "FLOAT")
        return self.scratch / name

    def predict(self, model: Path, audio: Path, *flags: object) -> list[dict]:
        return [
            json.loads(line)
            for line in command.call(self.binary, "predict", model, audio, "--json", *flags).splitlines()
        ]

    def yamnet(self) -> Figures:
        model = self.find("yamnet*.tflite")
        best = [window["top"][0]["label"] for window in self.predict(model, self.recording)]
        yield f"share of {len(best)} windows that do not say Speech", 1 - best.count("Speech") / len(best), 0.2
        interpreter, labels = reference(model.read_bytes()), command.inspect(self.binary, model)["labels"]
        padded, differences = np.pad(self.speech, (0, 15600)), []
        for window in self.predict(model, self.wav):
            start = round(window["start"] * RATE)
            [scores] = invoke(interpreter, [padded[start : start + 15600]])[1].values()
            differences += [abs(entry["score"] - scores[0, labels.index(entry["label"])]) for entry in window["top"]]
        yield "worst difference of a top score", max(differences), 0.1
        yield "mean difference of the top scores", float(np.mean(differences)), 0.01

    def silero_vad(self) -> Figures:
        model, settings = self.find("silero_vad.onnx"), "silero-vad"
        found = np.array(
            [window["top"][0]["score"] for window in self.predict(model, self.wav, "--pipeline", settings)]
        )
        session, state, expected = onnxruntime.InferenceSession(model), np.zeros((2, 1, 128), np.float32), []
        padded = np.pad(self.speech, (64, 512))
        for start in range(0, len(self.speech), 512):
            score, state = session.run(
                None, {"input": padded[None, start : start + 576], "state": state, "sr": np.array(RATE)}
            )
            expected.append(score.item())
        yield f"worst difference in {len(found)} windows", command.distance(found, np.array(expected)), 1e-4
        yield "share of windows without speech", float(np.mean(found < 0.5)), 0.3

    def okay_nabu(self) -> Figures:
        """The last layer's inputs are compared too: the score itself hardly moves without the wake word."""
        model, rng = self.find("okay_nabu.tflite").read_bytes(), np.random.default_rng(6)
        interpreter = reference(model, experimental_preserve_all_tensors=True)
        dense = next(node for node in interpreter._get_ops_details() if node["op_name"] == "FULLY_CONNECTED")
        inner = [
            tensor
            for tensor in interpreter.get_tensor_details()
            if tensor["index"] in (dense["inputs"][0], *dense["outputs"])
        ]
        calls = []
        for _ in range(100):
            inputs, outputs = invoke(interpreter, [rng.integers(-128, 128, (1, 3, 40), np.int8)])
            calls.append(
                (inputs, {**outputs, **{tensor["name"]: interpreter.get_tensor(tensor["index"]) for tensor in inner}})
            )
        fixtures.save("okay_nabu.tflite", model, calls, 0, folder=self.scratch)
        test = ["cargo", "test", "-q", "--test", "formats", "--", "--ignored", "another_model"]
        environment = {**os.environ, "MELWRIGHT_MODEL": str(self.scratch / "okay_nabu.tflite")}
        yield (
            "exit status of 100 exact calls, twice",
            subprocess.run(test, cwd=PROJECT, env=environment, check=False).returncode,
            0,
        )

    def custom_operators(self) -> Figures:
        listed = command.inspect(self.binary, self.find("audio_preprocessor_int8.tflite"))["unsupported"]
        custom = sum(entry["operator"].startswith("Signal") for entry in listed)
        yield "missing or extra entries beside its nine", abs(9 - custom) + len(listed) - custom, 0

    def peak_memory(self) -> Figures:
        for model in sorted([*self.folder.rglob("*.tflite"), *self.folder.rglob("*.onnx")]):
            facts, words = command.inspect(self.binary, model), []
            if facts["unsupported"]:
                continue
            for index, tensor in enumerate(facts["inputs"]):
                shape = (
                    (1, 576)
                    if "silero" in model.name and tensor["name"] == "input"
                    else [size or 1 for size in tensor["shape"]]
                )
                np.save(self.scratch / f"{index}.npy", np.full(shape, RATE * (tensor["name"] == "sr"), tensor["type"]))
                words += ["--input", f"{tensor['name']}={self.scratch}/{index}.npy"]
            for index, tensor in enumerate(facts["outputs"]):
                words += ["--output", f"{tensor['name']}={self.scratch}/out{index}.npy"]
            command.call(Path("time"), "-f", "%M", "-o", self.scratch / "peak", self.binary, "run", model, *words)
            yield (
                f"MB for {model.name}",
                int((self.scratch / "peak").read_text()) * 1024e-6,
                3e-6 * model.stat().st_size + 64,
            )


def main() -> int:
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        checks = Checks(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), Path(scratch))
        for check in (
            checks.yamnet,
            checks.silero_vad,
            checks.okay_nabu,
            checks.custom_operators,
            checks.peak_memory,
        ):
            for what, value, limit in check():
                failures += not value <= limit
                verdict = "ok  " if value <= limit else "FAIL"
                print(f"{verdict} {check.__name__}: {what}: {value:.3g} (at most {limit:.3g})", flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
