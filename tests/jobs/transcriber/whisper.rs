use super::*;
use crate::assert_names;

fn has_note(transcriber: &Transcriber, words: &str) -> bool {
    transcriber.notes().iter().any(|note| note.contains(words))
}

#[test]
fn lines_have_their_times_tokens_and_language() {
    let mut whisper = transcriber("whisper");
    let lines = whisper.compute(&tones(&[(HELLO, 3.0)])).unwrap();
    assert_eq!(shown(&lines), "0.2-1.0 Hello | 1.5-2.5 world");
    assert_eq!((&lines[1].tokens[..], lines[1].language.as_deref()), (&[258][..], Some("en")));
    assert_eq!(whisper.notes(), ["at 0.000 s: the language is taken for en, at 100%"]);
}

#[test]
fn a_character_that_a_timestamp_splits_comes_out_whole() {
    let lines = transcriber("whisper").compute(&tones(&[(JAPANESE, 3.0)])).unwrap();
    assert_eq!(shown(&lines), "0.0-1.0 こん | 1.0-2.0 にちは");
    assert_eq!(lines[0].language.as_deref(), Some("ja"));
}

#[test]
fn the_language_is_detected_once_for_each_recording_unless_it_is_given() {
    let languages = |whisper: &mut Transcriber, first, second| {
        let lines = whisper.compute(&tones(&[(first, 4.0), (second, 3.0)])).unwrap();
        Vec::from_iter(lines.into_iter().map(|line| line.language.unwrap()))
    };
    let mut whisper = transcriber("whisper");
    assert_eq!(languages(&mut whisper, JAPANESE, HELLO), ["ja"; 4]);
    assert_eq!(languages(&mut whisper, HELLO, JAPANESE), ["en"; 4]);
    for typed in ["ja", "Japanese", "ja-JP", " JA", "<|ja|>"] {
        let mut whisper = try_transcriber("whisper", |it| it.language = Some(typed.into())).unwrap();
        assert_eq!(languages(&mut whisper, HELLO, HELLO), ["ja"; 4]);
        assert!(whisper.notes().is_empty());
    }
    assert_names(try_transcriber("whisper", |it| it.language = Some("Elvish".into())), "Elvish is unknown");
}

#[test]
fn each_setting_reaches_the_decoder() {
    let with = |change: fn(&mut TranscriberSettings)| try_transcriber("whisper", change);
    assert_eq!(heard(&mut with(|it| it.translate = true).unwrap(), &[(JAPANESE, 3.0)]), "0.0-2.0 Good day");
    assert_eq!(heard(&mut with(|it| it.timestamps = false).unwrap(), &[(HELLO, 3.0)]), "0.0-3.0 Hello world");
    let mut without_hello = with(|it| it.suppress_tokens = vec![256]).unwrap();
    assert_eq!(heard(&mut without_hello, &[(HELLO, 3.0)]), "0.2-1.0 Hallo | 1.5-2.5 world");
    assert_names(with(|it| it.suppress_tokens = vec![5000]), "suppress_tokens has 5000");
}

#[test]
fn a_long_recording_goes_on_where_the_last_whole_line_ended() {
    let mut parts = tones(&[(UNFINISHED, 2.9), (0.0, 0.1), (HELLO, 7.0)]);
    parts[48_000..].iter_mut().for_each(|sample| *sample *= 0.01);
    let lines = transcriber("whisper").compute(&parts).unwrap();
    assert_eq!(shown(&lines), "0.0-3.0 whole | 3.2-4.0 Hello | 4.5-5.5 world | 7.2-8.0 Hello | 8.5-9.5 world");
}

#[test]
fn no_text_is_invented_for_silence_or_past_the_end() {
    let mut whisper = transcriber("whisper");
    assert_eq!(heard(&mut whisper, &[(0.0, 9.0)]), "");
    assert_eq!(heard(&mut whisper, &[]), "");
    assert_eq!(heard(&mut whisper, &[(NO_SPEECH, 2.0), (0.0, 1.0)]), "");
    assert_eq!(whisper.notes(), ["at 0.000 s: the model hears no speech in the next 3.0 s"]);
    assert_eq!(heard(&mut whisper, &[(HELLO, 0.8)]), "0.2-0.8 Hello");
    assert_eq!(heard(&mut whisper, &[(HELLO, 1.2), (0.0, 2.0)]), "0.2-1.0 Hello");
    assert!(has_note(&whisper, "at 1.500 s: \"world\" is left out"));
}

#[test]
fn a_sure_text_for_no_speech_is_left_out_only_if_the_level_is_steady() {
    let mut whisper = try_transcriber("whisper", |it| it.translate = true).unwrap();
    assert_eq!(heard(&mut whisper, &[(NO_SPEECH, 3.0)]), "");
    assert_eq!(heard(&mut whisper, &[(NO_SPEECH, 2.0), (0.0, 1.0)]), "0.0-2.0 Good day");
}

#[test]
fn a_loop_and_a_text_without_end_are_left_and_noted() {
    let mut whisper = transcriber("whisper");
    assert_eq!(heard(&mut whisper, &[(LOOP, 3.0)]), "0.0-3.0 la");
    assert!(has_note(&whisper, "kept repeating") && !has_note(&whisper, "may be lost"));
    assert!(heard(&mut whisper, &[(ENDLESS, 3.0)]).starts_with("0.0-3.0 0123456789"));
    assert!(has_note(&whisper, "may be lost") && !has_note(&whisper, "kept repeating"));
}

#[test]
fn samples_that_are_no_numbers_are_silenced_and_noted_once() {
    let (mut whisper, mut samples) = (transcriber("whisper"), tones(&[(HELLO, 3.0)]));
    samples[8000..8004].copy_from_slice(&[f32::NAN, f32::INFINITY, f32::MIN, f32::NAN]);
    assert_eq!(shown(&whisper.compute(&samples).unwrap()), "0.2-1.0 Hello | 1.5-2.5 world");
    assert!(whisper.notes().len() == 2 && has_note(&whisper, "at 0.500 s: samples that are NaN"));
}
