"""How a job feeds its model and reads it."""

import json
import os
from typing import Any

from . import _native
from ._arrays import FilePath
from ._model import Model
from ._stored import Stored, to_json


class PipelineSettings(Stored):
    """The members of a settings file, as keywords. What is left out is inferred from the model."""

    _native_class = _native.PipelineSettings

    def __init__(self, **members: Any) -> None:
        self._native = _native.PipelineSettings.from_json(to_json(members))

    def replace(self, **members: Any) -> "PipelineSettings":
        """The same settings, but for these members."""
        return PipelineSettings(**json.loads(self.to_json()) | members)

    def with_labels_from_file(self, path: FilePath) -> "PipelineSettings":
        """With the labels of a file: one on each line, a CSV with a header, or a `config.json`."""
        return self._around(self._native.with_labels_from_file(os.fsdecode(path)))

    def load_model(self, path: FilePath) -> Model:
        """Loads a model so that `input` and `output` may name any of its tensors."""
        return Model(self._native.load_model(os.fsdecode(path)))
