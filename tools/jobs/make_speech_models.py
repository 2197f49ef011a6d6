"""Writes `tests/fixtures/speech`: two folders with the files and tensors of Optimum's exports, and known answers.

The Whisper hears 4 s. The pitch of the loudest tone in them chooses one of SCRIPTS, which its decoder then recites. It
takes its place in the script from its cache, so a cache that is fed wrongly gives other text. In the CTC model, a tone
of 400 Hz is a space, and each 400 Hz more the next of the letters A to F.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

FOLDER = Path(__file__).resolve().parents[2] / "tests/fixtures/speech"
WORDS = [" Hello", " Hallo", " world", " la"]
END = 256 + len(WORDS)
START, ENGLISH, JAPANESE, TRANSLATE, TRANSCRIBE, NO_SPEECH, NO_TIMESTAMPS, FIRST_TIME = range(END + 1, END + 9)
TOKENS, POSITIONS = FIRST_TIME + 201, 64
GREETING = "こんにちは".encode()
# Text, bytes, or a time in seconds.
Part = str | bytes | float
# By pitch in hertz: what follows the start token, and the transcript.
SCRIPTS: dict[int, tuple[int, list[Part]]] = {
    220: (ENGLISH, [0.2, " Hello", 1.0, 1.5, " world", 2.5]),
    600: (JAPANESE, [0.0, GREETING[:7], 1.0, 1.0, GREETING[7:], 2.0]),
    970: (ENGLISH, [0.0, "whole", 3.0, 3.0, "unfini"]),
    1420: (ENGLISH, [0.0, *[" la"] * POSITIONS]),
    2090: (NO_SPEECH, [0.0, "invented", 2.0]),
    3060: (ENGLISH, [0.0, '<i>a --> b\n\n{\\an8}&"', 2.0]),
    4500: (ENGLISH, [0.0, bytes(range(48, 48 + POSITIONS))]),
}
TRANSLATION: list[Part] = [0.0, "Good day", 2.0]


def recited(first: int, prompt_length: int, parts: list[Part]) -> list[int]:
    """The token that follows each position."""
    tokens = [first] * prompt_length
    for part in parts:
        if isinstance(part, float):
            tokens.append(FIRST_TIME + round(part * 50))
        elif isinstance(part, str) and part in WORDS:
            tokens.append(256 + WORDS.index(part))
        else:
            tokens.extend(part.encode() if isinstance(part, str) else part)
    return (tokens + [END] * POSITIONS)[:POSITIONS]


class Graph:
    def __init__(self, prefix: str = "t") -> None:
        self.prefix = prefix
        self.nodes: list[onnx.NodeProto] = []

    def __call__(self, operator: str, *inputs: object, name: str = "", **attributes: Any) -> str:
        names = [it if isinstance(it, str) else self("Constant", value=tensor(it)) for it in inputs]
        name = name or f"{self.prefix}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def finish(self, inputs: dict, outputs: dict) -> onnx.GraphProto:
        given, taken = ([helper.make_tensor_value_info(name, *it[name]) for name in it] for it in (inputs, outputs))
        return helper.make_graph(self.nodes, self.prefix, given, taken)

    def save(self, path: Path, inputs: dict, outputs: dict) -> None:
        model = helper.make_model(
            self.finish(inputs, outputs), ir_version=8, opset_imports=[helper.make_opsetid("", 18)]
        )
        onnx.checker.check_model(model, full_check=True)
        onnx.save(model, path)


def tensor(values: object) -> onnx.TensorProto:
    array = np.asarray(values)
    return numpy_helper.from_array(array.astype(np.float32) if array.dtype == np.float64 else array)


def floats(*shape: int | str) -> tuple[int, tuple]:
    return TensorProto.FLOAT, shape


def logits(graph: Graph, tokens: str, audio: str) -> str:
    """20 for the script's token, and 10 for a second choice. Of no speech it is unsure, but for translating."""
    tables = [
        [
            recited(first, 2, parts),
            recited(first, 2, TRANSLATION),
            recited(first, 3, [part for part in parts if not isinstance(part, float)]),
        ]
        for first, parts in SCRIPTS.values()
    ]
    script = graph("Cast", graph("ReduceMax", audio, keepdims=0), to=TensorProto.INT64)
    has = [graph("Cast", graph("Equal", tokens, float(it)), to=TensorProto.INT64) for it in (TRANSLATE, NO_TIMESTAMPS)]
    translates, is_untimed = (graph("ReduceMax", it, keepdims=0) for it in has)
    mode = graph("Max", translates, graph("Mul", is_untimed, 2))
    position = graph("Sub", graph("Gather", graph("Shape", tokens), 2), 1)
    token = graph("Gather", graph("Gather", graph("Gather", np.array(tables, np.int32), script), mode), position)
    second = graph("Where", graph("Equal", token, np.int32(256)), np.int32(257), np.int32(END))
    everyone = graph("Range", np.int32(0), np.int32(TOKENS), np.int32(1))
    chosen, other = (graph("Cast", graph("Equal", everyone, it), to=TensorProto.FLOAT) for it in (token, second))
    scores = graph("Add", graph("Mul", chosen, 20.0), graph("Mul", other, 10.0))
    is_unsure = graph("And", graph("Equal", script, list(SCRIPTS).index(2090)), graph("Greater", position, 0))
    is_unsure = graph("And", is_unsure, graph("Equal", translates, 0))
    return graph("Reshape", graph("Mul", scores, graph("Where", is_unsure, 0.22, 1.0)), [1, 1, TOKENS])


def decoder(graph: Graph, has_past: bool, names: list[str]) -> None:
    """`names` are those of the logits, the tokens' cache and the audio's."""
    tokens = graph("Reshape", graph("Cast", "input_ids", to=TensorProto.FLOAT), [1, 1, -1, 1])
    tokens = graph("Expand", tokens, [1, 1, 1, 2])
    if has_past:
        tokens = graph("Concat", "past_key_values.0.decoder.key", tokens, axis=2)
        audio = "past_key_values.0.encoder.key"
    else:
        audio = graph("Unsqueeze", "encoder_hidden_states", [1])
    # As in Optimum's merged decoder, the branch with a past gives a stand-in for the audio's cache.
    results = [logits(graph, tokens, audio), tokens, np.zeros((0, 1, 1, 2)) if has_past else audio]
    for name, result in zip(names, results, strict=False):
        graph("Identity", result, name=name)


def write_whisper_graphs(folder: Path) -> None:
    graph = Graph()
    band = graph("ArgMax", graph("ReduceMax", "input_features", [2]), axis=1)
    script = graph("Cast", graph("Min", graph("Div", band, 10), len(SCRIPTS) - 1), to=TensorProto.FLOAT)
    graph("Expand", script, [1, 200, 2], name="last_hidden_state")
    encoded = floats("batch", 200, 2)
    graph.save(
        folder / "encoder_model.onnx", {"input_features": floats("batch", 80, 400)}, {"last_hidden_state": encoded}
    )

    tokens = {"input_ids": (TensorProto.INT64, ("batch", "tokens"))}
    audio = {"encoder_hidden_states": encoded}
    past = {f"past_key_values.0.{part}.key": floats("batch", 1, part, 2) for part in ("decoder", "encoder")}
    caches = {f"present.0.{part}.key": floats(f"{part}s", 1, f"new {part}", 2) for part in ("decoder", "encoder")}
    outputs = {"logits": floats(1, 1, TOKENS), **caches}
    for stem, inputs, count in ("decoder_model", audio, 3), ("decoder_with_past_model", past, 2):
        graph, names = Graph(), list(outputs)[:count]
        decoder(graph, inputs is past, names)
        graph.save(folder / f"{stem}.onnx", tokens | inputs, {name: outputs[name] for name in names})

    branches: dict[str, Any] = {}
    for branch in "then_branch", "else_branch":
        graph = Graph(branch)
        decoder(graph, branch == "then_branch", [branch + name for name in outputs])
        branches[branch] = graph.finish({}, {branch + name: outputs[name] for name in outputs})
    graph = Graph()
    graph.nodes.append(helper.make_node("If", ["use_cache_branch"], list(outputs), **branches))
    switch = {"use_cache_branch": (TensorProto.BOOL, (1,))}
    graph.save(folder / "decoder_model_merged.onnx", tokens | audio | past | switch, outputs)


def whisper_settings() -> dict[str, dict]:
    visible = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
    invisible = [byte for byte in range(256) if byte not in visible]
    letters = [chr(byte if byte in visible else 0x100 + invisible.index(byte)) for byte in range(256)]
    spellings = letters + ["".join(letters[byte] for byte in word.encode()) for word in WORDS] + ["<|endoftext|>"]
    sizes = {"d_model": 2, "decoder_attention_heads": 1, "num_mel_bins": 80, "vocab_size": TOKENS}
    return {
        "config": {"model_type": "whisper", "max_source_positions": 200, "max_target_positions": POSITIONS, **sizes},
        "generation_config": {
            "decoder_start_token_id": START,
            "eos_token_id": END,
            "is_multilingual": True,
            "lang_to_id": {"<|en|>": ENGLISH, "<|ja|>": JAPANESE},
            "task_to_id": {"transcribe": TRANSCRIBE, "translate": TRANSLATE},
            "no_timestamps_token_id": NO_TIMESTAMPS,
            "max_initial_timestamp_index": 50,
            "suppress_tokens": [START, NO_SPEECH],
            "begin_suppress_tokens": [END],
        },
        "preprocessor_config": {"feature_extractor_type": "WhisperFeatureExtractor", "chunk_length": 4},
        "vocab": {spelling: token for token, spelling in enumerate(spellings)},
    }


def write_ctc(folder: Path) -> dict[str, dict]:
    spellings = ["<pad>", "|", *"ABCDEF"]
    turns = np.outer(np.arange(len(spellings)) * 400, np.arange(320)) / 16000
    filters = np.concatenate([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)]) / 320
    filters[[0, len(spellings)]] = 0
    graph = Graph()
    parts = graph("Conv", graph("Unsqueeze", "input_values", [1]), filters[:, None], strides=[320])
    power = graph("ReduceSum", graph("Reshape", graph("Mul", parts, parts), [2, len(spellings), -1]), [0])
    blank = np.array([0.05] + [0.0] * (len(spellings) - 1))
    graph("Add", graph("Transpose", power, perm=[0, 2, 1]), blank, name="logits")
    outputs = {"logits": floats(1, "frames", len(spellings))}
    graph.save(folder / "model.onnx", {"input_values": floats(1, "samples")}, outputs)
    kind = {"model_type": "wav2vec2", "architectures": ["Wav2Vec2ForCTC"]}
    return {
        "config": {**kind, "conv_stride": [320], "pad_token_id": 0, "vocab_size": len(spellings)},
        "preprocessor_config": {"feature_extractor_type": "Wav2Vec2FeatureExtractor", "do_normalize": True},
        "vocab": {spelling: token for token, spelling in enumerate(spellings)},
    }


def main() -> None:
    whisper, ctc = FOLDER / "whisper", FOLDER / "ctc"
    for folder in whisper, ctc:
        folder.mkdir(parents=True, exist_ok=True)
    write_whisper_graphs(whisper)
    for folder, files in (whisper, whisper_settings()), (ctc, write_ctc(ctc)):
        for stem, content in files.items():
            (folder / f"{stem}.json").write_text(json.dumps(content, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
