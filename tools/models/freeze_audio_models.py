"""Freezes small audio models with random weights, and records their outputs: `freeze_audio_models.py [FOLDER]`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from cases import FIXTURES, Suite, session_of, v1
from keras import layers
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

RNG = np.random.default_rng(1)
TIME = np.arange(6000)
CLIP = (0.3 * np.sin(TIME**2 / 9000) + 0.05 * RNG.standard_normal(len(TIME))).astype(np.float32)
Network = Callable[[Any], Any]
signal = tf.signal


def mel(spectrum: Any, bands: int) -> Any:
    matrix = signal.linear_to_mel_weight_matrix(bands, spectrum.shape[-1], 16000, 60.0, 7600.0)
    return tf.tensordot(spectrum, matrix, 1)


def log_mel(samples: Any, frame: int, hop: int, bands: int, **options: Any) -> Any:
    return tf.math.log(mel(tf.abs(signal.stft(samples, frame, hop, **options)), bands) + 1e-2)


def stack(*parts: Any) -> Network:
    def run(x: Any) -> Any:
        for part in parts:
            x = part(x)
        return x

    return run


def image(features: Any) -> Any:
    return features[..., None]


def mfcc_cnn() -> Network:
    return stack(
        lambda x: signal.mfccs_from_log_mel_spectrograms(log_mel(x, 480, 160, 32))[..., :13],
        image,
        layers.Conv2D(10, 3, padding="same"),
        layers.BatchNormalization(),
        layers.ReLU(),
        layers.MaxPooling2D(2),
        layers.SeparableConv2D(12, 3, strides=2, padding="same", depth_multiplier=2, activation="elu"),
        layers.GlobalAveragePooling2D(),
        layers.Dense(5, activation="softmax"),
    )


def bidirectional_lstm() -> Network:
    return stack(
        lambda x: log_mel(x, 400, 160, 12, window_fn=signal.hamming_window, pad_end=True),
        layers.Bidirectional(layers.LSTM(6, return_sequences=True)),
        layers.Dense(4),
        tf.nn.log_softmax,
    )


def stacked_gru() -> Network:
    return stack(
        lambda x: log_mel(x, 320, 100, 10, fft_length=320),
        layers.GRU(9, return_sequences=True, reset_after=False),
        layers.GRU(7, go_backwards=True),
        layers.Dense(3, activation="sigmoid"),
    )


def causal_tcn() -> Network:
    convolutions = [layers.Conv1D(8, 3, dilation_rate=rate, padding="causal", activation="swish") for rate in (1, 2, 4)]

    def front_end(x: Any) -> Any:
        emphasised = x[:, 1:] - 0.97 * x[:, :-1]
        spectrum = signal.stft(tf.pad(emphasised, [[0, 0], [128, 128]], "REFLECT"), 256, 64)
        power = tf.math.real(spectrum) ** 2 + tf.math.imag(spectrum) ** 2
        return 10 * tf.math.log(tf.maximum(mel(power, 16), 1e-6)) / np.log(10)

    return stack(front_end, layers.LayerNormalization(), *convolutions, layers.AveragePooling1D(5, 4, "same"))


def attention() -> Network:
    attend, norm = layers.MultiHeadAttention(2, 4), layers.LayerNormalization()
    return stack(
        lambda x: log_mel(x, 512, 256, 8, window_fn=signal.kaiser_window),
        lambda x: norm(x + attend(x, x, use_causal_mask=True)),
        layers.Dense(6, activation="gelu"),
        layers.GlobalMaxPooling1D(),
    )


def unet_denoiser() -> Network:
    mask = stack(
        image,
        layers.Conv2D(4, (1, 3), (1, 2), "same"),
        layers.LeakyReLU(),
        layers.Conv2DTranspose(1, (2, 3), (1, 2), "same", activation="sigmoid"),
    )

    def run(x: Any) -> Any:
        spectrum = signal.stft(x, 120, 45, 120)
        gain = mask(tf.math.log1p(tf.abs(spectrum)))[:, :, :61, 0]
        polar = tf.cast(tf.abs(spectrum) * gain, tf.complex64) * tf.exp(tf.complex(0.0, tf.math.angle(spectrum)))
        return signal.inverse_stft(polar, 120, 45, 120, signal.inverse_stft_window_fn(45))[:, :900]

    return run


def two_resolutions() -> Network:
    head = stack(layers.Conv1D(6, 4, strides=2, groups=2), layers.PReLU(shared_axes=[1]), layers.UpSampling1D(2))

    def run(x: Any) -> Any:
        both = [log_mel(x, frame, 200, 6, pad_end=True) for frame in (250, 1000)]
        return head(tf.concat(both, -1))

    return run


def resized_spectrogram() -> Network:
    return stack(
        lambda x: tf.abs(signal.stft(x, 255, 128))[..., 2:100] ** 0.3,
        image,
        layers.Resizing(16, 16),
        layers.Normalization(mean=0.5, variance=0.2),
        layers.DepthwiseConv2D(3, depth_multiplier=9, dilation_rate=2, activation="hard_sigmoid"),
        layers.ZeroPadding2D(1),
        layers.GroupNormalization(3),
        layers.AveragePooling2D(4),
        layers.Flatten(),
        layers.Dropout(0.5),
        layers.Dense(4),
    )


def framed_by_hand() -> Network:
    def front_end(x: Any) -> Any:
        frames = signal.frame(x[0], 300, 300, pad_end=True) * np.blackman(300).astype(np.float32)
        spectrum = signal.rfft(frames, [378])
        power = tf.math.real(spectrum * tf.math.conj(spectrum))
        bands = (tf.math.log(mel(power, 9) + 1e-3) - np.arange(9.0, dtype="f4")) / np.arange(2.0, 11.0, dtype="f4")
        return tf.concat([bands, tf.reduce_sum(frames**2, -1, keepdims=True)], -1)[None]

    return stack(front_end, layers.SimpleRNN(5, return_sequences=True), layers.TimeDistributed(layers.Dense(2)))


def at_most_300_frames() -> Network:
    return stack(
        lambda x: tf.math.log(mel(tf.abs(signal.stft(x, 64, 8, window_fn=None))[:, -300:], 5) + 0.1),
        lambda x: x - tf.reduce_mean(x, 1, keepdims=True),
        layers.Conv1DTranspose(3, 4, strides=3, activation="softplus"),
        lambda x: tf.math.reduce_std(x, 1),
    )


def gated_by_loudness() -> Network:
    loud, quiet = layers.Dense(3), layers.Dense(3, activation="tanh")
    for layer in (loud, quiet):
        layer.build((None, None, 8))

    def run(x: Any) -> Any:
        features = log_mel(x, 400, 400, 8)
        smooth = tf.scan(lambda before, now: 0.9 * before + 0.1 * now, tf.transpose(features, [1, 0, 2]))
        features -= tf.transpose(smooth, [1, 0, 2])
        return tf.cond(tf.reduce_mean(x[:, -200:] ** 2) > 0.047, lambda: loud(features), lambda: quiet(features))

    return run


def greedy_ctc() -> Network:
    network = stack(lambda x: log_mel(x, 200, 80, 10), layers.Conv1D(6, 5, strides=2, padding="same"))

    def run(x: Any) -> Any:
        logits = tf.transpose(network(x), [1, 0, 2])
        paths, _ = tf.nn.ctc_greedy_decoder(logits, tf.fill([tf.shape(x)[0]], tf.shape(logits)[0]))
        return tf.sparse.to_dense(paths[0], -1)

    return run


def speech_commands() -> Network:
    def front_end(wav: Any) -> Any:
        audio, rate = tf.audio.decode_wav(wav, 1, 3200)
        power = tf.raw_ops.AudioSpectrogram(input=audio, window_size=480, stride=160, magnitude_squared=True)
        return tf.raw_ops.Mfcc(spectrogram=power, sample_rate=rate, dct_coefficient_count=10)

    return stack(front_end, layers.Conv1D(8, 3, activation="relu6"), layers.Flatten(), layers.Dense(4), tf.nn.softmax)


def clips(batch: int | None) -> list[Any]:
    """Several lengths, so that a session has to plan again."""
    return [CLIP[: rows * size].reshape(rows, size) for rows, size in ((1, 2400), (batch or 3, 1777), (1, 4001))]


def wavs() -> list[Any]:
    shapes = ((1500, 1, 16000), (1700, 2, 8000))
    return [
        tf.audio.encode_wav(CLIP[: size * width].reshape(size, width), rate).numpy() for size, width, rate in shapes
    ]


# The network, its batch size, whether loops stay functions, and the frame, hop and FFT of each front end.
MODELS: list[tuple[Callable[[], Network], int | None, bool, list[tuple[int, int, int]]]] = [
    (mfcc_cnn, None, False, [(480, 160, 512)]),
    (bidirectional_lstm, None, False, [(400, 160, 512)]),
    (stacked_gru, None, True, [(320, 100, 320)]),
    (causal_tcn, None, False, [(256, 64, 256)]),
    (attention, None, False, [(512, 256, 512)]),
    (unet_denoiser, 1, False, [(120, 45, 120)]),
    (two_resolutions, None, False, [(250, 200, 256), (1000, 200, 1024)]),
    (resized_spectrogram, None, False, [(255, 128, 256)]),
    (framed_by_hand, 1, True, [(300, 300, 378)]),
    (at_most_300_frames, 1, False, [(64, 8, 64)]),
    (gated_by_loudness, None, True, [(400, 400, 512)]),
    (greedy_ctc, None, False, [(200, 80, 256)]),
    (speech_commands, 1, False, [(480, 160, 512)]),
]


def record_stateful_gru(suite: Suite) -> None:
    """A graph that TensorFlow 1.4 froze, with `dynamic_rnn` as that version wrote it."""
    file = "tf1_stateful_gru.pb"
    graph_def = v1.GraphDef.FromString((FIXTURES / file).read_bytes())
    (suite.folder / file).write_bytes((FIXTURES / file).read_bytes())
    feeds = [{"model/inputX:0": CLIP[:size], "model/state_in:0": CLIP[:48].reshape(2, 1, 24)} for size in (2400, 400)]
    outputs = ["model/softmax:0", "model/state_out:0"]
    suite.record(file, session_of(graph_def), feeds, outputs, tolerance=1e-5, front_ends=[(400, 160, 400)])


def main() -> None:
    keras.utils.set_random_seed(1)
    suite = Suite(Path(sys.argv[1]) if sys.argv[1:] else FIXTURES, "audio")
    for build, batch, functions, front_ends in MODELS:
        is_wav = build is speech_commands
        spec = tf.TensorSpec([], tf.string, "audio") if is_wav else tf.TensorSpec([batch, None], tf.float32, "audio")
        network, inputs = build(), wavs() if is_wav else clips(batch)
        network(tf.constant(inputs[0]))
        function = tf.function(network, autograph=False).get_concrete_function(spec)
        # Biases start at zero and batch norms at one, which would hide mistakes.
        for variable in function.variables:
            if variable.dtype == tf.float32 and variable.shape.rank == 1:
                variable.assign_add(RNG.uniform(-0.3, 0.3, variable.shape).astype(np.float32))
        frozen = convert_variables_to_constants_v2(function, lower_control_flow=not functions)
        outputs = [output.name for output in frozen.outputs]
        graph_def = v1.graph_util.extract_sub_graph(frozen.graph.as_graph_def(), [name[:-2] for name in outputs])
        file = f"{build.__name__}.pb"
        suite.save_graph(file, graph_def)
        feeds = [{"audio:0": value} for value in inputs]
        suite.record(file, session_of(graph_def), feeds, outputs, tolerance=2e-4, front_ends=front_ends)
    record_stateful_gru(suite)
    suite.close()


if __name__ == "__main__":
    main()
