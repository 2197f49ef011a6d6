//! Models in a row, heads, continuous features, and the files beside a model.

use std::{collections::HashMap, fs, io};

use melwright::{ChainLink, Model, ModelOptions, Pipeline, PipelineSettings, Prediction, Spectrogram};

use crate::{assert_names, models::*, noise, settings, worst_difference};

fn preset(name: &str) -> PipelineSettings {
    PipelineSettings::preset(name).unwrap()
}

/// Each window's end and scores.
fn windows(pipeline: &mut Pipeline, samples: &[f32]) -> Vec<(f64, Vec<f32>)> {
    let mut found = Vec::new();
    let mut keep = |prediction: &Prediction| found.push((prediction.end(), prediction.scores().to_vec()));
    pipeline.push(samples, &mut keep).and_then(|()| pipeline.finish(&mut keep)).unwrap();
    found
}

fn run(model: &Model, shape: &[usize], values: &[f32]) -> Vec<f32> {
    let mut session = model.session();
    session.set_input("x", shape, values).and_then(|()| session.run()).unwrap();
    session.output("y").unwrap().values().unwrap().to_vec()
}

#[test]
fn a_chain_with_heads_equals_its_models_run_by_hand() {
    let (folder, samples) = (folder_of(&wake_words()), noise(20_000, 1));
    let [mel, embedding, short, long] = [0, 1, 2, 3].map(|index| load(wake_words().swap_remove(index).1));
    let padded: Vec<_> = [vec![0.0; 64_480], samples.clone(), vec![0.0; 16_000 + 1120]].concat();
    let scaled: Vec<_> = padded.iter().map(|sample| sample * 32768.0).collect();
    let frames: Vec<_> = run(&mel, &[1, scaled.len()], &scaled).iter().map(|value| value * 0.1 + 2.0).collect();
    // The first of these windows ends with the tenth hop.
    let patches = frames[4 * 32..].windows(76 * 32).step_by(8 * 32);
    let vectors: Vec<_> = patches.flat_map(|patch| run(&embedding, &[1, 76, 32, 1], patch)).collect();

    let mut settings = preset("openwakeword");
    settings.heads = vec!["hey_jarvis_v0.1.onnx".into()];
    let model = Model::from_file(folder.path().join("alexa_v0.1.onnx")).unwrap();
    let mut pipeline = Pipeline::new(&model, &settings, 16_000).unwrap();
    assert_eq!(pipeline.settings().labels.as_deref().unwrap(), ["alexa_v0.1", "hey_jarvis_v0.1"]);
    let found = windows(&mut pipeline, &samples);
    assert_eq!(found.len(), 36_000usize.div_ceil(1280));
    for (index, (end, scores)) in found.iter().enumerate() {
        let seen = &vectors[..(index + 51 - 9) * 96];
        let score = |head, rows: usize| run(head, &[1, rows, 96], &seen[seen.len() - rows * 96..])[0];
        assert!(worst_difference(scores, &[score(&short, 16), score(&long, 22)]) < 1e-5, "window {index}");
        assert_eq!(*end, ((index + 1) * 1280).min(20_000) as f64 / 16_000.0);
    }
    assert!(found[0].1[0] < 0.5 && found[12].1[0] > 0.5, "{found:?}");

    let stored = PipelineSettings::from_json(&pipeline.settings().to_json()).unwrap();
    assert_eq!(windows(&mut Pipeline::new(&model, &stored, 16_000).unwrap(), &samples), found);
    let files: HashMap<_, _> = wake_words().into_iter().collect();
    let open = move |name: &str| files.get(name).cloned().ok_or(io::ErrorKind::NotFound.into());
    let from_assets = ModelOptions::new().load_from("alexa_v0.1.onnx", open).unwrap();
    assert_eq!(windows(&mut Pipeline::new(&from_assets, &settings, 16_000).unwrap(), &samples), found);
}

#[test]
fn a_missing_or_misplaced_model_of_a_chain_is_named() {
    let outer = folder_of(&wake_words());
    let inner = outer.path().join("inner");
    fs::create_dir(&inner).and_then(|()| fs::write(inner.join("head.onnx"), &wake_words()[2].1)).unwrap();
    let (model, mut settings) = (Model::from_file(inner.join("head.onnx")).unwrap(), preset("openwakeword"));
    assert_names(Pipeline::new(&model, &settings, 16_000), "before: no melspectrogram.onnx lies beside head.onnx");
    assert_names(Pipeline::new(&load(wake_words().swap_remove(2).1), &settings, 16_000), "load that from its file");
    settings.before[0].model = "../melspectrogram.onnx".into();
    assert_names(Pipeline::new(&model, &settings, 16_000), "outside the model's folder");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(outer.path().join("melspectrogram.onnx"), inner.join("link.onnx")).unwrap();
        settings.before[0].model = "link.onnx".into();
        assert_names(Pipeline::new(&model, &settings, 16_000), "outside the model's folder");
    }
    let far_labels = crate::settings(r#""sample_rate": 16000, "labels_file": "../none.txt""#);
    assert_names(Pipeline::new(&model, &far_labels, 16_000), "outside the model's folder");
    let model = Model::from_file(outer.path().join("alexa_v0.1.onnx")).unwrap();
    settings.before = vec![ChainLink::new("melspectrogram.onnx")];
    assert_names(Pipeline::new(&model, &settings, 16_000), "frames of 32 bins do not fit");
    settings.sample_rate = None;
    assert_names(
        Pipeline::new(&model, &settings, 16_000),
        "before: melspectrogram.onnx: the model does not state the rate",
    );
}

#[test]
fn a_preset_refuses_a_model_that_it_does_not_fit_by_a_settings_name() {
    let folder = folder_of(&[wake_words(), vec![("other.onnx", sampler(16_000, 1000))]].concat());
    let other = Model::from_file(folder.path().join("other.onnx")).unwrap();
    let words = ["constants: ", "input: ", "\"before\"", "\"classes\" is 1", "\"window\"", "\"window\""];
    assert_eq!(PipelineSettings::presets().count(), words.len());
    for ((name, _), words) in PipelineSettings::presets().zip(words) {
        assert_names(Pipeline::new(&other, &preset(name), 16_000), words);
    }
    assert_names(Pipeline::new(&load(sampler(-1, 1000)), &preset("yamnet"), 16_000), "\"classes\" is 521");
    assert_names(PipelineSettings::preset("silero"), "did you mean \"silero-vad\"");
}

fn manifest(step: u32) -> Vec<u8> {
    let micro = format!(r#"{{"probability_cutoff": 0.25, "sliding_window_size": 4, "feature_step_size": {step}}}"#);
    format!(r#"{{"type": "micro", "wake_word": "Hey", "model": "hey.onnx", "version": 2, "micro": {micro}}}"#).into()
}

#[test]
fn continuous_features_keep_their_memory_from_window_to_window() {
    let (settings, mut samples) = (preset("micro-wake-word"), noise(16_000, 1));
    let features = Spectrogram::new(settings.recipe.as_ref().unwrap()).unwrap().compute(&samples).unwrap();
    let loudest = |window: &[f32]| window.iter().copied().fold(0.0, f32::max) * 0.0390625 / 26.0;
    let wanted: Vec<_> = features.values().windows(120).step_by(40).map(loudest).collect();
    let mut pipeline = Pipeline::new(&load(micro_wake_word()), &settings, 16_000).unwrap();
    let scores = |found: Vec<(f64, Vec<f32>)>| found.into_iter().map(|(_, scores)| scores[0]).collect::<Vec<_>>();
    assert!(worst_difference(&scores(windows(&mut pipeline, &samples)), &wanted) < 1e-6);
    samples[8000] = f32::NAN;
    assert_eq!(scores(windows(&mut pipeline, &samples)).iter().filter(|score| score.is_nan()).count(), 3);

    let whole_clip = crate::settings(r#""recipe": "whisper-80", "continuous": true"#);
    assert_names(Pipeline::new(&load(micro_wake_word()), &whole_clip, 16_000), "needs the whole clip");
}

#[test]
fn a_manifest_and_a_label_file_beside_the_model_fill_in_what_is_left_out() {
    let table: String = (0..521).map(|class| format!("{class},/m/{class},\"Sound, {class}\"\n")).collect();
    let folder = folder_of(&[
        ("hey.onnx", micro_wake_word()),
        ("hey.json", manifest(10)),
        ("slow.onnx", micro_wake_word()),
        ("slow.json", manifest(20)),
        ("bare.onnx", micro_wake_word()),
        ("yamnet.onnx", tagger()),
        ("yamnet_class_map.csv", format!("index,mid,display_name\n{table}").into()),
    ]);
    let open = |name: &str, settings: &PipelineSettings| {
        Pipeline::new(&Model::from_file(folder.path().join(name)).unwrap(), settings, 16_000)
    };
    let (micro, rule) = (preset("micro-wake-word"), |it: &Pipeline| it.settings().detection.clone().unwrap());
    let hey = open("hey.onnx", &micro).unwrap();
    assert_eq!((rule(&hey).threshold, rule(&hey).smoothing, rule(&hey).warm_up), (0.25, 4, 3));
    assert_eq!(hey.settings().labels.as_deref().unwrap(), ["Hey"]);
    let mut own = micro.clone();
    own.detection = settings(r#""detection": {"threshold": 0.75}"#).detection;
    assert_eq!(rule(&open("hey.onnx", &own).unwrap()).threshold, 0.75);
    assert!(open("bare.onnx", &micro).unwrap().notes()[0].contains("no manifest"));
    assert_names(open("slow.onnx", &micro), "slow.json has a frame every 20 ms");
    let slow = PipelineSettings::from_file(folder.path().join("slow.json")).unwrap();
    assert_eq!(Spectrogram::new(slow.recipe.as_ref().unwrap()).unwrap().frame_rate(), 50.0);
    assert_eq!(rule(&open("slow.onnx", &slow).unwrap()), rule(&hey));

    assert_eq!(open("yamnet.onnx", &preset("yamnet")).unwrap().settings().labels.as_ref().unwrap()[520], "Sound, 520");
    let unlabelled = Pipeline::new(&load(tagger()), &preset("yamnet"), 16_000).unwrap();
    assert!(unlabelled.notes()[0].contains("no yamnet_class_map.csv"));
}
