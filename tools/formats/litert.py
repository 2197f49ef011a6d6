"""LiteRT with its reference kernels, which define what a TFLite model gives."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from command import Arrays


def reference(model: bytes, **options: Any) -> Interpreter:
    interpreter = Interpreter(model_content=model, experimental_op_resolver_type=OpResolverType.BUILTIN_REF, **options)
    interpreter.allocate_tensors()
    return interpreter


def invoke(interpreter: Interpreter, arrays: Sequence[np.ndarray]) -> tuple[Arrays, Arrays]:
    details = interpreter.get_input_details()
    if any(tuple(detail["shape"]) != array.shape for detail, array in zip(details, arrays, strict=True)):
        for detail, array in zip(details, arrays, strict=True):
            interpreter.resize_tensor_input(detail["index"], array.shape, strict=True)
        interpreter.allocate_tensors()
    for detail, array in zip(details, arrays, strict=True):
        interpreter.set_tensor(detail["index"], array)
    interpreter.invoke()
    outputs = {detail["name"]: interpreter.get_tensor(detail["index"]) for detail in interpreter.get_output_details()}
    return {detail["name"]: array for detail, array in zip(details, arrays, strict=True)}, outputs
