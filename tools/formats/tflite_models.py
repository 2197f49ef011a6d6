"""Makes the TFLite fixtures: small models with random weights, and the outputs of LiteRT's reference kernels.

Most come from TensorFlow's converter. Those whose operators it no longer writes are put together from the schema.
Run `tflite_models.py [NAME_PART]`.
"""

import sys
import tempfile
from collections.abc import Callable, Sequence
from typing import Any

import fixtures
import flatbuffers
import numpy as np
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema
from litert import invoke, reference
from tensorflow.lite.experimental.microfrontend.python.ops.audio_microfrontend_op import audio_microfrontend
from tensorflow.python.ops import gen_audio_ops

RNG = np.random.default_rng(6)
Shape = Sequence[int]


def weights(*shape: int) -> np.ndarray:
    return (fixtures.noise(RNG, *shape) / np.sqrt(np.prod(shape[:-1]))).astype(np.float32)


def record(name: str, model: bytes, shapes: Sequence[Shape], tolerance: float = 1e-4, front_ends: int = 0) -> None:
    """One call for each shape of the only input."""
    interpreter = reference(model)
    [detail] = interpreter.get_input_details()
    scale, zero = detail["quantization"]
    inputs = [fixtures.noise(RNG, *shape) for shape in shapes]
    if scale:
        limits = np.iinfo(detail["dtype"])
        inputs = [(array / scale + zero).clip(limits.min, limits.max).astype(detail["dtype"]) for array in inputs]
    fixtures.save(f"{name}.tflite", model, [invoke(interpreter, [array]) for array in inputs], tolerance, front_ends)


def convert(function: Callable[..., Any], shape: Sequence[int | None], mode: str = "", owner: Any = None) -> bytes:
    concrete = tf.function(function, autograph=False).get_concrete_function(tf.TensorSpec(shape, name="x"))
    converter = tf.lite.TFLiteConverter.from_concrete_functions([concrete], owner or tf.Module())
    converter.exclude_conversion_metadata = True
    if mode in ("float16", "hybrid", "int8", "uint8", "int16"):
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if mode == "float16":
        converter.target_spec.supported_types = [tf.float16]
    if "int" in mode:
        converter.representative_dataset = lambda: (
            [fixtures.noise(RNG, *(size or 1 for size in shape))] for _ in range(20)
        )
        converter.inference_input_type = converter.inference_output_type = getattr(tf, mode)
    if mode == "int16":
        converter.target_spec.supported_ops = [
            tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8
        ]
    if mode == "flex":
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS]
    converter.allow_custom_ops = mode == "custom"
    return converter.convert()


def layers(name: str) -> None:
    mode, shape = name.removeprefix("layers_"), (1, 12, 8, 2)
    first, each, second, dense = weights(3, 3, 2, 18), weights(3, 3, 18, 1), weights(3, 2, 18, 12), weights(72, 20)
    biases = weights(18), weights(20)

    def network(x: tf.Tensor) -> tf.Tensor:
        x = tf.nn.relu6(tf.nn.conv2d(x, 3 * first, (2, 1), "SAME") + biases[0])
        x = tf.nn.relu(tf.nn.depthwise_conv2d(x, 3 * each, (1, 1, 1, 1), "SAME"))
        x = tf.nn.avg_pool2d(tf.nn.conv2d(x, second, 1, "SAME", dilations=(2, 1)), (2, 3), (2, 4), "SAME")
        return tf.reshape(x, (-1, 72)) @ dense + biases[1]

    tolerance = {"int8": 0, "uint8": 0, "int16": 4}.get(mode, 1e-4)
    record(name, convert(network, (None, *shape[1:]), mode), [shape, (2, *shape[1:])], tolerance)


def elementwise(name: str) -> None:
    mode, up, each = name.removeprefix("elementwise_"), weights(1, 3, 4, 4), weights(1, 3, 4, 2)

    def network(x: tf.Tensor) -> list[tf.Tensor]:
        a, b = tf.split(tf.pad(x, [[0, 0], [0, 0], [1, 1], [0, 0]]), 2, 2)
        return [
            tf.concat([tf.tanh(a), tf.sigmoid(b), a * b, a + b, a - b, tf.nn.leaky_relu(a), tf.maximum(a, b)], 3),
            tf.nn.softmax(x),
            tf.reduce_mean(x, (1, 2)),
            tf.nn.max_pool2d(x * tf.nn.relu6(x + 3) / 6, 2, 2, "VALID"),
            tf.nn.conv2d_transpose(x, up, (1, 2, 12, 4), (1, 2), "SAME"),
            tf.nn.depthwise_conv2d(x, each, (1, 1, 1, 1), "VALID"),
            tf.matmul(x, x, transpose_b=True),
            tf.image.resize(x, (3, 8)),
        ]

    record(name, convert(network, (1, 2, 6, 4), mode), [(1, 2, 6, 4)], 1 if mode == "int8" else 1e-5)


def arrays(name: str) -> None:
    def network(x: tf.Tensor) -> list[tf.Tensor]:
        best, places = tf.math.top_k(x, 3)
        blocks = tf.space_to_batch(x[..., None], [2], [[1, 1]])
        spectrum = tf.signal.rfft2d(x, (4, 8))
        return [
            *(best, places, tf.argmin(x, 1), tf.one_hot(places, 6), tf.where(x > 0.5), tf.cumsum(x, 1, True, True)),
            *(
                tf.gather(x, places, batch_dims=1),
                tf.gather_nd(x, [[1, 2], [0, 0]]),
                tf.scatter_nd([[3], [1]], x[:2], (4, 6)),
            ),
            *(
                tf.pad(x, [[1, 0], [2, 2]], "REFLECT"),
                tf.pad(x, [[1, 0], [0, 1]], constant_values=2),
                tf.tile(x[::-1, 1::2], (1, 2)),
            ),
            *(
                blocks,
                tf.batch_to_space(2 * blocks, [2], [[1, 0]]),
                tf.stack(tf.unstack(x, axis=1)[::2]),
                tf.fill(tf.shape(x), x[0, 0]),
            ),
            *(
                tf.where(x > 0, tf.sin(x), tf.nn.gelu(x)),
                tf.math.floormod(x, 0.3),
                tf.atan2(x, x[::-1]),
                tf.nn.log_softmax(x),
            ),
            *(tf.math.l2_normalize(x, -1), tf.reduce_prod(x, 0), tf.reduce_any(x > 0.9, 1), tf.range(tf.shape(x)[0])),
            *(tf.math.real(spectrum), tf.math.imag(spectrum)),
        ]

    record(name, convert(network, (None, 6)), [(2, 6), (3, 6)], 1e-5)


def from_tensorflow(
    name: str, function: Callable[..., Any], shapes: Sequence[Shape], mode: str, front_ends: int
) -> None:
    """For what LiteRT alone cannot run, the outputs are TensorFlow's."""
    model = convert(
        function,
        [size if len(shapes) == 1 or size == shapes[1][axis] else None for axis, size in enumerate(shapes[0])],
        mode,
    )
    graph = schema.ModelT.InitFromPackedBuf(model, 0).subgraphs[0]
    source, result = (graph.tensors[indices[0]].name.decode() for indices in (graph.inputs, graph.outputs))
    inputs = [fixtures.noise(RNG, *shape) for shape in shapes]
    calls = [({source: x}, {result: function(tf.constant(x)).numpy()}) for x in inputs]
    fixtures.save(f"{name}.tflite", model, calls, 1e-4, front_ends)


def log_mel(x: tf.Tensor, length: int, hop: int) -> tf.Tensor:
    mel = tf.signal.linear_to_mel_weight_matrix(6, length // 2 + 1, 16000, 100, 7000)
    return tf.math.log(tf.abs(tf.signal.stft(x, length, hop, length)) @ mel + 1e-3)


def two_front_ends(name: str) -> None:
    from_tensorflow(name, lambda x: tf.concat([log_mel(x, 100, 40), log_mel(x, 64, 32)], 1), [(1, 500)], "flex", 2)


def any_length(name: str) -> None:
    from_tensorflow(name, lambda x: log_mel(x, 64, 24), [(1, 400), (1, 333)], "", 1)


def flex_inverse(name: str) -> None:
    def network(x: tf.Tensor) -> tf.Tensor:
        spectrum = tf.signal.stft(x, 64, 32)
        return tf.signal.inverse_stft(spectrum * tf.cast(tf.math.erf(tf.abs(spectrum)), tf.complex64), 64, 32)

    from_tensorflow(name, network, [(1, 320)], "flex", 1)


def speech_commands(name: str) -> None:
    def network(x: tf.Tensor) -> tf.Tensor:
        return gen_audio_ops.mfcc(gen_audio_ops.audio_spectrogram(x, 240, 80, True), 16000, 7000, 60, 20, 8)

    from_tensorflow(name, network, [(640, 1)], "custom", 1)


def control_flow(name: str) -> None:
    matrix = weights(4, 4)

    def network(x: tf.Tensor) -> tf.Tensor:
        def step(index: tf.Tensor, state: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            row = x[index : index + 1]
            return index + 1, tf.cond(
                tf.reduce_sum(row) > 0, lambda: tf.tanh(state @ matrix + row), lambda: state - row
            )

        return tf.while_loop(
            lambda index, _: index < tf.shape(x)[0],
            step,
            (0, tf.zeros((1, 4))),
            (tf.TensorShape(()), tf.TensorShape((None, 4))),
        )[1]

    record(name, convert(network, (None, 4)), [(5, 4), (9, 4)])


def keras_recurrent(name: str) -> None:
    kinds = tf.keras.layers
    model = tf.keras.Sequential(
        [kinds.Input((6, 3), 1), kinds.GRU(4, return_sequences=True), kinds.Bidirectional(kinds.LSTM(3))]
    )
    record(name, tf.lite.TFLiteConverter.from_keras_model(model).convert(), [(1, 6, 3)])


def variables(name: str) -> None:
    owner, kernel = tf.Module(), weights(5, 3, 2)
    owner.past, owner.total = tf.Variable(weights(1, 3, 3)), tf.Variable(1.0)

    def network(x: tf.Tensor) -> tf.Tensor:
        window = tf.concat([owner.past, x], 1)
        owner.past.assign(window[:, 2:])
        tf.while_loop(lambda step: step < 3, lambda step: (owner.total.assign_add(x[0, 0, step]), [step + 1])[1], [0])
        return tf.nn.conv1d(window, kernel, 1, "VALID") + owner.total

    record(name, convert(network, (1, 2, 3), owner=owner), [(1, 2, 3)] * 4)


def hybrid_ranges(name: str) -> None:
    """Layers with bytes for weights, whose input has its largest value where no window reaches."""
    square, each, up, matrix = weights(2, 2, 16, 16), weights(8, 8, 16, 1), weights(2, 2, 16, 16), weights(3, 16, 24)
    # With one scale for all channels, the input gets no zero point.
    even = square / np.abs(square).max((0, 1, 2))

    def network(x: tf.Tensor) -> list[tf.Tensor]:
        corner = x[:, :1, :2]
        return [
            tf.nn.conv2d(x, square, 4, "VALID"),
            tf.nn.conv2d(x, even, 4, "VALID"),
            tf.nn.conv2d(x, square.reshape(2, 4, 8, 16), 4, "VALID"),
            tf.nn.depthwise_conv2d(x, each, (1, 2, 2, 1), "VALID"),
            tf.nn.conv2d_transpose(corner, up, (1, 2, 4, 16), 2, "VALID"),
            tf.matmul(x[0, :3, :2], matrix),
        ]

    model, x = convert(network, (1, 9, 8, 16), "hybrid"), fixtures.noise(RNG, 1, 9, 8, 16)
    x[0, -1, -1, -1] = 3.217
    fixtures.save(f"{name}.tflite", model, [invoke(reference(model), [x])], 1e-5)


def two_signatures(name: str) -> None:
    """`double` gives twice its `x`, and `shift` its `z` plus 10."""
    module = tf.Module()
    module.double = tf.function(lambda x: {"y": 2 * x}, input_signature=[tf.TensorSpec([2], name="x")])
    module.shift = tf.function(lambda z: {"w": z + 10}, input_signature=[tf.TensorSpec([3], name="z")])
    with tempfile.TemporaryDirectory() as folder:
        tf.saved_model.save(module, folder, signatures={"double": module.double, "shift": module.shift})
        packed = tf.lite.TFLiteConverter.from_saved_model(folder).convert()
    inputs = {"x": np.array([1, 2], np.float32)}
    fixtures.save(f"{name}.tflite", packed, [(inputs, reference(packed).get_signature_runner("double")(**inputs))], 0)


def signature_names(name: str) -> None:
    """The signature has one name for an input and an output, or takes the names that other tensors have."""

    def network(audio: tf.Tensor, state: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"score": tf.tanh(audio + state), "state": audio - state}

    concrete = tf.function(network).get_concrete_function(tf.TensorSpec((4,)), tf.TensorSpec((4,)))
    converted = tf.lite.TFLiteConverter.from_concrete_functions([concrete], tf.Module()).convert()
    model = schema.ModelT.InitFromPackedBuf(converted, 0)
    if name == "signature_takes_names":
        [signature], tensors = model.signatureDefs, model.subgraphs[0].tensors
        first, second = signature.inputs
        tensors[first.tensorIndex].name, tensors[second.tensorIndex].name = second.name, first.name
        next(tensor for tensor in tensors if tensor.name == b"add").name = b"score"
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    packed, inputs = bytes(builder.Output()), {key: fixtures.noise(RNG, 4) for key in ("audio", "state")}
    fixtures.save(f"{name}.tflite", packed, [(inputs, reference(packed).get_signature_runner()(**inputs))], 1e-5)


class Assembly:
    """A model of one operator, whose first input is fed. A hybrid one has bytes in its matrices."""

    def __init__(self, hybrid: bool, asymmetric: bool) -> None:
        self.hybrid, self.asymmetric = hybrid, asymmetric
        self.model, self.graph = schema.ModelT(), schema.SubGraphT()
        self.model.version, self.model.subgraphs, self.model.buffers = 3, [self.graph], [schema.BufferT()]
        self.graph.tensors = []

    def tensor(self, *shape: int, data: np.ndarray | None = None, state: bool = False) -> int:
        tensor = schema.TensorT()
        tensor.name, tensor.shape, tensor.isVariable = f"t{len(self.graph.tensors)}", shape, state
        if data is not None:
            tensor.buffer = len(self.model.buffers)
            self.model.buffers.append(schema.BufferT())
            self.model.buffers[-1].data = np.frombuffer(data.tobytes(), np.uint8)
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def weights(self, *shape: int, present: bool = True) -> int:
        if not present:
            return -1
        values = weights(*shape)
        if not self.hybrid or len(shape) == 1:
            return self.tensor(*shape, data=values)
        scale, quantization = np.abs(values).max() / 127, schema.QuantizationParametersT()
        quantization.scale, quantization.zeroPoint = [scale], [0]
        index = self.tensor(*shape, data=(values / scale).round().astype(np.int8))
        self.graph.tensors[index].type, self.graph.tensors[index].quantization = schema.TensorType.INT8, quantization
        return index

    def lstm(self, coupled: bool = False, peepholes: bool = False, outputs: int = 5) -> list[int]:
        """The weights of one direction, with 3 features and 5 cells."""
        gates = [
            [self.weights(*shape, present=gate > 0 or not coupled) for gate in range(4)]
            for shape in [(5, 3), (5, outputs), (5,)]
        ]
        peeps = [self.weights(5, present=peepholes and (gate > 0 or not coupled)) for gate in range(3)]
        projection = [self.weights(*shape, present=outputs != 5) for shape in [(outputs, 5), (outputs,)]]
        return [*gates[0], *gates[1], *peeps, *gates[2], *projection]

    def finish(self, operator: str, kind: str, inputs: list[int], **fields: Any) -> bytes:
        code, node = schema.OperatorCodeT(), schema.OperatorT()
        code.builtinCode = code.deprecatedBuiltinCode = getattr(schema.BuiltinOperator, operator)
        node.builtinOptionsType, node.builtinOptions = (
            getattr(schema.BuiltinOptions, kind),
            getattr(schema, f"{kind}T")(),
        )
        vars(node.builtinOptions).update(fields, asymmetricQuantizeInputs=self.asymmetric)
        node.inputs, node.outputs = inputs, [self.tensor()]
        self.model.operatorCodes, self.graph.operators = [code], [node]
        self.graph.inputs, self.graph.outputs = inputs[:1], node.outputs
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def fused(name: str) -> None:
    name, hybrid, mode = name.partition("_hybrid")
    parts, tanh = Assembly(bool(hybrid), mode == "_asymmetric"), schema.ActivationFunctionType.TANH
    shape = (2, 3) if name in ("fused_svdf", "fused_lstm_step") else (2, 4, 3)
    x = parts.tensor(*shape)

    def states(*sizes: int, batch: int = 2) -> list[int]:
        return [parts.tensor(batch, size, state=True) for size in sizes]

    sequence = ("UNIDIRECTIONAL_SEQUENCE_LSTM", "UnidirectionalSequenceLSTMOptions")
    if name == "fused_lstm":
        model = parts.finish(
            *sequence, [x, *parts.lstm(), *states(5, 5), *[-1] * 4], fusedActivationFunction=tanh, cellClip=0.3
        )
    elif name == "fused_lstm_projected":
        inputs = [
            x,
            *parts.lstm(False, not parts.hybrid, 4),
            *states(4, 5, batch=4),
            *(parts.weights(5) for _ in range(4)),
        ]
        model = parts.finish(*sequence, inputs, fusedActivationFunction=tanh, projClip=0.9, timeMajor=True)
    elif name == "fused_lstm_step":
        model = parts.finish(
            "LSTM", "LSTMOptions", [x, *parts.lstm(True, not parts.hybrid), *states(5, 5)], fusedActivationFunction=1
        )
    elif name == "fused_lstm_bidirectional":
        inputs = [x, *parts.lstm(), *parts.lstm(), *states(5, 5, 5, 5, batch=4), *[-1] * 9]
        options = {"fusedActivationFunction": tanh, "mergeOutputs": True, "timeMajor": True}
        model = parts.finish("BIDIRECTIONAL_SEQUENCE_LSTM", "BidirectionalSequenceLSTMOptions", inputs, **options)
    elif name == "fused_rnn":
        inputs = [x, parts.weights(5, 3), parts.weights(5, 5), parts.weights(5), *states(5)]
        model = parts.finish("UNIDIRECTIONAL_SEQUENCE_RNN", "SequenceRNNOptions", inputs, fusedActivationFunction=tanh)
    else:
        inputs = [x, parts.weights(6, 3), parts.weights(6, 4), parts.weights(3), *states(24)]
        model = parts.finish("SVDF", "SVDFOptions", inputs, rank=2)
    record(name + hybrid + mode, model, [shape] * (2 if parts.hybrid else 5))


def microfrontend(name: str) -> None:
    """LiteRT's wheel lacks the kernel, so these outputs are TensorFlow's."""

    def features(x: Any) -> Any:
        pcm = tf.cast(x * 30_000, tf.int16)
        floats = audio_microfrontend(pcm, num_channels=6, window_size=30, out_type=tf.float32)
        whole = audio_microfrontend(pcm, num_channels=3, window_size=30, right_context=1, out_scale=3)
        return floats + 1000 * tf.cast(whole, tf.float32)

    inputs = [fixtures.noise(np.random.default_rng(seed), 1000) for seed in (1, 2)]
    calls = [({"x": x}, {"PartitionedCall:0": features(tf.constant(x)).numpy()}) for x in inputs]
    fixtures.save(f"{name}.tflite", convert(features, [1000], "custom"), calls, 0)


if __name__ == "__main__":
    others = (
        arrays,
        two_front_ends,
        any_length,
        flex_inverse,
        speech_commands,
        control_flow,
        keras_recurrent,
        variables,
        microfrontend,
        two_signatures,
    )
    makers = {maker.__name__: maker for maker in others}
    makers |= {f"layers_{mode}": layers for mode in ("float", "float16", "hybrid", "int8", "uint8", "int16")}
    makers |= {f"elementwise_{mode}": elementwise for mode in ("float", "int8")}
    makers |= {
        f"fused_{kind}": fused for kind in ("lstm", "lstm_projected", "lstm_step", "lstm_bidirectional", "rnn", "svdf")
    }
    makers |= {"hybrid_ranges": hybrid_ranges}
    makers |= {f"signature_{kind}": signature_names for kind in ("shares_a_name", "takes_names")}
    makers |= {f"fused_{kind}_hybrid": fused for kind in ("lstm_projected", "lstm_bidirectional", "svdf")}
    makers |= {f"fused_{kind}_hybrid_asymmetric": fused for kind in ("lstm", "lstm_step", "rnn")}
    for model_name, make in makers.items():
        if any(part in model_name for part in sys.argv[1:] or [""]):
            tf.keras.utils.set_random_seed(6)
            make(model_name)
