"""One recording to one row of Arrow, for `corpus`."""

import dataclasses
import functools
import json
import os
import uuid
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from ._audio import Audio
from ._errors import Error, InvalidError
from ._jobs import Embedder, Enhancer, Pipeline, Segmenter
from ._recipe import Recipe
from ._settings import PipelineSettings
from ._spectrogram import Spectrogram
from ._transcriber import SpeechModel, Transcriber, TranscriberSettings

TIMES = {"start": pa.float64(), "end": pa.float64()}
SCORE = {"label": pa.string(), "score": pa.float32()}
WORD = {**TIMES, "text": pa.string()}
FLOATS = pa.large_list(pa.float32())
COMMON = {
    "path": pa.string(),
    "error": pa.string(),
    "notes": pa.list_(pa.string()),
    "sample_rate": pa.int32(),
    "seconds": pa.float64(),
}


def structs(members: dict[str, pa.DataType]) -> pa.DataType:
    return pa.list_(pa.struct(members))


COLUMNS: dict[type, dict[str, pa.DataType]] = {
    Pipeline: {"predictions": structs({**TIMES, "top": structs(SCORE)}), "events": structs(TIMES | SCORE)},
    Segmenter: {"segments": structs(TIMES)},
    Enhancer: {"sound": FLOATS},
    Embedder: {"embedding": FLOATS},
    Transcriber: {"lines": structs({**WORD, "language": pa.string(), "words": structs(WORD)})},
}


class Work:
    def prepare(self) -> None:
        raise NotImplementedError

    def description(self) -> dict[str, Any]:
        raise NotImplementedError

    def columns(self) -> dict[str, pa.DataType]:
        raise NotImplementedError

    def results(self, audio: Audio, notes: list[str]) -> dict[str, pa.Array]:
        """Each column as an array of one entry. It adds its own `notes`."""
        raise NotImplementedError

    def schema(self) -> pa.Schema:
        return pa.schema(COMMON | self.columns())

    def row(self, path: str, shown: str) -> pa.Table:
        cells: dict[str, Any] = {"path": [shown]}
        try:
            # Opening a named pipe would wait for ever.
            if os.path.exists(path) and not os.path.isfile(path):
                raise InvalidError(f"{shown}: this is not an ordinary file")
            audio = Audio.open(path)
            cells |= {"sample_rate": [audio.sample_rate], "seconds": [len(audio.samples) / audio.sample_rate]}
            cells |= {"notes": [audio.notes], **self.results(audio, audio.notes)}
        except (Error, MemoryError) as error:
            cells["error"] = [str(error) or "there is not enough memory"]
        return pa.table({name: cells.get(name, [None]) for name in self.schema().names}, self.schema())


def one_list(values: pa.Array) -> pa.Array:
    return pa.LargeListArray.from_arrays([0, len(values)], values)


@dataclass(frozen=True)
class Features(Work):
    recipe: Recipe

    def prepare(self) -> None:
        if spectrogram_for(self.recipe, self.recipe.sample_rate).kind == "complex":
            raise InvalidError('Parquet has no complex numbers; end the recipe with {"call": "abs"}')

    def description(self) -> dict[str, Any]:
        return {"recipe": json.loads(self.recipe.to_json())}

    def columns(self) -> dict[str, pa.DataType]:
        bins = spectrogram_for(self.recipe, self.recipe.sample_rate).bins
        return {"features": pa.large_list(pa.list_(pa.float32(), bins))}

    def results(self, audio: Audio, notes: list[str]) -> dict[str, pa.Array]:
        spectrogram = spectrogram_for(self.recipe, audio.sample_rate)
        values = pa.array(spectrogram.compute(audio.samples).reshape(-1))
        return {"features": one_list(pa.FixedSizeListArray.from_arrays(values, spectrogram.bins))}


@dataclass(frozen=True)
class Answers(Work):
    job: type
    model: str
    settings: PipelineSettings | TranscriberSettings = field(compare=False)
    # A worker keeps the model between tasks, but not between runs: its file may have changed.
    run: uuid.UUID = field(default_factory=uuid.uuid4)

    def prepare(self) -> None:
        if self.job not in COLUMNS:
            raise InvalidError(f"the job must be one of the classes {', '.join(job.__name__ for job in COLUMNS)}")
        self.job(model_for(self), self.settings, 16000)
        model_for.cache_clear()

    def description(self) -> dict[str, Any]:
        settings = self.settings
        members = json.loads(settings.to_json()) if isinstance(settings, PipelineSettings) else vars(settings)
        return {"job": self.job.__name__, "model": self.model, "settings": members}

    def columns(self) -> dict[str, pa.DataType]:
        return COLUMNS[self.job]

    def results(self, audio: Audio, notes: list[str]) -> dict[str, pa.Array]:
        job, columns = job_for(self, audio.sample_rate), self.columns()
        if isinstance(job, Pipeline):
            job.reset()
            predictions, events = job.push(audio.samples), job.events
            answers = [predictions + job.finish(), events + job.events]
        else:
            answer = job.compute(audio.samples)
            answers = [answer.values if isinstance(job, Embedder) else answer]
        notes += job.notes
        return {name: cell(answer, columns[name]) for name, answer in zip(columns, answers, strict=True)}


def cell(answer: Any, kind: pa.DataType) -> pa.Array:
    if isinstance(answer, np.ndarray):
        return one_list(pa.array(answer))
    # Arrow takes the members that its type names.
    return pa.array([list(map(dataclasses.asdict, answer))], kind)


spectrogram_for = functools.lru_cache(maxsize=8)(Spectrogram)


@functools.lru_cache(maxsize=1)
def model_for(work: Answers) -> Any:
    is_of_chain = isinstance(work.settings, PipelineSettings)
    if is_of_chain == (work.job is Transcriber):
        raise InvalidError("a Transcriber takes TranscriberSettings, and the other jobs PipelineSettings")
    if isinstance(work.settings, PipelineSettings):
        return work.settings.load_model(work.model)
    return SpeechModel.from_folder(work.model)


@functools.lru_cache(maxsize=2)
def job_for(work: Answers, source_rate: int) -> Any:
    return work.job(model_for(work), work.settings, source_rate)
