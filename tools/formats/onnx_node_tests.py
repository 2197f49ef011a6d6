"""Runs the ONNX project's node tests: `onnx_node_tests.py BINARY [NAME_PART]`.

Each case must pass, or be refused at load by name. It runs twice: as it is, and with every input but the first turned
into weights, as in a real model. Half precision goes in and out as float32.
"""

import collections
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import command
import numpy as np
import onnx
from onnx.backend.test.case.node import collect_testcases


def as_array(value: Any) -> np.ndarray:
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)


def widened(value: Any) -> np.ndarray:
    array = as_array(value)
    return array.astype(np.float32) if array.dtype.name in ("float16", "bfloat16") else array


def check(binary: Path, path: Path, case: Any, fed: int) -> None:
    """Raises unless the model gives the case's outputs from its first `fed` inputs."""
    for inputs, outputs in case.data_sets:
        feeds = {info.name: widened(value) for info, value in zip(case.model.graph.input[:fed], inputs, strict=False)}
        found = command.run(binary, path, feeds, [info.name for info in case.model.graph.output])
        types = {as_array(value).dtype.name for value in [*inputs, *outputs]}
        coarse = 2e-2 if "bfloat16" in types else 3e-3 if "float16" in types else 0
        for ours, theirs in zip(found.values(), map(widened, outputs), strict=True):
            assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), f"{ours.dtype} {ours.shape}"
            if theirs.dtype.kind != "f":
                np.testing.assert_array_equal(ours, theirs)
                continue
            # Where large terms cancel, as in a Fourier transform, single precision leaves a share of the largest.
            largest = float(np.abs(theirs[np.isfinite(theirs)]).max(initial=0))
            np.testing.assert_allclose(ours, theirs, max(case.rtol, coarse), case.atol + max(1e-6, coarse) * largest)


def outcome(binary: Path, path: Path, case: Any) -> tuple[str, str]:
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    onnx.save(model, path)
    try:
        if refused := command.inspect(binary, path)["unsupported"]:
            return "refused", f"{refused[0]['operator']}: {refused[0]['reasons'][0]}"
        check(binary, path, case, len(model.graph.input))
        if len(case.data_sets) == 1 and len(model.graph.input) > 1:
            for info, value in zip(model.graph.input[1:], case.data_sets[0][0][1:], strict=True):
                model.graph.initializer.append(onnx.numpy_helper.from_array(as_array(value), info.name))
            onnx.save(model, path)
            check(binary, path, case, 1)
    except command.Failed as error:
        return "failed", str(error)
    except AssertionError as error:
        is_random = any(node.op_type.startswith("Random") for node in model.graph.node)
        return "random" if is_random else "wrong", " ".join(str(error).split())
    return "passed", ""


def main() -> int:
    binary, part = Path(sys.argv[1]), "".join(sys.argv[2:])
    with warnings.catch_warnings(action="ignore"):
        cases = [case for case in collect_testcases() if part in case.name]
    counts, reasons = collections.Counter[str](), collections.Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        for case in cases:
            kind, detail = outcome(binary, Path(folder, "model.onnx"), case)
            counts[kind] += 1
            if kind == "refused":
                reasons[detail] += 1
            elif kind != "passed":
                print(f"{kind.upper()} {case.name}: {detail[:300]}")
    for reason, count in sorted(reasons.items()):
        print(f"refused {count:3} × {reason}")
    print(
        f"onnx {onnx.__version__}, {len(cases)} cases:",
        *(f"{counts[kind]} {kind}" for kind in ("passed", "refused", "random", "failed", "wrong")),
    )
    return int(counts["failed"] + counts["wrong"] > 0)


if __name__ == "__main__":
    sys.exit(main())
