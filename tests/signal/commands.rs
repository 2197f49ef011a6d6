//! `features`, `verify`, `predict`, `presets` and `bench`, as a user runs them.

use std::{
    fs,
    io::Write,
    path::Path,
    process::{Child, Command, Output, Stdio},
    time::Duration,
};

use melwright::{Audio, Recipe, Spectrogram};
use ndarray::{Array1, Array2};
use num_complex::Complex32;
use serde_json::Value;
use tempfile::TempDir;

use crate::{fixture, in_project, speech};

/// A folder with `speech.wav` in it.
pub fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::copy(fixture("features/speech-16000.wav"), folder.path().join("speech.wav")).unwrap();
    folder
}

pub fn start(folder: &TempDir, line: &str) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_melwright"));
    command
        .current_dir(folder)
        .args(line.split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command.spawn().unwrap()
}

/// The exit code, and both outputs as one text.
pub fn run(folder: &TempDir, line: &str) -> (i32, String) {
    let Output { status, stdout, stderr } = start(folder, line).wait_with_output().unwrap();
    (status.code().unwrap(), String::from_utf8([stdout, stderr].concat()).unwrap())
}

#[track_caller]
pub fn succeed(folder: &TempDir, line: &str) -> String {
    let (code, text) = run(folder, line);
    assert_eq!(code, 0, "{text}");
    text
}

pub fn write(folder: &TempDir, name: &str, content: impl AsRef<[u8]>) {
    let path = folder.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

pub fn names(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn of_library(preset: &str) -> Array2<f32> {
    Spectrogram::new(&Recipe::preset(preset).unwrap()).unwrap().compute(&speech()).unwrap().into_array()
}

pub fn read(folder: &TempDir, name: &str) -> Array2<f32> {
    ndarray_npy::read_npy(folder.path().join(name)).unwrap()
}

#[test]
fn features_are_those_of_the_library() {
    let folder = folder();
    write(&folder, "stored.json", succeed(&folder, "presets yamnet"));
    for (flags, preset) in [("yamnet", "yamnet"), ("stored.json --chunk 7", "yamnet"), ("whisper-80", "whisper-80")] {
        succeed(&folder, &format!("features speech.wav --out x.npy --recipe {flags}"));
        assert_eq!(read(&folder, "x.npy"), of_library(preset));
    }
    write(&folder, "complex.json", r#"{"sample_rate": 16000, "steps": [{"call": "librosa.stft"}]}"#);
    succeed(&folder, "features speech.wav --out x.npy --recipe complex.json");
    assert_eq!(ndarray_npy::read_npy::<_, Array2<Complex32>>(folder.path().join("x.npy")).unwrap().dim(), (45, 1025));
    write(&folder, "samples.json", r#"{"sample_rate": 8000, "steps": []}"#);
    assert!(
        succeed(&folder, "features speech.wav --out x.npy --recipe samples.json").contains("resampling from 16000 Hz")
    );
    assert_eq!(ndarray_npy::read_npy::<_, Array1<f32>>(folder.path().join("x.npy")).unwrap().len(), 11_310);
}

#[test]
fn a_failure_is_named_and_leaves_the_old_output() {
    let folder = folder();
    write(&folder, "x.npy", "earlier");
    write(&folder, "empty.wav", "");
    write(&folder, "short.wav", Audio::new(vec![0.0; 10], 16_000).to_wav_bytes().unwrap());
    let before = names(folder.path());
    for (line, word) in [
        ("missing.wav --recipe yamnet --out x.npy", "missing.wav"),
        ("empty.wav --recipe yamnet --out x.npy", "empty"),
        ("short.wav --recipe kaldi-fbank-80 --out x.npy", "400 are needed"),
        ("speech.wav --recipe yamnett --out x.npy", "did you mean \"yamnet\""),
        ("speech.wav --recipe whisper-80 --out x.npy --chunk 160", "WhisperFeatureExtractor"),
        ("speech.wav --recipe yamnet --out x.npy --chunk 0", "--chunk"),
        ("speech.wav --recipe yamnet --out x.txt", ".npy or .png"),
        ("speech.wav --recipe yamnet --out nowhere/x.npy", "cannot write"),
    ] {
        let (code, text) = run(&folder, &format!("features {line}"));
        assert!([1, 2].contains(&code) && text.contains(word), "{line}: {code} {text}");
        assert_eq!(
            (fs::read(folder.path().join("x.npy")).unwrap(), names(folder.path())),
            (b"earlier".to_vec(), before.clone())
        );
    }
}

#[cfg(unix)]
#[test]
fn an_interrupt_leaves_no_half_written_file() {
    let folder = folder();
    let mut child = start(&folder, "features - --recipe yamnet --out x.npy");
    let mut input = child.stdin.take().unwrap();
    input.write_all(&fs::read(fixture("wav/piped-sizes-ffffffff.wav")).unwrap()).unwrap();
    while names(folder.path()).len() < 2 {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(5));
    }
    assert!(Command::new("sh").args(["-c", &format!("kill -TERM {}", child.id())]).status().unwrap().success());
    assert_eq!((child.wait().unwrap().code(), names(folder.path())), (Some(130), vec!["speech.wav".to_owned()]));
}

#[test]
fn a_closed_pipe_is_no_crash() {
    let folder = folder();
    for line in ["presets", "completions bash"] {
        let mut child = start(&folder, line);
        drop(child.stdout.take());
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn a_folder_keeps_its_tree_and_its_good_files() {
    let folder = folder();
    let wav = fs::read(folder.path().join("speech.wav")).unwrap();
    for (name, content) in
        [("in/a.wav", &wav[..]), ("in/deep/b.WAV", &wav), ("in/bad.wav", b"RIFF"), ("in/notes.txt", b"")]
    {
        write(&folder, name, content);
    }
    let (code, text) = run(&folder, "features in --recipe vggish --out out");
    assert!(
        code == 1 && text.contains("bad.wav") && text.contains("2 written, 0 already there, 1 failed, 1 not audio"),
        "{text}"
    );
    assert_eq!(
        (read(&folder, "out/deep/b.npy"), names(&folder.path().join("out"))),
        (of_library("vggish"), vec!["a.npy".into(), "deep".into()])
    );
    write(&folder, "in/bad.wav", wav);
    assert!(
        succeed(&folder, "features in --recipe vggish --out out --skip-existing")
            .contains("1 written, 2 already there")
    );
}

#[test]
fn verify_mends_a_recipe_and_draws() {
    let folder = folder();
    succeed(&folder, "features speech.wav --recipe vggish --out trained.npy");
    let (code, text) = run(
        &folder,
        "verify speech.wav --recipe yamnet --expect trained.npy --write-recipe fixed.json --picture both.png",
    );
    assert!(code == 1 && text.contains("offset should be 0.01"), "{text}");
    assert!(succeed(&folder, "verify speech.wav --recipe fixed.json --expect trained.npy").contains("agree"));
    succeed(&folder, "features speech.wav --recipe yamnet --out one.png");
    for (name, height) in [("one.png", 340), ("both.png", 1020)] {
        let picture =
            png::Decoder::new(std::io::Cursor::new(fs::read(folder.path().join(name)).unwrap())).read_info().unwrap();
        assert_eq!(picture.info().size(), (1000, height));
    }
}

#[test]
fn predict_reads_a_pipe_and_keeps_labels_as_text() {
    let folder = folder();
    fs::copy(in_project("assets/digits_ctc.pb"), folder.path().join("model.pb")).unwrap();
    write(&folder, "labels.txt", "0\n1\n2\n3\n4\n5\n6\n7\n8\n9\n\"a\\\x1b[2J\n");
    let line = "predict model.pb - --labels labels.txt --output logits --sample-rate 16000 --window 16000";
    let piped = |line: &str| {
        let mut child = start(&folder, line);
        child.stdin.take().unwrap().write_all(&fs::read(in_project("assets/digits.wav")).unwrap()).unwrap();
        String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap()
    };
    let second: Value = serde_json::from_str(piped(&format!("{line} --json")).lines().nth(1).unwrap()).unwrap();
    assert_eq!(
        (&second["start"], &second["end"], &second["top"][0]["label"]),
        (&0.5.into(), &1.5.into(), &"\"a\\\x1b[2J".into())
    );
    assert!(piped(line).contains("\"a\\\\u{1b}[2J"));
    assert!(piped("predict model.pb - --output digits").contains("[8, 5, 8, 7]"));
}

#[test]
fn bench_reports_a_time_for_each_frame() {
    let report: Value = serde_json::from_str(&succeed(&folder(), "bench --recipe yamnet --chunk 160 --json")).unwrap();
    assert!(report["frames"] == 2998 && report["ns_per_frame"].as_f64().unwrap() > 0.0);
}

#[test]
fn every_command_has_an_example() {
    let folder = folder();
    for command in ["demo", "features", "verify", "presets", "predict", "run", "inspect", "bench", "completions"] {
        assert!(
            succeed(&folder, &format!("{command} --help")).contains(&format!("  melwright {command}")),
            "{command}"
        );
    }
}
