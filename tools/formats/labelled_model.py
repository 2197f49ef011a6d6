"""Writes tests/fixtures/pipeline/labelled.tflite: |x| of three samples, with a rate and labels in its metadata."""

import zipfile
from pathlib import Path

import flatbuffers
from ai_edge_litert import schema_py_generated as schema

PATH = Path(__file__).resolve().parents[2] / "tests/fixtures/pipeline/labelled.tflite"
AUDIO_PROPERTIES, TENSOR_AXIS_LABELS = 4, 2


def metadata() -> bytes:
    """LiteRT has no classes for `metadata_schema.fbs`, so its fields go by their numbers."""
    builder = flatbuffers.Builder()

    def table(*fields: tuple[int, str, int]) -> int:
        builder.StartObject(8)
        for number, kind, value in fields:
            getattr(builder, f"Prepend{kind}Slot")(number, value, 0)
        return builder.EndObject()

    def list_of(only: int) -> int:
        builder.StartVector(4, 1, 4)
        builder.PrependUOffsetTRelative(only)
        return builder.EndVector()

    offset = "UOffsetTRelative"
    content = table((0, "Uint8", AUDIO_PROPERTIES), (1, offset, table((0, "Uint32", 16000))))
    label_file = table((0, offset, builder.CreateString("labels.txt")), (2, "Int8", TENSOR_AXIS_LABELS))
    inputs, outputs = list_of(table((3, offset, content))), list_of(table((6, offset, list_of(label_file))))
    builder.Finish(table((3, offset, list_of(table((2, offset, inputs), (3, offset, outputs))))), b"M001")
    return bytes(builder.Output())


def main() -> None:
    graph = schema.SubGraphT(inputs=[0], outputs=[1], operators=[schema.OperatorT(inputs=[0], outputs=[1])])
    graph.tensors = [schema.TensorT(shape=[1, 3], name=name) for name in ("audio", "scores")]
    code = schema.OperatorCodeT(deprecatedBuiltinCode=schema.BuiltinOperator.ABS)
    code.builtinCode = schema.BuiltinOperator.ABS
    model = schema.ModelT(version=3, operatorCodes=[code], subgraphs=[graph])
    model.buffers = [schema.BufferT(), schema.BufferT(data=list(metadata()))]
    model.metadata = [schema.MetadataT(name="TFLITE_METADATA", buffer=1)]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    PATH.write_bytes(builder.Output())
    with zipfile.ZipFile(PATH, "a") as archive:
        archive.writestr(zipfile.ZipInfo("labels.txt"), "first\nsecond\nthird\n")


if __name__ == "__main__":
    main()
