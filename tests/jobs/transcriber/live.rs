use std::sync::mpsc;

use melwright::{Cancellation, ErrorKind, PipelineSettings, Segmenter, Source};

use super::{ctc::spelt, *};
use crate::{
    assert_names, held,
    models::{load, voice_detector},
};

fn segmenter(source: Source) -> Segmenter {
    Segmenter::with_source(&load(voice_detector()), &PipelineSettings::preset("silero-vad").unwrap(), source).unwrap()
}

fn segmented(joins: bool) -> Transcriber {
    let whisper = try_transcriber("whisper", |it| it.join_utterances = joins).unwrap();
    whisper.with_segmenter(segmenter(Source::new(RATE))).unwrap()
}

#[test]
fn the_text_is_the_same_however_the_audio_is_cut() {
    let whispered = tones(&[(UNFINISHED, 3.0), (0.0, 2.0), (HELLO, 5.0), (0.0, 1.0), (JAPANESE, 3.0)]);
    let (source, mut random) = (Source::new(2 * RATE).channels(2), fastrand::Rng::with_seed(1));
    let cases = [("whisper", &whispered, 0), ("whisper", &whispered, 1), ("ctc", &spelt(&"BAD CAFE ".repeat(30)), 0)];
    for (kind, samples, segmenters) in cases {
        let model = SpeechModel::from_folder(fixture(kind)).unwrap();
        let mut job = Transcriber::with_source(&model, &Default::default(), source).unwrap();
        for _ in 0..segmenters {
            job = job.with_segmenter(segmenter(Source::new(2 * RATE))).unwrap();
        }
        let samples = held(samples, 4);
        let whole = job.compute(&samples).unwrap();
        assert!(whole.len() > 3, "{kind}");
        for longest in [301, 70_000] {
            let (mut lines, mut rest) = (Vec::new(), &samples[..]);
            while let Some(chunk) = rest.split_off(..random.usize(1..=longest).min(rest.len().max(1))) {
                job.push(chunk, |line| lines.push(line)).unwrap();
            }
            job.finish(|line| lines.push(line)).unwrap();
            assert_eq!(lines, whole, "{kind}");
        }
    }
}

#[test]
fn an_utterance_comes_as_soon_as_it_ends_with_the_recordings_times() {
    let (mut whisper, mut lines) = (segmented(false), Vec::new());
    whisper.push(&tones(&[(0.0, 20.0), (HELLO, 3.0), (0.0, 0.3)]), |line| lines.push(line)).unwrap();
    assert_eq!(shown(&lines), "20.2-21.0 Hello | 21.5-22.5 world");
}

#[test]
fn joined_utterances_share_a_window_unless_they_lie_far_apart() {
    let with_pause = |seconds| heard(&mut segmented(true), &[(0.0, 8.0), (HELLO, 1.2), (0.0, seconds), (HELLO, 1.5)]);
    assert_eq!(with_pause(6.8), "8.2-9.0 Hello | 16.2-17.2 world");
    assert!(with_pause(14.8).starts_with("8.2-9.0 Hello | 24.2-25.0 Hello"));
}

#[test]
fn a_segmenter_must_take_the_sources_rate_in_mono() {
    assert_names(transcriber("ctc").with_segmenter(segmenter(Source::new(8000))), "takes 8000 Hz");
    assert_names(transcriber("ctc").with_segmenter(segmenter(Source::new(RATE).channels(2))), "one channel");
}

#[test]
fn progress_is_reported_and_cancelling_leaves_it_usable() {
    let (mut whisper, cancellation, samples) = (transcriber("whisper"), Cancellation::new(), tones(&[(HELLO, 13.0)]));
    let (sender, reports) = mpsc::channel();
    whisper.on_progress(move |seconds| sender.send(seconds).unwrap());
    whisper.set_cancellation(cancellation.clone());
    let whole = whisper.compute(&samples).unwrap();
    assert_eq!(Vec::from_iter(reports.try_iter()), [4.0, 8.0, 12.0, 13.0]);
    let error = whisper.push(&samples, |_| cancellation.cancel()).unwrap_err();
    assert_eq!((error.kind(), Vec::from_iter(reports.try_iter())), (ErrorKind::Cancelled, vec![4.0]));
    cancellation.reset();
    let mut again = Vec::new();
    whisper.push(&samples, |line| again.push(line)).and_then(|()| whisper.finish(|line| again.push(line))).unwrap();
    assert_eq!(again, whole);
}
