"""The arithmetic between the frameworks' calls, as steps.

A formula such as `(x - x.mean(0)) / x.std(0)` becomes one step only at its last operation. Until then its pieces are
nodes with a `part`.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .tape import Array, Found, Node, Step, Unfollowed

SIMPLE: dict[str, list[Step]] = {
    "abs": [{"call": "abs"}],
    "square": [{"call": "square"}],
    "real": [{"call": "real"}],
    "sqrt": [{"call": "power", "exponent": 0.5}],
    "negative": [{"call": "scale", "factor": -1}],
}
LOGARITHMS = {"log": 1.0, "log1p": 1.0, "log2": 1 / math.log(2), "log10": 1 / math.log(10)}
# The parts that are also steps by themselves, where they are taken over time.
STATISTICS = ("mean", "std")


def whole(node: Node) -> Node:
    """The node as steps alone."""
    if node.part in STATISTICS and node.details["is_over_time"]:
        ddof = {"ddof": node.details["ddof"]} if node.part == "std" else {}
        added = [{"call": "offset", "value": node.details["epsilon"]}] if node.details["epsilon"] else []
        return node.then({"call": node.part, **ddof}, *added)
    if node.part:
        raise Unfollowed(f"a recipe has no step for this use of the {node.part} from {node.place}")
    return node


def unary(name: str, node: Node) -> Node:
    if name in SIMPLE:
        return whole(node).then(*SIMPLE[name])
    step: Step = {"call": "log", "offset": 1.0 if name == "log1p" else 0.0}
    if node.part == "lower bound":
        step["floor"] = node.details["floor"]
    else:
        node = whole(node)
        if node.steps and node.steps[-1]["call"] == "offset":
            step["offset"] += node.steps[-1]["value"]
            return replace(node.then(), steps=(*node.steps[:-1], step, *rescaled(LOGARITHMS[name])))
    return node.then(step, *rescaled(LOGARITHMS[name]))


def rescaled(factor: float) -> list[Step]:
    return [] if factor == 1 else [{"call": "scale", "factor": factor}]


def with_number(name: str, node: Node, number: float, is_first: bool) -> Node:
    """`is_first` says that the node is the left operand."""
    if name == "add" and node.part in ("std", "range"):
        return node.then(part=node.part, details={**node.details, "epsilon": node.details["epsilon"] + number})
    if name == "multiply" and node.part == "earlier samples":
        return node.then(part=node.part, details={"coef": node.details["coef"] * number})
    node = whole(node)
    match name, is_first:
        case "add", _:
            return node.then({"call": "offset", "value": number})
        case "subtract", True:
            return node.then({"call": "offset", "value": -number})
        case "subtract", False:
            return node.then(*rescaled(-1), {"call": "offset", "value": number})
        case "multiply", _:
            return node.then(*rescaled(number))
        case "divide", True if number != 0:
            return node.then(*rescaled(1 / number))
        case "power", True:
            return node.then({"call": "square"} if number == 2 else {"call": "power", "exponent": number})
        case "maximum", _:
            return node.then(part="lower bound", details={"floor": number})
    raise Unfollowed("a recipe has no such step")


def with_constant(name: str, found: Found, constant: Array, is_first: bool) -> Node:
    if constant.size == 1 and constant.dtype.kind == "f":
        return with_number(name, found.node, constant.item(), is_first)
    long_axes = [axis - constant.ndim for axis, size in enumerate(constant.shape) if size != 1]
    if long_axes != [found.bin_axis] or constant.dtype.kind != "f":
        raise Unfollowed("its other operand is neither a number nor one for each bin")
    values = constant.reshape(-1).astype(np.float64)
    match name, is_first:
        case ("add", _) | ("subtract", True):
            mean, std = (-values if name == "add" else values).tolist(), 1.0
            return whole(found.node).then({"call": "normalize", "mean": mean, "std": std})
        case ("multiply", _) | ("divide", True) if values.all():
            spread = (values if name == "divide" else 1 / values).tolist()
            return whole(found.node).then({"call": "normalize", "mean": 0.0, "std": spread})
    raise Unfollowed("a recipe has no such step")


def with_itself(name: str, left: Node, right: Node) -> Node:
    """Both operands come from the samples."""
    details = right.details
    match name, left.part, right.part:
        case _ if left.steps != right.steps:
            pass
        case "multiply", None, None:
            return left.then({"call": "square"})
        case "subtract", None, "mean" if details["is_over_time"]:
            return left.then(part="distance from the mean")
        case "divide", "distance from the mean", "std" if details["is_over_time"]:
            return left.then({"call": "standardize", "epsilon": details["epsilon"], "ddof": details["ddof"]})
        case "subtract", None, "min" if details["is_over_all"]:
            return left.then(part="distance from the min")
        case "subtract", "max", "min" if details["is_over_all"] and left.details["is_over_all"]:
            return left.then(part="range", details={"epsilon": 0.0})
        case "divide", "distance from the min", "range":
            return left.then({"call": "min_max", "epsilon": details["epsilon"]})
        case "subtract", "later samples", "earlier samples":
            return left.then(part="pre-emphasis", details=details)
    scope = " over all bins" if details.get("is_over_all") and right.is_framed else ""
    other = f"the {right.part}{scope}" if right.part else "other values"
    raise Unfollowed(f"a recipe has no step that joins the values with {other} of the same clip")


def statistic(name: str, found: Found, axis: Any, ddof: int) -> Node:
    axes = range(found.rank) if axis is None else np.atleast_1d(axis).tolist()
    reduced = {axis % found.rank - found.rank for axis in axes}
    if found.time_axis not in reduced:
        raise Unfollowed("a recipe takes statistics only over time")
    is_over_time, is_over_all = found.bin_axis not in reduced, found.bin_axis in (None, *reduced)
    details = {"is_over_time": is_over_time, "is_over_all": is_over_all, "ddof": ddof, "epsilon": 0.0}
    # Taking the mean away leaves the deviation as it was.
    is_centred = name == "std" and found.node.part == "distance from the mean" and is_over_time
    return (found.node if is_centred else whole(found.node)).then(part=name, details=details)


def sliced(found: Found, slices: dict[int, slice | int]) -> Node:
    """`slices` has what is taken along each axis, counted from the end."""
    node = found.node
    for axis, taken in slices.items():
        if axis not in (found.time_axis, found.bin_axis) or taken == slice(None):
            continue
        if not isinstance(taken, slice):
            taken = slice(taken, taken + 1 or None)
        if taken.step not in (None, 1):
            raise Unfollowed("a recipe has no slices with a step")
        node, ends = whole(node), (taken.start or 0, taken.stop)
        if axis == found.bin_axis:
            start, stop, _ = taken.indices(found.node.values.shape[1])
            node = node.then({"call": "keep_bins", "start": start, "stop": stop})
        elif not node.is_framed and ends in PREEMPHASIS_SLICES:
            node = node.then(part=PREEMPHASIS_SLICES[ends], details={"coef": 1.0})
        elif ends[0] == 0 and (taken.stop or 0) > 0:
            node = node.then({"call": "pad_or_trim", "length": int(taken.stop)})
        elif ends != (0, None):
            raise Unfollowed("a recipe keeps only a fixed length from the start")
    return node


# Of `np.append(y[0], y[1:] - coef * y[:-1])`.
PREEMPHASIS_SLICES = {(0, 1): "first sample", (1, None): "later samples", (0, -1): "earlier samples"}


def padded(found: Found, amounts: dict[int, Sequence[int]], mode: str) -> Node:
    """`amounts` has the zeros before and after along each axis, counted from the end."""
    if any(any(pair) for axis, pair in amounts.items() if axis != found.time_axis):
        raise Unfollowed("a recipe pads only along time")
    before, after = map(int, amounts.get(found.time_axis or 0, (0, 0)))
    step = {"call": "pad", "before": before, "after": after, "mode": mode}
    # The amount may be what this clip lacks of a fixed length. Other clips tell which it is.
    lengths = {"padded to": len(found.node.values) + after} if (before, mode) == (0, "constant") else {}
    return whole(found.node).then({**step, **lengths})


def filtered(found: Found, matrix: Array, is_first: bool, known: Callable[[Array], Step | None]) -> Node:
    weights = matrix.squeeze() if is_first else matrix.squeeze().T
    if weights.ndim != 2 or found.bin_axis != (-1 if is_first else -2):
        raise Unfollowed("a recipe multiplies only each frame's bins by a matrix")
    return whole(found.node).then(known(weights) or {"call": "filter_bank", "weights": weights.tolist()})


def joined(parts: list[Node], is_along_bins: bool) -> Node:
    if [node.part for node in parts] == ["first sample", "pre-emphasis"] and parts[0].steps == parts[1].steps:
        return parts[1].then({"call": "librosa.effects.preemphasis", "coef": parts[1].details["coef"], "zi": 0})
    if not is_along_bins:
        raise Unfollowed("a recipe joins features only along their bins")
    branches = [whole(node).steps for node in parts]
    shared = 0
    while all(len(steps) > shared and steps[shared] == branches[0][shared] for steps in branches):
        shared += 1
    step = {"call": "concatenate", "branches": [list(steps[shared:]) for steps in branches]}
    return replace(parts[0].then(), steps=(*branches[0][:shared], step))
