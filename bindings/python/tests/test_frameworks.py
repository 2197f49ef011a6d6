"""Recipes from feature code as people write it. Each is tried here on real speech, which tracing never sees."""

import numpy as np
import pytest

from melwright import InvalidError, Recipe, Spectrogram, TraceError, verify

pytestmark = pytest.mark.heavy


def librosa_mel():
    import librosa

    def features(y):
        y = librosa.util.fix_length(y, size=48000)
        mel = librosa.feature.melspectrogram(y=y, sr=16000, n_fft=1024, hop_length=256, n_mels=64, fmax=7600)
        db = librosa.power_to_db(mel, ref=np.max)
        return ((db - db.min()) / (db.max() - db.min()))[..., np.newaxis]

    return features


def librosa_mfcc_with_deltas():
    from librosa.feature import delta, mfcc

    def features(y):
        coefficients = mfcc(y=y, sr=16000, n_mfcc=13, n_fft=512, hop_length=160)
        stacked = np.vstack([coefficients, delta(coefficients), delta(coefficients, order=2)]).T
        return (stacked - np.mean(stacked, axis=0)) / (np.std(stacked, axis=0) + 1e-8)

    return features


def librosa_by_hand():
    import librosa

    basis = librosa.filters.mel(sr=16000, n_fft=512, n_mels=40)

    def features(y):
        spectrum = librosa.stft(y, n_fft=512, hop_length=160, win_length=400, window="hamming")
        return np.log10(np.maximum(1e-10, np.dot(basis, np.abs(spectrum) ** 2)))[1:]

    return features


def librosa_summary():
    import librosa

    def features(y):
        cepstra = np.mean(librosa.feature.mfcc(y=y, sr=16000, n_mfcc=40).T, axis=0)
        return np.hstack([cepstra, librosa.feature.rms(y=y).mean(axis=1)])

    return features


def torchaudio_log_mel():
    import torch
    import torchaudio

    mel = torchaudio.transforms.MelSpectrogram(16000, 512, 400, 160, n_mels=80, window_fn=torch.hamming_window)

    def features(waveform):
        logs = torch.log(mel(waveform) + 1e-6).squeeze(0).transpose(0, 1)
        return (logs - logs.mean(dim=0, keepdim=True)) / (logs.std(dim=0, keepdim=True) + 1e-5)

    return features


def kaldi():
    import torch
    from torchaudio.compliance import kaldi

    def features(samples):
        frames = kaldi.fbank(torch.FloatTensor(samples).unsqueeze(0) * (1 << 15), num_mel_bins=80, dither=0.0)
        return ((frames.numpy() + 4.27) / (4.57 * 2)).astype(np.float32)

    return features


def torch_by_hand():
    import torch

    def features(samples):
        padded = torch.nn.functional.pad(torch.tensor(samples)[None], (96, 96), mode="reflect")
        spectrum = torch.stft(padded, 256, 64, window=torch.hann_window(256), center=False, return_complex=True)
        return spectrum.abs().clamp(min=1e-5).log()[:, :100]

    return features


def tensorflow():
    import tensorflow as tf

    @tf.function
    def features(samples):
        magnitudes = tf.abs(tf.signal.stft(samples, frame_length=400, frame_step=160, fft_length=512))
        matrix = tf.signal.linear_to_mel_weight_matrix(64, magnitudes.shape[-1], 16000, 125.0, 7500.0)
        logs = tf.math.log(tf.tensordot(magnitudes, matrix, 1) + 1e-3)
        return tf.signal.mfccs_from_log_mel_spectrograms(logs)[..., :13, tf.newaxis]

    return features


def speech_features():
    from python_speech_features import delta, mfcc

    def features(signal):
        cepstra = mfcc(signal * 32768, 16000, winfunc=np.hamming)
        return np.concatenate((cepstra, delta(cepstra, 2)), axis=1)

    return features


@pytest.mark.parametrize(
    ("written", "calls"),
    [
        (librosa_mel, "pad_or_trim melspectrogram power_to_db min_max"),
        (librosa_mfcc_with_deltas, "mfcc concatenate standardize"),
        (librosa_by_hand, "stft abs square filter_bank log scale keep_bins"),
        (librosa_summary, "concatenate"),
        (torchaudio_log_mel, "MelSpectrogram log standardize"),
        (kaldi, "scale fbank offset scale"),
        (torch_by_hand, "pad Spectrogram abs log keep_bins"),
        (tensorflow, "stft abs linear_to_mel_weight_matrix log mfccs_from_log_mel_spectrograms keep_bins"),
        (speech_features, "scale mfcc concatenate"),
    ],
)
def test_a_function_gives_its_recipe(written, calls, speech):
    function = written()
    recipe = Recipe.trace(function, 16000)
    assert " ".join(step["call"].rpartition(".")[2] for step in recipe.steps) == calls
    given = __import__("torch").from_numpy(speech)[None] if written is torchaudio_log_mel else speech
    assert verify(recipe, speech, function(given))


def test_the_first_step_that_is_not_followed_is_named():
    import librosa

    def trimmed(y):
        return librosa.feature.mfcc(y=librosa.effects.trim(y, top_db=3)[0], sr=16000)

    def over_all_bins(y):
        mel = librosa.feature.melspectrogram(y=y, sr=16000)
        return (mel - mel.mean()) / mel.std()

    for function, words in [
        (trimmed, "test_frameworks.py"),
        (over_all_bins, "subtract at .* the mean over all bins"),
        (lambda y: librosa.feature.mfcc(y=y, sr=16000, dct_type=1, norm=None)[::2], "slices with a step"),
        (lambda y: librosa.stft(y, window="taylor"), "librosa.stft at .*taylor"),
    ]:
        with pytest.raises(TraceError, match=words):
            Recipe.trace(function, 16000)


def test_transforms_give_their_recipes(speech):
    import torch
    from torchaudio import transforms

    mel = transforms.MelSpectrogram(8000, 256, n_mels=32, norm="slaney", wkwargs={"periodic": False})
    for source, rate in [
        (torch.nn.Sequential(transforms.Resample(16000, 8000), mel, transforms.AmplitudeToDB(top_db=60)), None),
        (torch.nn.Sequential(transforms.MFCC(n_mfcc=13, melkwargs={"n_mels": 23}), transforms.ComputeDeltas()), None),
        (torch.nn.Sequential(transforms.Preemphasis(), transforms.Spectrogram(), transforms.MelScale(40)), None),
        (transforms.Spectrogram(power=None), 16000),
    ]:
        recipe, tensor = Recipe.from_object(source, rate), torch.from_numpy(speech)
        assert recipe.sample_rate == 16000 and verify(recipe, tensor, source(tensor))
        assert np.array_equal(Spectrogram(recipe).compute(tensor[None])[0], Spectrogram(recipe).compute(speech))
    with pytest.raises(InvalidError, match="pass sample_rate"):
        Recipe.from_object(transforms.Spectrogram())
    with pytest.raises(TraceError):
        Recipe.from_object(torch.nn.Sequential(mel, transforms.TimeMasking(20)))


def test_an_extractor_is_checked_against_its_own_code(speech):
    import transformers

    recipe = Recipe.from_object(transformers.WhisperFeatureExtractor(feature_size=128))
    assert verify(recipe, speech, Spectrogram(Recipe.preset("whisper-128")).compute(speech))
    changed = transformers.WhisperFeatureExtractor()
    changed.mel_filters = changed.mel_filters[:, ::-1].copy()
    with pytest.raises(TraceError, match="WhisperFeatureExtractor: the recipe differs"):
        Recipe.from_object(changed)
