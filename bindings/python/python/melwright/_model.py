"""Model files to tensors."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _native
from ._arrays import FilePath
from ._errors import InvalidError

Inputs = Mapping[str, ArrayLike | bytes]
# Each is an array, or bytes for a string.
Outputs = dict[str, Any]


class Quantization(NamedTuple):
    """A real value is `(stored - zero_point) * scale`."""

    scale: float
    zero_point: int


@dataclass(frozen=True)
class TensorInfo:
    """An input or an output. `data_type` is NumPy's name or `string`, and an open size is `None`."""

    name: str
    data_type: str
    shape: tuple[int | None, ...] | None
    quantization: Quantization | None


class Cancellation:
    """A switch that stops long work from any thread, with a `CancelledError`, until it is reset."""

    def __init__(self) -> None:
        self._native = _native.Cancellation()

    @property
    def is_cancelled(self) -> bool:
        return self._native.is_cancelled()

    def cancel(self) -> None:
        self._native.cancel()

    def reset(self) -> None:
        self._native.reset()


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """Which tensors to feed and fetch, which may lie anywhere in the graph, and how a model runs.

    With `keep_mapped`, the file must not be written to while the model lives.
    """

    inputs: Sequence[str] = ()
    outputs: Sequence[str] = ()
    signature: str | None = None
    fuse: bool = True
    threads: int = 1
    keep_mapped: bool = False
    memory_limit: int = 1 << 30
    loop_limit: int = 1_000_000

    def load_file(self, path: FilePath) -> "Model":
        return Model(self._to_native().load_file(os.fsdecode(path)))

    def load_bytes(self, contents: bytes) -> "Model":
        return Model(self._to_native().load_bytes(contents))

    def _to_native(self) -> Any:
        return _native.ModelOptions(self)


class Model:
    """A frozen TensorFlow graph, a TFLite model or an ONNX model. Any number of threads can run it."""

    def __init__(self, _loaded: Any) -> None:
        if not isinstance(_loaded, _native.Model):
            raise TypeError("load a model with Model.from_file(path)")
        self._native = _loaded
        self._inputs = {info.name: info for info in map(_described, _loaded.inputs())}
        self._outputs = list(map(_described, _loaded.outputs()))
        # Planning takes longer than a small model's run, so `run` keeps its sessions, each with the inputs it has set.
        self._idle: list[tuple[frozenset[str], Session]] = []

    @staticmethod
    def from_file(path: FilePath) -> "Model":
        """With its own inputs and outputs. `ModelOptions` chooses others."""
        return ModelOptions().load_file(path)

    @staticmethod
    def from_bytes(contents: bytes) -> "Model":
        return ModelOptions().load_bytes(contents)

    @property
    def inputs(self) -> list[TensorInfo]:
        return list(self._inputs.values())

    @property
    def outputs(self) -> list[TensorInfo]:
        return list(self._outputs)

    @property
    def labels(self) -> list[str] | None:
        return self._native.labels()

    @property
    def sample_rate(self) -> int | None:
        return self._native.sample_rate()

    def run(self, inputs: Inputs) -> Outputs:
        """The outputs by name. No call sees the state or the inputs of another; a `session` keeps them."""
        try:
            names, session = self._idle.pop()
        except IndexError:
            names, session = frozenset(), self.session()
        if not names <= inputs.keys():
            session = self.session()
        session.reset()
        outputs = session.run(inputs)
        self._idle.append((frozenset(inputs), session))
        return outputs

    def session(self) -> "Session":
        return Session(self)

    def __repr__(self) -> str:
        return f"Model(inputs={self.inputs}, outputs={self.outputs})"


class Session:
    """One caller's state. Inputs keep their values from run to run, and so do the model's variables."""

    def __init__(self, model: Model) -> None:
        # Not the model itself, which holds its idle sessions: a cycle would keep the weights until the next collection.
        self._inputs, self._outputs = model._inputs, model._outputs
        self._native = model._native.session()

    def run(self, inputs: Inputs) -> Outputs:
        """Sets these inputs, and gives the outputs by name."""
        for name, value in inputs.items():
            if isinstance(value, bytes | bytearray):
                self._native.set_input(name, (), value)
            else:
                array = _converted(value, self._inputs.get(name))
                self._native.set_input(name, array.shape, array.reshape(-1))
        tensors = self._native.run()
        return {info.name: _arrays.tensor(*parts) for info, parts in zip(self._outputs, tensors, strict=True)}

    def reset(self) -> None:
        """Returns the model's variables to what they were at load."""
        self._native.reset()

    def set_cancellation(self, cancellation: Cancellation) -> None:
        self._native.set_cancellation(cancellation._native)


def _described(fields: tuple[Any, ...]) -> TensorInfo:
    name, data_type, shape, quantization = fields
    return TensorInfo(
        name, data_type, None if shape is None else tuple(shape), quantization and Quantization(*quantization)
    )


def _converted(value: ArrayLike, info: TensorInfo | None) -> NDArray[Any]:
    """In the input's type, where that means the same numbers. An array of integers may be PCM, and stays one."""
    array = np.asarray(value)
    if info is None or info.data_type == "string":
        return _arrays.contiguous(array, np.float32 if array.dtype == np.float64 else array.dtype)
    wanted, given = np.dtype(info.data_type), array.dtype.kind
    is_typed_out = isinstance(value, int | list | tuple)
    if given in "iu" and wanted.kind in "iu":
        fits = np.array_equal(array, array.astype(wanted))
    else:
        fits = given == wanted.kind or (is_typed_out and given == "i" and wanted.kind == "f")
    if not fits:
        advice = "; divide int16 samples by 32768" if (array.dtype, wanted.kind) == (np.int16, "f") else ""
        raise InvalidError(f"the input `{info.name}` takes {wanted}, not these {array.dtype}{advice}")
    return _arrays.contiguous(array, wanted)
