//! Stretches of speech.

use melwright::{PipelineSettings, Segment, Segmenter};
use serde_json::Value;

use crate::{assert_names, held, models::*, settings};

fn ranges(segments: &[Segment]) -> Vec<[u64; 2]> {
    segments.iter().map(|segment| [segment.range().start, segment.range().end]).collect()
}

#[test]
fn segments_equal_those_of_silero_vad() {
    let cases: Vec<Value> = serde_json::from_str(include_str!("../fixtures/jobs/segments.json")).unwrap();
    let model = load(sampler(512, 512));
    assert!(cases.len() > 100);
    for case in cases {
        let eighths = case["eighths"].as_str().unwrap().bytes().map(|digit| f32::from(digit - b'0') / 8.0);
        let samples = &held(&eighths.collect::<Vec<_>>(), 512)[..case["samples"].as_u64().unwrap() as usize];
        let settings = settings(&format!(r#""sample_rate": 16000, "segments": {}"#, case["settings"]));
        let found = Segmenter::new(&model, &settings, 16_000).unwrap().compute(samples).unwrap();
        assert_eq!(serde_json::to_value(ranges(&found)).unwrap(), case["found"], "{case}");
        for segment in found {
            assert_eq!(segment.samples(), &samples[segment.range().start as usize..segment.range().end as usize]);
        }
    }
}

#[test]
fn a_segment_comes_soon_after_its_pause_with_the_sources_own_samples() {
    let samples = held(&[0.0, 0.9, 0.0, 0.0], 44_100);
    let preset = PipelineSettings::preset("silero-vad").unwrap();
    let (mut segmenter, mut found) = (Segmenter::new(&load(voice_detector()), &preset, 44_100).unwrap(), Vec::new());
    let mut speaking = 0;
    for (index, chunk) in samples.chunks(441).enumerate() {
        segmenter.push(chunk, |segment| found.push((index as f64 / 100.0, segment.into_owned()))).unwrap();
        speaking += usize::from(segmenter.is_speaking());
    }
    let [(given_at, segment)] = &found[..] else { panic!("{found:?}") };
    assert!((segment.start() - 0.97).abs() < 0.04 && (segment.end() - 2.03).abs() < 0.04, "{segment:?}");
    assert!(*given_at < 2.2 && (100..120).contains(&speaking), "{given_at} s, {speaking}");
    assert_eq!(segment.samples(), &samples[segment.range().start as usize..segment.range().end as usize]);
}

#[test]
fn scores_for_frames_and_for_overlapping_windows_keep_their_times() {
    let samples = held(&[0.0, 1.0, 0.0, 1.0], 8000);
    let rules = r#""sample_rate": 16000, "segments": {"padding": 0}"#;
    let segments = |model, more: &str| {
        let segmenter = Segmenter::new(&load(model), &settings(&format!("{rules}, {more}")), 16_000);
        segmenter.and_then(|mut segmenter| Ok(ranges(&segmenter.compute(&samples)?)))
    };
    let wanted = [[8000, 16_000], [24_000, 32_000]];
    assert_eq!(segments(sampler(-1, 160), r#""classes": 1"#).unwrap(), wanted);
    assert_eq!(segments(sampler(3200, 160), r#""classes": 1"#).unwrap(), wanted);
    let mean = graph(&[1, 1200], |writer| writer.reduced(None, "ReduceMean", "x", &[1]));
    assert_eq!(segments(mean, r#""hop": 400"#).unwrap(), wanted);
    assert_names(segments(sampler(3200, 160), r#""hop": 1600, "classes": 1"#), "hop must equal window");
    assert_names(segments(sampler(3200, 160), r#""hop": 3200"#), "set \"label\"");
}

#[test]
fn the_class_of_speech_is_found_by_its_label() {
    let (model, samples) = (load(sampler(512, 256)), held(&[0.0, 1.0], 256).repeat(20));
    let count = |more: &str| {
        let segmenter = Segmenter::new(&model, &settings(&format!(r#""sample_rate": 16000, {more}"#)), 16_000);
        segmenter.and_then(|mut segmenter| Ok(segmenter.compute(&samples)?.len()))
    };
    assert_eq!(count(r#""labels": ["noise", "Speech"]"#).unwrap(), 1);
    assert_eq!(count(r#""labels": ["speech", "noise"]"#).unwrap(), 0);
    assert_eq!(count(r#""segments": {"label": "1"}"#).unwrap(), 1);
    assert_names(count(r#""labels": ["a", "b"], "segments": {"label": "c"}"#), "segments: label: unknown label");
    assert_names(count(r#""segments": {"label": "1", "padding": -1}"#), "segments: padding must not");
    assert_names(count(r#""segments": {"label": "1", "end_threshold": 0.6}"#), "end_threshold");
    assert_names(count(r#""segments": {"label": "1", "max_speech": 0.05}"#), "max_speech");
}
