"""What recipes and pipeline settings have in common: they are their JSON, and never change."""

import json
import os
from typing import Any, ClassVar, TypeVar

import numpy as np

from ._arrays import FilePath

Kind = TypeVar("Kind", bound="Stored")


def to_json(value: object) -> str:
    def plain(other: object) -> object:
        if isinstance(other, Stored):
            return json.loads(other.to_json())
        if isinstance(other, np.ndarray | np.generic):
            return other.tolist()
        raise TypeError(f"JSON has no {type(other).__name__}")

    return json.dumps(value, default=plain)


class Stored:
    _native_class: ClassVar[Any]
    _native: Any

    @classmethod
    def _around(cls: type[Kind], native: Any) -> Kind:
        stored = cls.__new__(cls)
        stored._native = native
        return stored

    @classmethod
    def from_json(cls: type[Kind], text: str) -> Kind:
        """From the text of a file. An unknown name or value is an error."""
        return cls._around(cls._native_class.from_json(text))

    @classmethod
    def from_file(cls: type[Kind], path: FilePath) -> Kind:
        return cls._around(cls._native_class.from_file(os.fsdecode(path)))

    @classmethod
    def preset(cls: type[Kind], name: str) -> Kind:
        return cls._around(cls._native_class.preset(name))

    @classmethod
    def presets(cls) -> dict[str, str]:
        """The name of each preset, with a line about it."""
        return dict(cls._native_class.presets())

    def to_json(self) -> str:
        """The file that Rust, Kotlin and the command read."""
        return self._native.to_json()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_json, (self.to_json(),)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.to_json() == other.to_json()

    def __hash__(self) -> int:
        return hash(self.to_json())

    def __repr__(self) -> str:
        text = json.dumps(json.loads(self.to_json()), ensure_ascii=False)
        return f"{type(self).__name__}({text if len(text) < 2000 else text[:2000] + '…'})"
