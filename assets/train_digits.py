"""Trains and freezes digits_ctc.pb: `train_digits.py SPOKEN_DIGITS_DIR OUT.pb`.

Needs Python 3.6 and tensorflow==1.4.1.
"""

import functools
import glob
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.contrib import signal
from tensorflow.contrib.framework.python.ops import audio_ops

RNG = np.random.RandomState(0)


def freeze(session: Any, outputs: "list[str]", path: str) -> None:
    graph = tf.graph_util.convert_variables_to_constants(session, session.graph.as_graph_def(), outputs)
    with open(path, "wb") as file:
        file.write(graph.SerializeToString())


def load_clips(folder: str) -> Any:
    with tf.Graph().as_default(), tf.Session() as session:
        data = tf.placeholder(tf.string, [])
        audio = audio_ops.decode_wav(data).audio[:, 0]
        for path in sorted(glob.glob(os.path.join(folder, "*.wav"))):
            samples = session.run(audio, {data: Path(path).read_bytes()})
            yield samples, [int(d) for d in os.path.basename(path)[5:-4]]


def train_ctc(session: Any, samples_in: Any, features: Any, logits: Any, clips: Any, steps: int) -> None:
    """Train the layers between `features` and `logits` on noisy copies of `clips`."""
    examples = []
    for samples, digits in clips:
        noisy = samples * RNG.uniform(0.2, 1.2) + RNG.randn(len(samples)) * 10 ** RNG.uniform(-5, -2)
        examples.append((session.run(features, {samples_in: noisy[None]})[0], digits))
    examples.sort(key=lambda example: len(example[0]))
    labels, lengths = tf.sparse_placeholder(tf.int32), tf.placeholder(tf.int32, [None])
    rate = tf.placeholder(tf.float32, [])
    loss = tf.reduce_mean(tf.nn.ctc_loss(labels, logits, lengths, time_major=False))
    optimizer = tf.train.AdamOptimizer(rate)
    gradients, variables = zip(*optimizer.compute_gradients(loss))
    step = optimizer.apply_gradients(zip(tf.clip_by_global_norm(gradients, 5.0)[0], variables))
    session.run(tf.global_variables_initializer())
    for index in range(steps):
        batch = []
        for _ in range(2):
            start = RNG.randint(len(examples) - 8)
            batch += examples[start : start + 8]
        longest = max(len(x) for x, _ in batch)
        padded = np.stack([np.pad(x, [(0, longest - len(x)), (0, 0)], "edge") for x, _ in batch])
        where = [(row, column) for row, (_, y) in enumerate(batch) for column in range(len(y))]
        sparse = tf.SparseTensorValue(where, [digit for _, y in batch for digit in y], [len(batch), 4])
        value, _ = session.run(
            [loss, step],
            {
                features: padded,
                labels: sparse,
                lengths: [len(x) for x, _ in batch],
                rate: 4e-3 * min(1.0, 2.05 - 2.0 * index / steps),
            },
        )
        if index % 100 == 0:
            print(index, value, flush=True)


def digits_ctc(clips: Any, path: str) -> None:
    """DecodeWav, STFT, MFCC, dilated convolutions, CTC beam search."""
    with tf.Graph().as_default(), tf.Session() as session:
        wav = audio_ops.decode_wav(tf.placeholder(tf.string, [], name="wav"), desired_channels=1)
        transwav = tf.transpose(wav.audio)
        stfts = signal.stft(
            transwav,
            frame_length=2048,
            frame_step=512,
            fft_length=2048,
            window_fn=functools.partial(signal.hann_window, periodic=False),
            pad_end=True,
        )
        mel = tf.tensordot(tf.abs(stfts), signal.linear_to_mel_weight_matrix(64, 1025, 16000, 80.0, 7600.0), 1)
        mel.set_shape([None, None, 64])
        mfcc = signal.mfccs_from_log_mel_spectrograms(tf.log(mel + 1e-2))[..., :20]
        features = tf.placeholder_with_default(mfcc, [None, None, 20], name="mfcc")
        net = tf.layers.conv1d(features * 0.2, 48, 3, padding="same", activation=tf.tanh)
        for rate in (1, 2, 4):
            gate = tf.layers.conv1d(net, 48, 3, padding="same", dilation_rate=rate, activation=tf.sigmoid)
            net += gate * tf.layers.conv1d(net, 48, 3, padding="same", dilation_rate=rate, activation=tf.tanh)
        logits = tf.identity(tf.layers.conv1d(net, 11, 1), name="logits")
        lengths = tf.fill([tf.shape(logits)[0]], tf.shape(logits)[1])
        paths, scores = tf.nn.ctc_beam_search_decoder(tf.transpose(logits, [1, 0, 2]), lengths, merge_repeated=False)
        tf.identity(tf.sparse_tensor_to_dense(paths[0], default_value=-1), name="digits")
        tf.identity(scores, name="log_probability")
        train_ctc(session, transwav, features, logits, clips, 900)
        freeze(session, ["digits", "log_probability", "logits"], path)


if __name__ == "__main__":
    digits_ctc(list(load_clips(sys.argv[1])), sys.argv[2])
