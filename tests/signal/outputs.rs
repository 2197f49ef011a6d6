//! What the command does to the files around it.
#![cfg(unix)]

use std::{
    fs::{self, Permissions},
    io::Write,
    os::unix::fs::{PermissionsExt, symlink},
    process::{Command, Stdio},
    time::Duration,
};

use tempfile::TempDir;

use crate::{
    commands::{folder, names, read, run, start, succeed, write},
    fixture, in_project,
    recordings::sweep_file,
};

/// Runs a shell's line, in which `$0` is the command.
fn shell(folder: &TempDir, line: &str) -> Command {
    let mut command = Command::new("sh");
    command.current_dir(folder).args(["-c", line, env!("CARGO_BIN_EXE_melwright")]);
    command
}

fn with_model() -> TempDir {
    let folder = folder();
    fs::copy(in_project("assets/digits_ctc.pb"), folder.path().join("model.pb")).unwrap();
    folder
}

#[test]
fn no_output_replaces_an_input() {
    let folder = with_model();
    succeed(&folder, "features speech.wav --recipe vggish --out trained.npy");
    write(&folder, "recipe.json", succeed(&folder, "presets yamnet"));
    symlink("speech.wav", folder.path().join("link.npy")).unwrap();
    symlink(".", folder.path().join("here")).unwrap();
    let verify = "verify speech.wav --recipe recipe.json --expect trained.npy";
    for (line, input) in [
        ("features speech.wav --recipe yamnet --out link.npy", "speech.wav"),
        ("run model.pb --input wav=speech.wav --output digits=./model.pb", "model.pb"),
        ("run model.pb --input wav=speech.wav --output digits=here/speech.wav", "speech.wav"),
        (&format!("{verify} --write-recipe trained.npy"), "trained.npy"),
        (&format!("{verify} --write-recipe recipe.json"), "recipe.json"),
    ] {
        let before = fs::read(folder.path().join(input)).unwrap();
        let (code, text) = run(&folder, line);
        assert!(code == 1 && text.contains(&format!("it is the input {input}")), "{line}: {text}");
        assert_eq!(fs::read(folder.path().join(input)).unwrap(), before);
    }
}

#[test]
fn two_spellings_of_one_output_are_refused() {
    let folder = with_model();
    symlink("x.npy", folder.path().join("link.npy")).unwrap();
    for other in ["./x.npy", "link.npy"] {
        let (code, text) =
            run(&folder, &format!("run model.pb --input wav=speech.wav --output digits=x.npy logits={other}"));
        assert!(code == 1 && text.contains("two outputs") && !folder.path().join("x.npy").exists(), "{text}");
    }
}

#[test]
fn a_replaced_file_keeps_its_mode() {
    let (folder, mode) = (folder(), 0o604);
    write(&folder, "x.npy", "earlier");
    fs::set_permissions(folder.path().join("x.npy"), Permissions::from_mode(mode)).unwrap();
    succeed(&folder, "features speech.wav --recipe yamnet --out x.npy");
    assert_eq!(read(&folder, "x.npy").ncols(), 64);
    assert_eq!(fs::metadata(folder.path().join("x.npy")).unwrap().permissions().mode() & 0o777, mode);
}

#[test]
fn a_full_disk_is_named_and_leaves_nothing() {
    let folder = with_model();
    for (line, name) in [
        ("features speech.wav --recipe yamnet --out", "x.npy"),
        ("features speech.wav --recipe yamnet --out", "x.png"),
        ("run model.pb --input wav=speech.wav --output", "logits=x.npy"),
    ] {
        let output = shell(&folder, &format!("trap '' XFSZ; ulimit -f 1; exec $0 {line} {name}")).output().unwrap();
        let (text, file) = (String::from_utf8(output.stderr).unwrap(), name.trim_start_matches("logits="));
        assert!(output.status.code() == Some(1) && text.contains(&format!("cannot write {file}")), "{text}");
        assert_eq!(names(folder.path()), ["model.pb", "speech.wav"]);
    }
}

#[test]
fn an_ignored_hangup_stays_ignored() {
    let folder = folder();
    let mut command = shell(&folder, "trap '' HUP; exec $0 features - --recipe yamnet --out x.npy");
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    input.write_all(&fs::read(fixture("wav/piped-sizes-ffffffff.wav")).unwrap()).unwrap();
    while names(folder.path()).len() < 2 {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(5));
    }
    assert!(shell(&folder, &format!("kill -HUP {}", child.id())).status().unwrap().success());
    // More than a pipe holds, so the job has to go on after the signal.
    input.write_all(&[0; 1 << 20]).unwrap();
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_named_pipe_in_a_folder_is_not_waited_for() {
    let folder = folder();
    write(&folder, "in/a.webm", sweep_file("live.webm"));
    assert!(shell(&folder, "mkfifo in/live.wav").status().unwrap().success());
    let (code, text) = run(&folder, "features in --recipe yamnet --out out");
    assert!(code == 1 && text.contains("live.wav: it is not an ordinary file"), "{text}");
    assert_eq!(names(&folder.path().join("out")), ["a.npy"]);
}

#[test]
fn raw_pcm_needs_all_its_flags_and_equals_the_wav() {
    let folder = folder();
    let wav = fs::read(fixture("wav/clean.wav")).unwrap();
    write(&folder, "clean.wav", &wav);
    succeed(&folder, "features clean.wav --recipe yamnet --out wav.npy");
    let mut child =
        start(&folder, "features - --recipe yamnet --out raw.npy --raw-rate 16000 --raw-channels 1 --raw-type i16");
    child.stdin.take().unwrap().write_all(&wav[44..]).unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(read(&folder, "raw.npy"), read(&folder, "wav.npy"));
    assert_eq!(run(&folder, "features - --recipe yamnet --out raw.npy --raw-rate 16000").0, 2);
}

#[test]
fn every_command_prints_the_notes_on_its_audio() {
    let folder = with_model();
    write(&folder, "in/cut.flac", &sweep_file("plain.flac")[..14_000]);
    for line in [
        "features in/cut.flac --recipe yamnet --out x.npy",
        "features in --recipe whisper-80 --out out",
        "verify in/cut.flac --recipe yamnet --expect x.npy",
        "predict model.pb in/cut.flac --output digits",
        "demo in/cut.flac",
    ] {
        let text = succeed(&folder, line);
        assert_eq!(text.matches("s: the file is cut off").count(), 1, "{line}: {text}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_recipe_that_keeps_thirty_seconds_does_not_hold_an_hour() {
    let folder = folder();
    // As floats, the hour would take 230 MB.
    let line = "ulimit -d 100000; head -c 115200000 /dev/zero | $0 features - --recipe whisper-80 --out x.npy \
                --raw-rate 16000 --raw-channels 1 --raw-type i16";
    assert!(shell(&folder, line).status().unwrap().success());
    assert_eq!(read(&folder, "x.npy").dim(), (3000, 80));
}
