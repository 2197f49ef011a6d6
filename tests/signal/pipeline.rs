//! PCM to predictions.

use melwright::{ErrorKind, Model, ModelOptions, Pipeline, PipelineSettings, Prediction, Sample};

use crate::{allocations::allocations, assert_error, error, fixture, in_project, noise, plan, speech};

pub fn gru() -> Model {
    Model::from_file(fixture("pipeline/stateful_gru.pb")).unwrap()
}

/// The digit model from its features on: `[batch, frames, 20]` to `[batch, frames, 11]`.
fn classifier() -> Model {
    ModelOptions::new().inputs(["mfcc"]).outputs(["logits"]).load_file(in_project("assets/digits_ctc.pb")).unwrap()
}

pub fn try_pipeline(model: &Model, settings: &str, rate: u32) -> melwright::Result<Pipeline> {
    Pipeline::new(model, &PipelineSettings::from_json(&format!("{{{settings}}}"))?, rate)
}

pub fn with_recipe(steps: &str, more: &str) -> String {
    format!(r#""recipe": {{"sample_rate": 16000, "steps": [{steps}]}}, {more}"#)
}

pub const MEL: &str = r#"{"call": "torchaudio.transforms.MelSpectrogram", "n_mels": 20, "hop_length": 160}, {"call": "log", "offset": 0.01}"#;
pub const STREAMING: &str =
    r#""sample_rate": 16000, "window": 1600, "context": 240, "context_start": "wait", "last_window": "drop""#;

/// Each window's start, end and raw output.
fn run<T: Sample>(pipeline: &mut Pipeline, samples: &[T], chunk: usize) -> Vec<(f64, f64, Vec<f32>)> {
    let mut results = Vec::new();
    let mut keep = |prediction: &Prediction| {
        results.push((prediction.start(), prediction.end(), prediction.tensor().values().unwrap().to_vec()))
    };
    samples.chunks(chunk).for_each(|chunk| pipeline.push(chunk, &mut keep).unwrap());
    pipeline.finish(&mut keep).unwrap();
    results
}

#[test]
fn state_and_context_make_pieces_equal_one_long_run() {
    let (model, samples) = (gru(), speech());
    let mut pipeline = try_pipeline(&model, STREAMING, 16_000).unwrap();
    assert_eq!((pipeline.settings().state[0].input.as_str(), pipeline.settings().hop), ("model/state_in", Some(1600)));
    let pieces: Vec<_> = run(&mut pipeline, &samples, 777).into_iter().flat_map(|(_, _, values)| values).collect();
    let whole =
        run(&mut try_pipeline(&model, r#""sample_rate": 16000"#, 16_000).unwrap(), &samples[..240 + 13 * 1600], 5000);
    assert_eq!(whole.len(), 1);
    assert!(error(&pieces, &whole[0].2) < 1e-5);
}

#[test]
fn chunks_and_resets_do_not_change_the_result() {
    let mut pipeline = try_pipeline(&gru(), STREAMING, 44_100).unwrap();
    let samples: Vec<_> = noise(30_000, 1).iter().map(|sample| (sample * 9000.0) as i16).collect();
    let want = run(&mut pipeline, &samples, 30_000);
    assert_eq!(want.len(), 6);
    for chunk in [1, 441, 4096] {
        pipeline.push(&samples[..9000], |_| {}).unwrap();
        pipeline.reset();
        assert_eq!(run(&mut pipeline, &samples, chunk), want);
    }
}

#[test]
fn each_window_equals_the_recipe_on_that_window_alone() {
    let (model, samples) = (classifier(), speech());
    let preemphasis =
        format!(r#"{{"call": "librosa.effects.preemphasis"}}, {MEL}, {{"call": "librosa.feature.delta"}}"#);
    let whole_clip = r#"{"call": "librosa.feature.mfcc", "sr": 16000, "n_fft": 512, "hop_length": 160, "n_mels": 40}"#;
    let padded = r#"{"call": "transformers.WhisperFeatureExtractor", "feature_size": 20, "max_length": 4800}"#;
    let unsnipped = r#"{"call": "torchaudio.compliance.kaldi.fbank", "num_mel_bins": 20, "snip_edges": false}"#;
    for steps in [MEL, &preemphasis, whole_clip, padded, unsnipped] {
        for hop in [160, 800, 1001, 5000] {
            let settings = with_recipe(steps, &format!(r#""window": 4000, "hop": {hop}"#));
            let windows = run(&mut try_pipeline(&model, &settings, 16_000).unwrap(), &samples[..12_345], 999);
            assert_eq!(windows.len(), 8345usize.div_ceil(hop) + 1);
            for (index, (start, end, got)) in windows.into_iter().enumerate() {
                let place = index * hop..(index * hop + 4000).min(12_345);
                assert_eq!((start, end), (place.start as f64 / 16_000.0, place.end as f64 / 16_000.0));
                let mut window = samples[place].to_vec();
                window.resize(4000, 0.0);
                let (features, mut session) = (plan(steps).compute(&window).unwrap(), model.session());
                session.set_input("mfcc", &[1, features.frames(), 20], features.values()).unwrap();
                session.run().unwrap();
                assert!(
                    got == session.output("logits").unwrap().values::<f32>().unwrap(),
                    "{steps}, hop {hop}, window {index}"
                );
            }
        }
    }
}

#[test]
fn the_last_window_is_padded_only_for_samples_that_none_covered() {
    let count = |more: &str, samples: usize| {
        let settings = with_recipe(MEL, &format!(r#""window": 1000, "hop": 500{more}"#));
        run(&mut try_pipeline(&classifier(), &settings, 16_000).unwrap(), &noise(samples, 1), 300).len()
    };
    assert_eq!([0, 1, 1000, 1001, 1500].map(|samples| count("", samples)), [0, 1, 1, 2, 2]);
    assert_eq!([999, 1000, 1499].map(|samples| count(r#", "last_window": "drop""#, samples)), [0, 1, 1]);
}

#[test]
fn scores_are_activated_pooled_and_labelled() {
    let mut settings =
        PipelineSettings::from_json(&format!("{{{}}}", with_recipe(MEL, r#""activation": "softmax", "top": 2"#)))
            .unwrap();
    settings.set_labels_from_text("\u{feff}a\r\nb \r\nc\nd\ne\nf\ng\nh\ni\nj\n\"blank\"\n\n").unwrap();
    let (mut pipeline, mut seen) = (Pipeline::new(&classifier(), &settings, 16_000).unwrap(), 0);
    pipeline.push(&speech(), |_| unreachable!()).unwrap();
    let check = |prediction: &Prediction| {
        let rows = prediction.output("logits").unwrap().values::<f32>().unwrap().chunks(11);
        let mean = |class: usize| {
            rows.clone().map(|row| row[class].exp() / row.iter().map(|x| x.exp()).sum::<f32>()).sum::<f32>()
                / rows.len() as f32
        };
        assert!(error(prediction.scores(), &(0..11).map(mean).collect::<Vec<_>>()) < 1e-5);
        let top: Vec<_> = prediction.top().collect();
        assert_eq!((top.len(), top[0].label), (2, settings.labels.as_ref().unwrap()[top[0].index].as_str()));
        assert_eq!(prediction.scores().iter().filter(|score| **score > top[1].score).count(), 1);
        seen += 1;
    };
    pipeline.finish(check).unwrap();
    assert_eq!((seen, &settings.labels.unwrap()[..2]), (1, &["a".to_owned(), "b".to_owned()][..]));
}

#[test]
fn a_warm_pipeline_does_not_allocate() {
    let wav_model = ModelOptions::new().outputs(["logits"]).load_file(in_project("assets/digits_ctc.pb")).unwrap();
    let detecting =
        with_recipe(MEL, r#""window": 4000, "hop": 800, "activation": "softmax", "detection": {"smoothing": 3}"#);
    for (model, settings) in
        [(gru(), STREAMING), (classifier(), &detecting), (wav_model, r#""sample_rate": 16000, "window": 8000"#)]
    {
        let (mut pipeline, samples, mut windows) =
            (try_pipeline(&model, settings, 48_000).unwrap(), noise(48_000, 1), 0);
        pipeline.push(&samples, |_| {}).unwrap();
        let count =
            allocations(|| samples.chunks(480).for_each(|chunk| pipeline.push(chunk, |_| windows += 1).unwrap()));
        assert!(count == 0 && windows >= 4, "{settings}: {count} allocations in {windows} windows");
    }
}

#[test]
fn inferred_settings_can_be_stored() {
    let pipeline = try_pipeline(&gru(), STREAMING, 48_000).unwrap();
    let stored = PipelineSettings::from_json(&pipeline.settings().to_json()).unwrap();
    assert_eq!(Pipeline::new(&gru(), &stored, 48_000).unwrap().settings(), pipeline.settings());
}

#[test]
fn wrong_settings_are_named() {
    let rate = r#""sample_rate": 16000"#;
    for (model, settings, words) in [
        (gru(), String::new(), &["set sample_rate"][..]),
        (gru(), format!(r#"{rate}, "hopp": 1"#), &["did you mean \"hop\""]),
        (gru(), format!(r#"{rate}, "window": 400, "hop": 0"#), &["hop must be at least 1"]),
        (gru(), format!(r#"{rate}, "hop": 100"#), &["needs a window"]),
        (gru(), format!(r#"{rate}, "output": "model/softmaks""#), &["model/softmax"]),
        (classifier(), rate.to_owned(), &["no waveform", "recipe"]),
        (classifier(), r#""recipe": "yamnet""#.to_owned(), &["64 bins"]),
        (classifier(), with_recipe(MEL, r#""sample_rate": 8000"#), &["8000", "16000"]),
        (classifier(), with_recipe(MEL, r#""window": 100"#), &["window", "201"]),
        (classifier(), with_recipe(MEL, r#""labels": ["a", "b"]"#), &["2 labels for 11 classes"]),
        (classifier(), with_recipe(MEL, r#""detection": {"ignore": ["quiet"]}"#), &["ignore", "no labels"]),
    ] {
        let outcome = try_pipeline(&model, &settings, 16_000).and_then(|mut pipeline| {
            pipeline.push(&speech(), |_| {})?;
            pipeline.finish(|_| {})
        });
        assert_error(outcome, ErrorKind::Invalid, words);
    }
    assert_error(try_pipeline(&gru(), &format!(r#"{rate}, "window": 1e9"#), 16_000), ErrorKind::Limit, &["window"]);
}
