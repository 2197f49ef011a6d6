//! Against the frameworks' own output, which `tools/features/make_fixtures.py` stored.

use std::path::Path;

use melwright::{AxisOrder, ErrorKind, FeatureKind, Layout, Recipe, Spectrogram};
use ndarray::Array2;

use crate::{assert_error, bits, cases, error, fixture, noise, plan, speech};

/// Against a file of the first and the last frames, after a row that holds the number of frames.
pub fn error_against(stored: &Path, recipe: &Recipe) -> f32 {
    let rows: Array2<f32> = ndarray_npy::read_npy(stored).unwrap();
    let features = Spectrogram::new(recipe).unwrap().compute(&speech()[4000..12_000]).unwrap();
    assert_eq!((features.frames(), features.values_per_frame()), (rows[[0, 0]] as usize, rows.ncols()), "{stored:?}");
    let (want, values) = (&rows.as_slice().unwrap()[rows.ncols()..], features.values());
    error(&[&values[..want.len() / 2], &values[values.len() - want.len() / 2..]].concat(), want)
}

#[test]
fn every_case_equals_its_framework() {
    for (path, recipe) in cases() {
        let error = error_against(&path.with_extension("npy"), &recipe);
        let is_in_integers = recipe.to_json().contains("audio_microfrontend");
        assert!(error <= if is_in_integers { 0.0 } else { 1e-4 }, "{path:?}: {error}");
    }
}

#[test]
fn presets_equal_the_cases_of_their_models() {
    let compute = |recipe: Recipe| Spectrogram::new(&recipe).unwrap().compute(&speech()).unwrap();
    for (preset, case) in [("yamnet", "tf-log-mel"), ("whisper-80", "whisper-80"), ("kaldi-fbank-80", "kaldi-fbank-80")]
    {
        let case = Recipe::from_file(fixture(&format!("features/cases/{case}.json"))).unwrap();
        assert_eq!(compute(Recipe::preset(preset).unwrap()), compute(case), "{preset}");
    }
}

#[test]
fn too_short_a_clip_gives_what_the_framework_gives() {
    let frames =
        |steps: &str, samples: usize| plan(steps).compute(&vec![0.0; samples]).map(|features| features.frames());
    let tensorflow = r#"{"call": "tf.signal.stft", "frame_length": 256, "frame_step": 64}"#;
    assert_eq!([0, 255, 256].map(|samples| frames(tensorflow, samples).unwrap()), [0, 0, 1]);
    assert_eq!(frames(r#"{"call": "librosa.stft"}"#, 0).unwrap(), 1);
    assert_eq!(frames(r#"{"call": "transformers.WhisperFeatureExtractor"}"#, 0).unwrap(), 3000);
    assert_eq!(frames(r#"{"call": "python_speech_features.mfcc"}"#, 1).unwrap(), 1);
    assert_eq!(frames(r#"{"call": "tf.lite.audio_microfrontend", "left_context": 2}"#, 399).unwrap(), 0);
    for (steps, needed) in [
        (r#"{"call": "python_speech_features.logfbank"}"#, 1),
        (r#"{"call": "transformers.SeamlessM4TFeatureExtractor"}"#, 560),
        (r#"{"call": "transformers.ParakeetFeatureExtractor"}"#, 320),
        (r#"{"call": "pad", "after": 3, "mode": "reflect"}"#, 1),
        (r#"{"call": "mean"}"#, 1),
        (r#"{"call": "torchaudio.transforms.Spectrogram"}"#, 201),
        (r#"{"call": "librosa.stft", "center": false}"#, 2048),
        (r#"{"call": "torchaudio.compliance.kaldi.fbank"}"#, 400),
        (r#"{"call": "librosa.feature.mfcc"}, {"call": "librosa.feature.delta"}"#, 8 * 512),
    ] {
        assert_error(frames(steps, needed - 1), ErrorKind::Invalid, &[&format!("at least {needed} are needed")]);
        assert!(frames(steps, needed).unwrap() > 0);
    }
}

#[test]
fn silence_gives_the_floor_or_minus_infinity() {
    let silence = [0i16; 4000];
    let whisper = Spectrogram::new(&Recipe::preset("whisper-80").unwrap()).unwrap().compute(&silence).unwrap();
    assert!(whisper.values().iter().all(|value| (value + 1.5).abs() < 1e-6));
    let steps = r#"{"call": "librosa.feature.melspectrogram"}, {"call": "log"}, {"call": "keep_bins", "stop": 9}"#;
    assert!(plan(steps).compute(&silence).unwrap().values().iter().all(|value| *value == f32::NEG_INFINITY));
}

#[test]
fn a_nan_spoils_only_the_frames_that_hold_it() {
    let sliding = r#"{"call": "torchaudio.compliance.kaldi.fbank"},
        {"call": "torchaudio.functional.sliding_window_cmn", "cmn_window": 5, "min_cmn_window": 1}"#;
    for (spectrogram, spoiled) in
        [(Spectrogram::new(&Recipe::preset("yamnet").unwrap()).unwrap(), 18..=20), (plan(sliding), 18..=25)]
    {
        let mut samples = noise(8000, 1);
        let clean = spectrogram.compute(&samples).unwrap();
        // Just past frame 17, but within the 512 points of its FFT.
        samples[17 * 160 + 480] = f32::NAN;
        let dirty = spectrogram.compute(&samples).unwrap();
        for frame in 0..clean.frames() {
            let (dirty, clean) = (dirty.frame(frame).unwrap(), clean.frame(frame).unwrap());
            match spoiled.contains(&frame) {
                true => assert!(dirty.iter().all(|value| value.is_nan()), "frame {frame}"),
                false => assert!(error(dirty, clean) < 1e-5, "frame {frame}"),
            }
        }
    }
}

#[test]
fn features_become_an_array_without_a_copy() {
    let features =
        plan(r#"{"call": "tf.signal.stft", "frame_length": 64, "frame_step": 32}"#).compute(&noise(128, 2)).unwrap();
    assert_eq!((features.kind(), features.bins()), (FeatureKind::Complex, 33));
    let (address, array) = (features.values().as_ptr(), features.into_array());
    assert_eq!((array.as_ptr(), array.dim()), (address, (3, 66)));
}

#[test]
fn layouts_transpose_and_quantise() {
    let (spectrogram, samples) = (Spectrogram::new(&Recipe::preset("vggish").unwrap()).unwrap(), noise(2000, 3));
    let plain = spectrogram.compute(&samples).unwrap().into_array();
    let (mut floats, mut bytes) = (vec![0.0; plain.len()], vec![0i8; plain.len()]);
    let layout = Layout::new(AxisOrder::BinsFirst);
    spectrogram.compute_into_layout(&samples, layout, &mut floats).unwrap();
    assert_eq!(bits(&floats), bits(&plain.t().iter().copied().collect::<Vec<_>>()));
    spectrogram.compute_into_layout(&samples, layout.quantized(0.02, 3), &mut bytes).unwrap();
    assert!(bytes.contains(&127));
    assert!(
        bytes.iter().zip(&floats).all(|(byte, value)| f32::from(*byte) == ((value / 0.02).round() + 3.0).min(127.0))
    );
    assert_error(spectrogram.compute_into_layout(&samples, layout, &mut bytes), ErrorKind::Invalid, &["scale"]);
    assert_error(spectrogram.compute_into(&samples, &mut floats[1..]), ErrorKind::Invalid, &["703 values", "704"]);
}

#[test]
fn sixteen_threads_share_one_spectrogram() {
    let spectrogram = plan(r#"{"call": "librosa.feature.mfcc", "n_fft": 512, "n_mels": 40}"#);
    let clips: Vec<_> = (0..16).map(|seed| noise(3000 + 500 * seed, seed as u64)).collect();
    let alone: Vec<_> = clips.iter().map(|clip| spectrogram.compute(clip).unwrap()).collect();
    std::thread::scope(|scope| {
        for (clip, want) in clips.iter().zip(&alone) {
            let spectrogram = &spectrogram;
            scope.spawn(move || (0..20).for_each(|_| assert_eq!(&spectrogram.compute(clip).unwrap(), want)));
        }
    });
}

#[test]
fn no_step_divides_silence_by_its_spread() {
    let fbank = r#"{"call": "torchaudio.compliance.kaldi.fbank"}"#;
    for step in [
        r#""torchaudio.functional.sliding_window_cmn", "norm_vars": true"#,
        r#""torchaudio.functional.sliding_window_cmn", "norm_vars": true, "center": true, "cmn_window": 7"#,
        r#""standardize""#,
        r#""min_max""#,
        r#""min_max", "epsilon": 1e-42"#,
    ] {
        let features = plan(&format!(r#"{fbank}, {{"call": {step}}}"#)).compute(&[0.0; 20_000]).unwrap();
        assert!(features.values().iter().all(|value| *value == 0.0), "{step}");
    }
}

#[test]
fn a_loud_stretch_leaves_no_trace_in_a_later_window_of_cmn() {
    let spectrogram = plan(
        r#"{"call": "tf.signal.stft", "frame_length": 64, "frame_step": 64}, {"call": "abs"}, {"call": "square"},
        {"call": "torchaudio.functional.sliding_window_cmn", "norm_vars": true, "cmn_window": 10, "min_cmn_window": 5}"#,
    );
    let quiet: Vec<_> = noise(64 * 40, 1).iter().map(|sample| sample * 1e-5).collect();
    let after_loud = spectrogram.compute(&[noise(64 * 30, 2), quiet.clone()].concat()).unwrap();
    let alone = spectrogram.compute(&quiet).unwrap();
    assert!(error(&after_loud.values()[45 * 33..], &alone.values()[15 * 33..]) < 1e-5);
}
