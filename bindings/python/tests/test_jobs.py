import pickle

import numpy as np
import pytest
from conftest import FIXTURES, JOB_MODELS, tone

import melwright
from melwright import InvalidError, Model, PipelineSettings, Segmenter, SpeechModel, Transcriber, TranscriberSettings

BURST = np.concatenate([np.zeros(32000), tone(220, 3), np.zeros(16000)])


def segmenter(**source):
    return Segmenter(Model.from_file(JOB_MODELS / "voice.onnx"), PipelineSettings.preset("silero-vad"), 16000, **source)


def times(answers):
    return [(round(answer.start, 1), round(answer.end, 1)) for answer in answers]


def test_segments_come_live_or_whole_from_any_channel():
    stereo, job = np.stack([0 * BURST, BURST], axis=1), segmenter(channels=2, only=1)
    assert job.push(stereo[:40000]) == [] and job.is_speaking
    [segment] = job.push(stereo[40000:].reshape(-1)) + job.finish()
    assert times([segment]) == times(segmenter().compute(BURST)) == [(2.0, 5.1)]
    assert np.array_equal(
        segment.samples, BURST[round(segment.start * 16000) : round(segment.end * 16000)].astype("f4")
    )
    assert segmenter(channels=2).compute(stereo) == []
    with pytest.raises(InvalidError, match=r"pass \[samples, 2\]"):
        job.push(stereo.T)


def test_sound_is_as_long_as_its_source():
    enhancer = melwright.Enhancer(
        Model.from_file(JOB_MODELS / "denoiser.onnx"), PipelineSettings.preset("gtcrn"), 16000
    )
    assert enhancer.delay == 512 and np.allclose(enhancer.compute(BURST), BURST / 2, atol=1e-5)
    assert enhancer.compute(BURST[:0]).shape == (0,)


def test_scores_events_and_vectors():
    settings = PipelineSettings(sample_rate=16000, hop=16000)
    model = settings.load_model(JOB_MODELS / "quarters.onnx")
    embedder = melwright.Embedder(model, settings, 16000)
    assert (embedder.size, len(embedder.push(BURST))) == (4, 6)
    assert embedder.compute(BURST).similarity([1, 0, 0, 0]) == pytest.approx(0.5, abs=1e-3)

    settings = pickle.loads(pickle.dumps(settings.replace(labels=list("abcd"), detection={"ignore": list("abc")})))
    pipeline = melwright.Pipeline(model, settings, 16000)
    windows = pipeline.compute(BURST)
    assert [window.detection and window.detection.label for window in windows][:3] == [None, None, "d"]
    assert windows[2].top[0].score == windows[2].scores.max() == windows[2].tensor.max() > 0.7
    [event] = pipeline.find_events(BURST)
    assert (event.label, times([event])) == ("d", [(2.0, 5.0)])
    assert '"window": 16000' in pipeline.settings.to_json()


def test_whisper_gives_timed_text_and_progress():
    model, done = SpeechModel.from_folder(FIXTURES / "speech/whisper"), []
    lines = Transcriber(model, TranscriberSettings(), 16000).compute(tone(220, 7), done.append)
    assert ([line.text for line in lines], done) == (["Hello", "world"] * 2, [4.0, 7.0])
    settings = TranscriberSettings(language="Japanese", suppress_tokens=[256])
    lines = Transcriber(model, settings, 16000, segmenter=segmenter()).compute(BURST)
    assert (lines[0].text, lines[0].language, times(lines)[0]) == ("Hallo", "ja", (2.2, 3.0))


def test_a_cancelled_transcriber_stays_usable():
    transcriber = Transcriber(SpeechModel.from_folder(FIXTURES / "speech/ctc"), TranscriberSettings(), 16000)
    cancellation, word = melwright.Cancellation(), np.concatenate([tone(1200, 0.1), tone(2400, 0.1)])
    transcriber.set_cancellation(cancellation)
    cancellation.cancel()
    with pytest.raises(melwright.CancelledError):
        transcriber.compute(word)
    cancellation.reset()
    assert transcriber.compute(word)[0].words == [melwright.Word(0.0, 0.2, "BE")]


def test_a_cancelled_segmenter_stays_usable():
    job, cancellation = segmenter(), melwright.Cancellation()
    job.set_cancellation(cancellation)
    cancellation.cancel()
    with pytest.raises(melwright.CancelledError):
        job.compute(BURST)
    cancellation.reset()
    assert times(job.compute(BURST)) == [(2.0, 5.1)]
