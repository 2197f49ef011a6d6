"""Draws the operators of transformers and of ONNX Runtime's own domain, and the plain forms that exporters write.

It is used as `onnx_operators.py` is: alone it records fixtures, and with `BINARY [ROUNDS]` it holds the command against
ONNX Runtime.
"""

from typing import Any

import numpy as np
from onnx_operators import RNG, Graph, Kinds, main, noise, pick

MS = "com.microsoft."


def one(graph: Graph, operator: str, *inputs: Any, **attributes: Any) -> str:
    """Inputs that are no names become constants of `float32`."""
    names = (item if isinstance(item, str) else graph.constant(item, np.float32) for item in inputs)
    return graph.node(operator, *names, **attributes)[0]


def maybe(name: str) -> str:
    return pick(name, "")


def flags(graph: Graph, *shape: int) -> str:
    """Booleans, of which the first of each row is true."""
    values = noise(*shape)
    values[..., 0] = 1
    return one(graph, "Greater", graph.input(values), -0.3)


def plain_attention(graph: Graph) -> None:
    batch, heads, queries, keys, width = pick(1, 2), 2, pick(1, 3, 9), pick(1, 5), 3
    q, k, v = (graph.input(noise(batch, count, heads, width)) for count in (queries, keys, keys))
    # Queries that broadcast over the batch are left to the plain operators.
    q = pick(q, q, q, graph.input(noise(1, queries, heads, width)))
    q, v = (one(graph, "Transpose", x, perm=[0, 2, 1, 3]) for x in (q, v))
    k = one(graph, "Transpose", k, perm=[0, 2, 3, 1])
    if pick(0, 1):
        size = one(graph, "Cast", one(graph, "Shape", q, start=-1), to=1)
        factor = one(graph, "Sqrt", one(graph, "Div", [1.0], one(graph, "Sqrt", size)))
        q, k = one(graph, "Mul", q, factor), one(graph, "Mul", factor, k)
    scores = one(graph, "MatMul", q, k)
    if pick(0, 1):
        scores = one(graph, "Div", scores, 1.7)
    mask_shape = pick((keys,), (queries, keys), (batch, 1, 1, keys), (1, heads, queries, keys))
    if pick(0, 1):
        scores = one(graph, "Add", *pick(list, reversed)([scores, graph.input(noise(*mask_shape))]))
    if pick(0, 1):
        scores = one(graph, "Mul", scores, 0.6)
    guards = pick(0, 1)
    if pick(0, 1):
        shown = one(graph, "Greater", graph.input(noise(*mask_shape)), 0.0) if guards else flags(graph, *mask_shape)
        hidden, value = one(graph, "Not", shown), pick(-np.inf, -1e4, -3.4028235e38)
        scores = one(graph, "Where", *pick((shown, scores, value), (hidden, value, scores)))
    weights = one(graph, "Softmax", scores, axis=pick(-1, -1, 3, 1 if guards else 3))
    if guards:
        weights = one(graph, "Where", one(graph, "IsNaN", weights), [0.0], weights)
    result = one(graph, "MatMul", weights, v)
    graph.output("Transpose", result, perm=pick([0, 2, 1, 3], [2, 0, 1, 3], [0, 1, 3, 2]))


def plain_norms(graph: Graph) -> None:
    x, axes = graph.input(noise(2, 4, 5) + 1), graph.constant([pick(-1, -1, 2, 1)])
    scale, bias = noise(*pick((5,), (5,), (1, 1, 5), (4, 1), (1, 1, 1, 5))), noise(5)
    mean, form = one(graph, "ReduceMean", x, axes), pick("layer", "rms", "keras")
    centred = x if form == "rms" else one(graph, "Sub", x, mean)
    squares = one(graph, *pick(("Pow", centred, 2.0), ("Mul", centred, centred)))
    root = one(graph, "Sqrt", one(graph, "Add", one(graph, "ReduceMean", squares, axes), 0.01))
    inverse = one(graph, *pick(("Reciprocal", root), ("Div", 1.0, root)))
    if form == "keras":
        factor = one(graph, "Mul", inverse, scale)
        graph.output("Add", one(graph, "Mul", x, factor), one(graph, "Sub", bias, one(graph, "Mul", mean, factor)))
        return
    standard = one(graph, *pick(("Div", centred, root), ("Mul", inverse, centred)))
    graph.outputs.append(one(graph, "Add", bias, one(graph, "Mul", standard, scale)))


def group_norms(graph: Graph) -> None:
    spatial, groups = pick((5,), (2, 3)), pick(1, 2, 4)
    ones = [1] * len(spatial)
    x = one(graph, "Conv", graph.input(noise(2, 2, *spatial)), noise(4, 2, *ones))
    graph.outputs.append(one(graph, "InstanceNormalization", x, noise(4), noise(4), epsilon=0.01))
    grouped = one(graph, "Reshape", x, graph.constant([0, groups, -1]))
    scales = np.ones(groups) * pick(1, 1, 2)
    standard = one(graph, "InstanceNormalization", grouped, scales, np.zeros(groups), epsilon=0.01)
    restored = one(graph, "Reshape", standard, one(graph, "Shape", x))
    graph.outputs.append(one(graph, "Add", one(graph, "Mul", restored, noise(4, *ones)), noise(4, *ones)))


def plain_gelus(graph: Graph) -> None:
    """Some are off by a constant, and must stay as they are."""
    x, slip = graph.input(noise(2, 5) * 3), pick(1, 1, 1.01)
    cube = one(graph, *pick(("Pow", x, 3.0), ("Mul", x, one(graph, "Mul", x, x))))
    inner = one(graph, "Mul", one(graph, "Add", x, one(graph, "Mul", 0.044715 * slip, cube)), np.sqrt(2 / np.pi))
    curve = pick(one(graph, "Tanh", inner), one(graph, "Erf", one(graph, "Div", x, np.sqrt(2) * slip)))
    first, second, third = RNG.permutation([x, one(graph, "Add", curve, 1.0), graph.constant(pick(0.5, 0.5, 0.6), "f")])
    graph.output("Mul", one(graph, "Mul", str(first), str(second)), str(third))


def attention(graph: Graph) -> None:
    batch, heads, key_heads, count, past = pick(1, 2), 4, pick(1, 2, 4), pick(1, 3, 9), pick(0, 2)
    sizes = [(heads, 2), (key_heads, 2), (key_heads, 3)]
    attributes = {"is_causal": pick(0, 1), **pick({}, {"scale": 0.8}, {"softcap": 0.7})}
    if pick(0, 1):
        inputs = [graph.input(noise(batch, count, own * width)) for own, width in sizes]
        attributes |= {"q_num_heads": heads, "kv_num_heads": key_heads}
    else:
        inputs = [graph.input(noise(batch, own, count, width)) for own, width in sizes]
    inputs.append(pick("", flags(graph, count, past + count), graph.input(noise(batch, 1, count, past + count))))
    inputs += [graph.input(noise(batch, own, past, width)) for own, width in sizes[1:] if past]
    graph.output("Attention", *inputs, count=3 if past else 1, **attributes)


def rotary(graph: Graph) -> None:
    turned, interleaved = pick(0, 2, 4), pick(0, 1)
    x, heads = pick((graph.input(noise(2, 2, 3, 4)), 2), (graph.input(noise(2, 3, 8)), 2))
    tables = [graph.constant(noise(7, (turned or 4) // 2)) for _ in range(2)]
    positions = graph.input(RNG.integers(7, size=(2, 3)))
    attributes = {"interleaved": interleaved, "num_heads": heads, "rotary_embedding_dim": turned}
    graph.output("RotaryEmbedding", x, *tables, positions, **attributes)
    graph.output(MS + "RotaryEmbedding", x, pick(positions, graph.input(np.array([3]))), *tables, **attributes)


def padding(graph: Graph, batch: int, queries: int, keys: int, *others: np.ndarray) -> str:
    ends = RNG.integers(1, keys + 1, batch)
    real = np.arange(keys) < ends[:, None]
    return maybe(graph.input(pick(ends, real, np.repeat(real[:, None], queries, 1), *others).astype(np.int32)))


def projected_attention(graph: Graph) -> None:
    batch, count, past = pick(1, 2), pick(1, 3, 9), pick(0, 2)
    sizes, causal = [4, 4, 4 if past else pick(4, 6)], pick(0, 1)
    with_starts = [] if causal else [np.array([past + count] * batch + [(past + count) // 2] * batch)]
    mask, weights = padding(graph, batch, count, past + count, *with_starts), noise(3, sum(sizes))
    state = graph.input(noise(2, batch, 2, past, 2)) if past else ""
    bias = "" if past else maybe(graph.input(noise(1, 2, count, count)))
    inputs = graph.input(noise(batch, count, 3)), graph.constant(weights), graph.constant(noise(sum(sizes)))
    attributes = {"num_heads": 2, "unidirectional": causal, "count": 2 if past else 1}
    graph.output(MS + "Attention", *inputs, mask, state, bias, qkv_hidden_sizes=sizes, **attributes)
    bytes_in = graph.input(RNG.integers(100, size=(batch, count, 3), dtype=np.uint8))
    scales = graph.constant(0.02, "f"), graph.constant(0.01, "f")
    weights_in = graph.constant(noise(3, 12, dtype=np.int8)), graph.constant(noise(12))
    zeros = graph.constant(50, np.uint8), graph.constant(3, np.int8)
    graph.output(MS + "QAttention", bytes_in, *weights_in, *scales, "", *zeros, state, **attributes)


def multi_head_attention(graph: Graph) -> None:
    batch, count, past, bias = pick(1, 2), pick(1, 3, 9), pick(0, 2), maybe(graph.constant(noise(12)))
    q, k, v = (graph.input(noise(batch, count, 4)) for _ in range(3))
    state = [graph.input(noise(batch, 2, past, 2)) for _ in range(2) if past]
    masks = padding(graph, batch, count, past + count), maybe(graph.input(noise(batch, 2, count, past + count)))
    attributes = {"num_heads": 2, "unidirectional": pick(0, 1), **pick({}, {"scale": 0.4})}
    graph.output(MS + "MultiHeadAttention", q, k, v, bias, *masks, *state, count=3, **attributes)
    if past:
        graph.output(MS + "MultiHeadAttention", q, *state, bias, num_heads=2)


def group_query_attention(graph: Graph) -> None:
    count, past, spare = pick(1, 1, 3, 9), pick(0, 3), pick(0, 0, 2)
    batch, width, total = 1 if count > 1 and past else pick(1, 2), 16, past + count
    held = total + spare if spare else past
    projections = [noise(batch, count, heads * width) for heads in (2, 1, 1)]
    packed = [graph.input(np.concatenate(projections, 2)), "", ""]
    state = [graph.input(noise(batch, 1, held, width) * (np.arange(held) < past)[:, None]) for _ in range(2)]
    lengths = graph.input(np.full(batch, total - 1, np.int32)), graph.input(np.array([total], np.int32))
    tables = pick([], [graph.constant(noise(16, width // 2)) for _ in range(2)])
    attributes = {"do_rotary": int(bool(tables)), "rotary_interleaved": pick(0, 1), "num_heads": 2, "kv_num_heads": 1}
    attributes |= pick({}, {"local_window_size": 2}, {"softcap": 0.9, "scale": 0.5})
    inputs = packed if pick(0, 1) else map(graph.input, projections)
    graph.output(MS + "GroupQueryAttention", *inputs, *state, *lengths, *tables, count=3, **attributes)


def fused_layers(graph: Graph) -> None:
    x, skip = graph.input(noise(2, 3, 4)), graph.input(noise(*pick((2, 3, 4), (1, 3, 4), (3, 4))))
    scale, offset, bias = (graph.constant(noise(4)) for _ in range(3))
    for operator, rest in ("Skip", [maybe(offset), maybe(bias)]), ("SkipSimplified", [maybe(bias)]):
        outputs = graph.node(f"{MS}{operator}LayerNormalization", x, skip, scale, *rest, count=4, epsilon=0.01)
        graph.nodes[-1].output[1:3] = ["", ""]
        graph.outputs += [outputs[0], outputs[3]]
    graph.output(pick("SimplifiedLayerNormalization", "RMSNormalization"), x, scale, epsilon=0.02)
    graph.output(*pick((MS + "Gelu", x), (MS + "BiasGelu", x, bias), (MS + "FastGelu", x, maybe(bias))))
    graph.output(MS + "QuickGelu", x)
    name, numbers = pick(("Relu", []), ("Tanh", []), ("LeakyRelu", [0.3]), ("HardSigmoid", [0.4, 0.3]))
    listed = pick({"activation_params": numbers} if numbers else {}, {"activation_params": [-0.2, 0.4]})
    conv = graph.constant(noise(3, 3, 1)), maybe(graph.constant(noise(3))), maybe(x)
    graph.output(
        MS + "FusedConv",
        x,
        *conv,
        activation=name if listed.get("activation_params", []) == numbers else "Clip",
        **listed,
    )
    named = dict(zip(["activation_alpha", "activation_beta"], numbers, strict=False))
    gemm = graph.input(noise(4, 4)), graph.constant(noise(4, 4)), bias
    graph.output(MS + "FusedGemm", *gemm, activation=name, transA=pick(0, 1), transB=pick(0, 1), alpha=0.5, **named)
    swaps = {flag: pick(0, 1) for flag in ("transA", "transB", "transBatchA", "transBatchB")}
    graph.output(MS + "FusedMatMul", *(graph.input(noise(2, 2, 2)) for _ in range(2)), alpha=0.3, **swaps)
    words, segments = (graph.input(RNG.integers(2, size=(2, 3), dtype=np.int32)) for _ in range(2))
    tables = (graph.constant(noise(count, 4)) for count in (2, 5, 2))
    graph.output(MS + "EmbedLayerNormalization", words, segments, *tables, scale, offset, maybe(words), count=3)


def random_bytes(*shape: int) -> np.ndarray:
    return RNG.integers(256, size=shape, dtype=np.uint8)


def blocks(graph: Graph) -> None:
    bits, block, columns, depth = pick(2, 4, 4, 8), pick(16, 32), pick(1, 5), pick(16, 40, 64)
    count = -(-depth // block)
    weights, scales = graph.constant(random_bytes(columns, count, block * bits // 8)), noise(columns, count)
    packed = graph.constant(random_bytes(columns, -(-count * bits // 8)))
    floats = graph.constant(RNG.integers(30, size=(columns, count)) / pick(2, 1), "f")
    zeros, bias = pick("", packed, floats if bits == 4 else packed), maybe(graph.constant(noise(columns)))
    inputs = graph.input(noise(pick(1, 3), depth)), weights, graph.constant(scales), zeros, "", bias
    graph.output(MS + "MatMulNBits", *inputs, bits=bits, block_size=block, K=depth, N=columns)
    table, scales = graph.constant(random_bytes(3, 64 * bits // 8)), noise(3, 64 // block)
    zeros = maybe(graph.constant(random_bytes(3, -(-64 // block * bits // 8))))
    gathered = table, graph.input(np.array([[2, -3]])), graph.constant(scales), zeros
    graph.output(MS + "GatherBlockQuantized", *gathered, bits=bits, block_size=block)


def bytes_to_floats(graph: Graph) -> None:
    """The weights are small, because ONNX Runtime's sums of two products saturate on some CPUs."""
    x, bias = graph.input(RNG.integers(256, size=(3, 3), dtype=np.uint8)), maybe(graph.constant(noise(3)))
    dtype, count = pick(np.int8, np.uint8), pick((), (3,))
    weights, zeros = (graph.constant(RNG.integers(60, size=shape), dtype) for shape in ((3, 3), count))
    scales, scale, zero = graph.constant(noise(*count) + 2), graph.constant(0.1, "f"), graph.constant(90, np.uint8)
    graph.output(MS + "MatMulIntegerToFloat", x, weights, scale, scales, zero, zeros, bias)
    graph.output(MS + "DynamicQuantizeMatMul", graph.input(noise(3, 3)), weights, scales, zeros, bias)
    sums = maybe(graph.constant(noise(*pick((3,), (3, 1)), dtype=np.int32)))
    swaps = {"transA": pick(0, 1), "transB": pick(0, 1)}
    graph.output(MS + "QGemm", x, scale, zero, weights, scales, zeros, sums, alpha=0.5, **swaps)


def linear_bytes(graph: Graph) -> None:
    dtype, low = pick((np.uint8, 0), (np.int8, -128))

    def scale(size: float) -> list[str]:
        return [graph.constant(size, "f"), graph.constant(low + RNG.integers(100, 150), dtype)]

    def operand(*shape: int) -> list[str]:
        return [graph.input(RNG.integers(low, low + 256, shape).astype(dtype)), *scale(0.021)]

    x, out, last = operand(1, 2, 3, 2), scale(0.033), {"channels_last": pick(0, 1)}
    graph.output(MS + pick("QLinearAdd", "QLinearMul"), *x, *operand(2), *out)
    graph.output(MS + pick("QLinearSigmoid", "QLinearLeakyRelu"), *x, *out)
    graph.output(MS + "QLinearGlobalAveragePool", *x, *out, **last)
    graph.output(MS + "QLinearAveragePool", *x, *out, kernel_shape=[2, 2], pads=[0, 1, 0, 0], **last)
    graph.output(MS + "QLinearConcat", *out, *x, *operand(1, 1, 3, 2), axis=1)
    graph.output(MS + "QLinearWhere", flags(graph, 3, 2), *x, *operand(2), *out)
    shares = graph.constant(1 / 256, "f"), graph.constant(low, dtype)
    graph.output(MS + "QLinearSoftmax", *x, *shares, axis=pick(-1, 1), opset=pick(11, 13))
    weights = (
        graph.constant(noise(2, 2, 1, 2, dtype=np.int8) // 2),
        graph.constant(0.01, "f"),
        graph.constant(0, np.int8),
    )
    graph.output(MS + "QLinearConv", *x, *weights, *out, **last)
    graph.output(MS + "QGemm", *operand(2, 2), graph.constant([[5, -9], [40, 3]], np.int8), *weights[1:], "", *out)


KINDS: Kinds = {
    "plain_attention": (plain_attention, 18, 12, 1e-5),
    "plain_norms": (plain_norms, 18, 10, 1e-5),
    "group_norms": (group_norms, 18, 4, 1e-5),
    "plain_gelus": (plain_gelus, 18, 10, 1e-5),
    "attention": (attention, 23, 6, 1e-5),
    "rotary": (rotary, 23, 4, 1e-5),
    "projected_attention": (projected_attention, 18, 5, 1e-5),
    "multi_head_attention": (multi_head_attention, 18, 5, 1e-5),
    "group_query_attention": (group_query_attention, 18, 4, 1e-5),
    "fused_layers": (fused_layers, 23, 3, 1e-5),
    "blocks": (blocks, 18, 6, 1e-5),
    "bytes_to_floats": (bytes_to_floats, 18, 4, 1e-5),
    "linear_bytes": (linear_bytes, 18, 3, 1),
}

if __name__ == "__main__":
    main(KINDS)
