"""Records what TensorFlow computes for a frozen graph, in the form that tests/models reads."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

FIXTURES = Path(__file__).resolve().parents[2] / "tests/fixtures/models"
v1 = tf.compat.v1


class Suite:
    """NAME.jsonl has a line for each case, and NAME.bin the bytes of their tensors."""

    def __init__(self, folder: Path, name: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.name = folder, name
        self.lines: list[str] = []
        self.data = bytearray()

    def tensor(self, name: str, value: Any) -> list[Any]:
        is_string = isinstance(value, bytes)
        array = np.frombuffer(value, np.uint8) if is_string else np.asarray(value)
        raw = array.tobytes()
        offset = self.data.find(raw)
        if offset < 0:
            offset = len(self.data)
            self.data += raw
        return [name, "string" if is_string else array.dtype.name, array.shape, offset]

    def save_graph(self, file: str, graph_def: Any) -> None:
        graph_def.ClearField("debug_info")
        for node in [*graph_def.node, *(node for function in graph_def.library.function for node in function.node_def)]:
            node.attr.pop("_output_shapes", None)
            node.ClearField("experimental_debug_info")
            node.ClearField("experimental_type")
        (self.folder / file).write_bytes(graph_def.SerializeToString(deterministic=True))

    def record(
        self, file: str, session: Any, feeds: Sequence[Mapping[str, Any]], outputs: Sequence[str], **facts: Any
    ) -> None:
        runs = []
        for feed in feeds:
            results = session.run(outputs, feed)
            runs.append(
                {
                    "inputs": [self.tensor(name, value) for name, value in feed.items()],
                    "outputs": [self.tensor(name, value) for name, value in zip(outputs, results, strict=True)],
                }
            )
        self.lines.append(json.dumps({"model": file, **facts, "runs": runs}, separators=(",", ":")))

    def close(self) -> None:
        (self.folder / f"{self.name}.jsonl").write_text("\n".join(self.lines) + "\n")
        (self.folder / f"{self.name}.bin").write_bytes(self.data)


def session_of(graph_def: Any) -> Any:
    """A session that runs the graph as it is written, with no rewriting."""
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(graph_def, name="")
    config = v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    return v1.Session(graph=graph, config=config)
