//! What a pipeline says of its model, and how it gets over a NaN.

use std::fs;

use melwright::{ErrorKind, Model, ModelOptions, Pipeline, Prediction};

use crate::{
    assert_error,
    builder::{Builder, FLOAT, INT32, INT64, dtype},
    fixture,
    pipeline::{MEL, STREAMING, gru, try_pipeline, with_recipe},
    speech,
};

fn scores(pipeline: &mut Pipeline, samples: &[f32]) -> Vec<Vec<f32>> {
    let mut all = Vec::new();
    let mut keep = |prediction: &Prediction| all.push(prediction.scores().to_vec());
    pipeline.push(samples, &mut keep).unwrap();
    pipeline.finish(&mut keep).unwrap();
    all
}

fn load(graph: Builder, outputs: &[&str]) -> Model {
    ModelOptions::new().outputs(outputs.iter().copied()).load_bytes(&graph.0).unwrap()
}

#[track_caller]
fn assert_notes(pipeline: &Pipeline, wanted: &[&str]) {
    let notes = pipeline.notes();
    assert!(notes.len() == wanted.len() && notes.iter().zip(wanted).all(|(note, it)| note.contains(it)), "{notes:?}");
}

#[test]
fn after_a_bad_sample_the_state_starts_afresh() {
    let inferred = try_pipeline(&gru(), STREAMING, 16_000).unwrap();
    let mut pipeline = Pipeline::new(&gru(), inferred.settings(), 16_000).unwrap();
    for bad in [f32::NAN, f32::INFINITY] {
        let mut samples = speech();
        samples[4000] = bad;
        let got = scores(&mut pipeline, &samples);
        assert!(got[2].iter().all(|score| score.is_nan()));
        assert_notes(&pipeline, &["at 0.215 s: the audio or its features hold NaN"]);
        assert_eq!(got[3..], scores(&mut pipeline, &samples[3 * 1600..]));
        assert_notes(&pipeline, &[]);
    }
}

#[test]
fn a_nan_that_the_model_makes_does_not_stay_in_its_state() {
    let graph = Builder::default().input("x", FLOAT, &[1, 1]).input("before", FLOAT, &[1, 1]);
    let graph = graph.op("root", "Sqrt", &["x"]).op("sum", "Add", &["before", "root"]).op("y", "Abs", &["before"]);
    let settings = r#""sample_rate": 1, "input": "x", "state": [{"output": "sum", "input": "before"}]"#;
    let mut pipeline = try_pipeline(&load(graph, &["y", "sum"]), settings, 1).unwrap();
    assert_eq!(scores(&mut pipeline, &[4.0, -1.0, 9.0, 1.0]), [[0.0], [2.0], [0.0], [3.0]]);
    assert_notes(&pipeline, &["at 1.000 s: the model's state holds NaN; the state then starts afresh"]);
}

#[test]
fn no_pooling_hides_a_nan() {
    let graph = Builder::default().input("x", FLOAT, &[1, 6]).constant("shape", INT32, &[2], &[3, 2]);
    let model = load(graph.op("rows", "Reshape", &["x", "shape"]).op("y", "Sqrt", &["rows"]), &["y"]);
    for (pooling, other) in [("mean", 2.0), ("max", 3.0), ("last", 2.0)] {
        let settings = format!(r#""sample_rate": 6, "hop": 6, "pooling": "{pooling}""#);
        let mut pipeline = try_pipeline(&model, &settings, 6).unwrap();
        let got = scores(&mut pipeline, &[1.0, 1.0, -1.0, 9.0, 1.0, 4.0]).concat();
        assert!(got[0].is_nan() && got[1] == other, "{pooling}: {got:?}");
        assert_notes(&pipeline, &["the model gives NaN"]);
    }
}

#[test]
fn an_input_is_told_the_real_samples_or_frames() {
    let echo = |shape: &[i64]| {
        let graph = Builder::default().input("x", FLOAT, shape).input("length", INT64, &[-1]);
        let graph = graph.node("y", "Cast", &["length"], &[("SrcT", dtype(INT64)), ("DstT", dtype(FLOAT))]);
        load(graph.op("z", "Abs", &["x"]), &["y", "z"])
    };
    let windows = r#""window": 4000, "hop": 4000, "output": "y", "length_input": "length""#;
    let of_samples = format!(r#""sample_rate": 16000, {windows}"#);
    for (shape, settings, want) in [
        (&[1, -1][..], &of_samples, [[4000.0], [1600.0]]),
        (&[1, -1, 20], &with_recipe(MEL, windows), [[26.0], [11.0]]),
    ] {
        assert_eq!(scores(&mut try_pipeline(&echo(shape), settings, 16_000).unwrap(), &speech()[..5600]), want);
    }
    let unnamed = try_pipeline(&echo(&[1, -1]), r#""sample_rate": 16000, "input": "x""#, 16_000);
    assert_error(unnamed, ErrorKind::Invalid, &["nothing feeds", "length_input"]);
    let wrong = try_pipeline(&echo(&[1, 9]), r#""sample_rate": 16000, "length_input": "x""#, 16_000);
    assert_error(wrong, ErrorKind::Invalid, &["length_input", "not one int32"]);
}

#[test]
fn what_was_inferred_is_listed_until_it_is_stated() {
    let pipeline = try_pipeline(&gru(), STREAMING, 16_000).unwrap();
    assert_notes(&pipeline, &["the audio goes to", "`model/state_in` is taken for state"]);
    assert_notes(&Pipeline::new(&gru(), pipeline.settings(), 16_000).unwrap(), &[]);
    let digits = Model::from_file(crate::in_project("assets/digits_ctc.pb")).unwrap();
    let whole = try_pipeline(&digits, r#""output": "digits""#, 8000).unwrap();
    assert_notes(&whole, &["does not state its rate, so it gets 8000 Hz", "the whole recording"]);
}

#[test]
fn another_rate_than_the_models_and_lost_labels_are_reported() {
    let bytes = fs::read(fixture("pipeline/labelled.tflite")).unwrap();
    let (whole, cut) = (Model::from_bytes(&bytes).unwrap(), Model::from_bytes(&bytes[..bytes.len() - 30]).unwrap());
    assert_eq!(whole.labels().unwrap(), ["first", "second", "third"]);
    for (model, settings, notes) in [
        (&whole, r#""hop": 3"#, &[][..]),
        (&whole, "", &["windows of 3 samples start every 1"]),
        (
            &whole,
            r#""hop": 3, "sample_rate": 48000"#,
            &["states a rate of 16000 Hz, but the settings give it audio at 48000"],
        ),
        (&cut, r#""hop": 3"#, &["`labels.txt`, are cut off"]),
        (&cut, r#""hop": 3, "labels": ["a", "b", "c"]"#, &[]),
    ] {
        assert_notes(&try_pipeline(model, settings, 48_000).unwrap(), notes);
    }
}
