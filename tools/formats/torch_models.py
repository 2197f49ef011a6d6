"""Makes the ONNX fixtures: small torchaudio models with random weights, and ONNX Runtime's outputs.

They are exported as PyTorch does by default, but for those named `legacy` or `quantized`.
Run `torch_models.py [NAME_PART]`.
"""

import json
import logging
import sys
import tempfile
import warnings
import wave
from collections.abc import Callable
from pathlib import Path
from typing import Any

import fixtures
import numpy as np
import onnx
import onnxruntime
import torch
import torchaudio
from onnxruntime import quantization
from torch import Tensor, nn
from torchaudio import transforms

RNG = np.random.default_rng(6)
SMALL: dict[str, Any] = {"n_fft": 128, "hop_length": 64, "n_mels": 12}


class Net(nn.Module):
    """`forward(parts, *inputs)` as a module."""

    def __init__(self, forward: Callable[..., Any], **parts: nn.Module) -> None:
        super().__init__()
        self.function, self.parts = forward, nn.ModuleDict(parts)

    def forward(self, *inputs: Tensor) -> Any:
        return self.function(self.parts, *inputs)


def log_mel(**more: Any) -> nn.Module:
    return Net(lambda m, x: (m.mel(x) + 1e-3).log(), mel=transforms.MelSpectrogram(**{**SMALL, **more}))


def tagger() -> nn.Module:
    layers = nn.Sequential(
        nn.BatchNorm2d(1), nn.Conv2d(1, 6, 3, padding=1), nn.BatchNorm2d(6), nn.ReLU(), nn.MaxPool2d(2),
        nn.Conv2d(6, 6, 3, padding=1, groups=6), nn.Hardswish(), nn.AvgPool2d(2, ceil_mode=True),
        nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(6, 4), nn.Sigmoid(),
    )  # fmt: skip
    parts = {
        "mel": transforms.MelSpectrogram(**SMALL),
        "decibels": transforms.AmplitudeToDB(top_db=60),
        "layers": layers,
    }
    return Net(lambda m, x: m.layers(m.decibels(m.mel(x))[:, None] / 10), **parts)


def mfcc_gru() -> nn.Module:
    def forward(m: Any, x: Tensor) -> Tensor:
        cepstra = m.mfcc(x)
        return m.out(m.gru(torch.cat([cepstra, m.deltas(cepstra)], 1).transpose(1, 2) / 10)[0][:, -1]).softmax(-1)

    gru = nn.GRU(12, 5, 2, batch_first=True, bidirectional=True)
    return Net(
        forward,
        mfcc=transforms.MFCC(n_mfcc=6, melkwargs=SMALL),
        deltas=transforms.ComputeDeltas(),
        gru=gru,
        out=nn.Linear(10, 3),
    )


def streaming_lstm() -> nn.Module:
    def forward(m: Any, x: Tensor, state: Tensor, cell: Tensor) -> tuple[Tensor, ...]:
        frames, (state, cell) = m.lstm(m.features(x).permute(2, 0, 1), (state, cell))
        return m.out(frames).sigmoid(), state, cell

    return Net(forward, features=log_mel(center=False, win_length=100), lstm=nn.LSTM(12, 7), out=nn.Linear(7, 1))


def conformer() -> nn.Module:
    block = torchaudio.models.conformer.ConformerLayer(12, 16, 2, 5, use_group_norm=True)
    return Net(
        lambda m, x: m.block(m.features(x).permute(2, 0, 1), None).log_softmax(-1), features=log_mel(), block=block
    )


def tasnet() -> nn.Module:
    sizes = {
        "enc_num_feats": 8,
        "msk_num_feats": 6,
        "msk_num_hidden_feats": 8,
        "msk_num_layers": 2,
        "msk_num_stacks": 1,
    }
    return Net(lambda m, x: m.net(x[:, None]), net=torchaudio.models.ConvTasNet(**sizes))


def wav2vec() -> nn.Module:
    net = torchaudio.models.wav2vec2_model(
        "group_norm", [(6, 10, 5), (6, 3, 2), (6, 3, 2)], False, 8, 0.0, 4, 2, 1, 2, 0.0, 12, 0.0, 0.0, False, 0.0, 5
    )
    return Net(lambda m, x: m.net(x)[0], net=net)


def denoiser() -> nn.Module:
    def forward(m: Any, x: Tensor) -> Tensor:
        window = torch.hann_window(128)
        spectrum = torch.stft(x, 128, 32, window=window, return_complex=True)
        mask = m.mask(spectrum.abs().log1p()).sigmoid()
        frames = torch.fft.irfft(torch.view_as_complex(torch.view_as_real(spectrum) * mask[..., None]), dim=1)
        length = (frames.shape[-1] - 1) * 32 + 128
        return nn.functional.fold(frames * window[:, None], (1, length), (1, 128), stride=(1, 32)).flatten(1)

    return Net(forward, mask=nn.Sequential(nn.Conv1d(65, 4, 1), nn.PReLU(4), nn.Conv1d(4, 65, 1)))


def two_resolutions() -> nn.Module:
    def forward(m: Any, x: Tensor) -> Tensor:
        frames = m.tdnn(torch.cat([m.short(x), m.long(x)], 1))
        weights = m.attention(frames).softmax(-1)
        return nn.functional.normalize(torch.cat([(frames * weights).sum(-1), frames.std(-1)], 1))

    tdnn = nn.Sequential(
        nn.InstanceNorm1d(24, affine=True), nn.Conv1d(24, 8, 3, dilation=2), nn.ELU(), nn.BatchNorm1d(8)
    )
    long = log_mel(n_fft=200, power=1.0, window_fn=torch.hamming_window, mel_scale="slaney", norm="slaney")
    return Net(forward, short=log_mel(), long=long, tdnn=tdnn, attention=nn.Conv1d(8, 8, 1))


def vocoder() -> nn.Module:
    layers = nn.Sequential(
        nn.ReflectionPad1d(1), nn.Conv1d(12, 8, 3), nn.LeakyReLU(0.2), nn.ConvTranspose1d(8, 6, 4, 2, 1), nn.Mish(),
        nn.Upsample(scale_factor=2), nn.Conv1d(6, 4, 3, padding="same"), nn.GLU(1),
        nn.Upsample(scale_factor=1.5, mode="linear"), nn.Conv1d(2, 1, 3), nn.Tanh(),
    )  # fmt: skip
    return nn.Sequential(transforms.Resample(24000, 16000), transforms.Preemphasis(), log_mel(), layers)


def stft_as_convolution() -> nn.Module:
    basis = torch.view_as_real(torch.fft.rfft(torch.eye(32)) * torch.hann_window(32)[:, None]).permute(2, 1, 0)
    fourier = nn.Conv1d(1, 34, 32, 16, bias=False)
    fourier.weight.data = basis.reshape(34, 1, 32)

    def forward(m: Any, x: Tensor) -> Tensor:
        real, imaginary = m.fourier(x[:, None]).chunk(2, 1)
        return m.encoder(m.narrow((real**2 + imaginary**2).sqrt().transpose(1, 2))).amax(1)

    encoder = nn.TransformerEncoderLayer(8, 2, 12, batch_first=True, activation="gelu")
    return Net(forward, fourier=fourier, narrow=nn.Linear(17, 8), encoder=encoder)


def plain_layers() -> nn.Module:
    def forward(m: Any, x: Tensor) -> Tensor:
        return m.out(m.lstm(m.layers(x[:, None]).permute(2, 0, 1))[0]).mean(0)

    layers = nn.Sequential(nn.Conv1d(1, 8, 16, 8), nn.ReLU(), nn.Conv1d(8, 8, 3, groups=8, padding=1), nn.ReLU())
    return Net(forward, layers=layers, lstm=nn.LSTM(8, 6), out=nn.Linear(6, 4))


def bare(path: Path) -> bytes:
    """The model in one file, without the exporter's notes, which hold paths of this machine."""
    model = onnx.load(path)
    graph = model.graph
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    return model.SerializeToString()


def export(net: nn.Module, example: list[np.ndarray], path: Path, **options: Any) -> None:
    for norm in net.modules():
        if isinstance(norm, nn.BatchNorm1d | nn.BatchNorm2d):
            for vector in (norm.running_mean, norm.running_var, norm.weight, norm.bias):
                vector.data.uniform_(0.5, 1.5)
    names = [f"input_{index}" for index in range(len(example))]
    torch.onnx.export(
        net.eval(), tuple(map(torch.from_numpy, example)), path, input_names=names, verbose=False, **options
    )


def record(name: str, path: Path, examples: list[list[np.ndarray]], tolerance: float, front_ends: int) -> None:
    session = onnxruntime.InferenceSession(path)
    names = [output.name for output in session.get_outputs()]
    feeds = [{f"input_{index}": array for index, array in enumerate(example)} for example in examples]
    calls = [(feed, dict(zip(names, session.run(names, feed), strict=True))) for feed in feeds]
    fixtures.save(f"{name}.onnx", bare(path), calls, tolerance, front_ends)


def exported(name: str, folder: Path) -> None:
    make, front_ends, resizable = MODELS[name]
    states = [fixtures.noise(RNG, 1, 1, 7) for _ in range(2 * (make is streaming_lstm))]
    examples = [[fixtures.noise(RNG, *shape), *states] for shape in ([(2, 800), (3, 530)] if resizable else [(1, 800)])]
    options: dict[str, Any] = {}
    if name.startswith("legacy"):
        options = {"dynamo": False, "opset_version": 14, "dynamic_axes": {"input_0": [0, 1]}}
    elif resizable:
        axes = {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}
        options = {"dynamic_shapes": ((axes,),)}
    net = make()
    export(
        net if isinstance(net, Net) else Net(lambda m, x: m.net(x), net=net),
        examples[0],
        folder / "model.onnx",
        **options,
    )
    record(name, folder / "model.onnx", examples, 1e-4, front_ends)


class Calibration(quantization.CalibrationDataReader):
    def __init__(self) -> None:
        self.feeds = iter([{"input_0": fixtures.noise(RNG, 1, 400)} for _ in range(8)])

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.feeds, None)


def quantized(name: str, folder: Path) -> None:
    example, source, path = [fixtures.noise(RNG, 1, 400)], folder / "float.onnx", folder / "model.onnx"
    export(plain_layers(), example, source, dynamo=False, opset_version=17)
    if name.endswith("dynamic"):
        quantization.quantize_dynamic(source, path, weight_type=quantization.QuantType.QUInt8)
    else:
        form = quantization.QuantFormat.QDQ if name.endswith("qdq") else quantization.QuantFormat.QOperator
        kinds = None if name.endswith("qdq") else ["Conv", "MatMul"]
        quantization.quantize_static(source, path, Calibration(), form, kinds, per_channel=True)
    record(name, path, [example], 1e-2, 0)


def wake_word(_: str, folder: Path) -> None:
    """A model that takes MFCCs from a recipe, trained to tell a rising chirp from a falling one and from noise."""
    options: dict[str, Any] = {
        "n_mfcc": 13,
        "melkwargs": {"n_fft": 400, "hop_length": 160, "n_mels": 32, "center": False},
    }
    resample, mfcc, labels = (
        transforms.Resample(48000, 16000),
        transforms.MFCC(**options),
        ["noise", "rising", "falling"],
    )

    def sound(label: int) -> np.ndarray:
        time, samples, start = np.arange(14400) / 48000, RNG.normal(0, 0.02, 24000), RNG.integers(9600)
        chirp = np.sin(2 * np.pi * (500 * time + 4000 * time**2)) * np.hanning(14400) * RNG.uniform(0.2, 0.6)
        samples[start : start + 14400] += [0 * chirp, chirp, chirp[::-1]][label]
        return samples.astype(np.float32)

    layers = [
        nn.Conv1d(13, 8, 5, 2),
        nn.BatchNorm1d(8),
        nn.ReLU(),
        nn.Conv1d(8, 8, 5),
        nn.ReLU(),
        nn.AdaptiveAvgPool1d(1),
    ]
    net, classes = nn.Sequential(*layers, nn.Flatten(), nn.Linear(8, 3)), torch.arange(90) % 3
    features = torch.stack([mfcc(resample(torch.from_numpy(sound(label)))) for label in classes])
    optimizer = torch.optim.Adam(net.parameters(), 0.01)
    for _step in range(100):
        optimizer.zero_grad()
        nn.functional.cross_entropy(net(features), classes, label_smoothing=0.1).backward()
        optimizer.step()
    net = nn.Sequential(net, nn.Softmax(-1)).eval()
    torch.onnx.export(
        net, (features[:1],), folder / "model.onnx", input_names=["mfcc"], output_names=["scores"], verbose=False
    )

    target = fixtures.FOLDER / "wake_word"
    target.mkdir(parents=True, exist_ok=True)
    (target / "model.onnx").write_bytes(bare(folder / "model.onnx"))
    pcm = (np.concatenate([sound(label) for label in (0, 1, 2)]) * 32767).astype("<i2")
    with wave.open(str(target / "clip.wav"), "wb") as file:
        file.setparams((1, 2, 48000, 0, "NONE", ""))
        file.writeframes(pcm.tobytes())
    windows = resample(torch.from_numpy(pcm / np.float32(32768))).unfold(0, 8000, 4000)
    scores = torch.cat([net(mfcc(window)[None]) for window in windows]).detach()
    steps = [
        {"call": "torchaudio.functional.resample", "orig_freq": 48000, "new_freq": 16000},
        {"call": "torchaudio.transforms.MFCC", "sample_rate": 16000, **options},
    ]
    recipe = {"sample_rate": 48000, "steps": steps}
    settings = {"recipe": recipe, "window": 24000, "hop": 12000, "last_window": "drop", "labels": labels}
    (target / "pipeline.json").write_text(json.dumps(settings) + "\n")
    (target / "labels.txt").write_text("\n".join(labels) + "\n")
    np.savetxt(target / "scores.txt", scores.numpy(), "%.6f")
    print("wake_word", scores.argmax(1).tolist(), flush=True)


# Each model, how many front ends it has, and whether its batch and its length are left open.
MODELS: dict[str, tuple[Callable[[], nn.Module], int, bool]] = {
    "tagger": (tagger, 1, False),
    "mfcc_gru": (mfcc_gru, 1, False),
    "streaming_lstm": (streaming_lstm, 1, False),
    "conformer": (conformer, 1, False),
    "tasnet": (tasnet, 0, False),
    "wav2vec": (wav2vec, 0, True),
    "denoiser": (denoiser, 1, False),
    "two_resolutions": (two_resolutions, 2, True),
    "vocoder": (vocoder, 1, False),
    "stft_as_convolution": (stft_as_convolution, 1, True),
    "legacy_lstm": (plain_layers, 0, True),
    "legacy_wav2vec": (wav2vec, 0, True),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    torch.set_num_threads(1)
    makers = {"wake_word": wake_word, **dict.fromkeys(MODELS, exported)}
    makers |= dict.fromkeys(["quantized_dynamic", "quantized_qdq", "quantized_operators"], quantized)
    for model_name, maker in makers.items():
        if any(part in model_name for part in sys.argv[1:] or [""]):
            torch.manual_seed(6)
            with tempfile.TemporaryDirectory() as scratch:
                maker(model_name, Path(scratch))
