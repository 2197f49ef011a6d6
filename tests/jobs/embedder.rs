//! Vectors for windows and recordings.

use melwright::{Cancellation, Embedder, Embedding, ErrorKind, PipelineSettings};

use crate::{assert_names, held, models::*, settings};

#[test]
fn each_window_has_a_vector_and_the_recording_their_mean() {
    let members = r#""sample_rate": 100, "hop": 100, "normalize": true"#;
    let (mut embedder, mut windows) =
        (Embedder::new(&load(sampler(100, 50)), &settings(members), 100).unwrap(), Vec::new());
    embedder.push(&held(&[3.0, 4.0, 8.0], 50), |window| windows.push(window.into_owned())).unwrap();
    let mean = embedder.finish(|window| windows.push(window.into_owned())).unwrap().unwrap();
    let found: Vec<_> = windows.iter().map(|window| (window.start(), window.end(), window.values())).collect();
    assert_eq!(found, [(0.0, 1.0, &[0.6, 0.8][..]), (1.0, 1.5, &[1.0, 0.0])]);
    assert_eq!((mean.end(), embedder.size()), (1.5, 2));
    assert!(crate::worst_difference(mean.values(), &[2.0, 1.0].map(|part| part / 5f32.sqrt())) < 1e-6);
    assert_eq!(windows[0].similarity(&windows[1]).unwrap(), 0.6);
    assert_eq!(windows[1].similarity([-5.0, 0.0]).unwrap(), -1.0);
    assert_eq!(Embedding::from(vec![0.0, 2.0]).similarity(&windows[0]).unwrap(), 0.8);
    assert_names(mean.similarity([1.0]), "2 and 1 values");
    assert_names(mean.similarity([0.0, 0.0]), "all zeros");
    assert_names(embedder.compute::<f32>(&[]), "too short");
}

#[test]
fn any_tensor_serves_and_the_settings_for_classes_are_noted() {
    let (folder, mut settings) = (folder_of(&[("m.onnx", tagger())]), PipelineSettings::preset("yamnet").unwrap());
    settings.output = Some("embedding".into());
    let model = settings.load_model(folder.path().join("m.onnx")).unwrap();
    let mut embedder = Embedder::new(&model, &settings, 16_000).unwrap();
    assert_eq!(embedder.compute(&held(&[0.1, 0.2, 0.3, 0.4], 3900)).unwrap().values(), [0.1, 0.2, 0.3, 0.4]);
    assert!(embedder.notes()[0].ends_with("do nothing here: classes, labels_file"), "{:?}", embedder.notes());
    settings.output = Some("embeding".into());
    assert_names(settings.load_model(folder.path().join("m.onnx")), "output: ");
}

#[test]
fn frames_are_pooled_and_a_size_that_changes_is_an_error() {
    let frames = load(graph(&[1, -1], |writer| writer.reshaped("x", &[1, -1, 2])));
    let vector = |pooling: &str| {
        let settings = settings(&format!(r#""sample_rate": 100, "pooling": "{pooling}""#));
        Embedder::new(&frames, &settings, 100).unwrap().compute(&[1.0, 8.0, 5.0, 2.0]).unwrap().values().to_vec()
    };
    assert_eq!(["mean", "max", "last"].map(vector), [[3.0, 5.0], [5.0, 8.0], [5.0, 2.0]]);
    let mut along_time = Embedder::new(&load(sampler(-1, 2)), &settings(r#""sample_rate": 100"#), 100).unwrap();
    assert_names(along_time.compute(&[0.0; 30]), "not vectors of 50");
}

#[test]
fn a_cancelled_job_starts_afresh() {
    let (settings, cancellation) = (settings(r#""sample_rate": 100, "hop": 100"#), Cancellation::new());
    let mut embedder = Embedder::new(&load(sampler(100, 50)), &settings, 100).unwrap();
    embedder.set_cancellation(cancellation.clone());
    let error = embedder.push(&[1.0; 10_000], |_| cancellation.cancel()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Cancelled);
    cancellation.reset();
    embedder.push(&[2.0; 100], |_| {}).unwrap();
    let mean = embedder.finish(|_| {}).unwrap().unwrap();
    assert_eq!((mean.end(), mean.values()), (1.0, &[2.0, 2.0][..]));
}
