use melwright::Audio;
use serde_json::json;

use super::{ctc::spelt, *};
use crate::{
    commands::{melwright, rows},
    models::voice_detector,
};

fn with_audio(kind: &str, samples: Vec<f32>) -> TempDir {
    let folder = copy_of(kind);
    fs::write(folder.path().join("a.wav"), Audio::new(samples, RATE).to_wav_bytes().unwrap()).unwrap();
    folder
}

#[test]
fn each_format_has_the_lines() {
    let folder = with_audio("whisper", tones(&[(HELLO, 3.0)]));
    assert_eq!(melwright(&folder, "transcribe . a.wav --threads 2").unwrap(), "Hello\nworld\n");
    assert_eq!(
        rows(&folder, "transcribe . a.wav --language Japanese --translate --tokens"),
        [json!({"start": 0.0, "end": 2.0, "text": "Good day", "language": "ja", "tokens": b"Good day"})]
    );
    melwright(&folder, "transcribe . a.wav --suppress-tokens 256,3 --out a.SRT").unwrap();
    let srt = "1\n00:00:00,200 --> 00:00:01,000\nHallo\n\n2\n00:00:01,500 --> 00:00:02,500\nworld\n\n";
    assert_eq!(fs::read_to_string(folder.path().join("a.SRT")).unwrap(), srt);
    let vtt = melwright(&folder, "transcribe . a.wav --no-timestamps --format vtt").unwrap();
    assert_eq!(vtt, "WEBVTT\n\n00:00:00.000 --> 00:00:03.000\nHello world\n\n");
    let words = json!([{"start": 0.0, "end": 0.16, "text": "BE"}]);
    assert_eq!(rows(&with_audio("ctc", spelt("BE")), "transcribe . a.wav")[0]["words"], words);
}

#[test]
fn what_the_model_writes_stays_text() {
    let folder = with_audio("whisper", tones(&[(MARKUP, 3.0)]));
    let as_format = |format: &str| melwright(&folder, &format!("transcribe . a.wav --format {format}")).unwrap();
    assert_eq!(rows(&folder, "transcribe . a.wav")[0]["text"], "<i>a --> b\n\n{\\an8}&\"");
    assert_eq!(as_format("text"), "<i>a --> b  {\\an8}&\"\n");
    assert!(as_format("vtt").ends_with("000\n&lt;i&gt;a --&gt; b  {\\an8}&amp;\"\n\n"));
    let srt = as_format("srt");
    assert!(srt.matches("-->").count() == 1 && !srt.contains("<i") && !srt.contains("{\\"));
    assert!(srt.replace('\u{2060}', "").ends_with("000\n<i>a --> b  {\\an8}&\"\n\n"));
}

#[test]
fn a_segmenter_skips_the_pauses() {
    let folder = with_audio("whisper", tones(&[(0.0, 6.4), (HELLO, 3.0), (0.0, 1.0)]));
    fs::write(folder.path().join("vad"), voice_detector()).unwrap();
    let start = |flags: &str| {
        rows(&folder, &format!("transcribe . a.wav --segmenter vad --pipeline silero-vad{flags}"))[0]["start"].clone()
    };
    assert_eq!((start(""), start(" --padding 0")), (json!(6.4), json!(6.6)));
}

#[test]
fn a_flag_that_cannot_be_honoured_is_named() {
    let folder = with_audio("whisper", tones(&[(HELLO, 3.0)]));
    for (flags, words) in [
        ("--out config.json", "is the input"),
        ("--out a.docx", "--format"),
        ("--tokens", "goes with --json"),
        ("--variant q4", "encoder_model_q4.onnx is missing"),
        ("--padding 1", "--segmenter"),
    ] {
        let message = melwright(&folder, &format!("transcribe . a.wav {flags}")).unwrap_err();
        assert!(message.contains(words), "{flags}: {message}");
    }
}
