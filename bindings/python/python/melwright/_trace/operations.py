"""An array operation of NumPy, PyTorch or TensorFlow that was seen, and what it does to the tape."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from . import arithmetic
from .tape import Array, Found, Node, Step, Tape, Unfollowed, as_array, users_line

# Each operation's other names in the three frameworks, in lower case and without underscores.
SPELLINGS = {
    "abs": "absolute fabs complexabs",
    "negative": "neg",
    "add": "addv2 radd iadd",
    "subtract": "sub isub",
    "multiply": "mul rmul imul",
    "divide": "div truedivide truediv realdiv itruediv idiv",
    "power": "pow ipow floatpower",
    "maximum": "clampmin fmax",
    "clip": "clamp",
    "max": "amax",
    "min": "amin",
    "matmul": "dot mm batchmatmulv2",
    "concatenate": "cat concat concatv2",
    "pad": "padv2",
}
NAMES = {other: name for name, others in SPELLINGS.items() for other in others.split()}
REFLECTED = {"rsub": "subtract", "rtruediv": "divide", "rdiv": "divide", "rpow": "power", "rmatmul": "matmul"}
BINARY = ("add", "subtract", "multiply", "divide", "power", "maximum")
PAD_MODES = {"replicate": "edge", "circular": "wrap"}


def leaves(value: object) -> Iterator[object]:
    if isinstance(value, list | tuple):
        for item in value[:64]:
            yield from leaves(item)
    else:
        yield value


class Operation:
    """It looks its operands up before it runs, since it may overwrite them."""

    def __init__(self, tape: Tape, framework: str, name: str, args: Sequence[Any], options: dict[str, Any]) -> None:
        self.tape, self.framework, self.shown = tape, framework, f"{framework}'s {name}"
        bare = name.lower().replace("_", "")
        self.args, self.options = (args[::-1] if bare in REFLECTED else args), options
        self.name = REFLECTED.get(bare) or NAMES.get(bare, bare)
        operands = leaves([args, [value for key, value in options.items() if key != "out"]])
        self.found = {id(operand): found for operand in operands if (found := tape.find(operand))}

    def finish(self, result: object) -> None:
        values = as_array(result[0] if isinstance(result, tuple) and result else result)
        if values is None or not self.found:
            return
        first = next(iter(self.found.values()))
        reason = next((found.node.lost for found in self.found.values() if found.node.lost), None)
        try:
            node = None if reason else self.node(first)
            if node and node is not first.node:
                is_one_frame = node.part in ("mean", "std", "min", "max") or first.time_axis is None
                is_time_last = self.is_time_last(first, values)
                return self.tape.record(node, values, is_time_last, self.shown, is_one_frame)
        except Unfollowed as why:
            return self.tape.lose(values, f"{self.shown}{users_line()}: {why}")
        if not self.tape.find(values):
            self.tape.lose(values, reason or f"{self.shown}{users_line()}: a recipe has no such step")

    def is_time_last(self, first: Found, values: Array) -> bool:
        if first.bin_axis is None and first.time_axis is not None and values.squeeze().ndim == 2:
            # Rows of one bin were joined, and the axis that kept its length is time.
            return values.squeeze().shape[1] == len(first.node.values)
        return first.is_time_last

    def argument(self, position: int, *names: str, default: Any = None) -> Any:
        named = [self.options[name] for name in names if name in self.options]
        return named[0] if named else self.args[position] if position < len(self.args) else default

    def node(self, first: Found) -> Node | None:
        """`None` for an operation that it does not know, which may still only rearrange its operand."""
        name = self.name
        if self.options.get("alpha", 1) != 1 or self.options.get("rounding_mode") or "where" in self.options:
            return None
        if name in arithmetic.SIMPLE or name in arithmetic.LOGARITHMS:
            return arithmetic.unary(name, first.node)
        if name in BINARY:
            return self.binary(name, self.args[0], self.argument(1, "other", "exponent", "min"))
        if name in ("mean", "std", "min", "max"):
            return self.statistic(first)
        if name in ("concatenate", "hstack", "vstack", "append", "stack"):
            return self.joined(first)
        methods = {"clip": self.clipped, "matmul": self.filtered, "pad": self.padded, "getitem": self.sliced}
        return methods[name](first) if name in methods else None

    def binary(self, name: str, left: object, right: object) -> Node:
        found_left, found_right = self.found.get(id(left)), self.found.get(id(right))
        if found_left and found_right:
            return arithmetic.with_itself(name, found_left.node, found_right.node)
        found, other = (found_left, right) if found_left else (found_right, left)
        if found is None:
            raise Unfollowed("the samples are not its operand")
        if isinstance(other, int | float):
            return arithmetic.with_number(name, found.node, float(other), bool(found_left))
        return arithmetic.with_constant(name, found, self.constant(other), bool(found_left))

    def constant(self, value: object) -> Array:
        array = as_array(np.asarray(value) if isinstance(value, list | tuple) else value)
        if array is None:
            raise Unfollowed("its other operand is no array")
        return array

    def statistic(self, first: Found) -> Node:
        axis = self.argument(1, "axis", "dim")
        if self.framework == "PyTorch" and self.name == "max" and hasattr(axis, "shape"):
            return self.binary("maximum", self.args[0], axis)
        by_default = int(self.options.get("unbiased", self.framework == "PyTorch"))
        ddof = self.options.get("ddof", self.options.get("correction", by_default))
        return arithmetic.statistic(self.name, first, axis, int(ddof))

    def clipped(self, first: Found) -> Node:
        low, high = self.argument(1, "min", "a_min"), self.argument(2, "max", "a_max")
        if high is None or high == np.inf:
            return self.binary("maximum", self.args[0], low)
        if not first.node.steps and high >= 1 and (low is None or low <= -1):
            return first.node
        raise Unfollowed("a recipe has no upper bound")

    def filtered(self, first: Found) -> Node:
        if len(self.found) > 1 or self.options.get("transpose_a") or self.options.get("adj_x"):
            raise Unfollowed("a recipe multiplies only by a constant matrix")
        is_first = id(self.args[0]) in self.found
        matrix = self.constant(self.args[1 if is_first else 0])
        is_transposed = self.options.get("transpose_b") or self.options.get("adj_y")
        return arithmetic.filtered(first, matrix.T if is_transposed else matrix, is_first, self.known_matrix)

    def known_matrix(self, weights: Array) -> Step | None:
        return next((step for matrix, step in self.tape.matrices if np.array_equal(matrix, weights)), None)

    def padded(self, first: Found) -> Node:
        amounts = np.asarray(self.argument(1, "pad_width", "pad"))
        if self.framework == "PyTorch":
            amounts = amounts.reshape(-1, 2)[::-1]
        else:
            amounts = np.broadcast_to(amounts, (first.rank, 2))
        # TensorFlow's third operand is the value, where the others have the mode.
        mode = "constant" if self.framework == "TensorFlow" else self.argument(2, "mode", default="constant")
        if np.any(self.argument(2 if self.framework == "TensorFlow" else 3, "constant_values", "value")):
            raise Unfollowed("a recipe pads with no constant but 0")
        by_axis = dict(enumerate(amounts.tolist(), -len(amounts)))
        return arithmetic.padded(first, by_axis, PAD_MODES.get(mode, mode))

    def sliced(self, first: Found) -> Node | None:
        key = self.args[1] if isinstance(self.args[1], tuple) else (self.args[1],)
        entries = [entry for entry in key if entry is not None]
        if not all(entry is Ellipsis or isinstance(entry, slice | int | np.integer) for entry in entries):
            return None
        if Ellipsis in entries:
            at = entries.index(Ellipsis)
            entries[at : at + 1] = [slice(None)] * (first.rank + 1 - len(entries))
        return arithmetic.sliced(first, dict(enumerate(entries, -first.rank)))

    def joined(self, first: Found) -> Node:
        is_spread = self.name == "append" or self.framework == "TensorFlow"
        arrays = self.args[:2] if self.name == "append" else self.args[:-1] if is_spread else self.args[0]
        parts = [self.found.get(id(array)) for array in arrays]
        if not all(parts):
            raise Unfollowed("a recipe joins only features of the clip")
        usual_axis = {"hstack": min(1, first.rank - 1), "vstack": -2}.get(self.name, 0)
        axis = int(
            self.args[-1]
            if self.framework == "TensorFlow"
            else self.argument(1 + is_spread, "axis", "dim") or usual_axis
        )
        is_new_axis = self.name == "stack" or (self.name == "vstack" and first.rank == 1)
        is_along_bins = first.bin_axis is None if is_new_axis else not first.is_time(axis)
        return arithmetic.joined([part.node for part in parts if part], is_along_bins)
