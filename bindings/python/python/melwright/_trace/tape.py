"""The arrays that came from the samples, each with the steps that give it."""

import inspect
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import TraceError

Step = dict[str, Any]
Array = NDArray[Any]
# Their frames are not the user's code.
LIBRARIES = {"melwright", "numpy", "scipy", "torch", "torchaudio", "tensorflow", "librosa", "contextlib"}
# Each result is kept, and each operand is looked for among them all.
MOST_OPERATIONS = 500


class Unfollowed(Exception):
    """An operation has no step. It matters only if its result reaches the features."""


@dataclass(frozen=True, eq=False)
class Node:
    """`values` is `[frames, bins]`, with one bin for samples. `place` says which operation made it, and where."""

    values: Array
    place: str
    steps: tuple[Step, ...] = ()
    is_framed: bool = False
    parent: "Node | None" = None
    # It is part of a formula over what `steps` give, such as their mean, and no step gives it yet.
    part: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    # Why nothing gives it.
    lost: str | None = None

    def then(self, *steps: Step, **changes: Any) -> "Node":
        """Its values and place are filled in when it is recorded."""
        return replace(self, steps=(*self.steps, *steps), parent=self, **{"part": None, "details": {}, **changes})


@dataclass(frozen=True)
class Found:
    """A node, as it lies in one of the user's arrays. Axes count from the end, and one of size 1 is `None`."""

    node: Node
    rank: int
    time_axis: int | None
    bin_axis: int | None

    def is_time(self, axis: int) -> bool:
        return self.time_axis is not None and axis % self.rank - self.rank == self.time_axis

    @property
    def is_time_last(self) -> bool:
        return self.time_axis is not None and self.bin_axis is not None and self.time_axis > self.bin_axis


def as_array(value: object) -> Array | None:
    """The numbers of an array or a tensor of any framework, in single precision."""
    if hasattr(value, "detach"):
        value = value.detach().cpu().resolve_conj()
    if not hasattr(value, "__array__") or isinstance(value, type):
        return None
    array = np.asarray(value)
    if array.dtype.kind not in "biufc":
        return None
    with np.errstate(over="ignore"):
        return array.astype(np.complex64 if array.dtype.kind == "c" else np.float32)


def users_line() -> str:
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in LIBRARIES:
        frame = frame.f_back
        if frame and frame.f_globals.get("__name__") == __package__ + ".checking":
            return ""
    return f" at {Path(frame.f_code.co_filename).name}:{frame.f_lineno}" if frame else ""


class Tape:
    def __init__(self, samples: Array) -> None:
        self.nodes = [Node(samples.reshape(-1, 1).copy(), "the samples")]
        # Matrices that a call has made, each with the step that multiplies by it.
        self.matrices: list[tuple[Array, Step]] = []
        # A call that is one step runs unwatched.
        self.is_paused = False

    def find(self, value: object) -> Found | None:
        """The latest node with these contents: a clamp that changed nothing here still belongs to the recipe."""
        array = as_array(value)
        if array is None:
            return None
        long_axes: list[int | None] = [axis - array.ndim for axis, size in enumerate(array.shape) if size != 1]
        squeezed = array.squeeze()
        for node in reversed(self.nodes):
            if node.values.size != array.size:
                continue
            own = node.values.squeeze()
            for is_transposed, candidate in enumerate((own, own.T)):
                if candidate.shape == squeezed.shape and np.array_equal(candidate, squeezed, equal_nan=True):
                    axes = iter(long_axes[::-1] if is_transposed else long_axes)
                    time_axis, bin_axis = (next(axes) if size != 1 else None for size in node.values.shape[:2])
                    return Found(node, array.ndim, time_axis, bin_axis)
        return None

    def record(self, node: Node, result: Array, is_time_last: bool, name: str, is_one_frame: bool = False) -> None:
        values = result.squeeze()
        if values.ndim > 2:
            raise Unfollowed(f"its result has the shape {result.shape}, which is not frames of bins")
        if values.ndim < 2:
            values = values.reshape((1, -1) if is_one_frame else (-1, 1))
        elif is_time_last:
            values = values.T
        self._keep(replace(node, values=values, place=name + users_line()))

    def lose(self, result: Array, reason: str) -> None:
        values = result.squeeze()
        self._keep(Node(values.reshape(*values.shape, *[1] * (2 - values.ndim)), "", lost=reason))

    def _keep(self, node: Node) -> None:
        if len(self.nodes) > MOST_OPERATIONS:
            raise TraceError(f"the function is past the limit of {MOST_OPERATIONS} array operations{users_line()}")
        self.nodes.append(node)

    def unseen(self) -> str:
        """Why an array that is not on the tape cannot be followed."""
        last = self.nodes[-1]
        return last.lost or f"what comes after {last.place}: it changes the values in a way that is not watched"


def loaded(module: str) -> Any:
    """A framework, if the user's code has imported it."""
    return sys.modules.get(module)
