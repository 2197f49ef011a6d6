"""Audio files as mono samples."""

import os
from collections.abc import Iterator, Sequence

from numpy.typing import ArrayLike

from . import _native
from ._arrays import FilePath, Floats, mono_floats


class Audio:
    """Mono float32 samples with their rate. `notes` says what was lost or assumed in reading them."""

    def __init__(self, samples: ArrayLike, sample_rate: int, notes: Sequence[str] = ()) -> None:
        self.samples: Floats = mono_floats(samples)
        self.sample_rate: int = sample_rate
        self.notes: list[str] = list(notes)

    @staticmethod
    def open(path: FilePath) -> "Audio":
        """Reads a file of any format that melwright knows, and mixes its channels."""
        sample_rate, notes, samples = _native.decode(os.fsdecode(path))
        return Audio(samples, sample_rate, notes)

    @staticmethod
    def from_bytes(contents: bytes) -> "Audio":
        """As `open`, from the file's contents."""
        sample_rate, notes, samples = _native.decode(bytes(memoryview(contents)))
        return Audio(samples, sample_rate, notes)

    def resampled(self, sample_rate: int) -> "Audio":
        """At another rate, by the filter that the phone uses."""
        return Audio(
            _native.resample(mono_floats(self.samples), self.sample_rate, sample_rate), sample_rate, self.notes
        )

    def to_wav_bytes(self) -> bytes:
        """A WAV file of 16-bit samples."""
        return _native.wav_bytes(mono_floats(self.samples), self.sample_rate)

    def __repr__(self) -> str:
        return f"Audio({len(self.samples)} samples at {self.sample_rate} Hz)"


class AudioReader:
    """A file that is decoded as it is read, in constant memory. Iterating gives chunks of mono float32 samples."""

    def __init__(self, path: FilePath) -> None:
        self._native = _native.AudioReader(os.fsdecode(path))

    @property
    def sample_rate(self) -> int:
        return self._native.sample_rate()

    @property
    def notes(self) -> list[str]:
        """What has been lost or assumed so far."""
        return self._native.notes()

    def __iter__(self) -> Iterator[Floats]:
        while (chunk := self._native.next_chunk()) is not None:
            yield chunk
