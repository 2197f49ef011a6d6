"""Puts a few uses of each TensorFlow operator into one graph, and records their outputs.

`freeze_operators.py [FOLDER [ROUNDS]]`: more rounds add more layers of random sizes.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from cases import FIXTURES, Suite, session_of, v1
from tensorflow.lite.experimental.microfrontend.python.ops.audio_microfrontend_op import audio_microfrontend

RNG = np.random.default_rng(2)
NOISE = RNG.standard_normal(20_000).astype(np.float32)
raw = tf.raw_ops
# A function, and the values of its inputs, which are fed so that they cannot be folded.
Case = tuple[Callable[..., Any], *tuple[Any, ...]]


def floats(*shape: int) -> Any:
    start = RNG.integers(40)
    return NOISE[start : start + int(np.prod(shape))].reshape(shape)


def ints(*values: Any) -> Any:
    return np.array(values, np.int32)


def complexes(*shape: int) -> Any:
    return floats(*shape, 2).view(np.complex64)[..., 0]


def call(name: str, *keys: str, **attributes: Any) -> Callable[..., Any]:
    return lambda *inputs: getattr(raw, name)(**dict(zip(keys, inputs, strict=True)), **attributes)


def elementwise() -> Iterator[Case]:
    wide = np.array([-30, -4.5, -1.5, -0.5, -0.29, -1e-3, 0, 1e-4, 0.31, 0.5, 2.5, 7, 30], np.float32)
    anywhere = "Abs Neg Square Exp Expm1 Floor Ceil Round Rint Sign Sigmoid Tanh Erf Erfc Sin Cos Tan Atan Sinh Cosh"
    for name in [*anywhere.split(), "Asinh", "BesselI0e"]:
        yield call(name, "x"), wide
    for name in ["Sqrt", "Rsqrt", "Reciprocal", "Inv", "Log", "Log1p", "Asin", "Acos", "Atanh"]:
        yield call(name, "x"), np.abs(wide[:5]) / 31
    yield call("Acosh", "x"), np.abs(wide) + 1
    for name in ["Softplus", "Softsign", "Relu", "Relu6", "LeakyRelu", "Elu", "Selu"]:
        yield call(name, "features"), wide
    odd = np.array([np.nan, np.inf, -np.inf, 1], np.float32)
    yield lambda x: [tf.math.is_nan(x), tf.math.is_inf(x), tf.math.is_finite(x), tf.nn.relu(x), tf.maximum(x, 0)], odd
    for name in ["Real", "Imag", "Angle", "Conj"]:
        yield call(name, "input"), complexes(5)
    yield lambda z, w: [tf.abs(z), tf.exp(z), z * w, z / w, z - w, tf.reduce_sum(z, 0)], complexes(2, 3), complexes(3)
    yield tf.complex, floats(2, 1), floats(3)
    yield lambda x: [tf.cast(x, to) for to in (tf.int32, tf.bool, tf.float64, tf.complex64, tf.int8, tf.int64)], wide
    yield lambda x: [tf.cast(x, tf.uint8), tf.cast(x, tf.float32), -x, abs(x)], ints(-300, 5, 70_000)
    yield lambda x: [tf.math.log(x) * x, tf.reduce_mean(x)], np.array([0.1, 3.0])
    for name in ["Add", "AddV2", "Sub", "Mul", "Div", "RealDiv", "Maximum", "Minimum", "SquaredDifference"]:
        yield call(name, "x", "y"), floats(2, 1, 11), floats(3, 1)
    for name in ["FloorDiv", "FloorMod", "Mod", "TruncateMod", "Div", "Less", "LessEqual", "Greater", "GreaterEqual"]:
        yield call(name, "x", "y"), ints(-7, 7, 6, -2), ints([2], [-2])
        yield call(name, "x", "y"), floats(5), floats()
    for name in ["Equal", "NotEqual", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Pow"]:
        yield call(name, "x", "y"), ints(-7, 3, 6), ints(3)
    yield lambda a, b: [a & b, a | b, ~a, tf.reduce_any(a), tf.reduce_all(b, 0)], floats(2, 3) > 0, floats(2, 3) > 0
    yield lambda x, y: [tf.math.divide_no_nan(x, y), tf.math.multiply_no_nan(x, y), tf.atan2(x, y)], wide[::-1], wide
    yield (
        lambda x, y: [
            abs(x) ** y,
            x**2,
            tf.add_n([x, y, x]),
            raw.ClipByValue(t=x, clip_value_min=-0.5, clip_value_max=0.2),
        ],
        floats(9),
        floats(9),
    )
    for name in ["Xlogy", "Xlog1py", "Xdivy", "TruncateDiv"]:
        yield call(name, "x", "y"), wide[4:11] * 9, np.array([0.5, 2, -1, 3, 1, 0.2, 4], np.float32)
    yield lambda z, x: [raw.ConjugateTranspose(x=z, perm=[1, 0]), tf.nn.l2_loss(x)], complexes(2, 3), wide
    yield call("Select", "condition", "x", "y"), floats(3) > 0, floats(3, 3), floats(3, 3)
    yield tf.where, floats(3) > 0, floats(3, 1), floats()
    yield partial(tf.quantization.fake_quant_with_min_max_args, min=-1.1, max=2, narrow_range=True), wide
    yield partial(tf.quantization.fake_quant_with_min_max_vars, num_bits=4), wide, np.float32(0.3), np.float32(3)
    for mode in ("MIN_FIRST", "MIN_COMBINED"):
        levels = partial(tf.constant, np.array([0, 7, 255], np.uint8).view(tf.quint8.as_numpy_dtype))
        yield (
            lambda low, mode=mode, levels=levels: tf.quantization.dequantize(levels(), low, 2.0, mode),
            np.float32(-0.77),
        )


def reductions() -> Iterator[Case]:
    for name in ["Sum", "Mean", "Prod", "Max", "Min", "EuclideanNorm"]:
        for axes in ([0], [-1], [0, 2]):
            yield call(name, "input", axis=axes, keep_dims=axes == [0]), floats(2, 2, 19)
        yield call(name, "input", axis=[1]), ints([1, -5, 9], [2, 2, 3])
    yield lambda x: [tf.argmax(x, 1), tf.argmin(x, 0, tf.int32), *tf.math.top_k(x, 2)], floats(3, 4).round()
    yield lambda x: [tf.cumsum(x, 1, exclusive=True), tf.math.cumprod(x, reverse=True)], floats(3, 4)
    yield lambda x: [tf.nn.softmax(x * 30), tf.nn.log_softmax(x), tf.nn.softmax(x, 0)], floats(2, 21)
    yield (
        lambda n: [
            tf.range(n, -3, -2),
            tf.range(0.5, tf.cast(n, tf.float32), 0.7),
            raw.LinSpace(start=1.0, stop=2.0, num=n),
        ],
        np.int32(5),
    )
    yield lambda keep, x: x * tf.floor(keep + tf.random.uniform(tf.shape(x))), np.float32(1), floats(9)
    yield lambda x: abs(tf.math.reduce_std(x + tf.random.normal([40_000])) - 1) < 0.05, floats()


def movement() -> Iterator[Case]:
    x = floats(2, 3, 4)
    yield (
        lambda x: [*tf.shape_n([x, x[0]]), raw.Size(input=x), raw.Rank(input=x), raw.ZerosLike(x=x), raw.OnesLike(x=x)],
        x,
    )
    yield lambda x: [x[1, ::-2, None], x[..., -1], x[:, 5:], x[None, ..., 3:0:-2, None], x[-1:, 1, 1:-1]], x
    yield lambda x, n: [x[:, n], tf.slice(x, [0, n, 1], [-1, 1, 2]), tf.reshape(x, [n + 1, -1])], x, np.int32(2)
    yield lambda x: [tf.transpose(x, [2, 0, 1]), tf.reverse(x, [0, -1]), tf.roll(x, [1, -5], [1, 2])], x
    yield call("Reverse", "tensor", dims=[True, False, True]), x
    yield (
        lambda x, n: [tf.reverse_sequence(x, n, 2, 0), tf.reverse_sequence(x, n[:1] * [0, 1, 1] // 2, 0, 1)],
        x,
        ints(3, 0),
    )
    yield (
        lambda x: [tf.tile(x, [2, 1, 2]), tf.broadcast_to(x, [2, 1, 3, 2]), tf.squeeze(x), tf.fill([2], x[0, 0, 0])],
        floats(1, 3, 1),
    )
    yield (
        lambda x: [tf.concat([x, x[:, :1]], 1), raw.Concat(concat_dim=0, values=[x, x]), tf.stack([x, -x], -1)],
        x[:, :, :2],
    )
    yield lambda x: [*tf.split(x, 2, -1), *tf.split(x, [1, -1], 1), *tf.unstack(x, 2)], x
    for mode in ("CONSTANT", "REFLECT", "SYMMETRIC"):
        yield partial(tf.pad, paddings=[[1, 2], [3, 0]], mode=mode, constant_values=7), x[0]
    yield (
        lambda x: tf.batch_to_space(tf.space_to_batch(x, [2, 3], [[1, 0], [0, 2]]) * 2, [3, 2], [[0, 1], [1, 0]]),
        floats(2, 3, 4, 2),
    )
    yield (
        lambda x: raw.BatchToSpace(
            input=raw.SpaceToBatch(input=x, paddings=[[1, 0], [0, 0]], block_size=2),
            crops=[[0, 1], [1, 1]],
            block_size=2,
        ),
        floats(1, 3, 4, 1),
    )
    yield lambda x: [tf.nn.space_to_depth(x, 2), tf.nn.depth_to_space(x, 2)], floats(1, 2, 4, 4)
    yield (
        lambda x, i: [
            tf.gather(x, i, axis=2),
            tf.gather(x, i, axis=1, batch_dims=1),
            tf.gather_nd(x, i),
            tf.gather(x, [[2, 1], [1, 0]], axis=1),
        ],
        x,
        ints([1, 2], [0, 0]),
    )
    yield (
        lambda x, i: [
            tf.scatter_nd(i, x, [3, 4]),
            tf.tensor_scatter_nd_add(x, i, x),
            tf.tensor_scatter_nd_update(x, i[1:], x[:2]),
        ],
        x[0],
        ints([1], [1], [0]),
    )
    yield partial(tf.math.unsorted_segment_sum, num_segments=3), x, ints([0, 2, -1], [2, 2, 0])
    yield (
        lambda i: [
            tf.one_hot(i, 3, 5, -1, axis=0),
            raw.SparseToDense(sparse_indices=i[1:], output_shape=[5], sparse_values=2.0, default_value=1.0),
        ],
        ints(-1, 0, 2),
    )
    yield lambda x: [tf.linalg.band_part(x, 1, 0), tf.where(x > 0), tf.boolean_mask(x, x[:, 0, 0] > -9)], x
    yield lambda i: [tf.math.invert_permutation(i), *raw.ListDiff(x=i, y=[1, 5])], ints(2, 0, 1)
    yield (
        lambda x: [x + tf.constant(1.5, shape=[4]), x + tf.cast(tf.constant([0.5, 2, 3, 3], tf.float16), tf.float32)],
        x[0],
    )
    yield (
        lambda x: [
            *tf.identity_n([x, -x]),
            tf.stop_gradient(x),
            tf.debugging.check_numerics(x, ""),
            tf.ensure_shape(x, [4]),
        ],
        x[0, 0],
    )


def layer_of_random_size() -> Iterator[Case]:
    def pick(*choices: Any) -> Any:
        return choices[RNG.integers(len(choices))]

    rows, depth, columns = pick(1, 2, 3, 5, 7, 13, 98), pick(1, 3, 8, 19), pick(1, 3, 5, 8, 17, 33, 70)
    columns, flipped = min(columns, 700 // rows), pick(False, True)
    matrix, bias = floats(*((columns, depth) if flipped else (depth, columns))), floats(columns)
    yield lambda x: tf.nn.relu(tf.matmul(x, matrix, transpose_b=flipped) * bias + bias), floats(rows, depth)
    size, channels, outputs = (pick(1, 2, 3), pick(1, 3, 4)), pick(1, 2, 4, 9), pick(1, 2, 6, 18)
    strides, dilations = pick(([1, 1], [1, 1]), ([2, 2], [1, 1]), ([1, 1], [1, 2]))
    padding, x = pick("SAME", "VALID"), floats(pick(1, 2), 3, 7, channels)
    options = {"strides": [1, *strides, 1], "padding": padding}
    kernel, shift = (
        floats(*size, channels // pick(1, 1, 2 - channels % 2), outputs * 2)[..., : outputs + outputs % 2],
        floats(1),
    )
    yield lambda x: tf.nn.relu6(tf.nn.conv2d(x, kernel, dilations=dilations, **options) - shift), x
    each = floats(*size, channels, pick(1, 1, 2))
    yield call("DepthwiseConv2dNative", "input", filter=each, **options), x
    yield lambda x: [pool(x, [1, *size, 1], **options) for pool in (tf.nn.max_pool2d, tf.nn.avg_pool2d)], x
    spread = floats(*size, min(outputs, 3), channels)
    sides = [
        n * s - pick(0, s - 1) if padding == "SAME" else (n - 1) * s + k + pick(0, s - 1)
        for n, s, k in zip((2, 3), strides, size, strict=True)
    ]
    yield (
        lambda x: tf.nn.conv2d_transpose(x, spread, [tf.shape(x)[0], *sides, min(outputs, 3)], **options),
        x[:, :2, :3],
    )


def layers() -> Iterator[Case]:
    x, vectors = floats(1, 4, 5, 3), [floats(3) ** 2 for _ in range(4)]
    yield partial(tf.matmul, adjoint_a=True), floats(2, 1, 4, 3), floats(3, 4, 2)
    yield partial(tf.matmul, transpose_b=True), floats(0, 4), floats(3, 4)
    yield tf.matmul, floats(2, 0), floats(0, 3)
    for equation in ("abc,cd->adb", "...c,cd->...d", "abc,ce->e", "abc,cd"):
        yield partial(tf.einsum, equation), floats(2, 3, 4), floats(4, 2)
    yield lambda x: [tf.einsum("aab->ba", x), tf.einsum("abc,adc->abd", x, x)], floats(2, 2, 3)
    yield partial(tf.nn.conv2d, strides=[1, 2], padding=[[0, 0], [2, 0], [1, 3], [0, 0]]), x, floats(3, 2, 3, 2)
    yield (
        call(
            "FusedPadConv2D",
            "input",
            paddings=[[0, 0], [1, 1], [0, 2], [0, 0]],
            filter=floats(2, 2, 3, 1),
            mode="REFLECT",
            strides=[1] * 4,
            padding="VALID",
        ),
        x,
    )
    volume = partial(tf.nn.conv3d, strides=[1, 1, 2, 1, 1], padding="SAME")
    yield (
        lambda x, w: [volume(x, w), tf.nn.max_pool3d(x, 2, 2, "SAME"), tf.nn.avg_pool3d(x, 2, 1, "VALID")],
        floats(1, 2, 3, 3, 2),
        floats(2, 2, 2, 2, 2),
    )
    yield (
        partial(tf.nn.conv3d_transpose, output_shape=[1, 2, 4, 3, 1], strides=2, padding="SAME"),
        floats(1, 1, 2, 2, 2),
        floats(2, 3, 2, 1, 2),
    )
    yield call("MaxPoolV2", "input", ksize=[1, 2, 2, 1], strides=[1, 2, 1, 1], padding="SAME"), x
    yield (
        partial(tf.image.extract_patches, sizes=[1, 2, 2, 1], strides=[1, 3, 2, 1], rates=[1, 1, 2, 1], padding="SAME"),
        x,
    )
    wide = floats(3, 3, 17, 18) / 12
    for padding in ("SAME", "VALID"):
        # Large enough for Winograd's algorithm, with odd sides and channels.
        yield (
            lambda x, padding=padding: tf.nn.relu(tf.nn.conv2d(x, wide, 1, padding) + 1)[..., ::8],
            floats(2, 13, 12, 17),
        )
    yield partial(tf.nn.bias_add, bias=floats(4), data_format="NCHW"), x
    yield lambda x: v1.nn.fused_batch_norm(x, *vectors, is_training=False)[0], x
    yield lambda x: v1.nn.fused_batch_norm(x, floats(4), floats(4), data_format="NCHW"), x
    yield partial(tf.nn.lrn, depth_radius=1, bias=2.0, alpha=0.3, beta=0.75), x
    for name in ("ResizeBilinear", "ResizeNearestNeighbor"):
        for corners, centers in ((False, False), (True, False), (False, True)):
            yield call(name, "images", size=[7, 3], align_corners=corners, half_pixel_centers=centers), x[..., :1]


def pooled_convolutions() -> Iterator[Case]:
    """Max pooling that is fused into each kind of convolution, with windows that hang over the edges."""

    def network(x: Any, layer: Callable[..., Any], shape: tuple[int, ...]) -> Any:
        weights, results = tf.constant(floats(*shape) / 12), []
        for window, padding in [(2, "SAME"), (2, "VALID"), ((3, 4), "SAME"), ((1, 3), "VALID")]:
            pooled = tf.nn.max_pool2d(layer(x, weights, [1] * 4, padding) - 0.1, window, window, padding)
            results.append((tf.nn.relu(pooled) if window == 2 else pooled * -2)[..., ::8])
        return results

    x = floats(2, 13, 12, 17)
    yield partial(network, layer=tf.nn.conv2d, shape=(3, 3, 17, 18)), x
    yield partial(network, layer=tf.nn.conv2d, shape=(2, 3, 17, 5)), x
    yield partial(network, layer=tf.nn.depthwise_conv2d, shape=(3, 3, 17, 1)), x


def recurrent() -> Iterator[Case]:
    x, state = floats(4, 2, 3), floats(2, 2)
    weights = {"w": floats(5, 8), "b": floats(8), "wci": floats(2), "wcf": floats(2), "wco": floats(2)}
    yield (
        call("LSTMBlockCell", "x", "cs_prev", "h_prev", **weights, use_peephole=True, cell_clip=0.5),
        x[0],
        state,
        -state,
    )
    for name in ("BlockLSTM", "BlockLSTMV2"):
        block = call(name, "seq_len_max", "x", "cs_prev", "h_prev", **weights)
        yield lambda *inputs, block=block: block(*inputs)[1::5], np.int64(3), x, state, -state
    yield (
        call("GRUBlockCell", "x", "h_prev", w_ru=floats(5, 4), w_c=floats(5, 2), b_ru=floats(4), b_c=floats(2)),
        x[0],
        state,
    )
    logits, lengths = floats(14, 2, 5) * 2, ints(14, 9)
    for width, merge in ((100, True), (3, False)):
        decoder = call(
            "CTCBeamSearchDecoder", "inputs", "sequence_length", beam_width=width, top_paths=2, merge_repeated=merge
        )
        yield decoder, logits, lengths
    yield call("CTCGreedyDecoder", "inputs", "sequence_length", merge_repeated=True, blank_index=0), logits, lengths


def spectra() -> Iterator[Case]:
    for length in (7, 12, 22):
        yield partial(tf.signal.rfft, fft_length=[length]), floats(2, 12)
        yield partial(tf.signal.irfft, fft_length=[length]), complexes(2, 7)
    yield lambda z: [tf.signal.fft(z), tf.signal.ifft(z), tf.signal.fft(z[:, 1:])], complexes(2, 6)
    yield lambda x: [tf.signal.dct(x, kind, norm=None if kind == 1 else "ortho") for kind in (1, 2, 3, 4)], floats(2, 6)
    yield lambda x, z: [tf.signal.rfft2d(x, [3, 6]), tf.signal.irfft2d(z, [2, 4])], floats(4, 5), complexes(3, 3)
    yield lambda z: [tf.signal.fft2d(z), tf.signal.ifft2d(z)], complexes(2, 3)
    yield lambda x: tf.io.decode_raw(tf.audio.encode_wav(x, 8000), tf.int16), floats(5, 2)
    yield lambda x: tf.audio.decode_wav(tf.audio.encode_wav(x, 44100), 3, 7), floats(5, 2)
    yield partial(tf.signal.overlap_and_add, frame_step=3), floats(2, 3, 5)
    yield call("AudioSpectrogram", "input", window_size=6, stride=5), floats(17, 2)
    yield (
        call("Mfcc", "spectrogram", "sample_rate", filterbank_channel_count=6, dct_coefficient_count=4),
        floats(1, 2, 65) ** 2,
        np.int32(11025),
    )


def microfrontend() -> Iterator[Case]:
    pcm = (NOISE[:1500] * np.linspace(30, 12_000, 1500)).clip(-32768, 32767).astype(np.int16)
    yield partial(audio_microfrontend, num_channels=8, out_type=tf.float32, out_scale=3), pcm
    yield partial(audio_microfrontend, out_type=tf.float32), pcm[:399]
    options = {"sample_rate": 8000, "upper_band_limit": 3700.0, "num_channels": 5, "enable_pcan": False}
    stacking = {"left_context": 1, "right_context": 2, "frame_stride": 3, "zero_padding": True, "out_scale": 7}
    yield lambda x: tf.cast(audio_microfrontend(x, **options, **stacking)[None], tf.float32), pcm


def control_flow() -> Iterator[Case]:
    x = floats(4, 3)

    def nested(x: Any, count: Any) -> Any:
        def body(step: Any, total: Any) -> Any:
            inner = tf.while_loop(lambda n, _: n < step, lambda n, y: (n + 1, y * 0.5 + x[n]), (0, total))[1]
            return step + 1, tf.cond(tf.equal(step % 2, 0), lambda: inner + 1, lambda: -total)

        return tf.while_loop(lambda step, _: step < count, body, (0, x[0]))[1]

    def swapping(a: Any, b: Any) -> Any:
        return tf.while_loop(lambda n, *_: n < 3, lambda n, a, b: (n + 1, b, a), (0, a, b))

    def growing(x: Any) -> Any:
        array = tf.TensorArray(tf.float32, 0, dynamic_size=True, clear_after_read=False)
        grown = tf.while_loop(lambda n, _: n < 3, lambda n, a: (n + 1, a.write(n, x[n:][:2] * 2)), (0, array))[1]
        return grown.stack(), grown.size(), grown.concat()

    def lengthening(x: Any) -> Any:
        shapes = [tf.TensorShape([None, None])]
        return tf.while_loop(lambda y: tf.shape(y)[0] < 9, lambda y: [tf.concat([y, y[:2] + 1], 0)], [x], shapes)

    def branches(x: Any, flag: Any) -> Any:
        def yes() -> Any:
            return tf.cond(x[0, 0] > 9, lambda: x * 2, lambda: x[1:]), tf.constant(1)

        first, number = tf.cond(flag, yes, lambda: (x[:1], tf.constant(2)))
        return number, tf.cond(flag, lambda: first + 1, lambda: tf.gather(first, 0)[None])

    for count in (0, 4):
        yield nested, x, np.int32(count)
    yield swapping, x[0], x[1]
    yield growing, x
    yield lengthening, x
    for flag in (False, True):
        yield branches, x, np.bool_(flag)
    yield lambda x: [tf.map_fn(tf.sin, x), tf.scan(tf.add, x, reverse=True), tf.foldl(tf.multiply, x)], x


def functions() -> Iterator[Case]:
    yield from control_flow()
    x = floats(4, 3)
    for index in (0, 1, 7):
        yield lambda x, n: tf.switch_case(n, [lambda: x + 1, lambda: x * 2, lambda: -x]), x, np.int32(index)
    yield tf.function(lambda x: tf.math.top_k(tf.function(tf.tanh)(x), 2)[::-1], autograph=False), x

    def pushed(x: Any) -> Any:
        kinds = {"element_dtype": tf.float32, "element_shape": [3]}
        items = raw.EmptyTensorList(max_num_elements=-1, **kinds)
        for row in range(3):
            items = raw.TensorListPushBack(input_handle=items, tensor=x[row])
        items, last = raw.TensorListPopBack(input_handle=items, **kinds)
        spread = raw.TensorListScatterV2(tensor=x[:2], indices=[2, 0], element_shape=[3], num_elements=-1)
        spread = raw.TensorListScatterIntoExistingList(input_handle=spread, tensor=x[3:], indices=[1])
        return (
            last,
            raw.TensorListStack(input_handle=items, **kinds),
            raw.TensorListGather(input_handle=spread, indices=[1, 2], **kinds),
        )

    yield pushed, x


def tails() -> Iterator[Case]:
    yield lambda x: tf.math.log(tf.math.erfc(x)), np.linspace(-2, 9, 23, dtype=np.float32)


def complex_arithmetic() -> Iterator[Case]:
    # Beside the usual: zero, a purely imaginary number, a tiny one, and both sides of the cuts along the real axis.
    special = np.array([0, 0.5j, 1e-6 - 2e-6j, 2, -2, complex(-2, -0.0)], np.complex64)
    z, w = np.concatenate([complexes(6), special]), complexes(12)
    names = "Sqrt Expm1 Log1p Sign Sigmoid Tanh Sin Cos Tan Sinh Cosh Asin Acos Atan Asinh Acosh Atanh"
    yield lambda z: [getattr(raw, name)(x=z) for name in names.split()], z
    yield lambda z: [tf.math.rsqrt(z), tf.math.log(z), tf.math.reciprocal(z)], w
    yield (
        lambda z, w: [z**2, z**0.3, w**z, tf.math.squared_difference(z, w), tf.equal(z, w), tf.not_equal(z, z[1])],
        z,
        w,
    )
    yield lambda z, w: [tf.math.xlogy(z, w), tf.math.xdivy(z, w), tf.math.multiply_no_nan(w, z)], z, w
    yield lambda z: [tf.reduce_prod(z, 1), raw.EuclideanNorm(input=z, axis=[0])], complexes(2, 3)
    yield lambda z: [tf.cumsum(z, -1, reverse=True), tf.math.cumprod(z, 1, exclusive=True)], complexes(2, 3)
    yield lambda z, w: [z @ w, tf.einsum("bij,jk->kb", z, w)], complexes(2, 2, 3), complexes(3, 2)
    yield call("BatchMatMulV2", "x", "y", adj_x=True, adj_y=True), complexes(2, 3, 2), complexes(1, 4, 3)


def doubles() -> Iterator[Case]:
    def wide(*shape: int) -> Any:
        return floats(*shape).astype(np.float64)

    image, kernel, bias = wide(2, 5, 4, 2), wide(3, 2, 2, 3), wide(3)
    functions = tf.math.erf, tf.nn.softplus, tf.nn.softsign, tf.nn.elu, tf.nn.leaky_relu, tf.nn.softmax
    line = np.linspace(-6, 6, 25)
    yield lambda x: [function(x) for function in functions], line
    yield lambda x: [tf.math.log(tf.math.erfc(x)), tf.nn.log_softmax(x)], line * abs(line) / 2
    yield lambda a, b: tf.matmul(a, b, transpose_b=True), wide(2, 1, 2, 3), wide(2, 4, 3)
    yield lambda x: tf.nn.max_pool2d(tf.nn.relu(tf.nn.conv2d(x, kernel, 1, "SAME")), 2, 2, "SAME"), image
    yield lambda x: tf.nn.bias_add(tf.nn.conv2d(x, kernel, (2, 1), "VALID"), bias), image
    yield lambda x: tf.nn.depthwise_conv2d(x, kernel, (1, 1, 1, 1), "SAME"), image
    yield lambda x: [tf.nn.avg_pool2d(x, 3, 2, "SAME"), tf.nn.max_pool2d(x, 3, 2, "SAME")], image
    for stride in (1, 2):
        shape = (1, 2 * stride, 3 * stride, 2)
        yield partial(tf.nn.conv2d_transpose, filters=kernel, output_shape=shape, strides=stride), wide(1, 2, 3, 3)
    yield tf.matmul, ints([1, -70_000], [3, 4]), ints([5, 6], [70_000, 8])
    widening = call("BatchMatMulV3", "x", "y", Tout=tf.int32)
    yield lambda x: widening(tf.cast(x, tf.int8), tf.cast(x, tf.int8)), ints([100, -90], [3, 127])


def freeze(suite: Suite, file: str, groups: list[Callable[[], Iterator[Case]]], tolerance: float = 1e-5) -> None:
    recorded = []
    with tf.Graph().as_default() as graph:
        for number, (function, *values) in enumerate(case for group in groups for case in group()):
            with tf.name_scope(f"c{number}"):
                inputs = [v1.placeholder(value.dtype, [None] * value.ndim, "in") for value in values]
                outputs = [output.name for output in tf.nest.flatten(function(*inputs))]
            recorded.append(({tensor.name: value for tensor, value in zip(inputs, values, strict=True)}, outputs))
    suite.save_graph(file, graph.as_graph_def())
    session = session_of(graph.as_graph_def())
    for feed, outputs in recorded:
        suite.record(file, session, [feed], outputs, tolerance=tolerance)


def freeze_jpeg(suite: Suite) -> None:
    rows, columns = np.mgrid[:12, :10]
    picture = np.stack([100 + 9 * rows, 200 - 8 * columns, 120 + 3 * (rows + columns)], -1).astype(np.uint8)
    feed = {"contents:0": tf.io.encode_jpeg(picture).numpy()}
    with tf.Graph().as_default() as graph:
        contents = v1.placeholder(tf.string, [], "contents")
        outputs = [tf.io.decode_jpeg(contents, channels).name for channels in (0, 1)]
    suite.save_graph("jpeg.pb", graph.as_graph_def())
    suite.record("jpeg.pb", session_of(graph.as_graph_def()), [feed], outputs, tolerance=0.04)


def main() -> None:
    suite = Suite(Path(sys.argv[1]) if sys.argv[1:] else FIXTURES, "operators")
    rounds = int(sys.argv[2]) if sys.argv[2:] else 12
    freeze(suite, "arithmetic.pb", [elementwise, reductions, spectra])
    freeze(suite, "movement.pb", [movement])
    freeze(suite, "layers.pb", [layers, recurrent, *[layer_of_random_size] * rounds])
    freeze(suite, "functions.pb", [functions])
    freeze_jpeg(suite)
    v1.disable_control_flow_v2()
    freeze(suite, "frames.pb", [control_flow])
    freeze(suite, "pooled.pb", [pooled_convolutions])
    freeze(suite, "complex.pb", [tails, complex_arithmetic])
    freeze(suite, "doubles.pb", [doubles], 1e-12)
    freeze(suite, "microfrontend.pb", [microfrontend], 0)
    suite.close()


if __name__ == "__main__":
    main()
