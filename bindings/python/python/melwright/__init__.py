"""Audio features equal to the training framework's, computed by the code that runs on the phone.

>>> features = Spectrogram(Recipe.preset("whisper-80")).compute(Audio.open("talk.wav").resampled(16000).samples)
"""

from . import _native
from ._answers import Embedding, Event, Prediction, Score, Segment, TimedText, Word
from ._audio import Audio, AudioReader
from ._errors import CancelledError, Error, InvalidError, IoError, LimitError, TraceError, UnsupportedError
from ._jobs import Embedder, Enhancer, Pipeline, Segmenter
from ._model import Cancellation, Model, ModelOptions, Quantization, Session, TensorInfo
from ._recipe import Recipe
from ._settings import PipelineSettings
from ._spectrogram import Picture, Spectrogram, SpectrogramStream
from ._transcriber import SpeechModel, Transcriber, TranscriberSettings
from ._verify import Verification, verify

__version__: str = _native.VERSION

__all__ = [
    "Audio",
    "AudioReader",
    "Cancellation",
    "CancelledError",
    "Embedder",
    "Embedding",
    "Enhancer",
    "Error",
    "Event",
    "InvalidError",
    "IoError",
    "LimitError",
    "Model",
    "ModelOptions",
    "Picture",
    "Pipeline",
    "PipelineSettings",
    "Prediction",
    "Quantization",
    "Recipe",
    "Score",
    "Segment",
    "Segmenter",
    "Session",
    "Spectrogram",
    "SpectrogramStream",
    "SpeechModel",
    "TensorInfo",
    "TimedText",
    "TraceError",
    "Transcriber",
    "TranscriberSettings",
    "UnsupportedError",
    "Verification",
    "Word",
    "simd_path",
    "verify",
]


def simd_path() -> str:
    """The instruction set that the kernels use on this machine."""
    return _native.simd_path()


# Pickles and tracebacks then name what is public, and the modules behind it stay free to move.
for _name in __all__:
    globals()[_name].__module__ = __name__
