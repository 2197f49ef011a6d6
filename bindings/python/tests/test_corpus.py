"""Corpora on a local Ray cluster."""

import os
import signal
import threading
import time

import numpy as np
import pytest
from conftest import FIXTURES, JOB_MODELS, tone

import melwright
from melwright import Audio, InvalidError, PipelineSettings, Recipe, Spectrogram

pytestmark = pytest.mark.heavy
RECIPE = Recipe.preset("yamnet")


@pytest.fixture(scope="module")
def corpus():
    import ray

    from melwright import corpus

    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(
        address="local",
        num_cpus=2,
        include_dashboard=False,
        object_store_memory=100 << 20,
        _node_ip_address="127.0.0.1",
    )
    yield corpus
    ray.shutdown()


def recordings(folder, count, seconds=1):
    (folder / "deep").mkdir(parents=True)
    paths = [folder / "deep" / f"{index:03}.wav" for index in range(count)]
    for index, path in enumerate(paths):
        path.write_bytes(Audio(tone(220 + index, seconds), 16000).to_wav_bytes())
    return paths


def rows(out, columns=None):
    import pyarrow.parquet

    return sorted(pyarrow.parquet.read_table(out, columns=columns).to_pylist(), key=lambda row: row["path"])


def test_a_bad_file_is_a_row_and_a_stopped_run_goes_on(corpus, tmp_path):
    paths, out = recordings(tmp_path / "in", 5), tmp_path / "out"
    paths[1].write_text("no audio")
    assert corpus.write_features(paths[:3], out, RECIPE, files_per_task=2) == 3
    (out / ".part-cut-short").write_bytes(b"PAR1")
    assert [corpus.write_features(tmp_path / "in", out, RECIPE) for _ in range(2)] == [2, 0]
    found = rows(out)
    assert [(row["path"], row["error"] is None) for row in found] == [(str(it), it != paths[1]) for it in paths]
    assert "001.wav" in found[1]["error"] and found[1]["features"] is None
    assert np.array_equal(found[4]["features"], Spectrogram(RECIPE).compute(Audio.open(paths[4]).samples))
    with pytest.raises(InvalidError, match="other work"):
        corpus.write_features(paths, out, Recipe.preset("vggish"))


def test_every_file_appears_once_though_a_worker_is_killed(corpus, tmp_path):
    import psutil

    paths, out, killed = recordings(tmp_path / "in", 120, seconds=20), tmp_path / "out", []

    def kill_a_writer_half_way():
        while not killed and len(list(out.glob("*.parquet"))) < 12:
            time.sleep(0.005)
            if len(list(out.glob("*.parquet"))) >= 4:
                for child in psutil.Process().children(recursive=True):
                    if not killed and any(f"{out}/.part-" in file.path for file in child.open_files()):
                        os.kill(child.pid, signal.SIGKILL)
                        killed.append(child.pid)

    threading.Thread(target=kill_a_writer_half_way, daemon=True).start()
    corpus.write_features(paths, out, RECIPE, files_per_task=10)
    assert killed and rows(out, ["path", "error"]) == [{"path": str(path), "error": None} for path in paths]


def test_each_job_writes_its_answers(corpus, tmp_path):
    paths, preset = recordings(tmp_path / "in", 1, seconds=3), PipelineSettings.preset
    plain = PipelineSettings(sample_rate=16000, hop=16000)

    def row(job, model, settings):
        corpus.write_answers(paths, tmp_path / job.__name__, job, model, settings)
        return rows(tmp_path / job.__name__)[0]

    assert row(melwright.Segmenter, JOB_MODELS / "voice.onnx", preset("silero-vad"))["segments"] == [
        {"start": 0, "end": 3}
    ]
    assert len(row(melwright.Enhancer, JOB_MODELS / "denoiser.onnx", preset("gtcrn"))["sound"]) == 48000
    assert len(row(melwright.Embedder, JOB_MODELS / "quarters.onnx", plain)["embedding"]) == 4
    scored = row(melwright.Pipeline, JOB_MODELS / "quarters.onnx", plain.replace(labels=list("abcd"), detection={}))
    assert (len(scored["predictions"]), len(scored["events"])) == (3, 4)
    lines = row(melwright.Transcriber, FIXTURES / "speech/whisper", melwright.TranscriberSettings())["lines"]
    assert [line["text"] for line in lines] == ["Hello", "world"]
    with pytest.raises(melwright.IoError):
        corpus.write_answers(paths, tmp_path / "none", melwright.Embedder, tmp_path / "none.onnx", plain)
