//! The jobs through the command.

use std::{fs, process::Command};

use melwright::{Audio, PipelineSettings};
use ndarray::Array2;
use serde_json::Value;
use tempfile::TempDir;

use crate::{held, models::*, worst_difference};

/// A second at 0.75 between two of silence, at 8 kHz.
fn samples() -> Vec<f32> {
    held(&[0.0, 0.75, 0.0], 8000)
}

fn folder() -> TempDir {
    let wav = ("a.wav", Audio::new(samples(), 8000).to_wav_bytes().unwrap());
    let models =
        [("vad", voice_detector()), ("denoiser", denoiser()), ("tagger", tagger()), ("sampler", sampler(-1, 8000))];
    folder_of(&[&wake_words()[..], &models, &[wav, ("features", gain(&[1, -1, 80], 1.0))]].concat())
}

/// What it prints on standard output if it succeeds, and else on standard error.
pub fn melwright(folder: &TempDir, words: &str) -> Result<String, String> {
    let done =
        Command::new(env!("CARGO_BIN_EXE_melwright")).args(words.split(' ')).current_dir(folder).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if done.status.success() { Ok(text(done.stdout)) } else { Err(text(done.stderr)) }
}

pub fn rows(folder: &TempDir, words: &str) -> Vec<Value> {
    let lines = melwright(folder, &format!("{words} --json")).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn array(folder: &TempDir, name: &str) -> Array2<f32> {
    ndarray_npy::read_npy(folder.path().join(name)).unwrap()
}

#[test]
fn segments_are_listed_and_written() {
    let folder = folder();
    let [row] = &rows(&folder, "segments vad a.wav --pipeline silero-vad --padding 0.5 --out cut")[..] else {
        panic!()
    };
    let [start, end] = ["start", "end"].map(|key| (row[key].as_f64().unwrap() * 8000.0).round() as usize);
    assert!(start.abs_diff(4000) < 300 && end.abs_diff(20_000) < 300, "{row}");
    let written = Audio::open(folder.path().join(row["file"].as_str().unwrap())).unwrap();
    assert_eq!((written.samples(), written.sample_rate()), (&samples()[start..end], 8000));
    assert!(rows(&folder, "segments vad a.wav --pipeline silero-vad --min-speech 2").is_empty());
}

#[test]
fn enhanced_sound_is_written_and_never_over_its_source() {
    let folder = folder();
    melwright(&folder, "enhance denoiser a.wav --pipeline gtcrn --out b.wav").unwrap();
    let sound = Audio::open(folder.path().join("b.wav")).unwrap();
    assert_eq!((sound.samples().len(), sound.sample_rate()), (24_000, 8000));
    assert!(worst_difference(&sound.samples()[9000..15_000], &[0.375; 6000]) < 1e-3);
    assert!(
        melwright(&folder, "enhance denoiser a.wav --pipeline gtcrn --out ./a.wav")
            .unwrap_err()
            .contains("is the input")
    );
    assert!(melwright(&folder, "enhance denoiser a.wav --pipeline gtcrn --out b.mp3").unwrap_err().contains(".wav"));
    assert!(melwright(&folder, "enhance vad a.wav --pipeline gtcrn --out c.wav").unwrap_err().contains("input: "));
    assert!(!folder.path().join("c.wav").exists());
}

#[test]
fn vectors_are_written_for_windows_or_the_whole() {
    let (folder, embed) = (folder(), "embed tagger a.wav --pipeline yamnet --output embedding");
    melwright(&folder, &format!("{embed} --out each.npy")).unwrap();
    melwright(&folder, &format!("{embed} --whole --out mean.npy")).unwrap();
    let (each, mean) = (array(&folder, "each.npy"), array(&folder, "mean.npy"));
    assert_eq!((each.dim(), mean.dim(), rows(&folder, embed).len()), ((6, 4), (1, 4), 6));
    assert!((each.column(0).sum() / 6.0 - mean[[0, 0]]).abs() < 1e-6);
    assert_eq!(melwright(&folder, &format!("{embed} --compare a.wav")).unwrap(), "1.0000\n");
}

#[test]
fn predict_takes_presets_heads_and_gives_events() {
    let folder = folder();
    let windows =
        rows(&folder, "predict ./alexa_v0.1.onnx a.wav --pipeline openwakeword --head ./hey_jarvis_v0.1.onnx");
    assert_eq!(windows.iter().filter(|row| row["detection"]["label"] == "alexa_v0.1").count(), 1);
    assert_eq!(windows[20]["top"][1]["label"], "hey_jarvis_v0.1");
    let [event] = &rows(&folder, "predict tagger a.wav --pipeline yamnet --events")[..] else { panic!() };
    assert_eq!((&event["label"], &event["start"]), (&"0".into(), &0.48.into()));
    assert!(rows(&folder, "predict tagger a.wav --pipeline yamnet --events --deny 0").is_empty());
}

#[test]
fn each_preset_prints_as_a_file_that_means_the_same() {
    let folder = folder();
    for (name, _) in PipelineSettings::presets() {
        assert!(melwright(&folder, "presets --pipeline").unwrap().contains(name));
        let printed = melwright(&folder, &format!("presets --pipeline {name}")).unwrap();
        assert_eq!(PipelineSettings::from_json(&printed).unwrap(), PipelineSettings::preset(name).unwrap());
    }
    assert!(melwright(&folder, "presets yamnet").unwrap().contains("steps"));
}

#[test]
fn run_takes_a_recording_for_a_waveform_and_for_features() {
    let folder = folder();
    melwright(&folder, "run sampler --input x=a.wav --sample-rate 8000 --output y=y.npy").unwrap();
    assert_eq!(array(&folder, "y.npy").as_slice().unwrap(), [0.0, 0.75, 0.0]);
    melwright(&folder, "run features --input x=a.wav --recipe kaldi-fbank-80 --output y=y.npy").unwrap();
    melwright(&folder, "features a.wav --recipe kaldi-fbank-80 --out f.npy").unwrap();
    let [got, wanted] = ["y.npy", "f.npy"].map(|name| fs::read(folder.path().join(name)).unwrap());
    assert_eq!(got[got.len() - 298 * 80 * 4..], wanted[wanted.len() - 298 * 80 * 4..]);
    for (words, cause) in [
        ("run sampler --input x=a.wav", "--sample-rate"),
        ("run features --input x=a.wav --sample-rate 16000", "recipe"),
        ("run tagger --input x=a.wav --sample-rate 16000", "48000 samples"),
        ("run features --input x=y.npy --recipe kaldi-fbank-80", "no input is a recording"),
    ] {
        assert!(melwright(&folder, words).unwrap_err().contains(cause), "{words}");
    }
}

#[test]
fn inspect_lists_the_features_of_settings_and_of_speech_models() {
    let folder = folder();
    let branches = r#"{"call": "concatenate", "branches": [[{"call": "librosa.feature.rms"}]]}"#;
    fs::write(folder.path().join("rms.json"), format!(r#"{{"sample_rate": 16000, "steps": [{branches}]}}"#)).unwrap();
    fs::write(folder.path().join("far.json"), r#"{"heads": ["../none.onnx"]}"#).unwrap();
    fs::rename(crate::transcriber::copy_of("ctc").keep(), folder.path().join("ctc")).unwrap();
    let features = |words: &str| melwright(&folder, &format!("inspect {words} --cargo-features"));
    for (words, wanted) in [
        ("alexa_v0.1.onnx", "onnx\n"),
        ("alexa_v0.1.onnx openwakeword", "onnx,op-conv\n"),
        ("features micro-wake-word", "microfrontend,onnx\n"),
        ("rms.json features whisper-80", "music,onnx\n"),
        ("rms.json", "music\n"),
        ("ctc --threads 2", "onnx,op-conv,threads,transcriber\n"),
    ] {
        assert_eq!(features(words).unwrap(), wanted, "{words}");
    }
    for (words, cause) in [
        ("vad far.json", "outside the model's folder"),
        ("ctc --variant q4", "model_q4.onnx is missing"),
        ("vad --variant q4", "goes with a speech model"),
        ("vad silero", "did you mean \"silero-vad\""),
    ] {
        assert!(features(words).unwrap_err().contains(cause), "{words}");
    }
}
