"""Audio to answers: the four jobs that `PipelineSettings` describe."""

from collections.abc import Iterator
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _native
from ._answers import Embedding, Event, Prediction, Score, Segment
from ._arrays import Floats
from ._model import Cancellation, Model
from ._settings import PipelineSettings

Answers = TypeVar("Answers")


class Job(Generic[Answers]):
    """Takes PCM in chunks of any size, which never change the answer. After an error it starts afresh."""

    _native: Any

    def __init__(self, source_rate: int, channels: int) -> None:
        self._source_rate, self._channels = source_rate, channels

    @property
    def source_rate(self) -> int:
        return self._source_rate

    @property
    def notes(self) -> list[str]:
        """What it has assumed of the model, and what it met in the latest recording."""
        return self._native.notes()

    def push(self, samples: ArrayLike) -> Answers:
        """The answers that these samples complete. They are interleaved, or `[samples, channels]`."""
        return self._answers(self._native.push(self._pcm(samples)))

    def finish(self) -> Answers:
        """The answers that waited for the recording's end. The job then starts afresh."""
        return self._answers(self._native.finish())

    def reset(self) -> None:
        self._native.reset()

    def set_cancellation(self, cancellation: Cancellation) -> None:
        self._native.set_cancellation(cancellation._native)

    def _pcm(self, samples: ArrayLike) -> NDArray[Any]:
        return _arrays.interleaved(samples, self._channels)

    def _steps(self, samples: ArrayLike) -> Iterator[list[Any]]:
        """Goes through a whole recording a second at a time, so that Python sees a Ctrl-C in between."""
        pcm, second = self._pcm(samples), self._source_rate * self._channels
        self.reset()
        for start in range(0, len(pcm), second):
            yield self._native.push(pcm[start : start + second])
        yield self._native.finish()

    def _whole(self, samples: ArrayLike) -> Answers:
        return self._answers([fields for step in self._steps(samples) for fields in step])

    def _answers(self, native: list[Any]) -> Answers:
        raise NotImplementedError


class ChainJob(Job[Answers]):
    _native_class: ClassVar[Any]

    def __init__(
        self, model: Model, settings: PipelineSettings, source_rate: int, *, channels: int = 1, only: int | None = None
    ) -> None:
        """The job mixes the `channels`, or takes `only` one of them, counted from 0."""
        if not isinstance(model, Model) or not isinstance(settings, PipelineSettings):
            raise TypeError("pass a Model, and PipelineSettings such as PipelineSettings.preset(name)")
        super().__init__(source_rate, channels)
        self._model = model
        self._native = self._native_class(model._native, settings._native, (source_rate, channels, only))
        self._given_settings = settings

    @property
    def settings(self) -> PipelineSettings:
        """The settings in use, with all that was inferred filled in."""
        return PipelineSettings._around(self._native.settings())


class Pipeline(ChainJob[list[Prediction]]):
    """Timed, labelled scores, detections and events."""

    _native_class = _native.Pipeline

    @property
    def events(self) -> list[Event]:
        """Those that ended during the last `push` or `finish`."""
        return [Event(*fields) for fields in self._native.events()]

    def compute(self, samples: ArrayLike) -> list[Prediction]:
        """Each window of a whole recording."""
        return self._whole(samples)

    def find_events(self, samples: ArrayLike) -> list[Event]:
        """The events of a whole recording. The settings need a `detection`."""
        return [Event(*fields) for fields in self._native.find_events(self._pcm(samples))]

    def _answers(self, native: list[Any]) -> list[Prediction]:
        return [
            Prediction(start, end, scores, [Score(*it) for it in top], found and Score(*found), _arrays.tensor(*tensor))
            for start, end, scores, top, found, tensor in native
        ]


class Segmenter(ChainJob[list[Segment]]):
    """Stretches of speech, from a voice activity model."""

    _native_class = _native.Segmenter

    @property
    def is_speaking(self) -> bool:
        return self._native.is_speaking()

    def compute(self, samples: ArrayLike) -> list[Segment]:
        """The segments of a whole recording."""
        return self._whole(samples)

    def _answers(self, native: list[Any]) -> list[Segment]:
        return [Segment(*fields) for fields in native]


class Enhancer(ChainJob[Floats]):
    """Mono sound at the source's rate, as long as the source and in time with it."""

    _native_class = _native.Enhancer

    @property
    def delay(self) -> int | None:
        """The most samples by which it lags; `None` if it waits for the recording's end."""
        return self._native.delay()

    def compute(self, samples: ArrayLike) -> Floats:
        """The sound of a whole recording."""
        return self._whole(samples)

    def _answers(self, native: list[Any]) -> Floats:
        return np.concatenate([np.empty(0, np.float32), *native])


class Embedder(ChainJob[list[Embedding]]):
    """A vector for each window."""

    _native_class = _native.Embedder

    @property
    def size(self) -> int:
        return self._native.size()

    def compute(self, samples: ArrayLike) -> Embedding:
        """One vector for a whole recording: the mean of its windows."""
        return Embedding(*self._native.compute(self._pcm(samples)))

    def _answers(self, native: list[Any]) -> list[Embedding]:
        return [Embedding(*fields) for fields in native]
