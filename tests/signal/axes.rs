//! The time of each frame, and the frequency of each bin.

use std::f32::consts::TAU;

use melwright::{Features, Spectrogram};

use crate::{plan, recipe};

fn loudest(values: impl Iterator<Item = f32>) -> usize {
    values.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0
}

fn rows(features: &Features) -> impl Iterator<Item = &[f32]> {
    features.values().chunks(features.values_per_frame())
}

#[test]
fn a_click_is_loudest_in_the_frame_at_its_time() {
    let mut samples = vec![0.0; 48_000];
    samples[29_000] = 1.0;
    for steps in [
        r#"{"call": "tf.signal.stft", "frame_length": 400, "frame_step": 16}, {"call": "abs"}"#,
        r#"{"call": "torchaudio.transforms.Spectrogram", "pad": 300, "hop_length": 16}"#,
        r#"{"call": "torchaudio.compliance.kaldi.fbank", "snip_edges": false, "frame_shift": 1}"#,
        r#"{"call": "pad", "before": 384}, {"call": "librosa.feature.melspectrogram", "hop_length": 16, "center": false},
           {"call": "pad", "before": 9}"#,
        r#"{"call": "librosa.resample", "orig_sr": 16000, "target_sr": 11025},
           {"call": "librosa.stft", "n_fft": 256, "hop_length": 11, "center": false}, {"call": "abs"}"#,
        r#"{"call": "librosa.cqt", "hop_length": 16, "fmin": 1000, "n_bins": 30, "tuning": null}, {"call": "abs"}"#,
        r#"{"call": "tf.lite.audio_microfrontend", "window_size": 8, "window_step": 1, "left_context": 4,
            "enable_pcan": false, "enable_log": false, "min_signal_remaining": 1}"#,
    ] {
        let spectrogram = Spectrogram::with_source_rate(&recipe(steps), 48_000).unwrap();
        let frame = loudest(rows(&spectrogram.compute(&samples).unwrap()).map(|row| row.iter().sum()));
        let late = spectrogram.frame_time(frame).unwrap() - 29_000.0 / 48_000.0;
        assert!(late.abs() < 0.7e-3, "{steps}: {late}");
    }
}

#[test]
fn times_are_those_of_librosa() {
    // frames_to_time(3, sr=16000, hop_length=512), and the same with n_fft=2048
    assert_eq!(plan(r#"{"call": "librosa.feature.rms"}"#).frame_time(3), Some(0.096));
    assert_eq!(plan(r#"{"call": "librosa.stft", "center": false}"#).frame_time(3), Some(0.16));
    assert_eq!(plan(r#"{"call": "librosa.stft"}, {"call": "mean"}"#).frame_time(0), None);
}

#[test]
fn a_tone_is_loudest_in_the_bin_of_its_frequency() {
    let tone: Vec<_> = (0..16_000).map(|at| 0.3 * (TAU * 880.0 * at as f32 / 16_000.0).sin()).collect();
    for steps in [
        r#"{"call": "librosa.cqt", "sr": 16000, "n_bins": 70}, {"call": "abs"}"#,
        r#"{"call": "librosa.cqt", "sr": 16000, "hop_length": 1024, "n_bins": 62, "tuning": null}, {"call": "abs"}"#,
        r#"{"call": "librosa.resample", "orig_sr": 16000, "target_sr": 11025}, {"call": "librosa.stft"}, {"call": "abs"}"#,
        r#"{"call": "tf.lite.audio_microfrontend", "num_channels": 60, "enable_pcan": false}"#,
        r#"{"call": "python_speech_features.logfbank", "nfilt": 60, "nfft": 2048}"#,
    ] {
        let spectrogram = plan(steps);
        let bin = loudest(spectrogram.compute(&tone).unwrap().frame(8).unwrap().iter().copied());
        let hertz = spectrogram.bin_frequencies().unwrap();
        assert_eq!(bin, loudest(hertz.iter().map(|hertz| -(hertz - 880.0).abs())), "{steps}");
    }
    for no_bands in ["librosa.feature.chroma_stft", "librosa.feature.rms", "transformers.SeamlessM4TFeatureExtractor"] {
        assert_eq!(plan(&format!(r#"{{"call": "{no_bands}"}}"#)).bin_frequencies(), None, "{no_bands}");
    }
}
