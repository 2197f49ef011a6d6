"""What the jobs give. Times are seconds from the source's first sample."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Floats
from ._errors import InvalidError


@dataclass(frozen=True)
class Score:
    index: int
    label: str
    score: float


@dataclass(frozen=True, eq=False)
class Prediction:
    """One window's scores. `top` has the best classes first, and `tensor` the output as the model gave it."""

    start: float
    end: float
    scores: Floats = field(repr=False)
    top: list[Score]
    detection: Score | None
    tensor: Any = field(repr=False)


@dataclass(frozen=True)
class Event:
    """A stretch in which a class stayed above its threshold, with its best score."""

    index: int
    label: str
    start: float
    end: float
    score: float


@dataclass(frozen=True, eq=False)
class Segment:
    """A stretch of speech, with its mono samples at the source's rate."""

    start: float
    end: float
    samples: Floats = field(repr=False)


@dataclass(frozen=True, eq=False)
class Embedding:
    start: float
    end: float
    values: Floats = field(repr=False)

    def similarity(self, other: "Embedding | ArrayLike") -> float:
        """The cosine of the angle between the two."""
        own = self.values.astype(np.float64)
        theirs = np.asarray(other.values if isinstance(other, Embedding) else other, np.float64)
        if own.shape != theirs.shape:
            raise InvalidError(f"the vectors have the shapes {own.shape} and {theirs.shape}")
        lengths = np.linalg.norm(own) * np.linalg.norm(theirs)
        if not 0 < lengths < np.inf:
            raise InvalidError("a vector that is all zeros, or not finite, has no similarity")
        return float(np.clip(own @ theirs / lengths, -1, 1))


@dataclass(frozen=True)
class Word:
    start: float
    end: float
    text: str


@dataclass(frozen=True)
class TimedText:
    """A line of a transcript. A CTC model gives its `words`, and Whisper its `language`."""

    start: float
    end: float
    text: str
    words: list[Word] = field(repr=False)
    language: str | None
    tokens: list[int] = field(repr=False)
