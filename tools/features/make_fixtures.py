#!/usr/bin/env python3
"""Write the frameworks' output for each recipe in tests/fixtures/features/cases, and their inverse STFTs.
Write the file that each Hugging Face extractor saves too, with the features that it gives once loaded from there.

The clip is a stretch of speech-16000.wav, taken to be at the recipe's rate. To keep the files small, only the first
and the last frames of a long output are kept, after a row that holds the number of frames.
"""

import json
from pathlib import Path
from typing import Any

import librosa
import numpy as np
import reference
import tensorflow as tf
import torch
import transformers

FOLDER = Path(__file__).resolve().parents[2] / "tests/fixtures/features"
CLIP = reference.read_pcm16(str(FOLDER / "speech-16000.wav"), 16000)[4000:12000]
VALUES_AT_EACH_END = 700


def ends(features: Any) -> Any:
    rows = features.reshape(len(features), -1).view(np.float32)
    kept = min(len(rows), -(-VALUES_AT_EACH_END // rows.shape[1]))
    return np.concatenate([np.full_like(rows[:1], len(rows)), rows[:kept], rows[-kept:]])


def inverses() -> dict[str, Any]:
    """Each inverts its own STFT of the clip, with every third frame halved so that the spectrum is no signal's."""
    samples = CLIP[:1000]

    def changed(frames: Any) -> Any:
        return frames * np.where(np.arange(len(frames)) % 3, 1, 0.5).astype(np.float32)[:, None]

    spectrum = changed(tf.signal.stft(samples, 100, 40).numpy())
    restoring = tf.signal.inverse_stft_window_fn(40)
    of_librosa = changed(librosa.stft(samples, n_fft=128, win_length=96, hop_length=30).T).T
    window = torch.hamming_window(160)
    of_torch = torch.stft(torch.from_numpy(samples), 160, 100, window=window, return_complex=True)
    return {
        "tf": tf.signal.inverse_stft(spectrum, 100, 40, window_fn=restoring).numpy(),
        "tf-unnormalized": tf.signal.inverse_stft(spectrum, 100, 40).numpy(),
        "librosa": librosa.istft(of_librosa, n_fft=128, win_length=96, hop_length=30, length=1000),
        "torch": torch.istft(torch.from_numpy(changed(of_torch.numpy().T).T), 160, 100, window=window).numpy(),
    }


def save_extractors() -> None:
    settings: dict[str, dict[str, Any]] = {
        "Whisper": {"feature_size": 128, "chunk_length": 1},
        "Wav2Vec2": {"return_attention_mask": True},
        "AST": {"max_length": 40, "mean": -6.8, "std": 5.5},
        "SeamlessM4T": {"num_mel_bins": 40, "stride": 4},
        "Parakeet": {"feature_size": 128},
    }
    for name, arguments in settings.items():
        kind, folder = getattr(transformers, f"{name}FeatureExtractor"), FOLDER / "extractors" / name.lower()
        kind(**arguments).save_pretrained(folder)
        np.save(
            folder / "features.npy", ends(np.ascontiguousarray(reference.extracted(kind.from_pretrained(folder), CLIP)))
        )


if __name__ == "__main__":
    for recipe in sorted((FOLDER / "cases").glob("*.json")):
        np.save(recipe.with_suffix(".npy"), ends(reference.run(json.loads(recipe.read_text()), CLIP)))
    for name, restored in inverses().items():
        np.save(FOLDER / f"inverse-{name}.npy", restored.astype(np.float32))
    save_extractors()
