use super::*;
use crate::assert_names;

/// Each letter or space is a tone of 0.06 s, and then 0.04 s of silence. A full stop is a second of silence.
pub fn spelt(text: &str) -> Vec<f32> {
    let parts = text.chars().flat_map(|letter| match " ABCDEF".find(letter) {
        Some(index) => [(400.0 * (index + 1) as f32, 0.06), (0.0, 0.04)],
        None => [(0.0, 0.5); 2],
    });
    tones(&Vec::from_iter(parts))
}

#[test]
fn words_have_their_times_and_a_pause_ends_a_line() {
    let lines = transcriber("ctc").compute(&spelt("ADD A .BEEF.CAB")).unwrap();
    assert_eq!(shown(&lines), "0.0-0.5 ADD A | 1.6-2.0 BEEF | 3.0-3.3 CAB");
    let words: Vec<_> = lines[0].words.iter().map(|word| (word.start, word.end, word.text.as_str())).collect();
    assert_eq!(words, [(0.0, 0.26, "ADD"), (0.4, 0.46, "A")]);
    assert_eq!(lines[0].tokens, [2, 5, 5, 1, 2, 1]);
}

#[test]
fn no_letter_is_lost_or_doubled_where_windows_meet() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut word = |_| String::from_iter((0..random.usize(1..7)).map(|_| random.char('A'..='F')));
    let text = Vec::from_iter((0..160).map(&mut word)).join(" ");
    let lines = transcriber("ctc").compute(&spelt(&text)).unwrap();
    assert!(text.len() > 600 && lines.iter().all(|line| line.end - line.start < 8.0));
    assert_eq!(Vec::from_iter(lines.iter().map(|line| line.text.as_str())).join(" "), text);
    let last = lines.last().unwrap().words.last().unwrap();
    assert!((last.end - (text.len() as f64 * 0.1 - 0.04)).abs() < 1e-9, "{last:?}");
}

#[test]
fn silence_and_a_few_samples_are_no_error() {
    let mut ctc = transcriber("ctc");
    assert_eq!(shown(&ctc.compute(&spelt(&format!("AB{}CD", ".".repeat(50)))).unwrap()), "0.0-0.2 AB | 50.2-50.4 CD");
    assert_eq!(shown(&ctc.compute(&[0.5, -0.5, 0.5]).unwrap()), "");
}

#[test]
fn whispers_settings_are_refused_by_name() {
    assert_names(try_transcriber("ctc", |it| it.language = Some("en".into())), "language is a setting of Whisper");
    assert_names(try_transcriber("ctc", |it| it.translate = true), "translate is");
    assert_names(try_transcriber("ctc", |it| it.timestamps = false), "timestamps is");
    assert_names(try_transcriber("ctc", |it| it.suppress_tokens = vec![1]), "suppress_tokens is");
}

#[test]
fn pieces_of_words_in_a_tokenizer_file_are_spelt() {
    let folder = copy_of("ctc");
    fs::remove_file(folder.path().join("vocab.json")).unwrap();
    let pieces = ["<pad>", "</s>", "▁grü", "ße", "▁", "c", "d", "e"].map(|piece| (piece, 0.0));
    let tokenizer = serde_json::json!({"model": {"vocab": pieces}});
    fs::write(folder.path().join("tokenizer.json"), tokenizer.to_string()).unwrap();
    let mut ctc = Transcriber::new(&SpeechModel::from_folder(&folder).unwrap(), &Default::default(), RATE).unwrap();
    assert_eq!(shown(&ctc.compute(&spelt("ABACD ")).unwrap()), "0.0-0.5 grüße grü c");
}
