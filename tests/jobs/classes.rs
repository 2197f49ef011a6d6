//! Choosing among classes, and events. Each window's three samples are its three scores, ten windows to a second.

use melwright::{Pipeline, Source};

use crate::{assert_names, models::*, settings};

fn pipeline(more: &str) -> melwright::Result<Pipeline> {
    let members = format!(r#""sample_rate": 30, "hop": 3, "labels": ["a", "b", "c"], {more}"#);
    Pipeline::new(&load(gain(&[1, 3], 1.0)), &settings(&members), 30)
}

/// The label, the first window, the window after the last, and the score.
fn events(more: &str, scores: &[[f32; 3]]) -> Vec<(String, u32, u32, f32)> {
    let window = |seconds: f64| (seconds * 10.0).round() as u32;
    let found = pipeline(more).unwrap().find_events(scores.as_flattened()).unwrap();
    found.iter().map(|event| (event.label.to_string(), window(event.start), window(event.end), event.score)).collect()
}

#[test]
fn lists_and_a_least_score_thin_the_top_and_leave_the_scores() {
    let top = |more: &str| {
        let mut labels = String::new();
        let keep = |prediction: &melwright::Prediction| {
            assert_eq!(prediction.scores(), [0.2, 0.7, 0.4]);
            labels = prediction.top().map(|class| class.label).collect();
        };
        pipeline(more).unwrap().push(&[0.2, 0.7, 0.4], keep).unwrap();
        labels
    };
    assert_eq!(top(r#""min_score": 0.4"#), "bc");
    assert_eq!(top(r#""allow": ["a", "c"], "top": 1"#), "c");
    assert_eq!(top(r#""allow": ["a", "b"], "deny": ["b"]"#), "a");
    assert_names(pipeline(r#""allow": ["d"]"#), "allow: unknown label");
    assert_names(pipeline(r#""allow": []"#), "allow: an empty list");
    assert_names(pipeline(r#""deny": ["A"]"#), "deny: unknown label \"A\"; did you mean \"a\"");
    assert_names(pipeline(r#""detection": {"thresholds": {"d": 1}}"#), "detection: thresholds: unknown label");
    assert_names(pipeline(r#""classes": 4"#), "\"classes\" is 4, but the model has 3");
    let unlabelled = Pipeline::new(&load(gain(&[1, 3], 1.0)), &settings(r#""sample_rate": 30, "deny": ["3"]"#), 30);
    assert_names(unlabelled.unwrap().push(&[0.0; 3], |_| {}), "deny: unknown label \"3\"");
}

#[test]
fn events_have_a_start_an_end_and_their_own_thresholds() {
    let scores = [[0.6, 0.0, 0.0], [0.9, 0.3, 0.0], [0.0, 0.3, 0.0], [0.7, 0.0, 0.0], [0.0, 0.0, 0.0], [0.0, 0.0, 0.8]];
    let event = |label: &str, start, end, score| (label.to_owned(), start, end, score);
    let [a, again, b, c] = [event("a", 0, 2, 0.9), event("a", 3, 4, 0.7), event("b", 1, 3, 0.3), event("c", 5, 6, 0.8)];
    assert_eq!(events(r#""detection": {}"#, &scores), [a, again.clone(), c.clone()]);
    assert_eq!(events(r#""detection": {"max_gap": 0.05, "ignore": ["c"]}"#, &scores), [event("a", 0, 4, 0.9)]);
    assert_eq!(events(r#""deny": ["a"], "detection": {"thresholds": {"b": 0.25}}"#, &scores), [b, c.clone()]);
    assert_eq!(events(r#""detection": {"warm_up": 2}"#, &scores), [again, c]);
    assert_names(pipeline(r#""top": 1"#).unwrap().find_events(&[0.0; 3]), "set \"detection\"");
}

#[test]
fn channels_are_mixed_or_chosen_wherever_a_chunk_ends() {
    let (model, settings) = (load(gain(&[1, 2], 1.0)), settings(r#""sample_rate": 30, "hop": 2"#));
    let pcm = [8192i16, 0, 4096, -8192, 16_384, 4096].repeat(700);
    let three = Source::new(30).channels(3);
    for (source, wanted) in [(three, [0.125, 0.125]), (three.only(1), [0.0, 0.5])] {
        let (mut pipeline, mut scores) = (Pipeline::with_source(&model, &settings, source).unwrap(), Vec::new());
        for chunk in [&pcm[..1], &pcm[1..5], &pcm[5..]] {
            pipeline.push(chunk, |prediction| scores.extend_from_slice(prediction.scores())).unwrap();
        }
        assert_eq!(scores, wanted.repeat(700));
        pipeline.push(&pcm[..2], |_| {}).unwrap();
        assert_names(pipeline.finish(|_| {}), "ends after 2 of a sample's 3 channels");
    }
    assert_names(Pipeline::with_source(&model, &settings, three.only(3)), "no channel 3");
    assert_names(Pipeline::with_source(&model, &settings, three.channels(0)), "at least 1 channel");
}
