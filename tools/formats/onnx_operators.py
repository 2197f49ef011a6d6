"""Draws ONNX nodes with random parameters, where operators are easy to get wrong, and runs them in ONNX Runtime.

`onnx_operators.py` records a few of each kind as fixtures. `onnx_operators.py BINARY [ROUNDS]` holds the command
against many more.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import command
import fixtures
import numpy as np
import onnxruntime
from onnx import helper, numpy_helper

RNG = np.random.default_rng(12)
INT32_MAX, INT64_MAX = 2**31 - 1, 2**63 - 1


def pick(*choices: Any) -> Any:
    return choices[RNG.integers(len(choices))]


def noise(*shape: int, dtype: Any = np.float32) -> np.ndarray:
    values = RNG.uniform(-1, 1, shape).round(2)
    return np.asarray(values * 100 if np.dtype(dtype).kind == "i" else values).astype(dtype)


class Graph:
    def __init__(self, opset: int) -> None:
        self.opset = opset
        self.nodes: list[Any] = []
        self.weights: list[Any] = []
        self.feeds: dict[str, np.ndarray] = {}
        self.outputs: list[str] = []

    def constant(self, value: Any, dtype: Any = None) -> str:
        self.weights.append(numpy_helper.from_array(np.asarray(value, dtype), f"w{len(self.weights)}"))
        return self.weights[-1].name

    def input(self, value: np.ndarray, default: Any = None) -> str:
        """With a default, it is an initializer too."""
        name = f"x{len(self.feeds)}" if default is None else self.constant(default, value.dtype)
        self.feeds[name] = value
        return name

    def node(self, operator: str, *inputs: str, count: int = 1, **attributes: Any) -> list[str]:
        names = [f"y{len(self.nodes)}_{index}" for index in range(count)]
        domain, _, operator = operator.rpartition(".")
        self.nodes.append(helper.make_node(operator, inputs, names, domain=domain, **attributes))
        return names

    def output(self, operator: str, *inputs: str, **attributes: Any) -> None:
        self.outputs += self.node(operator, *inputs, **attributes)

    def serialized(self) -> bytes:
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), [None] * value.ndim)
            for name, value in self.feeds.items()
        ]
        outputs = [helper.make_empty_tensor_value_info(name) for name in self.outputs]
        graph = helper.make_graph(self.nodes, "graph", inputs, outputs, self.weights)
        opsets = [helper.make_opsetid("", self.opset)]
        opsets += [helper.make_opsetid(domain, 1) for domain in {node.domain for node in self.nodes} if domain]
        return helper.make_model(graph, ir_version=10, opset_imports=opsets).SerializeToString()

    def expected(self) -> dict[str, np.ndarray]:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = 4
        results = onnxruntime.InferenceSession(self.serialized(), options).run(self.outputs, self.feeds)
        return dict(zip(self.outputs, results, strict=True))


def slices(graph: Graph) -> None:
    bounds = [-INT64_MAX - 1, -9, -5, -4, -1, 0, 2, 4, 9, INT32_MAX, INT64_MAX]
    x = graph.input(noise(pick(1, 3, 4, 5)))
    for step in (-1, -1, -2, 2):
        graph.output("Slice", x, *(graph.constant([number]) for number in (pick(*bounds), pick(*bounds), 0, step)))


def resize(graph: Graph) -> None:
    shape = (1, 1, pick(2, 3), pick(4, 7, 10, 15))
    scales = [1, 1, pick(0.6, 1, 1, 1.5), pick(0.3, 0.6, 0.7, 1 / 3, 1.05, 1.2, 5 / 3)]
    x, mode = graph.input(noise(*shape)), pick("nearest", "nearest", "linear")
    if graph.opset == 10:
        graph.output("Resize", x, graph.constant(scales, np.float32), mode=mode)
        return
    sizes = [1, 1, pick(1, 2, 4), RNG.integers(1, 20)]
    targets = pick([graph.constant(scales, np.float32)], ["", graph.constant(sizes)])
    coordinates = pick("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric")
    nearest = pick("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
    graph.output("Resize", x, "", *targets, mode=mode, coordinate_transformation_mode=coordinates, nearest_mode=nearest)


def empty_sequences(graph: Graph) -> None:
    for operator, gates in (("RNN", 1), ("GRU", 3), ("LSTM", 4)):
        direction = pick("forward", "reverse", "bidirectional")
        sides = 2 if direction == "bidirectional" else 1
        weights = [graph.constant(noise(sides, 2 * gates, depth)) for depth in (1, 2)]
        lengths = graph.input(RNG.permutation([0, int(RNG.integers(4))]).astype(np.int32))
        states = [graph.input(noise(sides, 2, 2)) for _ in range(2 if operator == "LSTM" else 1)]
        inputs = [graph.input(noise(3, 2, 1)), *weights, "", lengths, *states]
        graph.output(operator, *inputs, count=1 + len(states), hidden_size=2, direction=direction)


def einsum(graph: Graph) -> None:
    sizes = {label: pick(1, 2, 2, 3) for label in "abcde"}
    dtype, ellipsis = pick(np.float32, np.float32, np.float64, np.int32, np.int64), pick("", "", "...")
    terms = ["".join(RNG.choice(list(sizes), RNG.integers(1, 4))) for _ in range(RNG.integers(1, 5))]
    operands = []
    for term in terms:
        own = {label: pick(size, size, size, 1) for label, size in sizes.items()}
        shape = [pick(1, 2)] * bool(ellipsis) + [own[label] for label in term]
        operands.append(pick(graph.input, graph.input, graph.constant)(noise(*shape, dtype=dtype)))
    kept = "".join(label for label in RNG.permutation(sorted(set("".join(terms)))) if pick(True, False))
    output = pick("", f"->{ellipsis}{kept}", f"->{kept}{ellipsis}")
    graph.output("Einsum", *operands, equation=",".join(ellipsis + term for term in terms) + output)


def fed_initializers(graph: Graph) -> None:
    x = graph.input(noise(2, 3))
    graph.output("Clip", x, graph.input(np.array(-0.2, np.float32), -9), graph.input(abs(noise(1)).reshape(()), 9))
    graph.output("Pad", x, graph.input(np.array([0, -1, 0, 1]), [0, 1, 0, 1]), mode="edge")
    graph.output("ReduceSum", x, graph.input(np.array([1]), [0]))
    graph.output("MatMul", x, graph.input(noise(3, 2), noise(3, 2)))
    graph.output("DFT", graph.input(noise(1, 2, 4, 1)), "", graph.input(np.array(1), -2))


def doubles(graph: Graph) -> None:
    def weights(*shape: int) -> str:
        return graph.constant(noise(*shape, dtype=np.float64))

    x, matrix = graph.input(noise(2, 3, 4, dtype=np.float64)), graph.input(noise(3, 2, dtype=np.float64))
    graph.output(pick("Softmax", "LogSoftmax"), x, axis=pick(0, 1, -1))
    graph.output("Relu", *graph.node("MatMul", x, weights(*pick((4,), (4, 2), (2, 4, 2)))))
    graph.output("Gemm", matrix, weights(2, 3), weights(2), transA=1, transB=1, alpha=0.3, beta=pick(1.0, 0.7))
    graph.output("LayerNormalization", x, weights(4), weights(4))
    variance = graph.constant([0.5, 1.0, 2.0])
    graph.output("BatchNormalization", x, weights(3), weights(3), weights(3), variance)
    graph.output("MaxPool", x, kernel_shape=[pick(2, 3)], strides=[2], pads=[1, pick(0, 1)])
    graph.output("ReduceLogSumExp", x, graph.constant([1]))


# Each with its operator set, how many its fixture has, and its tolerance.
Kinds = dict[str, tuple[Callable[[Graph], None], int, int, float]]
KINDS: Kinds = {
    "slices": (slices, 17, 12, 1e-6),
    "resize_10": (resize, 10, 8, 1e-5),
    "resize_19": (resize, 19, 24, 1e-5),
    "empty_sequences": (empty_sequences, 17, 2, 1e-5),
    "einsum": (einsum, 17, 30, 1e-4),
    "fed_initializers": (fed_initializers, 20, 1, 1e-5),
    "doubles": (doubles, 20, 2, 1e-12),
}


def record_phase() -> None:
    """The phase of silence and of a constant, as PyTorch exports `atan2`. The outputs are NumPy's."""
    graph, signal = Graph(17), np.array([[0, 0, 0, 0, 1, 1, 1, 1, 3, 1, 0, 2]], np.float32)
    [spectra] = graph.node("STFT", graph.input(signal), graph.constant(4), "", graph.constant(4))
    [real], [imaginary] = (graph.node("Gather", spectra, graph.constant(part), axis=-1) for part in (0, 1))
    graph.output("Atan", *graph.node("Div", imaginary, real))
    phase = np.angle(np.fft.rfft(signal.reshape(1, 3, 4))).astype(np.float32)
    expected = {graph.outputs[0]: phase}
    # The first bin is negative. At a length of 4, ONNX Runtime's imaginary part is exactly zero, and it gives -π.
    for length, first_bin in (6, np.pi), (4, -np.pi):
        frame = np.array([[-3, 1, -2, -5, 0, -1][:length]], np.float32)
        [spectra] = graph.node("STFT", graph.input(frame), graph.constant(length), "", graph.constant(length))
        [real], [imaginary] = (graph.node("Gather", spectra, graph.constant(part), axis=-1) for part in (0, 1))
        [angle], zero = graph.node("Atan", *graph.node("Div", imaginary, real)), graph.constant(0, np.float32)
        [above], [below] = (graph.node(sign, angle, graph.constant(np.pi, np.float32)) for sign in ("Add", "Sub"))
        [turned] = graph.node("Where", *graph.node("Greater", imaginary, zero), above, below)
        graph.output("Where", *graph.node("Less", real, zero), turned, angle)
        phase = np.angle(np.fft.rfft(frame[None])).astype(np.float32)
        expected[graph.outputs[-1]] = np.where(phase == np.float32(np.pi), np.float32(first_bin), phase)
    fixtures.save("operators_phase.onnx", graph.serialized(), [(graph.feeds, expected)], 1e-5)


def record(kinds: Kinds) -> None:
    for name, (draw, opset, count, tolerance) in kinds.items():
        graph = Graph(opset)
        for _ in range(count):
            draw(graph)
        fixtures.save(f"operators_{name}.onnx", graph.serialized(), [(graph.feeds, graph.expected())], tolerance)


def sweep(kinds: Kinds, binary: Path, rounds: int, model: Path) -> int:
    failures = 0
    for name, (draw, opset, _, tolerance) in kinds.items():
        before = failures
        for _ in range(rounds):
            graph = Graph(opset)
            draw(graph)
            expected = graph.expected()
            model.write_bytes(graph.serialized())
            try:
                found = command.run(binary, model, graph.feeds, graph.outputs)
                for output, wanted in expected.items():
                    if not (error := command.distance(found[output], wanted)) <= tolerance:
                        raise command.Failed(f"{output} is off by {error:.1e}")
            except command.Failed as problem:
                failures += 1
                print(f"  {helper.printable_node(graph.nodes[0])}: {problem}")
        print(f"{name}: {failures - before} of {rounds} differ", flush=True)
    return failures


def main(kinds: Kinds) -> None:
    if not sys.argv[1:]:
        record(kinds)
        return
    with tempfile.TemporaryDirectory() as folder:
        rounds = int(sys.argv[2]) if sys.argv[2:] else 200
        sys.exit(sweep(kinds, Path(sys.argv[1]), rounds, Path(folder, "model.onnx")) > 0)


if __name__ == "__main__":
    main(KINDS)
    record_phase()
