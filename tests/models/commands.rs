//! `demo`, `run`, `inspect` and `bench --model`.

use std::{fs, path::Path, process::Command};

use ndarray::{Array2, Array3};
use serde_json::{Value, json};

use crate::{SPOKEN, builder::*, fixture, in_project};

/// Runs the command in a folder that has the digit model and its clip, and gives what it prints.
fn melwright(folder: &Path, line: &str) -> Result<String, String> {
    for name in ["digits_ctc.pb", "digits.wav"] {
        fs::write(folder.join(name), fs::read(in_project("assets").join(name)).unwrap()).unwrap();
    }
    let done =
        Command::new(env!("CARGO_BIN_EXE_melwright")).current_dir(folder).args(line.split(' ')).output().unwrap();
    assert!(matches!(done.status.code(), Some(0..=2)), "{done:?}");
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if done.status.success() { Ok(text(done.stdout)) } else { Err(text(done.stderr)) }
}

#[test]
fn demo_hears_the_digits_of_its_own_clip_and_of_a_file() {
    let folder = tempfile::tempdir().unwrap();
    for line in ["demo", "demo digits.wav"] {
        let printed = melwright(folder.path(), line).unwrap();
        for words in ["8 5 8 7", "synthetic voices", "2048 samples every 512, symmetric Hann", melwright::simd_path()] {
            assert!(printed.contains(words), "{printed}");
        }
    }
}

#[test]
fn run_writes_arrays_and_reads_them_in_either_order() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, read) =
        (folder.path(), |name| ndarray_npy::read_npy::<_, Array2<i64>>(folder.path().join(name)).unwrap());
    melwright(folder, "run digits_ctc.pb --input wav=digits.wav --output digits:0=a.npy --output mfcc=mfcc.npy")
        .unwrap();
    assert_eq!(read("a.npy"), ndarray::arr2(&[SPOKEN]));
    let mfcc: Array3<f32> = ndarray_npy::read_npy(folder.join("mfcc.npy")).unwrap();
    let column_major = mfcc.t().as_standard_layout().into_owned().reversed_axes();
    ndarray_npy::write_npy(folder.join("mfcc.npy"), &column_major).unwrap();
    melwright(folder, "run digits_ctc.pb --no-fuse --input mfcc=mfcc.npy --output digits=b.npy").unwrap();
    assert_eq!(read("b.npy"), read("a.npy"));
    assert!(melwright(folder, "run digits_ctc.pb --input mfcc=mfcc.npy").unwrap().contains("[[8, 5, 8, 7]]"));
}

#[test]
fn a_failed_run_names_the_cause_and_leaves_the_output_alone() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("out.npy"), "before").unwrap();
    ndarray_npy::write_npy(folder.join("double.npy"), &Array3::<f64>::zeros((1, 1, 20))).unwrap();
    let header = fs::read(folder.join("double.npy")).unwrap();
    let header = String::from_utf8_lossy(&header[10..])
        .replace("<f8", "<f4")
        .replace("(1, 1, 20)}          ", "(99999999999, 1, 20)}");
    fs::write(
        folder.join("vast.npy"),
        [&fs::read(folder.join("double.npy")).unwrap()[..10], header.as_bytes()].concat(),
    )
    .unwrap();
    for (flags, word) in [
        ("--input wav=gone.wav", "gone.wav"),
        ("--input wav", "NAME=FILE"),
        ("--input wav=double.npy", "takes a string"),
        ("--input mfcc=digits.wav", "--recipe"),
        ("--input mfcc=double.npy", "astype(\"float32\")"),
        ("--input mfcc=vast.npy", "cut short"),
        ("--input wav=digits.wav --memory-limit 0", "memory limit"),
        ("--input wav=digits.wav --output logits=out.npy", "two outputs"),
        ("--input wav=digits.wav --output logits=no/such/folder.npy", "cannot write"),
        ("--no-fuse", "not set"),
    ] {
        let message = melwright(folder, &format!("run digits_ctc.pb --output digits=out.npy {flags}")).unwrap_err();
        assert!(message.contains(word), "{flags}: {message}");
        assert_eq!(fs::read(folder.join("out.npy")).unwrap(), b"before");
    }
}

#[test]
fn inspect_describes_a_model_even_if_it_cannot_run() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let report: Value = serde_json::from_str(&melwright(folder, "inspect digits_ctc.pb --json").unwrap()).unwrap();
    let front_end = &report["front_ends"][0];
    assert_eq!(
        ["frame_length", "hop_length", "fft_length", "mel_bands"].map(|key| &front_end[key]),
        [2048, 512, 2048, 64]
    );
    assert_eq!((&report["inputs"][0]["name"], &report["unsupported"]), (&json!("wav"), &json!([])));
    assert_eq!(report["outputs"][0]["shape"], json!([null, null]));

    fs::write(folder.join("odd.pb"), Builder::default().input("x", FLOAT, &[-1]).op("y", "Zeta", &["x"]).0).unwrap();
    let printed = melwright(folder, "inspect odd.pb").unwrap();
    assert!(printed.contains("Zeta at `y`") && printed.contains("float32 [?]"), "{printed}");
    assert!(melwright(folder, "inspect odd.pb --cargo-features").unwrap_err().contains("Zeta"));
}

#[test]
fn a_name_stays_text() {
    let (folder, name) = (tempfile::tempdir().unwrap(), "x\x1b[2J\r\nOutputs\"");
    let folder = folder.path();
    fs::write(folder.join("odd.pb"), Builder::default().constant(name, INT32, &[], &[1]).0).unwrap();
    for line in ["inspect odd.pb", "run odd.pb", "run odd.pb --output x=x.npy"] {
        let printed = melwright(folder, line).unwrap_or_else(|message| message);
        assert!(printed.contains(r"x\u{1b}[2J\r") && !printed.contains(['\x1b', '\r']), "{printed}");
    }
    assert_eq!(melwright(folder, "inspect odd.pb").unwrap().matches("\nOutputs").count(), 1);
    let report: Value = serde_json::from_str(&melwright(folder, "inspect odd.pb --json").unwrap()).unwrap();
    assert_eq!(report["outputs"][0]["name"], name);
}

#[test]
fn inspect_lists_the_features_that_the_models_need() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(fixture("stacked_gru.pb"), folder.path().join("gru.pb")).unwrap();
    for (arguments, features) in [
        ("digits_ctc.pb", "graphdef,op-conv,op-ctc\n"),
        ("digits_ctc.pb --output mfcc", "graphdef\n"),
        ("digits_ctc.pb gru.pb", "graphdef,op-control-flow,op-conv,op-ctc\n"),
    ] {
        assert_eq!(melwright(folder.path(), &format!("inspect {arguments} --cargo-features")).unwrap(), features);
    }
}

#[test]
fn bench_profiles_by_operator() {
    let folder = tempfile::tempdir().unwrap();
    let line = "bench --model digits_ctc.pb --input wav=digits.wav --output logits --profile --json";
    let report: Value = serde_json::from_str(&melwright(folder.path(), line).unwrap()).unwrap();
    assert!(report["ns_per_run"].as_f64().unwrap() > 0.0);
    let calls = |name: &str| {
        report["profile"].as_array().unwrap().iter().find(|line| line["operator"] == name).map(|line| &line["calls"])
    };
    assert_eq!([calls("Conv2D"), calls("native front end"), calls("RFFT")], [Some(&json!(8)), Some(&json!(1)), None]);
}

#[test]
fn inspect_writes_a_front_end_as_a_recipe_or_says_why_not() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let printed = melwright(folder, "inspect digits_ctc.pb --write-recipe recipe.json --output mfcc --json").unwrap();
    let printed: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(
        (&printed["features"]["shape"], &printed["axis_order"]),
        (&json!([1, null, 20]), &json!("frames_first"))
    );
    assert!(printed["notes"][0].as_str().unwrap().contains("16000 Hz"));
    melwright(folder, "features digits.wav --recipe recipe.json --out own.npy").unwrap();
    melwright(folder, "run digits_ctc.pb --input wav=digits.wav --output mfcc=mfcc.npy --no-fuse").unwrap();
    let own: Array2<f32> = ndarray_npy::read_npy(folder.join("own.npy")).unwrap();
    let wanted: Array3<f32> = ndarray_npy::read_npy(folder.join("mfcc.npy")).unwrap();
    assert!(own.len() == wanted.len() && own.iter().zip(&wanted).all(|(own, wanted)| (own - wanted).abs() < 1e-3));

    for (flags, words) in [
        ("--write-recipe none.json --input mfcc", "no front end"),
        ("--write-recipe none.json digits_ctc.pb", "one model"),
        ("--write-recipe ./digits_ctc.pb", "digits_ctc.pb"),
        ("--sample-rate 8000", "--write-recipe"),
    ] {
        let error = melwright(folder, &format!("inspect digits_ctc.pb {flags}")).unwrap_err();
        assert!(error.contains(words) && !folder.join("none.json").exists(), "{flags}: {error}");
    }
}
