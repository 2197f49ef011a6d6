//! Recordings that are cut off or overwritten.

use melwright::{Audio, ErrorKind};

use crate::{
    assert_error,
    recordings::{SAVED, Saved, patched, piped, sweep_file},
};

fn whole(name: &str) -> Audio {
    Audio::from_bytes(&sweep_file(name)).unwrap()
}

#[test]
fn a_cut_off_file_gives_its_start_and_says_where_it_ends() {
    for Saved { name, rate, length, .. } in SAVED {
        let bytes = sweep_file(name);
        // An odd length, which ends within a sample.
        let cut = Audio::from_bytes(&bytes[..(bytes.len() * 9 / 10) | 1]);
        match name {
            "alac.m4a" | "narrow.3gp" => {
                assert_error(Audio::from_bytes(&bytes[..2000]), ErrorKind::Invalid, &["index"])
            }
            "alac.caf" => assert_error(cut, ErrorKind::Invalid, &["table of packets"]),
            _ => {
                let cut = cut.unwrap();
                let kept = cut.samples().len();
                assert!((length / 2..length).contains(&kept), "{name}: {kept}");
                assert!(cut.samples() == &whole(name).samples()[..kept], "{name}");
                let [note] = cut.notes() else { panic!("{name}: {:?}", cut.notes()) };
                let end: f64 = note.split(' ').nth(1).unwrap().parse().unwrap();
                assert!(
                    note.contains("cut off") && (end - kept as f64 / f64::from(rate)).abs() < 1e-3,
                    "{name}: {note}"
                );
            }
        }
    }
}

#[test]
fn a_note_says_how_much_is_cut_off() {
    let bytes = sweep_file("pcm.aiff");
    let cut = Audio::from_bytes(&bytes[..bytes.len() - 2 * 4000]).unwrap();
    assert_eq!(cut.notes(), ["at 1.005 s: the file is cut off, 0.500 s before the end that it states"]);
    assert_eq!(cut.resampled(16_000).unwrap().notes(), cut.notes());
}

fn with_hole(name: &str, place: f64, length: usize) -> Vec<u8> {
    let mut bytes = sweep_file(name);
    let at = (bytes.len() as f64 * place) as usize;
    bytes[at..at + length].fill(0);
    bytes
}

#[test]
fn audio_after_damage_keeps_its_time() {
    for (name, place, hole) in [
        ("plain.flac", 0.7, 1),
        ("constant.mp3", 0.4, 300),
        ("aac.m4a", 0.4, 600),
        ("alac.m4a", 0.2, 3000),
        ("fragments.m4a", 0.3, 1300),
        ("opus.mp4", 0.4, 300),
        ("opus.ogg", 0.4, 1),
        ("vorbis.ogg", 0.75, 1),
        ("flac.ogg", 0.4, 1),
        ("flac.mka", 0.4, 400),
        ("vorbis.webm", 0.75, 100),
        ("live.webm", 0.4, 300),
    ] {
        let (audio, whole) = (Audio::from_bytes(&with_hole(name, place, hole)).unwrap(), whole(name));
        let notes = audio.notes();
        assert_eq!(audio.samples().len(), whole.samples().len(), "{name}: {notes:?}");
        let last_tenth = audio.samples().iter().zip(whole.samples()).skip(whole.samples().len() * 9 / 10);
        let worst = last_tenth.map(|(got, want)| (got - want).abs()).fold(0.0, f32::max);
        assert!(worst < 0.01, "{name}: {worst}, {notes:?}");

        let note = notes.iter().find(|note| note.contains("silence stands in"));
        let words: Vec<_> = note.unwrap_or_else(|| panic!("{name}: {notes:?}")).split(' ').collect();
        let [start, seconds] = [words[1], words[3]].map(|word| word.parse::<f64>().unwrap());
        let sample = |seconds: f64| (seconds * f64::from(audio.sample_rate())) as usize;
        let silence = &audio.samples()[sample(start + 0.001)..sample(start + seconds - 0.001)];
        assert!(silence.iter().all(|sample| *sample == 0.0), "{name}: {notes:?}");
    }
}

#[test]
fn a_format_without_times_says_that_later_audio_may_come_early() {
    let audio = Audio::from_bytes(&with_hole("adts.aac", 0.4, 700)).unwrap();
    assert!(audio.samples().len() < whole("adts.aac").samples().len());
    assert!(audio.notes().iter().any(|note| note.contains("s early")), "{:?}", audio.notes());
}

#[test]
fn a_stated_gap_of_days_is_not_filled() {
    let mut bytes = sweep_file("fragments.m4a");
    let last_time = bytes.windows(4).rposition(|window| window == b"tfdt").unwrap() + 8;
    bytes[last_time + 3] = 1;
    let audio = Audio::from_bytes(&bytes).unwrap();
    assert!(audio == whole("fragments.m4a") && audio.notes()[0].contains("past the limit"), "{:?}", audio.notes());
}

#[test]
fn an_aac_configuration_that_ends_early_is_read() {
    // Two bytes long, with the flag for a field that does not follow.
    let bytes = patched("aac.m4a", b"\x05\x15\x88", b"\x02\x15\x8a\x7f\x01\x00");
    assert!(Audio::from_bytes(&bytes).unwrap() == whole("aac.m4a"));
}

#[test]
fn a_wav_of_zeros_is_refused_at_the_limit_of_chunks() {
    let bytes = [&b"RIFF\xff\xff\xff\xffWAVE"[..], &[0; 100_000]].concat();
    assert_error(Audio::from_bytes(&bytes), ErrorKind::Invalid, &["limit of 10000 chunks"]);
}

#[test]
fn random_damage_never_panics() {
    let mut random = fastrand::Rng::with_seed(13);
    let mut refused = 0;
    for Saved { name, .. } in SAVED {
        for round in 0..12 {
            let mut bytes = sweep_file(name);
            // Headers lie at the start, and indexes at either end.
            let span = if round % 2 == 0 { 0..700 } else { 0..bytes.len() };
            (0..4).for_each(|_| bytes[random.usize(span.clone())] = random.u8(..));
            let outcome = if round % 3 == 0 { piped(bytes) } else { Audio::from_bytes(&bytes) };
            refused += usize::from(outcome.is_err());
        }
    }
    assert!((1..SAVED.len() * 4).contains(&refused), "{refused}");
}
