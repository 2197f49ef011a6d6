//! Sound for sound. Each model halves what it gets, so the right answer is the source at half its level.

use melwright::{Enhancer, Model, PipelineSettings};

use crate::{assert_names, models::*, noise, settings, worst_difference};

fn recipe(steps: &str) -> String {
    format!(r#""recipe": {{"sample_rate": 16000, "steps": [{steps}]}}"#)
}

const CENTRED: &str = r#"{"call": "librosa.stft", "n_fft": 64, "hop_length": 16, "pad_mode": "reflect"}"#;
const UNCENTRED: &str = r#"{"call": "tf.signal.stft", "frame_length": 50, "frame_step": 20, "fft_length": 64}"#;
const BARE: &str = r#"{"call": "librosa.stft", "n_fft": 64, "hop_length": 16, "window": "boxcar", "center": false}"#;
const ABS: &str = r#"{"call": "abs"}"#;

/// Every kind of model that an enhancer serves.
pub fn halvers() -> Vec<(Model, PipelineSettings)> {
    let spectral =
        |model, steps: &[&str], more: &str| (load(model), settings(&format!("{}, {more}", recipe(&steps.join(",")))));
    let plain = |model, more: &str| (load(model), settings(&format!(r#""sample_rate": 16000, {more}"#)));
    let complex_mask = graph(&[1, 1, 33, 2], |writer| {
        let (zeros, half) = (writer.scaled(None, "x", 0.0), writer.floats(None, &[2], &[0.5, 0.0]));
        writer.node(None, "Add", &[&zeros, &half], &[])
    });
    let three_late = graph(&[1, 103], |writer| {
        let [start, end, axis] = [0, 100, 1].map(|value| writer.ints(None, &[1], &[value]));
        let earlier = writer.node(None, "Slice", &["x", &start, &end, &axis], &[]);
        writer.scaled(None, &earlier, 0.5)
    });
    // Four frames overlap, and each passes an eighth.
    let in_a_row = melwright::ModelOptions::new().load_from("second", |name| {
        Ok(if name == "first" { level(&[1, 1, 33], 0.5) } else { gain(&[1, 1, 64], 0.25) })
    });
    let first = format!(r#"{{"model": "first", {}, "gives": "mask"}}"#, recipe(&[BARE, ABS].join(",")));
    vec![
        (load(denoiser()), PipelineSettings::preset("gtcrn").unwrap()),
        spectral(gain(&[1, 33, 5, 2], 0.5), &[CENTRED], r#""gives": "spectrum", "context": 2"#),
        spectral(gain(&[1, -1, 33, 2], 0.5), &[UNCENTRED], r#""gives": "spectrum""#),
        spectral(level(&[1, 3, 33], 0.5), &[UNCENTRED, ABS], r#""gives": "mask""#),
        spectral(gain(&[1, 33, 4], 0.5), &[CENTRED, ABS], r#""gives": "magnitude""#),
        spectral(complex_mask, &[CENTRED], r#""gives": "complex_mask""#),
        plain(gain(&[1, -1], 0.5), r#""gives": "samples""#),
        plain(gain(&[1, 1, 300], 0.5), r#""hop": 70"#),
        plain(gain(&[1, 300], 0.5), r#""context": 100"#),
        plain(gain(&[1, 300], 0.125), r#""hop": 75, "overlap": "add""#),
        plain(gain(&[1, 300], 0.125), r#""context": 225, "overlap": "add""#),
        plain(three_late, r#""context": 3, "latency": 3"#),
        (in_a_row.unwrap(), settings(&format!(r#""before": [{first}], "overlap": "add""#))),
    ]
}

#[test]
fn the_sound_is_as_long_as_the_source_and_in_time_with_it() {
    for (model, settings) in halvers() {
        let mut enhancer = Enhancer::new(&model, &settings, 16_000).unwrap();
        for length in [0, 1, 31, 257, 300, 1000, 4999] {
            let samples = noise(length, length as u64);
            let halved: Vec<_> = samples.iter().map(|sample| sample / 2.0).collect();
            let worst = worst_difference(&enhancer.compute(&samples).unwrap(), &halved);
            assert!(worst < 2e-5, "{worst} for {length} samples with {}", settings.to_json());
        }
    }
}

#[test]
fn other_rates_come_back_in_time_and_within_the_stated_delay() {
    for (model, settings) in halvers() {
        for rate in [8000, 16_000, 44_100] {
            let wave = |at: usize| (at as f32 * 3000.0 / rate as f32).sin() * (at as f32 / 2000.0).min(1.0);
            let samples: Vec<_> = (0..6001).map(wave).collect();
            let (mut enhancer, mut sound, mut lag) = (Enhancer::new(&model, &settings, rate).unwrap(), Vec::new(), 0);
            for (index, sample) in samples.iter().enumerate() {
                enhancer.push(&[*sample], |made| sound.extend(made.iter().map(|sample| sample * 2.0))).unwrap();
                lag = lag.max(index + 1 - sound.len());
            }
            enhancer.finish(|made| sound.extend(made.iter().map(|sample| sample * 2.0))).unwrap();
            let case = format!("at {rate} Hz with {}", settings.to_json());
            assert_eq!(sound.len(), samples.len(), "{case}");
            assert!(worst_difference(&sound[..5500], &samples[..5500]) < 1e-3, "{case}");
            let delay = enhancer.delay().unwrap_or(samples.len());
            assert!((lag..=lag + 12).contains(&delay), "a lag of {lag}, not {delay}, {case}");
        }
    }
}

#[test]
fn a_nan_spoils_only_the_frames_around_it() {
    let mut enhancer = Enhancer::new(&load(denoiser()), &PipelineSettings::preset("gtcrn").unwrap(), 16_000).unwrap();
    let mut samples = noise(8000, 1);
    samples[3000] = f32::NAN;
    let sound = enhancer.compute(&samples).unwrap();
    let halved: Vec<_> = samples.iter().map(|sample| sample / 2.0).collect();
    assert!(sound[3000].is_nan() && worst_difference(&sound[3600..], &halved[3600..]) < 1e-5);
    assert!(enhancer.notes().last().unwrap().contains("the state then starts afresh"), "{:?}", enhancer.notes());
}

#[test]
fn a_model_that_gives_no_sound_is_refused_by_the_setting_to_change() {
    let (stft, rate) = (recipe(CENTRED), r#""sample_rate": 16000"#);
    let deltas = recipe(&format!(r#"{CENTRED}, {ABS}, {{"call": "librosa.feature.delta"}}"#));
    for (model, members, words) in [
        (gain(&[1, 1, 33, 2], 1.0), stft.clone(), "set \"gives\""),
        (gain(&[1, 1, 33, 2], 1.0), format!(r#"{stft}, "gives": "mask""#), "\"gives\" calls for"),
        (gain(&[1, 2, 33, 2], 1.0), format!(r#"{stft}, "gives": "spectrum", "hop": 1"#), "hop must equal"),
        (gain(&[1, 1, 33], 1.0), format!(r#"{deltas}, "gives": "mask""#), "single frames"),
        (gain(&[1, 100], 1.0), format!(r#"{rate}, "gives": "mask""#), "needs a \"recipe\""),
        (gain(&[1, 100], 1.0), format!(r#"{rate}, "last_window": "drop""#), "last_window"),
        (gain(&[1, 100], 1.0), format!(r#"{rate}, "hop": 101"#), "hop is longer"),
        (gain(&[1, 100], 1.0), String::new(), "set sample_rate"),
        (sampler(100, 2), rate.into(), "the output has 50 samples"),
        (sampler(-1, 2), rate.into(), "not its sound"),
    ] {
        assert_names(Enhancer::new(&load(model), &settings(&members), 16_000), words);
    }
}
