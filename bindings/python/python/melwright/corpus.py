"""A corpus of recordings to Parquet, on Ray Data. It needs the extra `melwright[ray]`.

Each recording becomes one row with its `path`, `error`, `notes`, `sample_rate` and `seconds`. A bad file has an `error`
and no results. A run that was stopped goes on where it was when it is started again.

Every machine of the cluster must see the recordings, the model and the output folder under the same paths.
"""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import ray

from . import _native
from ._arrays import FilePath
from ._errors import InvalidError
from ._recipe import Recipe
from ._rows import Answers, Features, Work
from ._settings import PipelineSettings
from ._transcriber import TranscriberSettings

__all__ = ["write_answers", "write_features"]

# Readers of Parquet folders pass over names that begin with an underscore or a full stop.
DESCRIPTION = "_melwright.json"
Recordings = FilePath | Iterable[FilePath]


def write_features(recordings: Recordings, out: FilePath, recipe: Recipe, *, files_per_task: int = 32) -> int:
    """Adds the column `features`, a list of frames. It returns how many recordings it had left to do.

    `recordings` is a list of files, or a folder whose audio files are taken at any depth.
    """
    return _write(recordings, out, Features(recipe), files_per_task)


def write_answers(
    recordings: Recordings,
    out: FilePath,
    job: type,
    model: FilePath,
    settings: PipelineSettings | TranscriberSettings,
    *,
    files_per_task: int = 32,
) -> int:
    """As `write_features`, with the answers of a `job`, which is a class such as `melwright.Segmenter`."""
    return _write(recordings, out, Answers(job, os.path.abspath(model), settings), files_per_task)


def _write(recordings: Recordings, out: FilePath, work: Work, files_per_task: int) -> int:
    if files_per_task < 1:
        raise InvalidError("files_per_task must be at least 1")
    paths, folder = _listed(recordings), Path(out).absolute()
    # What is wrong with the work itself is an error here, and not one in every row.
    work.prepare()
    _claim(folder, work)
    parts = folder.glob("*.parquet")
    done = {path for part in parts for path in pq.read_table(part, columns=["path"])["path"].to_pylist()}
    left = [path for path in paths if _shown(path) not in done]
    # As JSON, so that a name which is not UTF-8 survives Arrow.
    tasks = [{"paths": json.dumps(left[at : at + files_per_task])} for at in range(0, len(left), files_per_task)]
    if tasks:
        dataset = ray.data.from_items(tasks, override_num_blocks=len(tasks))
        dataset.map(_write_part, fn_kwargs={"work": work, "folder": folder}).materialize()
    for unfinished in folder.glob(".part-*"):
        unfinished.unlink(missing_ok=True)
    return len(left)


def _listed(recordings: Recordings) -> list[str]:
    if not isinstance(recordings, str | os.PathLike):
        return list(dict.fromkeys(map(os.path.abspath, recordings)))
    endings = tuple(f".{ending}" for ending in _native.audio_extensions())
    files = (Path(folder, name) for folder, _, names in os.walk(os.path.abspath(recordings)) for name in names)
    paths = sorted(str(path) for path in files if path.name.lower().endswith(endings) and path.name[0] != ".")
    if not paths:
        raise InvalidError(f"{os.fspath(recordings)} is no folder of audio files; pass one, or a list of files")
    return paths


def _shown(path: str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


def _claim(folder: Path, work: Work) -> None:
    """Rows of two recipes in one folder would look like one corpus."""
    folder.mkdir(parents=True, exist_ok=True)
    file, description = folder / DESCRIPTION, json.dumps(work.description(), indent=2)
    if not any(folder.glob("*.parquet")):
        file.write_text(description)
    elif not file.exists() or file.read_text() != description:
        raise InvalidError(f"{folder} holds the results of other work, as {DESCRIPTION} says; choose another folder")


def _write_part(task: dict[str, str], work: Work, folder: Path) -> dict[str, Any]:
    """A part appears whole, under a name that follows from its files, so a task that Ray repeats adds no second one."""
    name = f"part-{hashlib.sha256(task['paths'].encode()).hexdigest()[:32]}"
    unfinished = folder / f".{name}-{os.urandom(8).hex()}"
    with unfinished.open("wb") as file:
        with pq.ParquetWriter(file, work.schema()) as writer:
            for path in json.loads(task["paths"]):
                row: pa.Table = work.row(path, _shown(path))
                writer.write_table(row)
        file.flush()
        os.fsync(file.fileno())
    unfinished.replace(folder / f"{name}.parquet")
    return {"part": name}
