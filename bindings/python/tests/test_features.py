import pickle
import struct
import threading
import tracemalloc

import numpy as np
import pytest
from conftest import FIXTURES, PROJECT, SPEECH, command

import melwright
from melwright import Audio, InvalidError, Recipe, Spectrogram

STFT = {"call": "librosa.stft", "n_fft": 64, "hop_length": 32}
SHARED = PROJECT.parent / "shared/features"
CASES = [*sorted(FIXTURES.glob("features/cases/*.json"))[::8], *sorted(SHARED.glob("cases/*.json"))]


def yamnet():
    return Spectrogram(Recipe.preset("yamnet"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_features_have_the_commands_bits(case, tmp_path):
    recipe, out = Recipe.from_file(case), tmp_path / "out.npy"
    recording = next(SHARED.glob(f"audio/*{recipe.sample_rate}.wav")) if SHARED in case.parents else SPEECH
    assert command("features", recording, "--recipe", case, "--out", out).returncode == 0
    audio = Audio.open(recording)
    computed, written = Spectrogram(recipe, audio.sample_rate).compute(audio.samples), np.load(out)
    assert (computed.shape, computed.dtype, computed.tobytes()) == (written.shape, written.dtype, written.tobytes())


def test_every_type_and_layout_of_the_same_samples_gives_the_same(speech):
    wanted, integers = yamnet().compute(speech), (speech * 32768).astype(np.int16)
    unaligned = np.frombuffer(b"\0" + speech.tobytes(), np.float32, offset=1)
    for same in (
        integers,
        integers.astype(">i2"),
        speech.astype(float),
        speech.tolist(),
        speech.repeat(2)[::2],
        unaligned,
    ):
        assert np.array_equal(yamnet().compute(same), wanted)


def test_a_batch_gives_one_more_axis(speech):
    batch = np.stack([speech, speech[::-1], speech / 2])
    for steps in [STFT], [STFT, {"call": "abs"}], [{"call": "scale", "factor": 2}]:
        spectrogram = Spectrogram(Recipe(16000, steps))
        wanted = np.stack([spectrogram.compute(clip) for clip in batch])
        assert np.array_equal(spectrogram.compute(np.asfortranarray(batch)), wanted)
        assert spectrogram.compute(batch[:0]).shape == (0, *wanted.shape[1:])


@pytest.mark.parametrize(
    ("samples", "advice"),
    [
        (np.zeros((16000, 2)), r"samples\.mean\(axis=1\)"),
        (np.zeros((16000, 1)), "looks like"),
        (np.zeros((2, 1, 16000)), r"\[clips, samples\]"),
        (np.zeros(16000, np.int32), "or int16"),
        (np.zeros(16000, np.uint16), "or int16"),
        (np.zeros(16000, complex), "pass floats"),
        ([1, 2, 3], "pass floats"),
        ("talk.wav", "Audio.open"),
    ],
)
def test_what_is_ambiguous_says_what_to_pass(samples, advice):
    with pytest.raises(InvalidError, match=advice):
        yamnet().compute(samples)


def test_contiguous_floats_are_not_copied():
    samples, spectrogram = (
        np.zeros(1 << 20, np.float32),
        Spectrogram(Recipe(16000, [{"call": "pad_or_trim", "length": 8}])),
    )

    def peak(given):
        tracemalloc.start()
        spectrogram.compute(given)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(samples) < 10_000 < samples.nbytes <= peak(samples[::-1])


def test_another_thread_runs_while_it_computes():
    """The worker's call can only end if this thread gets to run: it waits for a cancellation."""
    session = (
        melwright.ModelOptions(loop_limit=1 << 60)
        .load_file(PROJECT / "bindings/kotlin/fixtures/jobs/endless.onnx")
        .session()
    )
    cancellation = melwright.Cancellation()
    session.set_cancellation(cancellation)
    threading.Timer(0.2, cancellation.cancel).start()
    with pytest.raises(melwright.CancelledError):
        session.run({"x": np.ones((1, 1600), np.float32)})


def test_recipes_and_spectrograms_pickle(speech):
    spectrogram = Spectrogram(Recipe.preset("kaldi-fbank-80"), source_rate=8000)
    copy = pickle.loads(pickle.dumps(spectrogram))
    assert copy.recipe == Recipe(16000, spectrogram.recipe.steps) != Recipe.preset("yamnet")
    assert np.array_equal(copy.compute(speech), spectrogram.compute(speech))
    assert b"melwright._" not in pickle.dumps(spectrogram)


def test_a_stream_has_the_bits_of_the_clip(speech):
    for spectrogram in yamnet(), Spectrogram(Recipe(16000, [STFT]), 44100):
        stream = spectrogram.stream()
        stream.push(speech[:999])
        stream.reset()
        frames = [*map(stream.push, np.array_split(speech, 37)), stream.push(speech[:0]), stream.finish()]
        assert np.array_equal(np.concatenate(frames), spectrogram.compute(speech))


def test_files_are_read_whole_or_in_chunks(speech, tmp_path):
    audio = Audio.from_bytes(Audio(speech, 8000).to_wav_bytes())
    assert (audio.sample_rate, audio.notes, len(audio.resampled(16000).samples)) == (8000, [], 2 * len(speech))
    (tmp_path / "cut.wav").write_bytes(SPEECH.read_bytes()[:-1001])
    reader = melwright.AudioReader(tmp_path / "cut.wav")
    assert np.array_equal(np.concatenate(list(reader)), speech[:-501])
    assert reader.notes == Audio.open(tmp_path / "cut.wav").notes != []
    with pytest.raises(OSError, match="none.wav"):
        Audio.open(tmp_path / "none.wav")


def test_verify_finds_the_slip(speech):
    trained = Spectrogram(Recipe.preset("vggish")).compute(speech).T[None]
    verification = melwright.verify(Recipe.preset("yamnet"), speech, trained)
    assert not verification and verification.causes == ["step 4 (log): offset should be 0.01, not 0.001"]
    assert melwright.verify(verification.mended_recipe, Audio(speech, 16000), trained)
    recipe = Recipe(16000, [STFT])
    assert melwright.verify(recipe, speech, Spectrogram(recipe).compute(speech).astype(complex))


def test_a_picture_is_a_png_with_a_pixel_for_each_value(speech):
    features = yamnet().compute(speech)
    png, _ = yamnet().picture(features)._repr_png_()
    assert png.startswith(b"\x89PNG") and struct.unpack(">II", png[16:24]) == features.shape
    with pytest.raises(InvalidError, match=r"\[frames, 64\]"):
        yamnet().picture(features.T)


def test_errors_have_their_kinds():
    with pytest.raises(InvalidError, match="did you mean"):
        Recipe.preset("yamnett")
    with pytest.raises(melwright.LimitError):
        Recipe(16000, [{**STFT, "n_fft": 1 << 20}])


def test_the_command_has_its_output_and_exit_codes():
    assert "digits" in command("demo").stdout.lower()
    assert (command("presets", "none").returncode, command("--none").returncode) == (1, 2)
