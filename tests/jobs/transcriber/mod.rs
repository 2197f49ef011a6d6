//! Speech to text, on the two models that `tools/jobs/make_speech_models.py` writes and describes.

mod command;
mod ctc;
mod folders;
mod live;
mod whisper;

use std::{f32::consts::TAU, fs, path::PathBuf};

use melwright::{SpeechModel, TimedText, Transcriber, TranscriberSettings};
use tempfile::TempDir;

const RATE: u32 = 16_000;
/// The pitches that choose each of Whisper's scripts.
const HELLO: f32 = 220.0;
const JAPANESE: f32 = 600.0;
const UNFINISHED: f32 = 970.0;
const LOOP: f32 = 1420.0;
const NO_SPEECH: f32 = 2090.0;
const MARKUP: f32 = 3060.0;
const ENDLESS: f32 = 4500.0;

pub fn fixture(kind: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/fixtures/speech", kind].iter().collect()
}

pub fn copy_of(kind: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for file in fs::read_dir(fixture(kind)).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
    }
    folder
}

/// Tones one after another, each with its pitch and its seconds. A pitch of 0 is silence.
pub fn tones(parts: &[(f32, f32)]) -> Vec<f32> {
    let tone = |&(pitch, seconds): &(f32, f32)| {
        let count = (seconds * RATE as f32).round() as u32;
        (0..count).map(move |at| 0.8 * (TAU * (at % RATE) as f32 * pitch / RATE as f32).sin())
    };
    parts.iter().flat_map(tone).collect()
}

fn try_transcriber(kind: &str, change: impl FnOnce(&mut TranscriberSettings)) -> melwright::Result<Transcriber> {
    let mut settings = TranscriberSettings::default();
    change(&mut settings);
    Transcriber::new(&SpeechModel::from_folder(fixture(kind))?, &settings, RATE)
}

fn transcriber(kind: &str) -> Transcriber {
    try_transcriber(kind, |_| {}).unwrap()
}

fn shown(lines: &[TimedText]) -> String {
    let shown = lines.iter().map(|line| format!("{:.1}-{:.1} {}", line.start, line.end, line.text));
    shown.collect::<Vec<_>>().join(" | ")
}

fn heard(transcriber: &mut Transcriber, parts: &[(f32, f32)]) -> String {
    shown(&transcriber.compute(&tones(parts)).unwrap())
}
