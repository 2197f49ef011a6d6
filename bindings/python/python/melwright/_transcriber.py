"""Speech to text."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from . import _native
from ._answers import TimedText, Word
from ._arrays import FilePath
from ._errors import InvalidError
from ._jobs import Job, Segmenter
from ._model import ModelOptions


class SpeechModel:
    """Whisper or a CTC model such as wav2vec2, from a folder as Optimum exports it to ONNX."""

    def __init__(self, _loaded: Any) -> None:
        if not isinstance(_loaded, _native.SpeechModel):
            raise TypeError("load a speech model with SpeechModel.from_folder(path)")
        self._native = _loaded

    @staticmethod
    def from_folder(path: FilePath, variant: str | None = None, options: ModelOptions | None = None) -> "SpeechModel":
        """The `variant` `q4` is the models whose names end in `_q4.onnx`."""
        return SpeechModel(_native.SpeechModel(os.fsdecode(path), variant, (options or ModelOptions())._to_native()))

    @property
    def sample_rate(self) -> int:
        return self._native.sample_rate()

    @property
    def languages(self) -> list[str]:
        return self._native.languages()


@dataclass(frozen=True, kw_only=True)
class TranscriberSettings:
    """All but the last are Whisper's. With `join_utterances`, a segmenter's utterances share Whisper's windows."""

    language: str | None = None
    translate: bool = False
    timestamps: bool = True
    suppress_tokens: Sequence[int] = ()
    join_utterances: bool = False


class Transcriber(Job[list[TimedText]]):
    """Timed text, live or from a recording of any length."""

    def __init__(
        self,
        model: SpeechModel,
        settings: TranscriberSettings,
        source_rate: int,
        *,
        channels: int = 1,
        only: int | None = None,
        segmenter: Segmenter | None = None,
    ) -> None:
        """With a `segmenter` for mono at the same rate, it reads only speech, and each utterance as soon as it ends."""
        if not isinstance(model, SpeechModel) or not isinstance(settings, TranscriberSettings):
            raise TypeError("pass a SpeechModel and TranscriberSettings")
        if segmenter and (segmenter.source_rate, segmenter._channels) != (source_rate, 1):
            raise InvalidError(f"the segmenter must take one channel at the source's {source_rate} Hz")
        super().__init__(source_rate, channels)
        detector = segmenter and (segmenter._model._native, segmenter._given_settings._native)
        self._native = _native.Transcriber(model._native, settings, (source_rate, channels, only), detector)

    def compute(self, samples: ArrayLike, on_progress: Callable[[float], object] | None = None) -> list[TimedText]:
        """The lines of a whole recording. `on_progress` is told the seconds that are done."""
        lines = []
        self._native.take_progress()
        for step in self._steps(samples):
            lines += self._answers(step)
            if on_progress and (seconds := self._native.take_progress()):
                on_progress(seconds)
        return lines

    def _answers(self, native: list[Any]) -> list[TimedText]:
        return [
            TimedText(start, end, text, [Word(*word) for word in words], language, tokens)
            for start, end, text, words, language, tokens in native
        ]
