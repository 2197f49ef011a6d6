"""Holds each job against its publisher's Python, over a recording: `publishers.py BINARY FOLDER...`.

The folders have the publishers' files, at any depth, under the names that appear below. It needs silero-vad,
openwakeword, pymicro-wakeword, birdnetlib, ai-edge-litert, onnxruntime, torch, soundfile and soxr. GTCRN and DTLN
publish scripts and no package, so their steps are done here, on their own runtimes.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import onnxruntime
import soundfile
import soxr
import torch
from ai_edge_litert.interpreter import Interpreter

PROJECT = Path(__file__).resolve().parents[2]
RATE = 16000
# What was measured, its value, and the most that it may be.
Figures = Iterator[tuple[str, float, float]]


def worst(found: np.ndarray, expected: np.ndarray) -> float:
    return float(np.abs(found - expected).max()) if found.shape == expected.shape else float("inf")


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


class Checks:
    def __init__(self, binary: str, folders: list[Path], scratch: Path) -> None:
        self.binary, self.folders, self.scratch = binary, folders, scratch
        self.speech = np.concatenate([self.read("198-209-0000.ogg"), self.read("jfk.wav")])
        self.noisy = self.speech + np.random.default_rng(6).normal(0, 0.02, len(self.speech)).astype(np.float32)

    def find(self, pattern: str) -> Path:
        return next(path for folder in self.folders for path in folder.rglob(pattern))

    def read(self, name: str) -> np.ndarray:
        samples, rate = soundfile.read(self.find(name), dtype="float32")
        return soxr.resample(samples, rate, RATE)

    def call(self, job: str, model: str, samples: np.ndarray, *flags: object, rate: int = RATE) -> list[dict]:
        audio = self.scratch / "given.wav"
        soundfile.write(audio, samples, rate, "PCM_16" if samples.dtype == np.int16 else "FLOAT")
        words = [self.binary, job, self.find(model), audio, "--pipeline", *flags]
        done = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=True)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def scores(self, model: str, samples: np.ndarray, *flags: object, rate: int = RATE) -> list[dict[str, float]]:
        windows = self.call("predict", model, samples, *flags, "--json", "--top", 10_000, "--min-score", -1, rate=rate)
        return [{entry["label"]: entry["score"] for entry in window["top"]} for window in windows]

    def enhanced(self, model: str, settings: object) -> np.ndarray:
        self.call("enhance", model, self.noisy, settings, "--out", self.scratch / "clean.wav")
        return soundfile.read(self.scratch / "clean.wav", dtype="float32")[0]

    def with_wake_word(self, name: str) -> np.ndarray:
        pause = np.zeros(2 * RATE)
        return np.round(np.concatenate([self.speech, pause, self.read(name), pause]) * 32767).astype(np.int16)

    def silero_vad(self) -> Figures:
        from silero_vad.utils_vad import OnnxWrapper, get_speech_timestamps

        model = OnnxWrapper(str(self.find("silero_vad.onnx")))
        for longest in float("inf"), 2.0:
            theirs = get_speech_timestamps(torch.from_numpy(self.speech), model, max_speech_duration_s=longest)
            limit = ["--max-speech", longest] if np.isfinite(longest) else []
            ours = self.call("segments", "silero_vad.onnx", self.speech, "silero-vad", "--json", *limit)
            found, expected = (np.array([[it["start"], it["end"]] for it in rows]) for rows in (ours, theirs))
            yield (
                f"samples off in {len(theirs)} segments of at most {longest} s",
                worst(np.rint(found * RATE), expected),
                0,
            )

    def gtcrn(self) -> Figures:
        window = torch.hann_window(512).sqrt()
        spectrum = torch.stft(torch.from_numpy(self.noisy), 512, 256, window=window, return_complex=True)
        session, frames = onnxruntime.InferenceSession(self.find("gtcrn_simple.onnx")), []
        caches = {cache.name: np.zeros(cache.shape, np.float32) for cache in session.get_inputs()[1:]}
        for frame in torch.view_as_real(spectrum).split(1, 1):
            enhanced, *states = session.run(None, {"mix": frame[None].numpy(), **caches})
            caches = dict(zip(caches, states, strict=True))
            frames.append(torch.from_numpy(enhanced[0]))
        cleaned = torch.view_as_complex(torch.cat(frames, 1))
        expected = torch.istft(cleaned, 512, 256, window=window, length=len(self.noisy)).numpy()
        yield f"worst of {len(expected)} samples", worst(self.enhanced("gtcrn_simple.onnx", "gtcrn"), expected), 1e-4

    def dtln(self) -> Figures:
        def stateful(name: str) -> Callable[[np.ndarray], np.ndarray]:
            model = Interpreter(str(self.find(name)))
            model.allocate_tensors()
            (given, state), (made, next_state) = model.get_input_details(), model.get_output_details()
            model.set_tensor(state["index"], np.zeros(state["shape"], np.float32))

            def run(values: np.ndarray) -> np.ndarray:
                model.set_tensor(given["index"], values.astype(np.float32)[None, None])
                model.invoke()
                model.set_tensor(state["index"], model.get_tensor(next_state["index"]))
                return model.get_tensor(made["index"])[0, 0]

            return run

        mask, refine, lag = stateful("model_1.tflite"), stateful("model_2.tflite"), 512 - 128
        padded = np.pad(self.noisy, (lag, 512))
        late = np.zeros(len(padded))
        for start in range(0, len(padded) - 511, 128):
            spectrum = np.fft.rfft(padded[start : start + 512])
            late[start : start + 512] += refine(np.fft.irfft(spectrum * mask(np.abs(spectrum))))
        found = self.enhanced("model_2.tflite", PROJECT / "examples/pipelines/dtln.json")
        yield f"worst of {len(found)} samples, less the script's lag", worst(found, late[lag:][: len(found)]), 1e-4

    def openwakeword(self) -> Figures:
        from openwakeword import Model

        heads, pcm = ["alexa_v0.1", "hey_jarvis_v0.1"], self.with_wake_word("alexa_test.wav")
        model = Model(
            [str(self.find(f"{head}.onnx")) for head in heads],
            inference_framework="onnx",
            melspec_model_path=str(self.find("melspectrogram.onnx")),
            embedding_model_path=str(self.find("embedding_model.onnx")),
        )
        chunks = pcm[: len(pcm) // 1280 * 1280].reshape(-1, 1280)
        flags = "openwakeword", "--head", f"{heads[1]}.onnx"
        theirs, ours = [model.predict(chunk) for chunk in chunks], self.scores(f"{heads[0]}.onnx", pcm, *flags)
        # The package starts from random numbers, which take 2.1 s to leave its buffers.
        found, expected = (
            np.array([[row[it] for it in heads] for row in rows[26 : len(chunks)]]) for rows in (ours, theirs)
        )
        yield f"worst of {expected.size} scores, up to {expected.max():.3f}", worst(found, expected), 1e-4

        # Ours is the whole command, with loading; theirs is the loop alone.
        long, their_times, our_times = np.tile(chunks, (4, 1)), [], []
        for _ in range(3):
            their_times.append(seconds(lambda: [model.predict(chunk) for chunk in long]))
            our_times.append(seconds(lambda: self.call("predict", f"{heads[0]}.onnx", long.ravel(), *flags, "--json")))
        ours_us, theirs_us = (min(times) / len(long) * 1e6 for times in (our_times, their_times))
        yield f"share of its time, {ours_us:.0f} of {theirs_us:.0f} µs for 80 ms", ours_us / theirs_us, 1 / 3

    def micro_wake_word(self) -> Figures:
        from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures

        model, pcm = MicroWakeWord.from_config(self.find("alexa.json")), self.with_wake_word("alexa_micro.wav")
        means = [
            model.process_streaming_prob(frame) for frame in MicroWakeWordFeatures().process_streaming(pcm.tobytes())
        ]
        windows = model.sliding_window_size
        expected = np.array(means[model.stride - 1 :: model.stride][windows - 1 :])
        scores = [row["Alexa"] for row in self.scores("alexa.tflite", pcm, "micro-wake-word")]
        found = np.convolve(scores, np.ones(windows) / windows, "valid")
        yield f"worst of {len(expected)} smoothed scores, up to {expected.max():.3f}", worst(found, expected), 0.02

    def birdnet(self) -> Figures:
        from birdnetlib.analyzer import Analyzer

        analyzer, rate = Analyzer(), 48_000
        chirps = np.sin(2 * np.pi * np.cumsum(3000 + 2500 * (np.arange(6 * rate) / rate * 4 % 1) ** 2) / rate) * 0.2
        samples = np.concatenate([soxr.resample(self.speech, RATE, rate)[: 12 * rate], chirps]).astype(np.float32)
        expected = np.concatenate([analyzer.predict(chunk) for chunk in samples.reshape(-1, 3 * rate)])
        windows = self.scores("BirdNET_GLOBAL_6K_V2.4_Model_FP32.tflite", samples, "birdnet", rate=rate)
        found = np.array([[window[label] for label in analyzer.labels] for window in windows])
        yield f"worst of {expected.size} scores, up to {expected.max():.3f}", worst(found, expected), 1e-3


def main() -> int:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        checks = Checks(sys.argv[1], [Path(folder) for folder in sys.argv[2:]], Path(scratch))
        jobs = checks.silero_vad, checks.gtcrn, checks.dtln, checks.openwakeword, checks.micro_wake_word, checks.birdnet
        for check in jobs:
            for what, value, limit in check():
                failures += not value <= limit
                verdict = "ok  " if value <= limit else "FAIL"
                print(f"{verdict} {check.__name__}: {what}: {value:.3g} (at most {limit:.3g})", flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
